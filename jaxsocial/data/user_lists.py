"""The users that a cell names: none, one, or a list in any of the ways that programs write one."""

import re
from collections.abc import Callable, Mapping

from jaxsocial.data.tables.cells import structured
from jaxsocial.data.tables.records import Record
from jaxsocial.data.user_ids import PLACEHOLDERS

_MAY_BE_A_LIST, _SEPARATOR = re.compile(r"[\[{(;|,\s]"), re.compile(r"[;|,\n]")
_HANDLE_OR_NUMBER = re.compile(r"@\S+|\d+")


def users_in(record: Record, column: str, is_user: Callable[[str], bool]) -> list[str]:
    """A known user's id is never cut up, whatever it holds."""
    cell = record.fields.get(column)
    if isinstance(cell, str):
        if not _MAY_BE_A_LIST.search(cell := cell.strip()) or cell in PLACEHOLDERS or is_user(cell):
            return [one] if (one := record.identifier(column)) else []
        record.identifier(column)  # 1,2E+17 is a rounded number
    items = structured(cell)
    if isinstance(items, str):
        items = [one for part in _SEPARATOR.split(items) for one in _words(part.strip(), is_user)]
    items = items if isinstance(items, list) else [items]
    if inner := next((one for one in items if isinstance(one, Mapping)), None):
        raise record.error(
            f"'{column}' holds records. Name the field that has the user, as in "
            f"{column}.{next(iter(inner))!s:.40}. They have: {', '.join(map(str, inner)):.200}."
        )
    return [user for one in items if (user := record.holding(column, one).identifier(column))]


def _words(part: str, is_user: Callable[[str], bool]) -> list[str]:
    """A name may have spaces of its own."""
    words = part.split()
    are_ids = all(_HANDLE_OR_NUMBER.fullmatch(one) for one in words)
    is_list = len(words) > 1 and not is_user(part) and (are_ids or any(map(is_user, words)))
    return words if is_list else [part]
