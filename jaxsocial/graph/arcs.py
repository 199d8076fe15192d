"""The direction and weight of a graph's edges.

An arc is a directed edge. Arc weights are [2 * edges, 2], aligned with `UserGraph.neighbours`: the
weight of the arc to that neighbour, and of the arc back. A weight of 0 means that there is none.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from jaxsocial.graph.user_graph import UserGraph

_WALK_STEPS = 20


class Arcs(NamedTuple):
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray


def arc_weights_of(graph: UserGraph, arcs: Arcs, types: np.ndarray | None = None) -> np.ndarray:
    """Sums the weights of each pair's arcs. Repeats with the same weight and type count once."""
    columns = [*arcs] if types is None else [*arcs, types]
    order = np.lexsort(columns[::-1])
    ordered = [column[order] for column in columns]
    is_new = np.append(True, np.any([np.diff(column) != 0 for column in ordered], axis=0))
    sources, targets, weights = (column[is_new[: len(order)]] for column in ordered[:3])
    matrix = sparse.csr_array((weights, (sources, targets)), shape=(len(graph.users),) * 2)
    users, neighbours = graph.directed_edges()
    if not len(users):
        return np.zeros((0, 2), np.float32)
    return np.stack([matrix[users, neighbours], matrix[neighbours, users]], 1).astype(np.float32)


def arcs_of(graph: UserGraph, arc_weights: np.ndarray) -> Arcs:
    present = arc_weights[:, 0] > 0
    return Arcs(*(column[present] for column in (*graph.directed_edges(), arc_weights[:, 0])))


def mutual_arcs(graph: UserGraph) -> np.ndarray:
    return np.ones((len(graph.neighbours), 2), np.float32)


def or_mutual(arc_weights: np.ndarray | None, graph: UserGraph) -> np.ndarray:
    """Returns the arc weights or, if there are none, weight 1 in both directions of every edge."""
    return mutual_arcs(graph) if arc_weights is None else arc_weights


def edge_weights_of(arc_weights: np.ndarray) -> np.ndarray:
    """Gives each edge its stronger arc's weight, so that listing it both ways changes nothing."""
    return arc_weights.max(axis=1).astype(float)


def transition_weights(
    graph: UserGraph, arc_weights: np.ndarray, weighted: bool, directed: bool
) -> np.ndarray:
    """Returns the weights of a random walk's steps. A directed walk backs out of a dead end."""
    arc_weights = arc_weights if weighted else (arc_weights > 0).astype(np.float32)
    if not directed:
        return edge_weights_of(arc_weights)
    users = graph.directed_edges()[0]
    has_way_out = np.bincount(users, arc_weights[:, 0], len(graph.users)) > 0
    return np.where(has_way_out[users], arc_weights[:, 0], arc_weights[:, 1]).astype(float)


def visits(graph: UserGraph, weights: np.ndarray) -> np.ndarray:
    """Estimates how often, up to a factor, random walks with these `weights` visit each user."""
    moves = sparse.csr_array((weights, graph.neighbours, graph.offsets), (len(graph.users),) * 2)
    totals, mass = np.where(graph.degrees, moves.sum(axis=1), 1), (graph.degrees > 0) * 1.0
    visited = mass.copy()
    for _ in range(_WALK_STEPS):
        mass = moves.T @ (mass / totals)
        visited += mass
    return visited
