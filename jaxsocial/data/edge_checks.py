"""Checks for edge lists that parse, but would give a different graph from the intended one."""

from collections.abc import Container, Sequence

import numpy as np

from jaxsocial.data.edge_list import EdgeList
from jaxsocial.data.tables.headers import Header
from jaxsocial.data.tables.records import ROUNDED, refuse_zeroed_ids, rounded_forms
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes

_ADD_A_HEADER = "Add a header that names the source and the target."
_MIN_IDS_OF_ADJACENCY_LIST = 3


def check_headerless(
    header: Header, users: Sequence[str], pairs: np.ndarray, known: Container[str]
) -> None:
    """Checks that the first row is an edge, and that the first two columns are the endpoints."""
    place = f"{header.place} {header.line + 1}"
    source, target, *_ = header.top[0]
    counts = np.bincount(pairs.ravel(), minlength=len(users))
    linked = {users[user] for user in np.flatnonzero(counts).tolist()}
    recurs = any(cell in linked and counts[users.index(cell)] > 1 for cell in (source, target))
    is_comment = source.startswith(("#", "%")) and len(pairs) > 1
    if not (
        recurs or source in known or target in known or is_comment or (source + target).isdigit()
    ):
        raise InputError(
            f"{place}: {source[:40]!r} and {target[:40]!r} occur nowhere else. If they are column "
            "names, give them as --source_column and --target_column. If they are users, add a "
            "header with source and target."
        )
    extra_cells = {cell for row in header.top for cell in row[2:]}
    sources = [row[0] for row in header.top]
    are_users = sum(cell in linked or cell in known for cell in extra_cells) > len(extra_cells) / 2
    are_distinct = len({*sources}) == len(sources)
    if are_distinct and len(extra_cells) >= _MIN_IDS_OF_ADJACENCY_LIST and are_users:
        raise InputError(
            f"{place}: its first two columns are not all its users. If it has a row index: "
            f"{_ADD_A_HEADER} If it is an adjacency list, put each user's neighbours into one "
            "cell, with ; between them."
        )
    if not any(cell in known for cell in sources) and any(
        cell in known for cell in extra_cells - {"0", "1"}
    ):
        raise InputError(f"{place}: its first two columns are not both users. {_ADD_A_HEADER}")
    third_cells = {row[2] for row in header.top if len(row) > 2}
    if any(not cell.strip("0.") for cell in third_cells) and len(third_cells) > 1:
        raise InputError(
            f"{place}: a 0 in its third column may mean no edge. {_ADD_A_HEADER} Name that column "
            "weight if so."
        )


def check_rounding(table: str, users: Sequence[str], pairs: np.ndarray, known: int) -> None:
    """Rejects ids that a float has rounded, in either column. The `known` users come first."""
    rounded = {form for user in users[:known] for form in rounded_forms(user)} - {*users[:known]}
    for column, ends in zip(("source", "target"), pairs.T, strict=True):
        named = [users[user] for user in np.flatnonzero(np.bincount(ends)).tolist()]
        refuse_zeroed_ids(table, column, named)
        if len(found := rounded.intersection(named)) > 1:
            raise InputError(f"{table}: the {column} {min(found)} is an author's id that {ROUNDED}")


def check_overlap(name: str, edges: EdgeList, authors: int, min_share: float, notes: Notes) -> None:
    """Checks that the edges' ids match the authors', as a share of the smaller of the two sets."""
    users, counts = edges.users, np.bincount(edges.pairs.ravel(), minlength=len(edges.users))
    linked, shared = np.count_nonzero(counts), np.count_nonzero(counts[:authors])
    isolated = [users[user] for user in np.flatnonzero(counts[:authors] == 0)]
    others = users[authors:]
    if shared < min_share * min(authors, int(linked)):
        raise InputError(
            f"{name}: only {shared:,} of its {linked:,} ids are among the {authors:,} authors. "
            f"Authors look like {_samples(isolated)}, and its ids like {_samples(others)}. Use one "
            "kind of id in both or, if this is right, give --min_overlap=0."
        )
    if not shared:
        notes.add(f"Warning: no edge of {name} reaches a known user. Are their ids of one kind?")
    elif not (edges.pairs < authors).all(axis=1).any():
        notes.add(
            f"{name}: no edge joins two authors. If some should, one end has another kind of id.",
            example=f"Authors look like {_samples(users)}, and the others like {_samples(others)}.",
        )
    by_number = {user.lstrip("0"): user for user in others if user.isdigit()} if isolated else {}
    if near := [author for author in isolated if author.lstrip("0") in by_number]:
        notes.add(
            f"Warning: {len(near):,} authors have no edge, but {name} has their id with "
            "other leading zeros. Ids must match exactly.",
            example=f"One is {by_number[near[0].lstrip('0')]!r} for {near[0]!r}.",
        )


def _samples(ids: Sequence[str]) -> str:
    return ", ".join(repr(user[:40]) for user in ids[:3])
