"""Reads JSON Lines and JSON documents. Numbers stay as text, so that ids keep every digit."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from jaxsocial.data.compression import LARGEST_DOCUMENT, LineTooLong, lines_of, within_limit
from jaxsocial.data.tables.headers import Columns, Row, mapping_rows
from jaxsocial.data.text_format import UTF_8, TextFormat
from jaxsocial.errors import InputError

_JSON = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)
# X's archives are scripts that assign one array.
_ASSIGNMENT = re.compile(r"\s*window\.YTD\.[\w.]+ *=")
_SPACE = re.compile(r"\s*")


def json_value(text: str) -> Any:
    """Parses JSON text, or returns None if it is malformed."""
    try:
        return _JSON.decode(text.strip())
    except (json.JSONDecodeError, RecursionError):
        return None


def json_lines(path: Path, text: TextFormat = UTF_8, replace: bool = False) -> Iterator[str] | None:
    """Returns the file's lines if it has one JSON value on each, and otherwise None."""
    with suppress(LineTooLong):
        first = next(filter(str.strip, lines_of(path, text, replace)), "").strip()
        is_open = first.startswith("[") or first.endswith(("{", "[", "},", "],"))
        if not (_ASSIGNMENT.match(first) or (is_open and json_value(first) is None)):
            return lines_of(path, text, replace)
    return None


def json_documents(path: Path, text: TextFormat = UTF_8, replace: bool = False) -> Iterator[Any]:
    """Yields the JSON values of a file in which a value may span many lines."""
    whole = "".join(within_limit(path, lines_of(path, text, replace, LARGEST_DOCUMENT)))
    position = assignment.end() if (assignment := _ASSIGNMENT.match(whole)) else 0
    while (space := _SPACE.match(whole, position)) and space.end() < len(whole):
        try:
            value, position = _JSON.raw_decode(whole, space.end())
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(f"{path} is not whole JSON: {error}.") from error
        yield value


def _records_of_frame(value: dict[str, Any], columns: Columns) -> list[Any]:
    """Lists the records of a data frame that was saved by column, by index, or split."""
    parts = list(value.values())
    if value.keys() - {"index"} == {"columns", "data"}:
        return [dict(zip(value["columns"], row, strict=False)) for row in value["data"]]
    if parts and all(isinstance(part, dict) for part in parts):
        if columns.fit([*value]) and all(part.keys() == parts[0].keys() for part in parts):
            return [{name: part[row] for name, part in value.items()} for row in parts[0]]
        return parts if not columns.fit([*value]) and columns.fit([*parts[0]]) else []
    are_lists = len(parts) > 1 and all(isinstance(part, list) for part in parts)
    if are_lists and columns.fit([*value]) and len({*map(len, parts)}) == 1:
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    return []


def json_rows(path: Path, text: TextFormat, columns: Columns, remarks: list[str]) -> Iterator[Row]:
    def records(value: Any) -> list[Any]:
        """Lists a value's records, which an export may wrap, as in {"messages": [...]}."""
        if isinstance(value, dict) and (turned := _records_of_frame(value, columns)):
            return turned
        if isinstance(value, dict) and not columns.fit(list(value)):
            lists = [field for field in value.values() if isinstance(field, list) and field]
            tables = [rows for rows in lists if isinstance(rows[0], dict)]
            fitting = [rows for rows in tables if columns.fit([*rows[0]])]
            return fitting[0] if len(fitting) == 1 else [value]
        return value if isinstance(value, list) else [value]

    def of_lines(lines: Iterator[str]) -> Iterator[tuple[int, Any]]:
        names = None
        for number, line in enumerate(lines, 1):
            if isinstance(value := json_value(line), dict) and value.keys() == names:
                yield number, value
            elif isinstance(value, dict | list):
                found = records(value)
                names = value.keys() if isinstance(value, dict) and found == [value] else None
                yield from ((number, record) for record in found)
            elif line.strip():
                raise InputError(
                    f"{path}, line {number}: expected one JSON object on each line, such as "
                    f'{{"text": "...", "label": "..."}}, but found {line.strip()[:60]!r}.'
                )

    if (lines := json_lines(path, text)) is not None:
        return mapping_rows(f"{path}, line", of_lines(lines))
    every = (record for value in json_documents(path, text) for record in records(value))
    return mapping_rows(f"{path}, record", enumerate(every, 1))
