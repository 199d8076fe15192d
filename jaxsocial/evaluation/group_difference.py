"""A permutation test of whether groups of authors differ in their vectors."""

import functools
from typing import NamedTuple

import numpy as np

PERMUTATIONS = 999


class Difference(NamedTuple):
    explained: float  # the share of the variance between authors, less what chance explains
    z: float  # that excess, in standard deviations of the permutation distribution
    p: float


def group_difference(vectors: np.ndarray, groups: np.ndarray, weights: np.ndarray) -> Difference:
    """Tests the between-group sum of squares, as in ANOVA. Arguments have a row for each author."""
    centred = vectors - np.average(vectors, axis=0, weights=weights)
    weighted = np.column_stack([centred * weights[:, None], weights]).astype(np.float32)
    permuted_groups = groups.astype(np.int8)[_permutations(len(groups))]
    between = np.zeros(1 + PERMUTATIONS)
    for group in np.unique(groups):
        sums = (permuted_groups == group).astype(np.float32) @ weighted
        between += np.einsum("pd,pd->p", sums[:, :-1], sums[:, :-1]) / sums[:, -1]
    excess, total = between[0] - between[1:].mean(), weights @ np.sum(centred**2, axis=1)
    p = float(np.mean(between >= between[0] * (1 - 1e-5) - 1e-12))
    if total < 1e-10:
        return Difference(0.0, 0.0, 1.0)
    return Difference(excess / total, excess / max(between[1:].std(), 1e-6 * total), p)


@functools.lru_cache(maxsize=1)
def _permutations(count: int) -> np.ndarray:
    """Returns the identity, followed by random permutations of `count` items."""
    orders = np.tile(np.arange(count), (1 + PERMUTATIONS, 1))
    orders[1:] = np.random.default_rng(count).permuted(orders[1:], axis=1)
    return orders
