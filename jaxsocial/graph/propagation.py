"""Spreads users' labels over the graph, as a Gaussian field (after Zhou et al., 2004).

A user's score is the field's value at their node, plus a part that is theirs alone.
"""

import numpy as np
from scipy import sparse

from jaxsocial.graph.user_graph import UserGraph

_PULL, _ROUNDS = 0.9, 60
# Beside the field's: of the part that is a user's alone, and of one post around their score.
_OWN_VARIANCE, _POST_VARIANCE = 0.3, 1.5


def propagated_labels(graph: UserGraph, counts: np.ndarray) -> np.ndarray:
    """How far each user's share of each class is from the usual one, from [users, classes] counts.

    The field f solves (I − pull·S + T)·f = T·y, for the normalised adjacency S, the departures y
    that were observed, and the trust T in them. Several fits may lie on a middle axis.
    """
    trust, observed = _observed(counts)
    scale = sparse.diags_array(np.maximum(graph.degrees, 1) ** -0.5)
    links = (_PULL * scale @ graph.adjacency @ scale).astype(observed.dtype)
    field, given, damping = np.zeros_like(observed), trust * observed, 1 / (1 + trust)
    for _ in range(_ROUNDS):
        field = (links @ field.reshape(len(field), -1)).reshape(field.shape)
        field += given
        field *= damping
    return field + _OWN_VARIANCE * trust * (observed - field)


def scores_with(
    graph: UserGraph,
    counts: np.ndarray,
    scores: np.ndarray,
    nodes: np.ndarray,
    contacts: sparse.csr_array,
) -> np.ndarray:
    """The scores that the `nodes` would have with only these contacts, whose own would stay."""
    trust, observed = (one[nodes] for one in _observed(counts))
    degrees = contacts.sum(axis=1).clip(min=1)
    heard = contacts @ _passed(graph, counts, scores) / np.sqrt(degrees)[:, None]
    field = (heard + trust * observed) / (1 + trust)
    return field + _OWN_VARIANCE * trust * (observed - field)


def influences(graph: UserGraph, counts: np.ndarray, scores: np.ndarray) -> list[np.ndarray]:
    """For each user: the size of their own term, of what they pass on, and of what they hear."""
    trust, observed = _observed(counts)
    own = np.linalg.norm((1 + _OWN_VARIANCE) * trust * observed, axis=1)
    heard = (1 - _OWN_VARIANCE * trust[:, 0]) / np.sqrt(np.maximum(graph.degrees, 1))
    return [own, np.linalg.norm(_passed(graph, counts, scores), axis=1), heard]


def _passed(graph: UserGraph, counts: np.ndarray, scores: np.ndarray) -> np.ndarray:
    trust, observed = _observed(counts)
    field = (scores - _OWN_VARIANCE * trust * observed) / (1 - _OWN_VARIANCE * trust)
    return _PULL * field / np.sqrt(np.maximum(graph.degrees, 1))[:, None]


def _observed(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    posts = counts.sum(axis=-1, keepdims=True)
    trust, shares = posts / (_OWN_VARIANCE * posts + _POST_VARIANCE), counts / np.maximum(posts, 1)
    return trust, shares - (trust * shares).sum(axis=0) / trust.sum(axis=0).clip(min=1e-9)
