"""CSV and TSV: the header shows the separator, and the whole file whether quotes enclose values."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from jaxsocial.data.compression import LONGEST_LINE, lines_of
from jaxsocial.data.tables.headers import (
    TOP_ROWS,
    Cells,
    Columns,
    Header,
    Row,
    best_header,
    find_header,
    rows_under,
)
from jaxsocial.errors import InputError

_SEPARATORS, _MOST_REMARKS = "\t,;|", 5
# A program that encloses values in quotes would have enclosed this one.
_BARE_QUOTE = re.compile(r'(?:^|\t) *[^"\t ][^"\t]*"')


def delimited_rows(
    path: Path, encoding: str, columns: Columns, remarks: list[str]
) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    filled = (pair for pair in enumerate(lines_of(path, encoding), 1) if pair[1].strip())
    top = list(itertools.islice(filled, TOP_ROWS))
    if not top:
        return
    separator, grid = _separator_and_grid(top, columns)
    header = find_header(f"{path}, line", grid, columns, remarks)

    def body() -> Iterator[str]:
        lines = itertools.islice(lines_of(path, encoding), header.line, None)
        return (line.replace("\t", " ") for line in lines) if separator == " " else lines

    has_quotes = any('"' in line for line in body())
    stray = _stray_quote(body(), separator, header) if has_quotes else None
    if stray:
        # Values with commas need their quotes, and a program that quotes names quotes values too.
        has_quoted_names = header.is_written and '"' in dict(top)[header.line]
        if has_quoted_names or not (separator == "\t" or columns.header_is_optional):
            raise InputError(
                f"{path}, line {stray}: a quote does not enclose a whole value, or is never "
                'closed. A quote inside a quoted value is written twice: "".'
            )
        remarks.append(
            f"line {stray} shows that it has no quoting, so its quotes are kept as text."
        )
    for row in rows_under(header, _parsed(body(), separator, header.line, quoted=not stray)):
        if has_quotes and len(remarks) < _MOST_REMARKS and _holds_rows(row, separator):
            remarks.append(
                f"a value that begins on line {row[1]} seems to hold rows. Check its quotes."
            )
        yield row


def _holds_rows(row: Row, separator: str) -> bool:
    header, _, cells = row
    inner = [line for cell in cells if "\n" in cell for line in cell.split("\n")[1:-1]]
    return len(inner) > 1 and all(
        line.count(separator) == len(header.names) - 1 > 0 for line in inner
    )


def _separator_and_grid(top: list[tuple[int, str]], columns: Columns) -> tuple[str, list[Cells]]:
    """Only ids have no spaces in them, so only an edge list may be cut at those."""
    grids: dict[str, list[Cells]] = {
        separator: [
            (number, next(_reader([line], separator, strict=False)))
            for number, line in top
            if separator != " " or not line.startswith("# ")
        ]
        for separator in _SEPARATORS + " " * columns.header_is_optional
    }

    def merit(separator: str) -> tuple[int, bool]:
        header, grid = best_header(grids[separator], columns), grids[separator]
        cut = sum(len(cells) > 1 for _, cells in grid)
        return columns.fit(header[1]) if header else 0, 2 * cut >= max(len(grid), 1)

    separator = max(grids, key=merit)
    return separator, grids[separator]


def _stray_quote(lines: Iterable[str], separator: str, header: Header) -> int | None:
    """The first line which shows that the file's quotes are ordinary characters."""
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


def _parsed(lines: Iterable[str], separator: str, above: int, quoted: bool) -> Iterator[Cells]:
    reader = _reader(lines, separator, quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE)
    number = above + 1
    for cells in reader:
        yield number, cells
        number = above + reader.line_num + 1


def _reader(
    lines: Iterable[str], separator: str, strict: bool = True, quoting: Any = csv.QUOTE_MINIMAL
) -> Any:
    return csv.reader(
        lines, delimiter=separator, skipinitialspace=True, strict=strict, quoting=quoting
    )
