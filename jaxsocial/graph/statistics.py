"""The graph's rows of paper A's Table 1."""

from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from jaxsocial.graph.user_graph import OUTWARD, UNKNOWN_USER, UNTYPED, UserGraph


def majority_labels(graph: UserGraph, authors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each user's, or -1. A tie goes to the class that comes first."""
    known = authors != UNKNOWN_USER
    votes = np.zeros((len(graph.users), labels.max(initial=0) + 1), np.int32)
    np.add.at(votes, (authors[known], labels[known]), 1)
    return np.where(votes.any(axis=1), votes.argmax(axis=1), -1).astype(np.int16)


def homophily(graph: UserGraph, authors: np.ndarray, labels: np.ndarray) -> dict[str, Any]:
    """The share of edges between labelled authors whose majority labels agree.

    Its chance level is that share if the ends of those edges were paired at random.
    """
    majority = majority_labels(graph, authors, labels)
    here, there = np.repeat(majority, graph.degrees), majority[graph.neighbours]
    counted = (here >= 0) & (there >= 0)
    if not counted.any():
        return {"labelled_edges": 0, "homophily": None, "chance_homophily": None}
    here, there = here[counted], there[counted]
    return {
        "labelled_edges": len(here) // 2,
        "homophily": float(np.mean(here == there)),
        "chance_homophily": float(np.sum((np.bincount(here) / len(here)) ** 2)),
    }


def graph_statistics(graph: UserGraph) -> dict[str, Any]:
    nodes = len(graph.users)
    # Every edge is there both ways, and this kind of search needs no transposed copy.
    components = connected_components(graph.adjacency, connection="strong")[0]
    return {
        "nodes": nodes,
        "edges": graph.edge_count,
        "density": 2 * graph.edge_count / max(nodes * (nodes - 1), 1),
        "components": int(components),
        "isolated": int(np.sum(graph.degrees == 0)),
        "mean_degree": 2 * graph.edge_count / max(nodes, 1),
        "max_degree": int(graph.degrees.max(initial=0)),
        "types": {one: _of_type(graph, one) for one in graph.types if graph.types != (UNTYPED,)},
    }


def _of_type(graph: UserGraph, edge_type: str) -> dict[str, int]:
    """An edge that goes both ways is two arcs."""
    both = graph.bits_of(edge_type)
    arcs = np.count_nonzero(graph.relations & graph.bits_of(edge_type, OUTWARD))
    return {"edges": int(np.count_nonzero(graph.relations & both)) // 2, "arcs": int(arcs)}
