"""Spreads users' labels over the graph, as a Gaussian field (after Zhou et al., 2004).

A user's tendency is the field's value at their node, plus a part that is theirs alone.
"""

import numpy as np
from scipy import sparse

from jaxsocial.graph.user_graph import UserGraph

_PULL, _ROUNDS = 0.9, 60
# Beside the field's: of the part that is a user's alone, and of one post around their tendency.
_OWN_VARIANCE, _POST_VARIANCE = 0.3, 1.5


def tendencies(graph: UserGraph, counts: np.ndarray) -> np.ndarray:
    """How far each user's share of each class is from the usual one, from [users, classes] counts.

    The field f solves (I − pull·S + T)·f = T·y, for the normalised adjacency S, the departures y
    that were observed, and the trust T in them.
    """
    posts = counts.sum(axis=1, keepdims=True)
    trust, shares = _trust(posts), counts / np.maximum(posts, 1)
    observed = shares - (trust * shares).sum(axis=0) / trust.sum()
    scale = sparse.diags_array(np.maximum(graph.degrees, 1) ** -0.5)
    links, field = _PULL * scale @ graph.adjacency @ scale, np.zeros(counts.shape)
    for _ in range(_ROUNDS):
        field = (links @ field + trust * observed) / (1 + trust)
    return field + _OWN_VARIANCE * trust * (observed - field)


def influences(graph: UserGraph, counts: np.ndarray, found: np.ndarray, node: int) -> np.ndarray:
    """Roughly what share of a tendency in `found` is due to its user, and to each neighbour."""
    friends, trust = graph.neighbours_of(node), _trust(counts[node].sum())
    links = (
        (1 - _OWN_VARIANCE * trust) * _PULL / np.sqrt(graph.degrees[friends] * float(len(friends)))
    )
    weights = np.append((1 + _OWN_VARIANCE) * trust, links)
    pushes = weights * np.linalg.norm(found[np.append(node, friends)], axis=1).clip(min=1e-9)
    return pushes / pushes.sum()


def _trust(posts: np.ndarray) -> np.ndarray:
    return posts / (_OWN_VARIANCE * posts + _POST_VARIANCE)
