"""Statistics of the user graph, as in paper A's Table 1."""

from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from jaxsocial.graph.user_graph import OUTWARD, UNKNOWN_USER, UNTYPED, UserGraph


def majority_labels(graph: UserGraph, authors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Returns each user's most frequent label, or -1 if none. A tie goes to the first class."""
    known = authors != UNKNOWN_USER
    votes = np.zeros((len(graph.users), labels.max(initial=0) + 1), np.int32)
    np.add.at(votes, (authors[known], labels[known]), 1)
    return np.where(votes.any(axis=1), votes.argmax(axis=1), -1).astype(np.int16)


def homophily(graph: UserGraph, authors: np.ndarray, labels: np.ndarray) -> dict[str, Any]:
    """Measures the share of edges between labelled authors whose majority labels agree.

    Its chance level is that share if the ends of those edges were paired at random.
    """
    majority = majority_labels(graph, authors, labels)
    sources, targets = np.repeat(majority, graph.degrees), majority[graph.neighbours]
    counted = (sources >= 0) & (targets >= 0)
    if not counted.any():
        return {"labelled_edges": 0, "homophily": None, "chance_homophily": None}
    sources, targets = sources[counted], targets[counted]
    return {
        "labelled_edges": len(sources) // 2,
        "homophily": float(np.mean(sources == targets)),
        "chance_homophily": float(np.sum((np.bincount(sources) / len(sources)) ** 2)),
    }


def graph_statistics(graph: UserGraph) -> dict[str, Any]:
    nodes = len(graph.users)
    types = () if graph.types == (UNTYPED,) else graph.types
    # The matrix is symmetric, so strong components are the same, and need no transposed copy.
    components = connected_components(graph.adjacency, connection="strong")[0]
    return {
        "nodes": nodes,
        "edges": graph.edge_count,
        "density": 2 * graph.edge_count / max(nodes * (nodes - 1), 1),
        "components": int(components),
        "isolated": int(np.sum(graph.degrees == 0)),
        "mean_degree": 2 * graph.edge_count / max(nodes, 1),
        "max_degree": int(graph.degrees.max(initial=0)),
        "types": {name: _type_counts(graph, name) for name in types},
    }


def _type_counts(graph: UserGraph, edge_type: str) -> dict[str, int]:
    """Counts the edges and the arcs of one type. An edge that goes both ways is two arcs."""
    both = graph.bits_of(edge_type)
    arcs = np.count_nonzero(graph.relations & graph.bits_of(edge_type, OUTWARD))
    return {"edges": int(np.count_nonzero(graph.relations & both)) // 2, "arcs": int(arcs)}
