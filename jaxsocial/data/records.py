"""The rows of a user's file, each with its line number, as text under lower-case column names."""

import csv
import gzip
import itertools
import json
import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jaxsocial.errors import InputError

LONGEST_LINE = 10_000_000
_SEPARATORS = "\t,;| "
_LINES_ABOVE_HEADER = 20
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+[eE]\+?\d\d|\d[eE]\+\d\d|\d{16,}\.0")
_WHOLE_NUMBER = re.compile(r"(\d+)\.0")
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")

# Numbers stay as they were written, so that long ids keep every digit.
_JSON = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)


class Record(NamedTuple):
    path: Path
    line: int
    fields: dict[str, Any]

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}: {problem}")

    def require(self, column: str) -> None:
        if column not in self.fields:
            raise self.error(f"no '{column}' column, only: {', '.join(self.fields) or 'none'}.")

    def text(self, column: str) -> str | None:
        """The value without surrounding spaces; None if it is absent or blank."""
        value = self.fields.get(column)
        if isinstance(value, list | dict):
            raise self.error(f"'{column}' must be text or a number, not a list or an object.")
        if value is None:
            return None
        text = str(value)
        # Posts cut in the middle of an emoji hold half of one, which cannot be written out again.
        return (text if text.isascii() else _HALF_A_CHARACTER.sub("\ufffd", text)).strip() or None

    def identifier(self, column: str) -> str | None:
        value = self.text(column)
        if value is None or value.isdigit():
            return value
        if _ROUNDED_NUMBER.fullmatch(value):
            raise self.error(
                f"the {column} {value} has been rounded, as spreadsheets round long numbers. "
                "Export the ids again, as text."
            )
        # A data frame writes the numbers of a column with gaps as 123.0.
        whole = _WHOLE_NUMBER.fullmatch(value)
        return whole[1] if whole else value


def read_json_lines(path: Path) -> Iterator[Record]:
    for number, line in _filled_lines(path):
        try:
            fields = _JSON.decode(line)
        except (json.JSONDecodeError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            raise InputError(
                f"{path}, line {number}: expected one JSON object on each line, such as "
                f'{{"text": "...", "label": "..."}}, but found {line.strip()[:60]!r}.'
            )
        columns = {name.strip().lower(): value for name, value in fields.items()}
        if len(columns) < len(fields):
            raise InputError(f"{path}, line {number}: two columns differ only in case or spaces.")
        yield Record(path, number, columns)


def read_delimited(path: Path, columns: Sequence[str]) -> Iterator[Record]:
    """Rows under the first line that names all `columns`; that line also shows the separator."""
    lines = _filled_lines(path)
    above = list(itertools.islice(lines, _LINES_ABOVE_HEADER))
    if not above:
        return
    for (position, (_, line)), separator in itertools.product(enumerate(above), _SEPARATORS):
        header = [name.lower() for name in _cells(line, separator)]
        if set(columns) <= set(header):
            rows = itertools.chain(above[position + 1 :], lines)
            break
    else:
        raise InputError(
            f"{path}: no header with the columns {' and '.join(columns)}. "
            f"The file begins with {above[0][1].strip()[:60]!r}."
        )
    for number, line in rows:
        cells = _cells(line, separator)
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, line {number}: {len(cells)} values under {len(header)} column names."
            )
        # Files joined end to end repeat their header.
        is_header = cells[0].lower() == header[0] and [cell.lower() for cell in cells] == header
        if any(cells) and not is_header:
            yield Record(path, number, dict(zip(header, cells, strict=False)))


def _cells(line: str, separator: str) -> list[str]:
    """Parses one line alone, so that a stray quote cannot swallow the rows after it."""
    if '"' not in line:
        cells = line.split() if separator == " " else line.split(separator)
    else:
        try:
            cells = next(
                csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True)
            )
        except csv.Error:
            cells = line.split(separator)
    return [cell.strip() for cell in cells]


def _filled_lines(path: Path) -> Iterator[tuple[int, str]]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE + 1), ""), 1):
                if len(line) > LONGEST_LINE:
                    raise InputError(f"{path}, line {number}: over {LONGEST_LINE:,} characters.")
                if not line.isspace():
                    yield number, line
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {error}") from error
