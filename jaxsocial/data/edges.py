"""Reads an edge list, and adds the edges that the posts' own table gives."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np

from jaxsocial.data.config import TablesConfig
from jaxsocial.data.edge_checks import check_headerless, check_overlap, check_rounding
from jaxsocial.data.edge_list import EdgeList, EdgeListBuilder
from jaxsocial.data.ends import KnownUsers
from jaxsocial.data.post_links import Link
from jaxsocial.data.tables.headers import Columns, plain
from jaxsocial.data.tables.records import Record
from jaxsocial.data.tables.table import Source, Table
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes

ENDS = {
    "source": ("source", "from", "src", "follower", "follower_id", "vertex 1"),
    "target": (
        *("target", "to", "dst", "followee", "followee_id", "followed", "followed_id"),
        "vertex 2",
    ),
}
_TIMES = ("time", "timestamp", "created_at", "date", "datetime")
_TYPES = ("type", "edge_type", "kind", "relationship")
# It does not match 1,000, where the comma could separate thousands.
_DECIMAL_COMMA = re.compile(r"0,\d+|\d+,(\d\d?|\d{4,})")
_ZERO = re.compile(r"(?i)[-+]?(0+[.,]?|[.,]0)0*(e[-+]?\d+)?|false")
_MIN_WEIGHT, _MAX_WEIGHT = 1e-30, 1e30
_BLANK, _ZERO_WEIGHT = "rows lack an end, and are no edges", "rows weigh 0, and are no edges"
_LISTS = "rows hold a list of users, and give an edge for each"

# Takes all distinct ids, the known ones first. Maps each that changes to its new id, or to None.
Respelling = Callable[[Sequence[str]], Mapping[str, str | None]]


@dataclass(frozen=True)
class EdgeReader:
    known: KnownUsers
    respelling: Respelling
    reading: TablesConfig
    notes: Notes
    labelled: Set[str] = frozenset()  # if given, the overlap is checked with these known users
    reads_weights: bool = False
    time_column: str | None = None  # times are read if it is given
    usual: Mapping[str, Any] | None = None  # a study's flags, whose column names are accepted too

    def read(self, source: Source | None, links: Iterable[Link], name: str) -> EdgeList:
        known = sorted(self.known.ids, key=lambda user: user not in self.labelled)
        builder = EdgeListBuilder(known, self.reads_weights, bool(self.time_column))
        if source:
            table = Table(source, self._columns, self.reading.format_of("edges"))
            self._add_rows(table, builder)
            if table.header and not table.header.is_written and len(builder.pairs):
                check_headerless(table.header, builder.users, builder.pairs, self.known)
            table.note_remarks(self.notes)
            if not len(builder.pairs):
                self.notes.add(f"{source.name} holds no edges.")
        for author, user, kind, time in links:
            builder.add(builder.position_of(author), builder.position_of(user), kind, time)
        edges = builder.built(name, self.notes)
        check_rounding(name, edges.users, edges.pairs, len(known))
        edges = self._without_comments(edges, name)
        rows = len(edges.pairs)
        changes = self.respelling([*known, *sorted(edges.users[len(known) :])])
        edges = edges.respelled({**changes, **({"0": None} if self._zero_is_nobody(edges) else {})})
        if dropped := rows - len(edges.pairs):
            self.notes.add(
                f"{name}: {dropped:,} rows have an end such as NA or -1, and are no edges."
            )
        if known and len(edges.pairs):
            min_share = self.reading.min_overlap if source else 0  # links in posts start at authors
            check_overlap(name, edges, len(self.labelled or known), min_share, self.notes)
        return edges

    def _zero_is_nobody(self, edges: EdgeList) -> bool:
        """Where ids count from 0, that user writes or links, or is a target like any other."""
        if "0" in self.known or "0" not in edges.users or not len(edges.pairs):
            return False
        zero, (sources, targets) = edges.users.index("0"), edges.pairs.T
        return zero not in sources and (
            "1" not in edges.users or np.bincount(targets).argmax() == zero
        )

    @property
    def _columns(self) -> Columns:
        usual = self.usual or {}
        spellings = {
            column: (plain(usual.get(f"{column}_column") or column), *names)
            for column, names in (ENDS | {"type": _TYPES, "weight": ("weight", "weights")}).items()
        }
        flags = self.reading.columns(*spellings)
        if self.time_column:
            spellings |= {"time": (plain(self.time_column), *_TIMES), "last": ("last_time",)}
        columns = Columns(
            spellings, tuple(ENDS), is_edge_list=True, is_user=self.known.__contains__
        )
        return columns.renamed(flags)

    def _add_rows(self, table: Table, builder: EdgeListBuilder) -> None:
        cached: dict[str, int] = {}  # users recur, and checking an id is slow
        counts = Counter[str]()

        def ends(record: Record, column: str) -> list[int]:
            cell = record.fields.get(column)
            if isinstance(cell, str) and cell in cached:
                return [cached[cell]]
            users = [*filter(None, map(self.known.user_of, self.known.ids_in(record, column)))]
            positions = list(map(builder.position_of, users))
            if isinstance(cell, str) and len(users) == 1:
                cached[cell] = positions[0]
            return positions

        for record in table:
            fields, weight = record.fields, math.nan
            if "weight" in fields and (written := str(fields["weight"]).strip()):
                if _ZERO.fullmatch(written):
                    counts[_ZERO_WEIGHT] += 1
                    continue
                weight = _weight(record) if builder.has_weights else weight
            sources, targets = ends(record, "source"), ends(record, "target")
            if len(sources) != 1 or len(targets) != 1:
                counts[_LISTS if sources and targets else _BLANK] += 1
                if len(sources) > 1 < len(targets):
                    raise record.error("both of its ends are lists. One must be a single user.")
            kind = record.text("type") if "type" in fields else None
            time = record.text("time") if "time" in fields else None
            for source in sources:
                for target in targets:
                    builder.add(source, target, kind, time, weight)
        for what, count in counts.items():
            self.notes.add(f"{table.source.name}: {count:,} {what}.")
        if builder.has_weights and "last" in table.found:
            self.notes.add(
                f"{table.source.name}: its weights count later links too, and are not read."
            )
            builder.has_weights = False

    def _without_comments(self, edges: EdgeList, name: str) -> EdgeList:
        """Drops comments such as `#part two`. Unlike in `#metoo user1`, neither id is a user."""
        is_marked = np.array(
            [user[0] in "#%" and user not in self.known for user in edges.users], bool
        )
        if not is_marked[edges.pairs[:, 0]].any():
            return edges
        for source in np.unique(edges.pairs[is_marked[edges.pairs[:, 0]], 0]).tolist():
            if (user := edges.users[source])[1:].isdigit() and user[1:] in self.known:
                raise InputError(
                    f"{name}: a row that begins with {user[:40]} may be an edge or a comment. "
                    f"Delete it, or put a space after the {user[0]}."
                )
        occurs_once = np.bincount(edges.pairs.ravel(), minlength=len(edges.users)) == 1
        occurs_once[: len(self.known.ids)] = False
        is_comment = is_marked[edges.pairs[:, 0]] & occurs_once[edges.pairs].all(axis=1)
        if is_comment.any():
            self.notes.add(f"{name}: {is_comment.sum():,} rows are taken for comments.")
        return edges.rows(~is_comment)


def _weight(record: Record) -> float:
    if (written := record.text("weight")) is None:
        return math.nan
    try:
        weight = float(written.replace(",", ".") if _DECIMAL_COMMA.fullmatch(written) else written)
    except ValueError:
        weight = math.nan
    if not _MIN_WEIGHT <= weight <= _MAX_WEIGHT:
        raise record.error(
            f"the weight {written[:40]!r} is not a positive number such as 0.5 or 1000. To leave "
            "the weights unread, rename their column."
        )
    return weight
