"""One row of a user's table, with its place, and its values as text."""

import re
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.errors import InputError

_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+[eE]\+?\d\d|\d[eE]\+\d\d|\d{16,}\.0")
# R writes a round number so if that is shorter, and rounds nothing.
_ROUND_NUMBER = re.compile(r"[1-9](\.\d\d?)?e\+(0[5-9]|1[0-4])")
_WHOLE_NUMBER = re.compile(r"(\d+)\.0")
_LONG_NUMBER = re.compile("[0-9]{16,40}")
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
_SPREADSHEET_DIGITS, _ZEROS_BEYOND_CHANCE = 15, 9
_GAPS = ("nan", "NaT", "<NA>")  # of a data frame
CHOSEN_BY = "chosen_by"  # the column that marks a row as one that we wrote
ROUNDED = "has been rounded, as spreadsheets round long numbers. Export the ids again, as text."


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
        if isinstance(value, Collection):
            inner = f" A field inside it is named as in --{column}_column=user.name."
            raise self.error(
                f"'{column}' must be text or a number, not {str(value)[:60]}."
                + inner * isinstance(value, Mapping)
            )
        return None if value is None or (written := str(value)) in _GAPS else written

    def identifier(self, column: str) -> str | None:
        if isinstance(number := self.fields.get(column), np.floating) and np.isfinite(number):
            if abs(number) >= 2 ** (np.finfo(number.dtype).nmant + 1):
                raise self.error(
                    f"the {column} {number:.0f} is held as {number.dtype}, which has too few "
                    "digits for it. Load the ids again, as text."
                )
            return str(float(number)).removesuffix(".0")
        value = self.text(column)
        if value is None or value.isdigit() or not value[0].isdigit():
            return value
        if _ROUND_NUMBER.fullmatch(value):
            return f"{float(value):.0f}"
        if _ROUNDED_NUMBER.fullmatch(value):
            raise self.error(f"the {column} {value} {ROUNDED}")
        # A data frame writes the numbers of a column with gaps as 123.0.
        whole = _WHOLE_NUMBER.fullmatch(value)
        return whole[1] if whole else value

    def holding(self, column: str, value: Any) -> "Record":
        """With that field alone, for one item of a list."""
        return Record(self.place, self.line, {column: value})

    def filled(self, column: str) -> str:
        if (value := self.identifier(column)) is None:
            raise self.error(f"no {column}.")
        return value


def whole_characters(text: str) -> str:
    """Posts cut in the middle of an emoji hold half of one, which cannot be written out again."""
    return text if text.isascii() else _HALF_A_CHARACTER.sub("\ufffd", text)


def refuse_zeroed_ids(table: str, column: str, ids: Iterable[str | None]) -> None:
    """A spreadsheet writes zeros after the 15th digit, and JavaScript after the 17th."""
    zeroed: dict[str, int] = {}
    for one in ids:
        if one and _LONG_NUMBER.fullmatch(one):
            if one[_SPREADSHEET_DIGITS:].strip("0") and one not in rounded_forms(one)[1:]:
                return
            zeroed[one] = len(one) - max(len(one.rstrip("0")), _SPREADSHEET_DIGITS)
    if sum(zeroed.values()) >= _ZEROS_BEYOND_CHANCE:
        raise InputError(f"{table}: every long {column}, such as {min(zeroed)}, {ROUNDED}")


def rounded_forms(user: str) -> list[str]:
    """What a 64-bit float, JavaScript and a spreadsheet would make of a long numeric id."""
    if not _LONG_NUMBER.fullmatch(user):
        return []
    shown = Decimal(float(user)), Decimal(repr(float(user))), Decimal(f"{Decimal(user):.14e}")
    cut = user[:_SPREADSHEET_DIGITS].ljust(len(user), "0")
    return [*(f"{one:.0f}" for one in shown), cut]
