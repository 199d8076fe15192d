"""Reads CSV and TSV. The separator is inferred from the header, and quoting from the whole file."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from jaxsocial.data.compression import LONGEST_LINE, lines_of
from jaxsocial.data.tables.cells import structured
from jaxsocial.data.tables.graph_files import matrix_rows
from jaxsocial.data.tables.headers import (
    TOP_ROWS,
    Cells,
    Columns,
    Header,
    Row,
    best_header,
    find_header,
    mapping_rows,
    rows_under,
)
from jaxsocial.data.text_format import TextFormat
from jaxsocial.errors import InputError

_SEPARATORS, _MAX_REMARKS = "\t,;|", 5
# A quote inside an unquoted value. A program that quotes values would have quoted this one.
_BARE_QUOTE = re.compile(r'(?:^|\t) *[^"\t ][^"\t]*"')
_QUOTED_NAMES, _ESCAPE = re.compile(r'"[^"]*"( "[^"]*")+'), re.compile(r'\\([\\"\n])')
# Unlike an id that begins with #, a comment has a space after the #, or no second value.
_COMMENT = re.compile(r"\s*[#%](?:[\s#%]|[^\s,;|]*\s*$)")
_NETWORKX = re.compile(r"([^\s,;]+)[\s,;]([^\s,;]+)[\s,;](\{.*\})")


def delimited_rows(
    path: Path, text: TextFormat, columns: Columns, remarks: list[str]
) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    lines = partial(_lines, path, text, columns)
    filled = (pair for pair in enumerate(lines(), 1) if pair[1].strip())
    if columns.is_edge_list and "%matrixmarket" in next(lines_of(path, text), "")[:16].lower():
        yield from matrix_rows(path, text, columns, remarks)
    elif not (top := list(itertools.islice(filled, TOP_ROWS))):
        return
    elif columns.is_edge_list and all(_NETWORKX.fullmatch(line.strip()) for _, line in top):
        edges = ((number, _networkx_edge(line)) for number, line in itertools.chain(top, filled))
        yield from mapping_rows(f"{path}, line", edges)
    else:
        yield from _rows(path, text, top, columns, remarks)


def _lines(path: Path, text: TextFormat, columns: Columns) -> Iterator[str]:
    """Yields the file's lines, with an edge list's comments blanked to keep the line numbers."""
    lines = lines_of(path, text)
    if columns.is_edge_list:
        lines = ("\n" if _COMMENT.match(line) else line for line in lines)
    return map(_with_doubled_quotes, lines) if text.backslash_escapes else lines


def _with_doubled_quotes(line: str) -> str:
    return _ESCAPE.sub(lambda match: '""' if match[1] == '"' else match[1], line)


def _networkx_edge(line: str) -> Any:
    """Parses a line such as `a b {'weight': 2}` into a dict. A malformed line is returned as is."""
    if found := _NETWORKX.fullmatch(line.strip()):
        fields = {} if found[3] == "{}" else structured(found[3])
        if isinstance(fields, dict):
            return {**fields, "source": found[1], "target": found[2]}
    return line


def _rows(
    path: Path, text: TextFormat, top: list[tuple[int, str]], columns: Columns, remarks: list[str]
) -> Iterator[Row]:
    separator, grid = _separator_and_grid(top, columns)
    header = find_header(f"{path}, line", grid, columns, remarks)

    def body() -> Iterator[str]:
        lines = itertools.islice(_lines(path, text, columns), header.line, None)
        is_spaced = separator == " " and columns.is_edge_list
        return (line.replace("\t", " ") for line in lines) if is_spaced else lines

    has_quotes = any('"' in line for line in body())
    has_quoted_names = header.is_written and '"' in dict(top)[header.line]
    if stray := has_quotes and _stray_quote(body(), separator, header):
        if not _stray_quote(map(_with_doubled_quotes, body()), separator, header):
            raise InputError(
                f'{path}, line {stray}: a quote is written as \\". If Spark, MySQL or R wrote the '
                "file, give --backslash_escapes."
            )
        # Values with commas need their quotes, and a program that quotes names quotes values too.
        if has_quoted_names or not (separator == "\t" or columns.is_edge_list):
            raise InputError(
                f"{path}, line {stray}: a quote does not enclose a whole value, or is never "
                'closed. A quote inside a quoted value is written twice: "".'
            )
        remarks.append(
            f"line {stray} shows that it has no quoting, so its quotes are kept as text."
        )

    def cells() -> Iterator[Cells]:
        reader = _reader(body(), separator, quoting=csv.QUOTE_NONE if stray else csv.QUOTE_MINIMAL)
        number = header.line + 1
        for values in reader:
            yield number, values
            number = header.line + reader.line_num + 1

    if header.is_written and _have_row_names(cells(), header, has_quoted_names):
        remarks.append("each row has one more value than the header, which is taken for its name.")
        header = header._replace(names=("", *header.names))
    for row in rows_under(header, cells(), columns.keeps_blank_rows):
        if has_quotes and len(remarks) < _MAX_REMARKS and _has_rows_in_a_cell(row, separator):
            remarks.append(
                f"a value that begins on line {row[1]} seems to hold rows. Check its quotes."
            )
        yield row


def _have_row_names(rows: Iterable[Cells], header: Header, has_quoted_names: bool) -> bool:
    """Says whether an extra value in each row is R's row name, and not an unquoted separator."""
    top = list(itertools.islice((cells for _, cells in rows if any(cells)), TOP_ROWS))
    names = {cells[0] for cells in top}
    return (
        {len(cells) for cells in top} == {len(header.names) + 1}
        and any(cells[-1].strip() for cells in top)
        and len(names) == len(top) > 1
        and (has_quoted_names or "".join(names).isdigit())
    )


def _has_rows_in_a_cell(row: Row, separator: str) -> bool:
    header, _, cells = row
    inner = [line for cell in cells if "\n" in cell for line in cell.split("\n")[1:-1]]
    return len(inner) > 1 and all(
        line.count(separator) == len(header.names) - 1 > 0 for line in inner
    )


def _separator_and_grid(top: list[tuple[int, str]], columns: Columns) -> tuple[str, list[Cells]]:
    """Picks the separator and parses the top rows. A space separates only ids or quoted values."""
    is_spaced = columns.is_edge_list or bool(_QUOTED_NAMES.fullmatch(top[0][1].strip()))
    grids: dict[str, list[Cells]] = {
        separator: [(n, next(_reader([line], separator, strict=False))) for n, line in top]
        for separator in _SEPARATORS + " " * is_spaced
    }

    def score(separator: str) -> tuple[int, bool]:
        header, grid = best_header(grids[separator], columns), grids[separator]
        cut = sum(len(cells) > 1 for _, cells in grid)
        return columns.fit(header[1]) if header else 0, 2 * cut >= max(len(grid), 1)

    separator = max(grids, key=score)
    return separator, grids[separator]


def _stray_quote(lines: Iterable[str], separator: str, header: Header) -> int | None:
    """Returns the first line number which shows that quotes are ordinary characters, or None."""
    raw: list[str] = []

    def recorded() -> Iterator[str]:
        for line in lines:
            raw.append(line)
            yield line

    def swallows_rows() -> bool:
        return len(raw) > 1 and all(
            line.count("\t") >= len(header.names) - 1 > 0 for line in (raw[0], raw[-1])
        )

    number = header.line + 1
    try:
        for cells in _reader(recorded(), separator):
            has_own_tabs = any("\t" in cell for cell in cells)
            if separator == "\t" and (
                swallows_rows() or (not has_own_tabs and _BARE_QUOTE.search("".join(raw)))
            ):
                return number
            number += len(raw)
            raw.clear()
    except csv.Error:
        return number
    return None


def _reader(
    lines: Iterable[str], separator: str, strict: bool = True, quoting: Any = csv.QUOTE_MINIMAL
) -> Any:
    return csv.reader(
        lines, delimiter=separator, skipinitialspace=True, strict=strict, quoting=quoting
    )
