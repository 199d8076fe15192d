"""Spreads users' labels over the graph, as a Gaussian field (after Zhou et al., 2004).

A user's score is the field's value at their node, plus a part that is theirs alone.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy import sparse

from jaxsocial.graph.user_graph import UserGraph

_PULL, _ROUNDS = 0.9, 60
# Beside the field's: of the part that is a user's alone, and of one post around their score.
_OWN_VARIANCE, _POST_VARIANCE = 0.3, 1.5


def propagated_labels(graph: UserGraph, counts: np.ndarray) -> np.ndarray:
    """How far each user's share of each class is from the usual one, from [users, classes] counts.

    The field f solves (I − pull·S + T)·f = T·y, for the normalised adjacency S, the departures y
    that were observed, and the trust T in them.
    """
    trust, observed = _observed(counts)
    scale = sparse.diags_array(np.maximum(graph.degrees, 1) ** -0.5)
    links, field = _PULL * scale @ graph.adjacency @ scale, np.zeros(counts.shape)
    for _ in range(_ROUNDS):
        field = (links @ field + trust * observed) / (1 + trust)
    return field + _OWN_VARIANCE * trust * (observed - field)


def influences(
    graph: UserGraph, counts: np.ndarray, scores: np.ndarray, nodes: Iterable[int]
) -> Iterator[np.ndarray]:
    """For each node, the size of each term of its score: its own, then each neighbour's."""
    trust, observed = _observed(counts)
    alone = _OWN_VARIANCE * trust
    field = np.linalg.norm((scores - alone * observed) / (1 - alone), axis=1)
    passed = _PULL * field / np.sqrt(np.maximum(graph.degrees, 1))
    own = np.linalg.norm((1 + _OWN_VARIANCE) * trust * observed, axis=1)
    for node in nodes:
        friends = graph.neighbours_of(node)
        from_neighbours = (1 - alone[node]) * passed[friends] / np.sqrt(max(len(friends), 1))
        yield np.append(own[node], from_neighbours) / (1 + trust[node])


def _observed(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    posts = counts.sum(axis=1, keepdims=True)
    trust, shares = posts / (_OWN_VARIANCE * posts + _POST_VARIANCE), counts / np.maximum(posts, 1)
    return trust, shares - (trust * shares).sum(axis=0) / trust.sum()
