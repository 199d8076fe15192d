"""The undirected, unweighted graph of users, in compressed sparse rows."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

UNKNOWN_USER = -1


@dataclass(frozen=True)
class UserGraph:
    users: Sequence[str]
    offsets: np.ndarray  # [users + 1]: user v's neighbours are at offsets[v]:offsets[v + 1]
    neighbours: np.ndarray  # [2 * edges], ascending for each user

    @classmethod
    def from_pairs(cls, users: Sequence[str], pairs: np.ndarray) -> "UserGraph":
        """Builds the graph from [edges, 2] positions in `users`.

        Direction, repeats and self-loops are ignored, and users are sorted by id, so the order of
        an edge list changes no result.
        """
        order = np.array(sorted(range(len(users)), key=users.__getitem__), dtype=np.int32)
        rank = np.argsort(order).astype(np.int32)
        sources, targets = rank[pairs[pairs[:, 0] != pairs[:, 1]]].T
        one_way = sparse.csr_array(
            (np.ones(len(sources), bool), (sources, targets)), shape=(len(users), len(users))
        )
        adjacency = (one_way + one_way.T).tocsr()
        adjacency.sort_indices()
        return cls(
            users=[users[position] for position in order],
            offsets=adjacency.indptr.astype(np.int32),
            neighbours=adjacency.indices.astype(np.int32),
        )

    @classmethod
    def without_edges(cls, users: Sequence[str]) -> "UserGraph":
        return cls(users, np.zeros(len(users) + 1, np.int32), np.zeros(0, np.int32))

    @property
    def stored_key(self) -> dict[str, Any]:
        return {"users": self.users, "offsets": self.offsets, "neighbours": self.neighbours}

    def arrays(self) -> dict[str, np.ndarray]:
        return {"offsets": self.offsets, "neighbours": self.neighbours}

    @classmethod
    def restore(cls, users: Sequence[str], arrays: Mapping[str, np.ndarray]) -> "UserGraph":
        return cls(users, arrays["offsets"], arrays["neighbours"])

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

    def neighbours_of(self, node: int) -> np.ndarray:
        return self.neighbours[self.offsets[node] : self.offsets[node + 1]]

    def among(self, kept: np.ndarray) -> "UserGraph":
        """The same users, with only the edges whose ends are both `kept`."""
        if kept.all():
            return self
        sources, targets = self.directed_edges()
        inside = kept[sources] & kept[targets]
        offsets = np.append(0, np.cumsum(inside))[self.offsets].astype(np.int32)
        return UserGraph(self.users, offsets, targets[inside])

    def of_only(self, kept: np.ndarray) -> "UserGraph":
        """Without the users who are not `kept`."""
        linked, numbers = self.among(kept), (np.cumsum(kept) - 1).astype(np.int32)
        users = list(itertools.compress(self.users, kept))
        return UserGraph(users, linked.offsets[np.append(kept, True)], numbers[linked.neighbours])

    def directed_edges(self) -> tuple[np.ndarray, np.ndarray]:
        """Every edge once from each end."""
        return np.repeat(np.arange(len(self.users), dtype=np.int32), self.degrees), self.neighbours

    def node_of(self, user: str | None) -> int:
        return self._nodes.get(user, UNKNOWN_USER)

    def nodes_of(self, users: Iterable[str | None]) -> np.ndarray:
        """Each user's node, or UNKNOWN_USER."""
        return np.array([self.node_of(user) for user in users], dtype=np.int32)

    @cached_property
    def _nodes(self) -> dict[str | None, int]:
        return {user: node for node, user in enumerate(self.users)}


def concatenated_ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """range(start, start + length) for each start and length, end to end."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
