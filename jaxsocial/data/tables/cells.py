"""Parses cells that hold more than a text or a number: lists, records and coded classes."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from jaxsocial.data.tables.headers import Columns, Header, Row, plain
from jaxsocial.data.tables.json_files import json_value

_LONGEST_LITERAL = 1_000_000
_BRACKETED = re.compile(
    r"\[(.*)\]|\{(.*)\}|(?:c|list)\((.*)\)|\((.*,.*)\)|(?:set\(\)|character\(0\))", re.S
)
_QUOTED_OR_BARE = re.compile(r"""'([^']*)'|"([^"]*)"|([^,;|\s'"]+)""")
# NumPy prints its arrays without commas, and Python would join their strings.
_WITHOUT_A_COMMA = re.compile(r"""['"]\s+['"]""")
_NOT_A_LITERAL = ValueError, SyntaxError, TypeError, RecursionError, MemoryError


class Coded(str):
    """A class name that its file stores as the integer `code`. The code -1 has an empty name."""

    code: int


def structured(cell: Any) -> Any:
    """Parses a list or a record that a program printed into a cell. Other cells pass through."""
    if isinstance(cell, np.ndarray | tuple | set | frozenset):
        return list(np.ravel(cell) if isinstance(cell, np.ndarray) else cell)
    if not isinstance(cell, str) or not (inside := _BRACKETED.fullmatch(cell := cell.strip())):
        return cell
    if (value := json_value(cell)) is not None:
        return value or []
    if len(cell) < _LONGEST_LITERAL and not _WITHOUT_A_COMMA.search(cell):
        with suppress(*_NOT_A_LITERAL), warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(cell)
            return value if isinstance(value, dict) else sorted(value, key=str)
    return ["".join(groups) for groups in _QUOTED_OR_BARE.findall("".join(inside.groups("")))]


def with_inner_fields(rows: Iterable[Row], columns: Columns) -> Iterator[Row]:
    """Adds a column for each wanted nested field, such as user.name from the column `user`."""
    last, wider, paths = None, Header("", ()), list[tuple[int, list[str]]]()
    dotted = {name for names in columns.spellings.values() for name in names if "." in name}
    for header, line, cells in rows:
        if dotted and header is not last:
            last, names = header, list(map(plain, header.names))
            inner = [name for name in sorted(dotted - {*names}) if name.partition(".")[0] in names]
            paths = [(names.index(name.split(".")[0]), name.split(".")[1:]) for name in inner]
            wider = header._replace(names=(*header.names, *inner))
        if paths and len(cells) == len(header.names):
            found = [_inside(structured(cells[position]), path) for position, path in paths]
            header, cells = wider, [*cells, *found]
        yield header, line, cells


def _inside(value: Any, path: Sequence[str]) -> Any:
    """Follows a path of keys into nested records. A list along the path gives a list of results."""
    if not path:
        return value
    if isinstance(value, Mapping):
        return _inside(next((v for k, v in value.items() if plain(k) == path[0]), None), path[1:])
    if isinstance(value, list | np.ndarray):
        return [_inside(item, path) for item in value if isinstance(item, Mapping)]
    return None
