"""One row of a user's table, with its location for messages and its values as text."""

import re
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.errors import InputError

_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+[eE]\+?\d\d|\d[eE]\+\d\d|\d{16,}\.0")
# R writes a round number as 1e+05 if that is shorter. No digits are lost.
_ROUND_NUMBER = re.compile(r"[1-9](\.\d\d?)?e\+(0[5-9]|1[0-4])")
_WHOLE_NUMBER = re.compile(r"(\d+)\.0")
# How people keep a spreadsheet from reading an id as a number.
_GUARDED = re.compile(r"""="([^"]+)"|'(\d+)'?""")
_LONG_NUMBER = re.compile("[0-9]{16,40}")
_SURROGATE = re.compile("[\ud800-\udfff]")
_SPREADSHEET_DIGITS, _SUSPICIOUS_ZEROS = 15, 9
_MISSING = ("nan", "NaT", "<NA>")  # as a data frame prints its missing values
CHOSEN_BY = "chosen_by"  # the column that marks a row of a sheet to label
ROUNDED = "has been rounded, as spreadsheets round long numbers. Export the ids again, as text."


class Record(NamedTuple):
    place: str  # such as "posts.csv, line"
    line: int
    fields: dict[str, Any]
    others: Mapping[str, Any] = {}

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.place} {self.line}: {problem}")

    def text(self, column: str) -> str | None:
        """Returns the value without surrounding spaces, or None if it is absent or blank."""
        value = self.fields.get(column)
        if isinstance(value, str):
            return whole_characters(value).strip() or None
        if isinstance(value, Collection):
            inner = f" A field inside it is named as in --{column}_column=user.name."
            raise self.error(
                f"'{column}' must be text or a number, not {str(value)[:60]}."
                + inner * isinstance(value, Mapping)
            )
        return None if value is None or (written := str(value)) in _MISSING else written

    def identifier(self, column: str) -> str | None:
        if isinstance(number := self.fields.get(column), np.floating) and np.isfinite(number):
            if abs(number) >= 2 ** (np.finfo(number.dtype).nmant + 1):
                raise self.error(
                    f"the {column} {number:.0f} is held as {number.dtype}, which has too few "
                    "digits for it. Load the ids again, as text."
                )
            return str(float(number)).removesuffix(".0")
        value = self.text(column)
        if value and value[0] in "='" and (guarded := _GUARDED.fullmatch(value)):
            return guarded[1] or guarded[2]
        if value is None or value.isdigit() or not value[0].isdigit():
            return value
        if _ROUND_NUMBER.fullmatch(value):
            return f"{float(value):.0f}"
        if _ROUNDED_NUMBER.fullmatch(value):
            raise self.error(f"the {column} {value} {ROUNDED}")
        # A data frame writes the numbers of a column with missing values as 123.0.
        whole = _WHOLE_NUMBER.fullmatch(value)
        return whole[1] if whole else value

    def holding(self, column: str, value: Any) -> "Record":
        """Returns a record at the same location with only this field, such as a list's item."""
        return Record(self.place, self.line, {column: value})

    def filled(self, column: str) -> str:
        if (value := self.identifier(column)) is None:
            raise self.error(f"no {column}.")
        return value


def whole_characters(text: str) -> str:
    """Replaces lone surrogates, which posts cut inside an emoji have and UTF-8 cannot encode."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def refuse_zeroed_ids(table: str, column: str, ids: Iterable[str | None]) -> None:
    """Rejects long ids that were all rounded: spreadsheets keep 15 digits, and JavaScript 17."""
    zeroed: dict[str, int] = {}
    for number in ids:
        if number and _LONG_NUMBER.fullmatch(number):
            if number[_SPREADSHEET_DIGITS:].strip("0") and number not in rounded_forms(number)[1:]:
                return
            zeroed[number] = len(number) - max(len(number.rstrip("0")), _SPREADSHEET_DIGITS)
    if sum(zeroed.values()) >= _SUSPICIOUS_ZEROS:
        raise InputError(f"{table}: every long {column}, such as {min(zeroed)}, {ROUNDED}")


def rounded_forms(user: str) -> list[str]:
    """Lists what a 64-bit float, JavaScript and a spreadsheet would make of a long numeric id."""
    if not _LONG_NUMBER.fullmatch(user):
        return []
    shown = Decimal(float(user)), Decimal(repr(float(user))), Decimal(f"{Decimal(user):.14e}")
    cut = user[:_SPREADSHEET_DIGITS].ljust(len(user), "0")
    return [*(f"{number:.0f}" for number in shown), cut]
