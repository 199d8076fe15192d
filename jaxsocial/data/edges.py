"""Reads an edge list into the user graph, and checks that its ids are the authors'."""

from array import array
from collections.abc import Sequence, Set
from typing import Any

import numpy as np

from jaxsocial.data.config import ReadingConfig
from jaxsocial.data.tables.headers import Columns
from jaxsocial.data.tables.records import MISSING_VALUES, Record, refuse_zeroed_ids
from jaxsocial.data.tables.table import Source, Table
from jaxsocial.errors import InputError
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.runtime.progress import Notes

ENDS = {
    "source": ("source", "from", "src", "follower", "follower_id"),
    "target": ("target", "to", "dst", "followee", "followee_id", "followed", "followed_id"),
}
_COLUMNS = Columns(ENDS, tuple(ENDS), header_is_optional=True)


def read_graph(
    source: Source,
    authors: Sequence[str],
    reading: ReadingConfig,
    notes: Notes,
    labelled: Set[str] = frozenset(),
) -> UserGraph:
    """The graph of the users in the table, and of all the distinct `authors`.

    If some of those wrote `labelled` posts, they are the ones whom the edges must reach.
    """
    authors = sorted(authors, key=lambda author: author not in labelled)
    table = Table(source, _COLUMNS.renamed(reading.columns(*ENDS)), reading.encoding)
    users, pairs = _numbered_pairs(table, authors)
    mentions = np.bincount(pairs.ravel(), minlength=len(users))
    if table.header and not table.header.is_written:
        _check_first_row(next(iter(table)), pairs[0], mentions, len(authors))
    refuse_zeroed_ids(str(source), "id", (users[user] for user in np.flatnonzero(mentions)))
    if authors and len(pairs):
        _check_overlap(
            source, users, mentions, len(labelled or authors), reading.min_overlap, notes
        )
    graph = UserGraph.from_pairs(users, pairs)
    table.note_remarks(notes)
    for user in sorted(MISSING_VALUES.intersection(users) - set(authors)):
        notes.add(f"Warning: {source.name} has a user {user!r}, who joins all those linked to it.")
    if len(pairs):
        loops = int(np.sum(pairs[:, 0] == pairs[:, 1]))
        notes.add(
            f"{source.name}: {len(pairs):,} rows give {graph.edge_count:,} undirected edges "
            f"({len(pairs) - loops - graph.edge_count:,} repeats, {loops:,} self-loops)."
        )
    else:
        notes.add(f"{source.name} holds no edges.")
    return _pruned(graph, authors, reading.min_links, notes) if reading.min_links else graph


def _numbered_pairs(table: Table, authors: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The authors come first among the users."""
    positions = {author: position for position, author in enumerate(authors)}
    ends = array("i")
    as_written: dict[Any, int] = {}  # users recur, and checking an id is slow
    for record in table:
        for column, written in record.fields.items():
            if not isinstance(written, str) or (position := as_written.get(written)) is None:
                position = positions.setdefault(record.filled(column), len(positions))
                as_written[str(written)] = position
            ends.append(position)
    return list(positions), np.asarray(ends, dtype=np.int32).reshape(-1, 2)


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
    by_handle = {_as_handle(user): user for user in others} if alone else {}
    if near := [author for author in alone if _as_handle(author) in by_handle]:
        notes.add(
            f"Warning: {len(near):,} authors have no edge, but {source.name} has their id in "
            f"another spelling, such as {by_handle[_as_handle(near[0])]!r} for {near[0]!r}. Ids "
            "must match exactly."
        )


def _as_handle(user: str) -> str:
    return user.lower().lstrip("@0")


def _samples(ids: Sequence[str]) -> str:
    return ", ".join(repr(one[:40]) for one in ids[:3])


def _pruned(graph: UserGraph, authors: Sequence[str], least: int, notes: Notes) -> UserGraph:
    kept = graph.degrees >= least
    kept[graph.nodes_of(authors)] = True
    pruned = graph.of_only(kept)
    notes.add(
        f"--min_links={least} leaves out {np.sum(~kept):,} users who wrote no post, and "
        f"{graph.edge_count - pruned.edge_count:,} edges."
    )
    return pruned
