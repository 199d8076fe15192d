"""Finds the edge lists that could be read, but would give another graph than was meant."""

from collections.abc import Callable, Sequence

import numpy as np

from jaxsocial.data.edge_list import EdgeList
from jaxsocial.data.tables.headers import Header
from jaxsocial.data.tables.records import ROUNDED, refuse_zeroed_ids, rounded_forms
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes

_ADD_A_HEADER = "Add a header that names the source and the target."
_LEAST_ROWS_OF_A_LIST = 3


def check_unwritten_header(
    header: Header, users: Sequence[str], pairs: np.ndarray, is_user: Callable[[str], bool]
) -> None:
    """That the first row is an edge, and that the first two columns are its ends."""
    place, (source, target, *_) = f"{header.place} {header.line + 1}", header.top[0]
    mentions = np.bincount(pairs.ravel(), minlength=len(users))
    linked = {users[user] for user in np.flatnonzero(mentions).tolist()}
    recurs = any(one in linked and mentions[users.index(one)] > 1 for one in (source, target))
    is_comment = source.startswith(("#", "%")) and len(pairs) > 1
    if not (
        recurs or is_user(source) or is_user(target) or is_comment or (source + target).isdigit()
    ):
        raise InputError(
            f"{place}: {source[:40]!r} and {target[:40]!r} occur nowhere else. If they are column "
            "names, give them as --source_column and --target_column. If they are users, add a "
            "header with source and target."
        )
    further = {cell for row in header.top for cell in row[2:]}
    firsts = [row[0] for row in header.top]
    are_users = sum(one in linked or is_user(one) for one in further) > len(further) / 2
    if len({*firsts}) == len(firsts) and len(further) >= _LEAST_ROWS_OF_A_LIST and are_users:
        raise InputError(
            f"{place}: its first two columns are not all its users. If it has a row index: "
            f"{_ADD_A_HEADER} If it is an adjacency list, put each user's neighbours into one "
            "cell, with ; between them."
        )
    if further and not any(map(is_user, firsts)) and any(map(is_user, further - {"0", "1"})):
        raise InputError(f"{place}: its first two columns are not both users. {_ADD_A_HEADER}")
    thirds = {row[2] for row in header.top if len(row) > 2}
    if any(not one.strip("0.") for one in thirds) and len(thirds) > 1:
        raise InputError(
            f"{place}: a 0 in its third column may mean no edge. {_ADD_A_HEADER} Name that column "
            "weight if so."
        )


def check_rounding(table: str, users: Sequence[str], pairs: np.ndarray, known: int) -> None:
    """One column may have passed through a float, and not the other. The `known` come first."""
    rounded = {form for user in users[:known] for form in rounded_forms(user)} - {*users[:known]}
    for column, ends in zip(("source", "target"), pairs.T, strict=True):
        named = [users[user] for user in np.flatnonzero(np.bincount(ends)).tolist()]
        refuse_zeroed_ids(table, column, named)
        if len(found := rounded.intersection(named)) > 1:
            raise InputError(f"{table}: the {column} {min(found)} is an author's id that {ROUNDED}")


def check_overlap(name: str, edges: EdgeList, authors: int, least: float, notes: Notes) -> None:
    """A few authors in a large graph are fine, and so is a small graph among many authors."""
    users, mentions = edges.users, np.bincount(edges.pairs.ravel(), minlength=len(edges.users))
    linked, shared = np.count_nonzero(mentions), np.count_nonzero(mentions[:authors])
    alone = [users[user] for user in np.flatnonzero(mentions[:authors] == 0)]
    others = users[authors:]
    if shared < least * min(authors, int(linked)):
        raise InputError(
            f"{name}: only {shared:,} of its {linked:,} ids are among the {authors:,} authors. "
            f"Authors look like {_samples(alone)}, and its ids like {_samples(others)}. Use one "
            "kind of id in both or, if this is right, give --min_overlap=0."
        )
    if not shared:
        notes.add(f"Warning: no edge of {name} reaches a known user. Are their ids of one kind?")
    elif not (edges.pairs < authors).all(axis=1).any():
        notes.add(
            f"{name}: no edge joins two authors. If some should, one end has another kind of id.",
            example=f"Authors look like {_samples(users)}, and the others like {_samples(others)}.",
        )
    by_number = {user.lstrip("0"): user for user in others if user.isdigit()} if alone else {}
    if near := [author for author in alone if author.lstrip("0") in by_number]:
        notes.add(
            f"Warning: {len(near):,} authors have no edge, but {name} has their id with "
            "other leading zeros. Ids must match exactly.",
            example=f"One is {by_number[near[0].lstrip('0')]!r} for {near[0]!r}.",
        )


def _samples(ids: Sequence[str]) -> str:
    return ", ".join(repr(one[:40]) for one in ids[:3])
