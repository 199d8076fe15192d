"""Parses the users in a cell: none, one, or a list in any of the ways that programs write one."""

import re
from collections.abc import Callable, Mapping

from jaxsocial.data.tables.cells import structured
from jaxsocial.data.tables.records import Record
from jaxsocial.data.user_ids import PLACEHOLDERS

_MAY_BE_A_LIST, _SEPARATOR = re.compile(r"[\[{(;|,\s]"), re.compile(r"[;|,\n]")
_HANDLE_OR_NUMBER = re.compile(r"@\S+|\d+")


def users_in(record: Record, column: str, is_user: Callable[[str], bool]) -> list[str]:
    """Lists the users in a cell. A known user's id is never split, even if it has separators."""
    cell = record.fields.get(column)
    if isinstance(cell, str):
        if not _MAY_BE_A_LIST.search(cell := cell.strip()) or cell in PLACEHOLDERS or is_user(cell):
            return [user] if (user := record.identifier(column)) else []
        record.identifier(column)  # rejects 1,2E+17, which is a rounded number and no list
    items = structured(cell)
    if isinstance(items, str):
        items = [item for part in _SEPARATOR.split(items) for item in _words(part.strip(), is_user)]
    items = items if isinstance(items, list) else [items]
    if inner := next((item for item in items if isinstance(item, Mapping)), None):
        raise record.error(
            f"'{column}' holds records. Name the field that has the user, as in "
            f"{column}.{next(iter(inner))!s:.40}. They have: {', '.join(map(str, inner)):.200}."
        )
    return [user for item in items if (user := record.holding(column, item).identifier(column))]


def _words(part: str, is_user: Callable[[str], bool]) -> list[str]:
    """Splits at spaces only if the words look like ids, since a name may contain spaces."""
    words = part.split()
    are_ids = all(_HANDLE_OR_NUMBER.fullmatch(word) for word in words)
    is_list = len(words) > 1 and not is_user(part) and (are_ids or any(map(is_user, words)))
    return words if is_list else [part]
