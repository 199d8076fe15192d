"""Reads an edge list, and checks that its ids are the authors'."""

import itertools
import math
import re
from array import array
from collections import Counter
from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.data.config import ReadingConfig
from jaxsocial.data.tables.headers import Columns, plain
from jaxsocial.data.tables.records import Record, refuse_zeroed_ids
from jaxsocial.data.tables.table import Source, Table
from jaxsocial.data.user_ids import PLACEHOLDERS
from jaxsocial.errors import InputError
from jaxsocial.graph.arcs import Arcs, arc_weights_of
from jaxsocial.graph.user_graph import MOST_TYPES, UNKNOWN_USER, UNTYPED, UserGraph
from jaxsocial.runtime.progress import Notes

ENDS = {
    "source": ("source", "from", "src", "follower", "follower_id"),
    "target": ("target", "to", "dst", "followee", "followee_id", "followed", "followed_id"),
}
_TIMES = ("time", "timestamp", "created_at", "date", "datetime")
_TYPES = ("type", "edge_type")
_LONGEST_TYPE = 60
# 1,000 could be a thousand.
_DECIMAL_COMMA = re.compile(r"0,\d+|\d+,(\d\d?|\d{4,})")
_LIGHTEST, _HEAVIEST = 1e-30, 1e30

# Given all distinct ids, the known ones first: what those stand for that are not themselves.
Respelling = Callable[[Sequence[str]], Mapping[str, str | None]]


class EdgeList(NamedTuple):
    users: list[str]  # the known ones first
    pairs: np.ndarray  # [rows, 2] positions in `users`
    weights: np.ndarray | None = None
    times: np.ndarray | None = None  # as written, or None
    types: np.ndarray | None = None  # positions in `type_names`
    type_names: Sequence[str] = (UNTYPED,)

    def rows(self, chosen: np.ndarray) -> "EdgeList":
        columns: Any = (None if column is None else column[chosen] for column in self[1:-1])
        return EdgeList._make((self.users, *columns, self.type_names))

    def graph(self, known: Sequence[str]) -> UserGraph:
        """Of the `known` users, and of those in some row."""
        kept, wanted = np.bincount(self.pairs.ravel(), minlength=len(self.users)) > 0, set(known)
        kept |= np.array([user in wanted for user in self.users], bool)
        numbers = (np.cumsum(kept) - 1).astype(np.int32)
        pairs = self.pairs if kept.all() else numbers[self.pairs]
        users = list(itertools.compress(self.users, kept))
        return UserGraph.from_pairs(users, pairs, self.type_names, self.types)

    def arc_weights(self, graph: UserGraph, adds_types: bool = True) -> np.ndarray:
        """Where weights differ, those of a pair's several types add up."""
        pairs = graph.nodes_of(self.users)[self.pairs]
        weights = np.ones(len(pairs), np.float32) if self.weights is None else self.weights
        adds_types &= bool(np.any(weights != weights[:1]))
        kept = (pairs != UNKNOWN_USER).all(axis=1)
        arcs = Arcs(pairs[kept, 0], pairs[kept, 1], weights[kept])
        return arc_weights_of(
            graph, arcs, None if self.types is None or not adds_types else self.types[kept]
        )


def read_edges(
    source: Source,
    known: Sequence[str],
    respelling: Respelling,
    reading: ReadingConfig,
    notes: Notes,
    *,
    labelled: Set[str] = frozenset(),
    weight_column: str | None = None,
    type_column: str | None = None,
    with_times: bool = False,
) -> EdgeList:
    """Weights are read if their usual `weight_column` is given. Types may have one too.

    If some of the `known` users wrote `labelled` posts, they are the ones whom edges must reach.
    """
    known = sorted(known, key=lambda user: user not in labelled)
    spellings: dict[str, Sequence[str]] = {**ENDS, "type": (plain(type_column or "type"), *_TYPES)}
    spellings |= {"weight": (plain(weight_column), "weight", "weights")} if weight_column else {}
    flags = reading.columns(*spellings)
    if with_times:
        spellings |= {
            "time": (plain(reading.time_column or "time"), *_TIMES),
            "last": ("last_time",),
        }
    columns = Columns(spellings, tuple(ENDS), header_is_optional=True).renamed(flags)
    table = Table(source, columns, reading.encoding)
    edges = _as_written(table, known, notes)
    if table.header and not table.header.is_written:
        mentions = np.bincount(edges.pairs.ravel())
        _check_first_row(next(iter(table)), edges.pairs[0], mentions, len(known))
    named = np.flatnonzero(np.bincount(edges.pairs.ravel())).tolist()
    refuse_zeroed_ids(str(source), "id", (edges.users[user] for user in named))
    table.note_remarks(notes)
    edges = _respelled(edges, respelling([*known, *sorted(edges.users[len(known) :])]))
    if gaps := table.rows - len(edges.pairs):
        notes.add(f"{source.name}: {gaps:,} rows have an end such as NA, and are no edges.")
    if known and len(edges.pairs):
        mentions = np.bincount(edges.pairs.ravel(), minlength=len(edges.users))
        _check_overlap(
            source, edges.users, mentions, len(labelled or known), reading.min_overlap, notes
        )
    return edges


def note_edges(name: str, edges: EdgeList, graph: UserGraph, notes: Notes) -> None:
    rows, loops = len(edges.pairs), int(np.sum(edges.pairs[:, 0] == edges.pairs[:, 1]))
    notes.add(
        f"{name}: {rows:,} rows give {graph.edge_count:,} undirected edges "
        f"({rows - loops - graph.edge_count:,} repeats, {loops:,} self-loops)."
        if rows
        else f"{name} holds no edges."
    )


def _as_written(table: Table, known: Sequence[str], notes: Notes) -> EdgeList:
    positions = {user: position for position, user in enumerate(known)}
    ends, weights, times, are_totals = array("i"), array("f"), [], False
    as_written: dict[Any, int] = {}  # users recur, and checking an id is slow
    types, spelled = array("i"), dict[str | None, int]()
    has_weights, has_times = (name in table.columns.spellings for name in ("weight", "time"))
    for record in table:
        for column in ENDS:
            written = record.fields[column]
            if not isinstance(written, str) or (position := as_written.get(written)) is None:
                position = positions.setdefault(record.filled(column), len(positions))
                as_written[str(written)] = position
            ends.append(position)
        written_type = record.text("type") if "type" in record.fields else None
        types.append(spelled.setdefault(written_type, len(spelled)))
        if has_weights:
            weights.append(_weight(record))
        if has_times:
            times.append(None if (time := record.text("time")) in PLACEHOLDERS else time)
            are_totals |= "last" in record.fields
    if has_weights and are_totals:
        notes.add(f"{table.source.name}: its weights count later links too, and are not read.")
    elif blank := int(np.isnan(weights).sum()):
        notes.add(f"{table.source.name}: {blank:,} edges have no weight, and get 1.")
    return EdgeList(
        list(positions),
        np.asarray(ends, dtype=np.int32).reshape(-1, 2),
        np.nan_to_num(weights, nan=1) if has_weights and not are_totals else None,
        np.array(times, object) if has_times else None,
        *_types(np.asarray(types), [*spelled], table.source.name, notes),
    )


def _types(
    numbers: np.ndarray, spellings: Sequence[str | None], table: str, notes: Notes
) -> tuple[np.ndarray | None, Sequence[str]]:
    """Each row's, and their names. Letter case and spaces do not count."""
    names = [
        UNTYPED if not one or one in PLACEHOLDERS else plain(one)[:_LONGEST_TYPE]
        for one in spellings
    ]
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


def _respelled(edges: EdgeList, changes: Mapping[str, str | None]) -> EdgeList:
    if not changes:
        return edges
    positions: dict[str, int] = {}
    meant = (changes.get(user, user) for user in edges.users)
    numbers = [-1 if user is None else positions.setdefault(user, len(positions)) for user in meant]
    pairs = np.array(numbers, np.int32)[edges.pairs]
    return edges._replace(users=list(positions), pairs=pairs).rows((pairs >= 0).all(axis=1))


def _weight(record: Record) -> float:
    if (written := record.text("weight")) is None:
        return math.nan
    try:
        weight = float(written.replace(",", ".") if _DECIMAL_COMMA.fullmatch(written) else written)
    except ValueError:
        weight = math.nan
    if not _LIGHTEST <= weight <= _HEAVIEST:
        raise record.error(
            f"the weight {written[:40]!r} is not a positive number such as 0.5 or 1000. To leave "
            "the weights unread, rename their column."
        )
    return weight


def _check_first_row(first: Record, pair: np.ndarray, mentions: np.ndarray, authors: int) -> None:
    source, target = map(first.filled, ENDS)
    is_known = (pair < authors).any() or (mentions[pair] > 1).any()
    if not is_known and not (source + target).isdigit():
        raise first.error(
            f"{source[:40]!r} and {target[:40]!r} occur nowhere else. If they are column names, "
            "give them as --source_column and --target_column. If they are users, add a header "
            "with source and target."
        )


def _check_overlap(
    source: Source, users: list[str], mentions: np.ndarray, authors: int, least: float, notes: Notes
) -> None:
    """A few authors in a large graph are fine, and so is a small graph among many authors."""
    linked, shared = np.count_nonzero(mentions), np.count_nonzero(mentions[:authors])
    alone, others = (
        [users[user] for user in np.flatnonzero(mentions[:authors] == 0)],
        users[authors:],
    )
    if shared < least * min(authors, int(linked)):
        raise InputError(
            f"{source}: only {shared:,} of its {linked:,} ids are among the {authors:,} authors. "
            f"Authors look like {_samples(alone)}, and its ids like {_samples(others)}. Use one "
            "kind of id in both or, if this is right, give --min_overlap=0."
        )
    by_number = {user.lstrip("0"): user for user in others if user.isdigit()} if alone else {}
    if near := [author for author in alone if author.lstrip("0") in by_number]:
        notes.add(
            f"Warning: {len(near):,} authors have no edge, but {source.name} has their id with "
            "other leading zeros. Ids must match exactly.",
            example=f"One is {by_number[near[0].lstrip('0')]!r} for {near[0]!r}.",
        )


def _samples(ids: Sequence[str]) -> str:
    return ", ".join(repr(one[:40]) for one in ids[:3])
