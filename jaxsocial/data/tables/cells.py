"""Parses cells that hold more than a text or a number: lists, records and coded classes."""

import ast
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from jaxsocial.data.tables.headers import Columns, Header, Row, plain
from jaxsocial.data.tables.json_files import json_value

SCOPE_END = "/"  # joins the parts of an id, such as a chat and a message's number in it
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


def with_derived_columns(rows: Iterable[Row], columns: Columns) -> Iterator[Row]:
    """Adds each wanted column that is made from others: a field such as user.name, or chat,id."""
    last, wider, derived = None, Header("", ()), dict[str, Callable[[Sequence[Any]], Any]]()
    wanted = {name for names in columns.spellings.values() for name in names if "." in name}
    wanted |= {name for name in columns.spellings.get("id", ()) if "," in name}
    for header, line, cells in rows:
        if wanted and header is not last:
            last, names = header, list(map(plain, header.names))
            makers = {name: _maker(name, names) for name in sorted(wanted - {*names})}
            derived = {name: maker for name, maker in makers.items() if maker}
            wider = header._replace(names=(*header.names, *derived))
        if derived and len(cells) == len(header.names):
            header, cells = wider, [*cells, *(maker(cells) for maker in derived.values())]
        yield header, line, cells


def _maker(name: str, names: Sequence[str]) -> Callable[[Sequence[Any]], Any] | None:
    if "," in name and {*(parts := [part.strip() for part in name.split(",")])} <= {*names}:
        places = list(map(names.index, parts))
        return lambda cells: SCOPE_END.join(str(cells[place]).strip() for place in places)
    parent, *path = name.split(".")
    if parent in names:
        place = names.index(parent)
        return lambda cells: _inside(structured(cells[place]), path)
    return None


def _inside(value: Any, path: Sequence[str]) -> Any:
    """Follows a path of keys into nested records. A list along the path gives a list of results."""
    if not path:
        return value
    if isinstance(value, Mapping):
        return _inside(next((v for k, v in value.items() if plain(k) == path[0]), None), path[1:])
    if isinstance(value, list | np.ndarray):
        records = (item for item in value if isinstance(item, Mapping))
        return [_inside(item, path) for item in records if not item.get("was_cancelled")]
    return None
