"""One row of a user's table, with its place, and its values as text."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from jaxsocial.errors import InputError

_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+[eE]\+?\d\d|\d[eE]\+\d\d|\d{16,}\.0")
_WHOLE_NUMBER = re.compile(r"(\d+)\.0")
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
_SPREADSHEET_DIGITS, _ZEROS_BEYOND_CHANCE = 15, 9
_ROUNDED = "has been rounded, as spreadsheets round long numbers. Export the ids again, as text."


class Record(NamedTuple):
    place: str  # such as "posts.csv, line"
    line: int
    fields: dict[str, Any]
    others: Mapping[str, Any] = {}

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.place} {self.line}: {problem}")

    def text(self, column: str) -> str | None:
        """The value without surrounding spaces; None if it is absent or blank."""
        value = self.fields.get(column)
        if isinstance(value, str):
            return whole_characters(value).strip() or None
        if isinstance(value, list | dict | bytes):
            raise self.error(f"'{column}' must be text or a number, not {str(value)[:60]}.")
        is_missing = value is None or value != value  # a data frame's NaN
        return None if is_missing else str(value)

    def identifier(self, column: str) -> str | None:
        value = self.text(column)
        if value is None or value.isdigit() or not value[0].isdigit():
            return value
        if _ROUNDED_NUMBER.fullmatch(value):
            raise self.error(f"the {column} {value} {_ROUNDED}")
        # A data frame writes the numbers of a column with gaps as 123.0.
        whole = _WHOLE_NUMBER.fullmatch(value)
        return whole[1] if whole else value

    def filled(self, column: str) -> str:
        if (value := self.identifier(column)) is None:
            raise self.error(f"no {column}.")
        return value


def whole_characters(text: str) -> str:
    """Posts cut in the middle of an emoji hold half of one, which cannot be written out again."""
    return text if text.isascii() else _HALF_A_CHARACTER.sub("\ufffd", text)


def refuse_zeroed_ids(table: str, column: str, ids: Iterable[str | None]) -> None:
    """A spreadsheet that shows a long number in full writes zeros after its fifteenth digit."""
    zeroed: set[str] = set()
    for one in ids:
        if one and len(one) > _SPREADSHEET_DIGITS and one.isdigit():
            if one[_SPREADSHEET_DIGITS:].strip("0"):
                return
            zeroed.add(one)
    if sum(len(one) - _SPREADSHEET_DIGITS for one in zeroed) >= _ZEROS_BEYOND_CHANCE:
        raise InputError(f"{table}: every long {column}, such as {min(zeroed)}, {_ROUNDED}")
