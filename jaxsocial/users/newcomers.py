"""Adds new edges to a trained model's graph, and gives vectors to the users that they bring."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from jaxsocial.graph.arcs import Arcs, arc_weights_of, arcs_of, or_mutual
from jaxsocial.graph.sampling import edge_draws
from jaxsocial.graph.user_graph import UNTYPED, UserGraph

_MOST_HOPS = 3


class NewEdges(NamedTuple):
    graph: UserGraph  # includes all of the model's users
    arc_weights: np.ndarray | None = None  # only for a model that reads direction or weight
    ids: Mapping[str, str] = {}  # each hashed name's real id, if the model has only hashes

    def widened(self, users: Sequence[str], values: np.ndarray) -> np.ndarray:
        """Returns a row for each user of the graph: `values` for `users`, and zeros for others."""
        rows = np.zeros((len(self.graph.users), *values.shape[1:]), values.dtype)
        rows[self.graph.nodes_of(users)] = values
        return rows

    def joined_to(self, old: UserGraph, arc_weights: np.ndarray | None = None) -> "NewEdges":
        """Returns the union of both graphs. An arc that is listed again keeps its old weight."""
        nodes, users = self.graph.nodes_of(old.users), self.graph.users
        (pairs, pair_types), (added_pairs, added_types) = old.arcs(), self.graph.arcs()
        # A type that the old graph lacks counts as untyped, or as its only type if it has just one.
        unknown = old.types[0] if len(old.types) == 1 else UNTYPED
        new_types = [name if name in old.types else unknown for name in self.graph.types]
        types = [*dict.fromkeys([*old.types, *new_types])]
        pair_types = np.append(pair_types, np.array([*map(types.index, new_types)])[added_types])
        pairs = np.vstack([nodes[pairs], added_pairs])
        graph = UserGraph.from_pairs(users, pairs, types, pair_types)
        if arc_weights is None:
            return NewEdges(graph)
        added = or_mutual(self.arc_weights, self.graph)
        (sources, targets, weights), new = arcs_of(old, arc_weights), arcs_of(self.graph, added)
        arcs = Arcs(*map(np.append, (nodes[sources], nodes[targets], weights), new))
        _, first = np.unique(arcs.sources.astype(np.int64) * len(users) + arcs.targets, True)
        return NewEdges(graph, arc_weights_of(graph, Arcs(*(column[first] for column in arcs))))

    def draws_in(self, joined: UserGraph, old: UserGraph, old_draws: np.ndarray) -> np.ndarray:
        """Returns the `edge_draws` of the `joined` graph, in which the `old` edges keep theirs."""
        draws = edge_draws(joined, (self.ids.get(user, user) for user in joined.users))
        shape, nodes = (len(joined.users),) * 2, joined.nodes_of(old.users)
        edges = np.ravel_multi_index(joined.directed_edges(), shape)
        old_edges = np.ravel_multi_index([nodes[end] for end in old.directed_edges()], shape)
        draws[np.searchsorted(edges, old_edges)] = old_draws
        return draws


def place_newcomers(vectors: np.ndarray, graph: UserGraph, has_new_edge: np.ndarray) -> np.ndarray:
    """Gives each user with a new edge and no vector the mean of their neighbours' vectors."""
    vectors, adjacency = vectors.copy(), graph.adjacency
    for _ in range(_MOST_HOPS):
        has_vector = vectors.any(axis=1)
        waiting = np.flatnonzero(~has_vector & has_new_edge)
        placed_neighbours = adjacency[waiting] @ has_vector.astype(np.float32)
        vectors[waiting] = adjacency[waiting] @ vectors / np.maximum(placed_neighbours, 1)[:, None]
    return vectors
