"""Edges as they were listed, before they become a graph."""

import itertools
import math
from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.data.characters import normalized
from jaxsocial.data.tables.headers import plain
from jaxsocial.data.user_ids import PLACEHOLDERS
from jaxsocial.graph.arcs import Arcs, arc_weights_of
from jaxsocial.graph.user_graph import MOST_TYPES, UNKNOWN_USER, UNTYPED, UserGraph
from jaxsocial.runtime.progress import Notes

_LONGEST_TYPE = 60


class EdgeList(NamedTuple):
    users: list[str]  # the known ones first
    pairs: np.ndarray  # [rows, 2] positions in `users`
    weights: np.ndarray | None = None
    times: np.ndarray | None = None  # unparsed text, or None for an edge with no time
    types: np.ndarray | None = None  # positions in `type_names`
    type_names: Sequence[str] = (UNTYPED,)

    def rows(self, chosen: np.ndarray) -> "EdgeList":
        columns: Any = (None if column is None else column[chosen] for column in self[1:-1])
        return EdgeList._make((self.users, *columns, self.type_names))

    def graph(self, known: Sequence[str]) -> UserGraph:
        """Builds the graph of the `known` users and of all users who occur in an edge."""
        kept, wanted = np.bincount(self.pairs.ravel(), minlength=len(self.users)) > 0, set(known)
        kept |= np.array([user in wanted for user in self.users], bool)
        numbers = (np.cumsum(kept) - 1).astype(np.int32)
        pairs = self.pairs if kept.all() else numbers[self.pairs]
        users = list(itertools.compress(self.users, kept))
        return UserGraph.from_pairs(users, pairs, self.type_names, self.types)

    def arc_weights(self, graph: UserGraph) -> np.ndarray:
        """Returns the graph's arc weights. A pair's types add up, unless all weights are equal.

        Rows without a weight are counted, since each stands for one interaction.
        """
        pairs = graph.nodes_of(self.users)[self.pairs]
        weights = np.full(len(pairs), np.nan) if self.weights is None else self.weights
        links = np.ravel_multi_index(self.pairs.T, (len(self.users),) * 2) * len(self.type_names)
        links = np.unique(links + (0 if self.types is None else self.types), return_inverse=True)[1]
        counts = np.bincount(links, np.isnan(weights))[links]
        weights = np.where(np.isnan(weights), counts, weights).astype(np.float32)
        adds_types = bool(np.any(weights != weights[:1]))
        kept = (pairs != UNKNOWN_USER).all(axis=1)
        arcs = Arcs(pairs[kept, 0], pairs[kept, 1], weights[kept])
        return arc_weights_of(
            graph, arcs, None if self.types is None or not adds_types else self.types[kept]
        )

    def respelled(self, changes: Mapping[str, str | None]) -> "EdgeList":
        """Renames users by `changes`, and drops the edges of those who map to None."""
        if not changes:
            return self
        places: dict[str, int] = {}
        renamed = (changes.get(user, user) for user in self.users)
        numbers = [-1 if user is None else places.setdefault(user, len(places)) for user in renamed]
        pairs = np.array(numbers, np.int32)[self.pairs]
        return self._replace(users=list(places), pairs=pairs).rows((pairs >= 0).all(axis=1))


class EdgeListBuilder:
    """Collects edges in compact arrays, at a few bytes for each."""

    def __init__(self, known: Sequence[str], has_weights: bool, has_times: bool) -> None:
        self.has_weights, self.has_times = has_weights, has_times
        self._users = {user: position for position, user in enumerate(known)}
        self._ends, self._weights, self._types = array("i"), array("f"), array("i")
        self._times: list[str | None] = []
        self._type_numbers: dict[str | None, int] = {}

    def position_of(self, user: str) -> int:
        return self._users.setdefault(user, len(self._users))

    def add(
        self, source: int, target: int, kind: str | None, time: str | None, weight: float = math.nan
    ) -> None:
        self._ends.extend((source, target))
        self._types.append(self._type_numbers.setdefault(kind, len(self._type_numbers)))
        if self.has_weights:
            self._weights.append(weight)
        if self.has_times:
            self._times.append(None if time in PLACEHOLDERS else time)

    @property
    def users(self) -> list[str]:
        return list(self._users)

    @property
    def pairs(self) -> np.ndarray:
        return np.array(self._ends, dtype=np.int32).reshape(-1, 2)

    def built(self, name: str, notes: Notes) -> EdgeList:
        """Returns the edge list, in which a blank weight is NaN."""
        blank = int(np.isnan(self._weights).sum()) * self.has_weights
        if 0 < blank < len(self._weights):
            notes.add(f"{name}: {blank:,} edges have no weight, and get 1.")
        return EdgeList(
            self.users,
            self.pairs,
            np.array(self._weights) if self.has_weights else None,
            np.array(self._times, object) if self.has_times else None,
            *_merged_types(np.asarray(self._types), [*self._type_numbers], name, notes),
        )


def note_edges(name: str, edges: EdgeList, graph: UserGraph, notes: Notes) -> None:
    rows, loops = len(edges.pairs), int(np.sum(edges.pairs[:, 0] == edges.pairs[:, 1]))
    notes.add(
        f"{name}: {rows:,} rows give {graph.edge_count:,} undirected edges "
        f"({rows - loops - graph.edge_count:,} repeats, {loops:,} self-loops)."
        if rows
        else f"{name} holds no edges."
    )


def _merged_types(
    numbers: np.ndarray, spellings: Sequence[str | None], table: str, notes: Notes
) -> tuple[np.ndarray | None, Sequence[str]]:
    """Returns each row's type number and the types' names, ignoring case and extra spaces."""
    names = list(map(_type_name, spellings))
    counts: Counter[str] = Counter()
    for name, count in zip(names, np.bincount(numbers).tolist(), strict=True):
        counts[name] += count
    named = sorted(counts.keys() - {UNTYPED}, key=lambda name: (-counts[name], name))
    if not named:
        return None, (UNTYPED,)
    if rare := {*named[MOST_TYPES - 1 :]}:
        notes.add(
            f"Warning: {table} has {len(named):,} types of edge, and the {len(rare):,} rarest "
            f"count as one, {UNTYPED!r}. --type_column names another column."
        )
        names = [UNTYPED if name in rare else name for name in names]
    distinct, positions = np.unique(names, return_inverse=True)
    return positions.astype(np.int8)[numbers], tuple(distinct.tolist())


def _type_name(written: str | None) -> str:
    if not written or written in PLACEHOLDERS:
        return UNTYPED
    name = plain(normalized("NFKC", written[: 2 * _LONGEST_TYPE]))
    return name[:_LONGEST_TYPE].rstrip(".") or UNTYPED
