"""Compares the cosine similarity of linked users (friends) with that of unlinked ones."""

from typing import NamedTuple

import numpy as np
from scipy import sparse


class Similarity(NamedTuple):
    """Mean cosines between users who have a vector; None where there is no such pair."""

    friends: float | None
    strangers: float | None


def similarity(users: np.ndarray, adjacency: sparse.csr_array) -> Similarity:
    """Computes the mean cosines over all pairs, in time linear in the edges."""
    norms = np.linalg.norm(users, axis=1, keepdims=True)
    units, has_vector = users / np.where(norms > 0, norms, 1), (norms[:, 0] > 0).astype(float)
    count = has_vector.sum()
    friend_sum = np.sum(units * (adjacency @ units), dtype=float)
    friends = has_vector @ (adjacency @ has_vector)
    stranger_sum = np.sum(units.sum(axis=0, dtype=float) ** 2) - count - friend_sum
    strangers = count * (count - 1) - friends
    return Similarity(
        float(friend_sum / friends) if friends else None,
        float(stranger_sum / strangers) if strangers else None,
    )
