"""Label propagation over the user graph, as a Gaussian field (after Zhou et al., 2004).

A user's score is the field's value at their node, plus an individual effect.
"""

import numpy as np
from scipy import sparse

from jaxsocial.graph.user_graph import UserGraph

_ALPHA, _ITERATIONS = 0.9, 60
# Relative to the field's variance: that of a user's own effect, and of a post around their score.
_OWN_VARIANCE, _POST_VARIANCE = 0.3, 1.5


def propagated_labels(graph: UserGraph, counts: np.ndarray) -> np.ndarray:
    """Estimates how far each user's class shares are from the mean, from [users, classes] counts.

    The field f solves (I − α·S + T)·f = T·y, for the normalised adjacency S, the observed
    deviations y, and their precisions T. Several fits may lie on a middle axis.
    """
    precision, observed = _observations(counts)
    scale = sparse.diags_array(np.maximum(graph.degrees, 1) ** -0.5)
    links = (_ALPHA * scale @ graph.adjacency @ scale).astype(observed.dtype)
    field, given, damping = np.zeros_like(observed), precision * observed, 1 / (1 + precision)
    for _ in range(_ITERATIONS):
        field = (links @ field.reshape(len(field), -1)).reshape(field.shape)
        field += given
        field *= damping
    return field + _OWN_VARIANCE * precision * (observed - field)


def scores_with(
    graph: UserGraph,
    counts: np.ndarray,
    scores: np.ndarray,
    nodes: np.ndarray,
    contacts: sparse.csr_array,
) -> np.ndarray:
    """Returns the scores of `nodes` with only these contacts, whose own scores stay fixed."""
    precision, observed = (array[nodes] for array in _observations(counts))
    degrees = contacts.sum(axis=1).clip(min=1)
    received = contacts @ _messages(graph, counts, scores) / np.sqrt(degrees)[:, None]
    field = (received + precision * observed) / (1 + precision)
    return field + _OWN_VARIANCE * precision * (observed - field)


def influences(graph: UserGraph, counts: np.ndarray, scores: np.ndarray) -> list[np.ndarray]:
    """Returns each user's own term's norm, their message's norm, and their weight on messages."""
    precision, observed = _observations(counts)
    own = np.linalg.norm((1 + _OWN_VARIANCE) * precision * observed, axis=1)
    receiving = (1 - _OWN_VARIANCE * precision[:, 0]) / np.sqrt(np.maximum(graph.degrees, 1))
    return [own, np.linalg.norm(_messages(graph, counts, scores), axis=1), receiving]


def _messages(graph: UserGraph, counts: np.ndarray, scores: np.ndarray) -> np.ndarray:
    precision, observed = _observations(counts)
    field = (scores - _OWN_VARIANCE * precision * observed) / (1 - _OWN_VARIANCE * precision)
    return _ALPHA * field / np.sqrt(np.maximum(graph.degrees, 1))[:, None]


def _observations(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    posts = counts.sum(axis=-1, keepdims=True)
    precision = posts / (_OWN_VARIANCE * posts + _POST_VARIANCE)
    shares = counts / np.maximum(posts, 1)
    mean = (precision * shares).sum(axis=0) / precision.sum(axis=0).clip(min=1e-9)
    return precision, shares - mean
