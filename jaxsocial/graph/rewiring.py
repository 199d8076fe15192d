"""Degree-preserving rewiring: a random graph in which every user keeps their number of edges."""

import numpy as np

from jaxsocial.graph.user_graph import INWARD, OUTWARD, UserGraph

_ROUNDS = 20


def rewired(graph: UserGraph, seed: int) -> UserGraph:
    """Randomises a graph by rounds of double edge swaps that make no self-loop and no duplicate."""
    rng, users = np.random.default_rng(seed), len(graph.users)
    sources, targets = graph.directed_edges()
    edges = (sources.astype(np.int64) * users + targets)[sources < targets]  # one number for each
    half = graph.edge_count // 2
    for _ in range(_ROUNDS if half else 0):
        edges = rng.permutation(edges)
        (a, c), (b, d) = np.divmod(edges[: 2 * half].reshape(2, half), users)
        c, d = np.where(rng.random(half) < 0.5, (c, d), (d, c))
        ends = np.stack([a, c]), np.stack([d, b])
        proposed = np.minimum(*ends) * users + np.maximum(*ends)
        _, places, counts = np.unique(
            np.append(proposed, edges), return_inverse=True, return_counts=True
        )
        is_new = counts[places[: 2 * half]].reshape(2, half) == 1
        swaps = np.tile((is_new & (ends[0] != ends[1])).all(axis=0), 2)
        edges[: 2 * half][swaps] = proposed.ravel()[swaps]
    return _with_arcs_of(graph, np.stack(np.divmod(edges, users), axis=1), rng)


def _with_arcs_of(graph: UserGraph, edges: np.ndarray, rng: np.random.Generator) -> UserGraph:
    """Builds a graph of `edges`, with the types and directions of `graph`'s edges shuffled in."""
    relations = rng.permutation(graph.relations[np.less(*graph.directed_edges())])
    arcs = [
        ends[relations & graph.bits_of(name, direction) > 0]
        for name in graph.types
        for direction, ends in ((OUTWARD, edges), (INWARD, edges[:, ::-1]))
    ]
    pair_types = np.repeat(np.arange(len(arcs)) // 2, list(map(len, arcs)))
    return UserGraph.from_pairs(graph.users, np.vstack(arcs), graph.types, pair_types)


def share_of_edges_kept(graph: UserGraph, other: UserGraph) -> float:
    return float(graph.adjacency.multiply(other.adjacency).nnz / max(len(graph.neighbours), 1))
