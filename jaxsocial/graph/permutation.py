"""A node permutation, as in the quadratic assignment procedure (Krackhardt, 1987)."""

import numpy as np

from jaxsocial.graph.user_graph import UserGraph

_AUTHORS_IN_GROUP = 8


def permuted_nodes(graph: UserGraph, authors: np.ndarray, seed: int) -> np.ndarray:
    """Gives each of the distinct `authors` another one's node, of about the same degree.

    It returns a node for every user. Those who are no authors keep their own.
    """
    rng, nodes = np.random.default_rng(seed), np.arange(len(graph.users), dtype=np.int32)
    shuffled = rng.permutation(authors)
    by_degree = shuffled[np.argsort(graph.degrees[shuffled], kind="stable")]
    for alike in np.split(by_degree, [np.sum(graph.degrees[authors] == 0)]):
        for group in np.array_split(alike, max(len(alike) // _AUTHORS_IN_GROUP, 1)):
            circle = rng.permutation(group)
            nodes[circle] = np.roll(circle, 1)
    return nodes


def share_of_edges_kept(graph: UserGraph, authors: np.ndarray, nodes: np.ndarray) -> float:
    """Returns the share of the authors' edges that lead to the same user after a permutation."""
    before, after = graph.adjacency[authors], graph.adjacency[nodes[authors]][:, nodes]
    return float(before.multiply(after).nnz / max(before.nnz, 1))
