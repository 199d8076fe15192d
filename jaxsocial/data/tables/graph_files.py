"""Reads the file formats of graph programs, as rows with a source and a target."""

import io
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from jaxsocial.data.compression import bytes_of, format_of
from jaxsocial.data.tables.headers import Columns, Row, mapping_rows
from jaxsocial.data.text_format import TextFormat
from jaxsocial.errors import InputError

_NAMES = "name", "label"


def xml_graph_rows(
    path: Path, _: TextFormat, columns: Columns, remarks: list[str]
) -> Iterator[Row]:
    """Reads GraphML and GEXF. An undirected edge gives a row in each direction."""
    import networkx  # slow to import

    read = networkx.read_gexf if format_of(path) == "gexf" else networkx.read_graphml
    content = bytes_of(path)
    try:
        with warnings.catch_warnings(action="ignore"):
            graph = read(io.BytesIO(content))
    except Exception as error:  # NetworkX passes on its parser's and converters' exceptions
        raise InputError(f"{path} cannot be read as {format_of(path)}: {error!r:.200}") from error
    if isolated := networkx.number_of_isolates(graph):
        remarks.append(f"{isolated:,} of its {len(graph):,} nodes have no edge.")
    names = _user_names(graph, columns, remarks)
    edges = (
        {"time": fields.get("start"), **fields, "source": names[source], "target": names[target]}
        for source, target, fields in graph.to_directed(as_view=True).edges(data=True)
    )
    return _edge_rows(path, edges)


def _user_names(graph: Any, columns: Columns, remarks: list[str]) -> dict[Any, Any]:
    """Maps nodes to user ids. Programs often number the nodes, and keep the ids in an attribute."""
    options: dict[str | None, dict[Any, Any]] = {None: {node: node for node in graph}}
    for node, fields in graph.nodes(data=True):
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
