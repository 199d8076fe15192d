"""Reads the file formats of graph programs, as rows with a source and a target."""

import io
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from jaxsocial.data.compression import bytes_of, format_of
from jaxsocial.data.tables.headers import Columns, Row, mapping_rows
from jaxsocial.data.tables.xml_graphs import Fields, parse_graph
from jaxsocial.data.text_format import TextFormat
from jaxsocial.errors import InputError

_NAMES, _ENDS = ("name", "label"), ("source", "target")


def xml_graph_rows(
    path: Path, _: TextFormat, columns: Columns, remarks: list[str]
) -> Iterator[Row]:
    content = bytes_of(path)
    try:
        nodes, arcs = parse_graph(content)
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path} cannot be read as {format_of(path)}: {error!r:.200}") from error
    if isolated := len(nodes.keys() - {arc[end] for arc in arcs for end in _ENDS}):
        remarks.append(f"{isolated:,} of its {len(nodes):,} nodes have no edge.")
    names = _user_names(nodes, columns, remarks)
    named = (arc | {end: names.get(arc[end], arc[end]) for end in _ENDS} for arc in arcs)
    return _edge_rows(path, named)


def _user_names(
    graph: Mapping[str, Fields], columns: Columns, remarks: list[str]
) -> dict[Any, Any]:
    """Maps nodes to user ids. Programs often number the nodes, and keep the ids in an attribute."""
    options: dict[str | None, dict[Any, Any]] = {None: {node: node for node in graph}}
    for node, fields in graph.items():
        for name, value in fields.items():
            options.setdefault(name, {})[node] = value

    def score(name: str | None) -> tuple[bool, int, bool]:
        values = {str(value).removesuffix(".0") for value in options[name].values()}
        is_an_id = len(values) == len(options[name]) > len(graph) / 2
        return is_an_id, sum(map(columns.is_user, values)), name is None

    best = max(options, key=score)
    # Numbered nodes match numbered authors by chance, whatever the users' real ids are.
    for name in filter(options.__contains__, _NAMES):
        if score(name)[:2] == score(best)[:2] > (True, 0) and best is None:
            best = name
    if best is not None:
        remarks.append(f"its nodes go by their attribute {best!r}.")
    return options[None] | options[best]


def matrix_rows(path: Path, _: TextFormat, columns: Columns, __: list[str]) -> Iterator[Row]:
    """Reads a Matrix Market file. A user's id is their row number, counted from 1."""
    from scipy import sparse
    from scipy.io import mminfo, mmread

    content = bytes_of(path) + b"\n"
    try:
        rows, width, entries, *_rest = mminfo(io.BytesIO(content))
        if rows != width or entries > len(content) or b"\0" in content:
            raise ValueError(f"it states {entries:,} entries in {rows:,} × {width:,}")
        # Newer releases warn that its result will become an array, as it does here anyway.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            matrix = sparse.coo_array(mmread(io.BytesIO(content)))
    except (ValueError, OverflowError, RuntimeError) as error:
        raise InputError(f"{path} is no whole, square Matrix Market file: {error}") from error
    if columns.is_user("0"):
        raise InputError(f"{path} counts its users from 1, but an author is 0. Add 1 to their ids.")
    edges = zip(matrix.row.tolist(), matrix.col.tolist(), matrix.data.tolist(), strict=True)
    return _edge_rows(path, ({"source": a + 1, "target": b + 1, "weight": w} for a, b, w in edges))


def _edge_rows(path: Path, edges: Iterable[dict[str, Any]]) -> Iterator[Row]:
    return mapping_rows(f"{path}, edge", enumerate(edges, 1))
