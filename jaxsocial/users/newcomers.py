"""Gives a vector to users whom a model did not meet, whatever source its vectors came from."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from jaxsocial.graph.arcs import Arcs, arc_weights_of, arcs_of, or_mutual
from jaxsocial.graph.sampling import edge_draws
from jaxsocial.graph.user_graph import UNTYPED, UserGraph

_MOST_HOPS = 3


class NewEdges(NamedTuple):
    graph: UserGraph  # has all of a model's users
    arc_weights: np.ndarray | None = None  # only for a model that reads direction or weight
    ids: Mapping[str, str] = {}  # of these edges' users, where a model has only their hashes

    def widened(self, users: Sequence[str], values: np.ndarray) -> np.ndarray:
        """A row for each of the graph's users: those of `values` for `users`, and else zeros."""
        rows = np.zeros((len(self.graph.users), *values.shape[1:]), values.dtype)
        rows[self.graph.nodes_of(users)] = values
        return rows

    def joined_to(self, old: UserGraph, arc_weights: np.ndarray | None = None) -> "NewEdges":
        """Both graphs' edges. An arc that is listed again keeps its old weight."""
        nodes, users = self.graph.nodes_of(old.users), self.graph.users
        (pairs, pair_types), (added_pairs, added_types) = old.arcs(), self.graph.arcs()
        # A type that the old graph lacks counts as untyped, or as its only type if it has just one.
        unknown = old.types[0] if len(old.types) == 1 else UNTYPED
        meant = [name if name in old.types else unknown for name in self.graph.types]
        types = [*dict.fromkeys([*old.types, *meant])]
        pair_types = np.append(pair_types, np.array([*map(types.index, meant)])[added_types])
        pairs = np.vstack([nodes[pairs], added_pairs])
        graph = UserGraph.from_pairs(users, pairs, types, pair_types)
        if arc_weights is None:
            return NewEdges(graph)
        added = or_mutual(self.arc_weights, self.graph)
        (sources, targets, weights), new = arcs_of(old, arc_weights), arcs_of(self.graph, added)
        arcs = Arcs(*map(np.append, (nodes[sources], nodes[targets], weights), new))
        _, first = np.unique(arcs.sources.astype(np.int64) * len(users) + arcs.targets, True)
        return NewEdges(graph, arc_weights_of(graph, Arcs(*(column[first] for column in arcs))))

    def draws_in(self, joined: UserGraph, old: UserGraph, of_old: np.ndarray) -> np.ndarray:
        """The `edge_draws` of the `joined` graph, whose `old` edges keep theirs."""
        draws = edge_draws(joined, (self.ids.get(user, user) for user in joined.users))
        shape, nodes = (len(joined.users),) * 2, joined.nodes_of(old.users)
        edges = np.ravel_multi_index(joined.directed_edges(), shape)
        old_edges = np.ravel_multi_index([nodes[end] for end in old.directed_edges()], shape)
        draws[np.searchsorted(edges, old_edges)] = of_old
        return draws


def place_newcomers(vectors: np.ndarray, graph: UserGraph, has_new_edge: np.ndarray) -> np.ndarray:
    """A newcomer has no vector and a new edge. They get the mean of the neighbours who have one."""
    vectors, adjacency = vectors.copy(), graph.adjacency
    for _ in range(_MOST_HOPS):
        has_vector = vectors.any(axis=1)
        waiting = np.flatnonzero(~has_vector & has_new_edge)
        informed = adjacency[waiting] @ has_vector.astype(np.float32)
        vectors[waiting] = adjacency[waiting] @ vectors / np.maximum(informed, 1)[:, None]
    return vectors
