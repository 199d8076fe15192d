"""The graph of users, in compressed sparse rows.

It is undirected and unweighted, but records the types and directions of each edge's arcs.
"""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from jaxsocial.store.checkpoints import Checkpoint

UNKNOWN_USER = -1
UNTYPED = "other"  # also stands for the rarest types, and for any that a model has not seen
MOST_TYPES = 15
OUTWARD, INWARD = 1, 2


@dataclass(frozen=True)
class UserGraph:
    users: Sequence[str]
    offsets: np.ndarray  # [users + 1]: user v's neighbours are at offsets[v]:offsets[v + 1]
    neighbours: np.ndarray  # [2 * edges], ascending for each user
    types: Sequence[str] = (UNTYPED,)
    # Aligned with `neighbours`, two bits for each type: an arc to that neighbour, and one back.
    typed_arcs: np.ndarray | None = None

    @classmethod
    def from_pairs(
        cls,
        users: Sequence[str],
        pairs: np.ndarray,
        types: Sequence[str] = (UNTYPED,),
        pair_types: np.ndarray | None = None,
    ) -> "UserGraph":
        """Builds the graph from [arcs, 2] positions in `users`, and each arc's among `types`.

        Repeats and self-loops are ignored, and users are sorted by id, so the order of an edge
        list changes no result.
        """
        order = np.array(sorted(range(len(users)), key=users.__getitem__), dtype=np.int32)
        rank, shape = np.argsort(order).astype(np.int32), (len(users), len(users))
        bits = np.min_scalar_type(4 ** len(types) - 1)
        adjacency, is_arc = sparse.csr_array(shape, dtype=bits), pairs[:, 0] != pairs[:, 1]
        for number in range(len(types)):
            ends = rank[pairs[is_arc if pair_types is None else is_arc & (pair_types == number)]].T
            arcs = sparse.csr_array((np.ones(ends.shape[1], bool), ends), shape).astype(bits)
            adjacency += (arcs + arcs.T * bits.type(INWARD)) * bits.type(4**number)
        adjacency.sort_indices()
        return cls(
            [users[position] for position in order],
            adjacency.indptr.astype(np.int32),
            adjacency.indices.astype(np.int32),
            tuple(types),
            adjacency.data.astype(bits, copy=False),
        )

    @classmethod
    def without_edges(cls, users: Sequence[str]) -> "UserGraph":
        return cls(users, np.zeros(len(users) + 1, np.int32), np.zeros(0, np.int32))

    @property
    def stored_key(self) -> dict[str, Any]:
        return {"users": self.users, "offsets": self.offsets, "neighbours": self.neighbours}

    def state(self) -> Checkpoint:
        arrays = {"offsets": self.offsets, "neighbours": self.neighbours, "arcs": self.relations}
        described = {"users": list(self.users), "edge_types": list(self.types)}
        return Checkpoint(described, {"graph": arrays})

    @classmethod
    def restore(cls, state: Checkpoint) -> "UserGraph":
        described, arrays = state.description, state.arrays["graph"]
        types = tuple(described.get("edge_types", cls.types))
        rows = arrays["offsets"], arrays["neighbours"]
        return cls(described["users"], *rows, types, arrays.get("arcs"))

    @property
    def relations(self) -> np.ndarray:
        """The `typed_arcs` or, if there are none, bits that make every edge go both ways."""
        if self.typed_arcs is None:
            return np.full(len(self.neighbours), OUTWARD | INWARD, np.uint8)
        return self.typed_arcs

    def bits_of(self, edge_type: str, directions: int = OUTWARD | INWARD) -> np.uint32:
        return np.uint32(directions << 2 * self.types.index(edge_type))

    def arcs(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns the `pairs` and `pair_types` from which `from_pairs` would build this graph."""
        masks = [self.bits_of(name, OUTWARD) for name in self.types]
        found = [np.flatnonzero(self.relations & mask) for mask in masks]
        pairs = np.column_stack(self.directed_edges())[np.concatenate(found)]
        return pairs, np.repeat(np.arange(len(found)), list(map(len, found)))

    def with_relations(self, relations: np.ndarray) -> "UserGraph":
        """Returns the graph with these `relations`, without the edges that have no arc left."""
        inside = relations != 0
        offsets = np.append(0, np.cumsum(inside))[self.offsets].astype(np.int32)
        return UserGraph(
            self.users, offsets, self.neighbours[inside], self.types, relations[inside]
        )

    @cached_property
    def degrees(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def edge_count(self) -> int:
        return len(self.neighbours) // 2

    @property
    def adjacency(self) -> sparse.csr_array:
        ones = np.ones(len(self.neighbours), np.int8)
        return sparse.csr_array((ones, self.neighbours, self.offsets), (len(self.users),) * 2)

    def among(self, kept: np.ndarray) -> "UserGraph":
        """Returns a graph of the same users, with only the edges whose ends are both `kept`."""
        if kept.all():
            return self
        sources, targets = self.directed_edges()
        return self.with_relations(self.relations * (kept[sources] & kept[targets]))

    def of_only(self, kept: np.ndarray) -> "UserGraph":
        """Returns the subgraph of the `kept` users, renumbered."""
        linked, numbers = self.among(kept), (np.cumsum(kept) - 1).astype(np.int32)
        users = list(itertools.compress(self.users, kept))
        offsets = linked.offsets[np.append(kept, True)]
        return replace(linked, users=users, offsets=offsets, neighbours=numbers[linked.neighbours])

    def directed_edges(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns the sources and the targets of all edges, listed once in each direction."""
        return np.repeat(np.arange(len(self.users), dtype=np.int32), self.degrees), self.neighbours

    def node_of(self, user: str | None) -> int:
        return self._nodes.get(user, UNKNOWN_USER)

    def degrees_of(self, nodes: np.ndarray) -> np.ndarray:
        """Returns each node's degree, which is 0 for UNKNOWN_USER."""
        return np.concatenate([self.degrees, [0]])[nodes]

    def nodes_of(self, users: Iterable[str | None]) -> np.ndarray:
        """Returns each user's node, or UNKNOWN_USER."""
        return np.array([self.node_of(user) for user in users], dtype=np.int32)

    @cached_property
    def _nodes(self) -> dict[str | None, int]:
        return {user: node for node, user in enumerate(self.users)}


def concatenated_ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Concatenates range(start, start + length) for each start and length."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
