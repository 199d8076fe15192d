"""Finds the users at an edge's end. The known users decide what a doubtful cell means."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from jaxsocial.data.tables.cells import structured
from jaxsocial.data.tables.records import Record
from jaxsocial.data.user_ids import NOBODY, handle_key

_MAY_BE_A_LIST, _SEPARATOR = re.compile(r"[\[{(;|,\s]"), re.compile(r"[;|,\n]")
_MARKED_ID, _BARE_ID = re.compile(r"@\S+|\d+"), re.compile(r"[\w.:@/-]+", re.ASCII)
_LIKE_A_HANDLE = re.compile(r"_|[A-Za-z]\d")
_CUT_LIST = re.compile(r"""(?s)(?:\[|\{|c\()\s*['"\d][^\]})]*|.*(?:\.\.\.|…)['"]?[\]})]""")
_SPREADSHEET_CELL_LIMIT = 32_767
# An address that names a user: that of their post, or that of their profile.
_ADDRESS = re.compile(
    r"(?i)(?:https?|at)://(?:(?P<did>did:[^/]+)|(?:www\.)?(?P<host>[^/]+)/(?:"
    r"(?:@|(?:users?|u|profile)/)(?P<marked>[^/?#]+)|(?P<poster>[^/]+)/(?:status(?:es)?|posts?)/"
    r"|(?P<first>[^/?#]+)))"
)
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class KnownUsers:
    ids: Sequence[str]
    name_of: Callable[[str], str | None] = str  # converts an id to its form in `ids`

    def __contains__(self, written: object) -> bool:
        return handle_key(self.name_of(str(written)) or "") in self._keys

    @cached_property
    def have_spaces(self) -> bool:
        """Whether they go by display names, of which one word is no id."""
        return sum(" " in user for user in self.ids) > (1 - _NEARLY_ALL) * len(self.ids)

    def are_another_kind(self, users: Collection[str]) -> bool:
        """Says whether these are handles and the known users numbers, or the other way round."""
        if not (users and self.ids) or sum(user in self for user in users) > len(users) / 10:
            return False
        numeric = [sum(map(str.isdigit, ids)) / len(ids) for ids in (users, self.ids)]
        return max(numeric) > _NEARLY_ALL and min(numeric) < 1 - _NEARLY_ALL

    def user_of(self, written: str) -> str | None:
        """Returns the user whom an id or an address stands for. A link to a page stays as it is."""
        if "://" not in written or written in self or not (found := _ADDRESS.match(written)):
            return written
        name = found["did"] or found["marked"] or found["poster"] or found["first"]
        spellings = name, f"{name}@{found['host']}", written[: found.end()]
        if known := next((one for one in spellings if one in self), None):
            return known
        if written.startswith("/i/", found.end("host")):  # X's address of a post without its author
            return None
        return written if found["first"] else name

    def ids_in(self, record: Record, column: str, are_users: bool = False) -> list[str]:
        """Lists the ids in a cell. A known user's is never split, even if it has separators.

        `are_users` says that the column is named for users, and not for pages or forums.
        """
        cell = record.fields.get(column)
        if isinstance(cell, str):
            if not _MAY_BE_A_LIST.search(cell := cell.strip()) or cell in NOBODY or cell in self:
                return [user] if (user := record.identifier(column)) else []
            record.identifier(column)  # rejects 1,2E+17, which is a rounded number and no list
            if _CUT_LIST.fullmatch(cell) or len(cell) == _SPREADSHEET_CELL_LIMIT:
                raise record.error(
                    f"the list in '{column}' was cut off, as a spreadsheet cuts a long cell. "
                    "Export it again, or give each user a row."
                )
        items = structured(cell)
        if isinstance(items, str):
            parts = map(str.strip, _SEPARATOR.split(items))
            items = [item for part in parts for item in self._words(part, are_users)]
        items = items if isinstance(items, list) else [items]
        if inner := next((item for item in items if isinstance(item, Mapping)), None):
            raise record.error(
                f"'{column}' holds records. Name the field that has the user, as in "
                f"{column}.{next(iter(inner))!s:.40}. They have: {', '.join(map(str, inner)):.200}."
            )
        return [user for item in items if (user := record.holding(column, item).identifier(column))]

    def _words(self, part: str, are_users: bool) -> list[str]:
        """Splits at spaces if the words look like ids, and not like a name such as Ann Lee."""
        if len(words := part.split()) < 2 or part in self:
            return [part]
        is_name = all(word.isalpha() and word.istitle() for word in (words[0], words[-1]))
        are_bare_ids = not is_name and all(map(_BARE_ID.fullmatch, words))
        are_bare_ids &= are_users or any(map(_LIKE_A_HANDLE.search, words))
        may_be_ids = are_bare_ids or any(word in self for word in words)
        is_list = all(map(_MARKED_ID.fullmatch, words)) or (may_be_ids and not self.have_spaces)
        return words if is_list else [part]

    @cached_property
    def _keys(self) -> set[str]:
        return set(map(handle_key, self.ids))
