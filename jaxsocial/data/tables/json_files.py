"""JSON: a value on each line, or one document. Numbers stay as written, so ids keep every digit."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from jaxsocial.data.compression import LARGEST_DOCUMENT, TooLong, bytes_of, lines_of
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
    """None if it is broken."""
    try:
        return _JSON.decode(text.strip())
    except (json.JSONDecodeError, RecursionError):
        return None


def json_lines(path: Path, text: TextFormat = UTF_8, replace: bool = False) -> Iterator[str] | None:
    """None if the file's values are not one on each line."""
    with suppress(TooLong):
        first = next(filter(str.strip, lines_of(path, text, replace)), "").strip()
        is_open = first.startswith("[") or first.endswith(("{", "[", "},", "],"))
        if not (_ASSIGNMENT.match(first) or (is_open and json_value(first) is None)):
            return lines_of(path, text, replace)
    return None


def json_documents(path: Path, text: TextFormat = UTF_8, replace: bool = False) -> Iterator[Any]:
    """Values that may each take many lines."""
    bytes_of(path)  # for its limit
    whole = "".join(lines_of(path, text, replace, LARGEST_DOCUMENT))
    position = assignment.end() if (assignment := _ASSIGNMENT.match(whole)) else 0
    while (space := _SPACE.match(whole, position)) and space.end() < len(whole):
        try:
            value, position = _JSON.raw_decode(whole, space.end())
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(f"{path} is not whole JSON: {error}.") from error
        yield value


def json_rows(path: Path, text: TextFormat, columns: Columns, remarks: list[str]) -> Iterator[Row]:
    def records(value: Any) -> list[Any]:
        """An export may wrap its records, as in {"name": ..., "messages": [...]}."""
        if isinstance(value, dict) and not columns.fit(list(value)):
            lists = [one for one in value.values() if isinstance(one, list) and one]
            fitting = [one for one in lists if isinstance(one[0], dict) and columns.fit([*one[0]])]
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
                yield from ((number, one) for one in found)
            elif line.strip():
                raise InputError(
                    f"{path}, line {number}: expected one JSON object on each line, such as "
                    f'{{"text": "...", "label": "..."}}, but found {line.strip()[:60]!r}.'
                )

    if (lines := json_lines(path, text)) is not None:
        return mapping_rows(f"{path}, line", of_lines(lines))
    every = (one for value in json_documents(path, text) for one in records(value))
    return mapping_rows(f"{path}, record", enumerate(every, 1))
