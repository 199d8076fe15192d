"""The direction and weight of a graph's edges.

Arc weights are [2 * edges, 2], beside `UserGraph.neighbours`: the weight of the arc from the user
to that neighbour, and of the arc back. A weight of 0 means that there is no such arc.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from jaxsocial.graph.user_graph import UserGraph

_SETTLING_STEPS = 20


class Arcs(NamedTuple):
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray


def arc_weights_of(graph: UserGraph, arcs: Arcs, types: np.ndarray | None = None) -> np.ndarray:
    """An arc that is repeated with the same weight and type counts once. Its others add up."""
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
    """Where none were read, every edge goes both ways with weight 1."""
    return mutual_arcs(graph) if arc_weights is None else arc_weights


def shuffled_onto(
    arc_weights: np.ndarray, graph: UserGraph, other: UserGraph, seed: int
) -> np.ndarray:
    """The arc weights of `graph`, given at random to the equally many edges of `other`."""
    shuffled = np.random.default_rng(seed).permutation(
        arc_weights[np.less(*graph.directed_edges())]
    )
    ends = np.stack(other.directed_edges())[:, np.less(*other.directed_edges())]
    return arc_weights_of(other, Arcs(ends.ravel(), ends[::-1].ravel(), shuffled.T.ravel()))


def edge_weights_of(arc_weights: np.ndarray) -> np.ndarray:
    """Of the stronger arc, so that an edge weighs the same whether it is listed once or twice."""
    return arc_weights.max(axis=1).astype(float)


def transition_weights(
    graph: UserGraph, arc_weights: np.ndarray, weighted: bool, directed: bool
) -> np.ndarray:
    """For walks. From a user who has no arc out, a directed walk goes back along one in."""
    arc_weights = arc_weights if weighted else (arc_weights > 0).astype(np.float32)
    if not directed:
        return edge_weights_of(arc_weights)
    users = graph.directed_edges()[0]
    has_way_out = np.bincount(users, arc_weights[:, 0], len(graph.users)) > 0
    return np.where(has_way_out[users], arc_weights[:, 0], arc_weights[:, 1]).astype(float)


def visits(graph: UserGraph, weights: np.ndarray) -> np.ndarray:
    """In proportion to how often walks that move by `weights` pass each user."""
    moves = sparse.csr_array((weights, graph.neighbours, graph.offsets), (len(graph.users),) * 2)
    totals, here = np.where(graph.degrees, moves.sum(axis=1), 1), (graph.degrees > 0) * 1.0
    passed = here.copy()
    for _ in range(_SETTLING_STEPS):
        here = moves.T @ (here / totals)
        passed += here
    return passed
