"""Cells that hold more than a text or a number: lists, records and coded classes."""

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
    """A class's name, from a file that stores a `code` for it. It is empty for no class."""

    code: int


def structured(cell: Any) -> Any:
    """A list or a record that a program has printed into a cell, or else the cell."""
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
    return ["".join(one) for one in _QUOTED_OR_BARE.findall("".join(inside.groups("")))]


def with_inner_fields(rows: Iterable[Row], columns: Columns) -> Iterator[Row]:
    """With a further column for each wanted name such as user.name, whose `user` is there."""
    last, wider, paths = None, Header("", ()), list[tuple[int, list[str]]]()
    dotted = {one for names in columns.spellings.values() for one in names if "." in one}
    for header, line, cells in rows:
        if dotted and header is not last:
            last, names = header, list(map(plain, header.names))
            inner = [one for one in sorted(dotted - {*names}) if one.partition(".")[0] in names]
            paths = [(names.index(one.split(".")[0]), one.split(".")[1:]) for one in inner]
            wider = header._replace(names=(*header.names, *inner))
        if paths and len(cells) == len(header.names):
            found = [_inside(structured(cells[position]), path) for position, path in paths]
            header, cells = wider, [*cells, *found]
        yield header, line, cells


def _inside(value: Any, path: Sequence[str]) -> Any:
    """A list on the way gives a list."""
    if not path:
        return value
    if isinstance(value, Mapping):
        return _inside(next((v for k, v in value.items() if plain(k) == path[0]), None), path[1:])
    if isinstance(value, list | np.ndarray):
        return [_inside(one, path) for one in value if isinstance(one, Mapping)]
    return None
