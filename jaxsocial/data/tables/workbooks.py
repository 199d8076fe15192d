"""Reads the one sheet of an xlsx workbook that has the wanted columns."""

import itertools
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape

from jaxsocial.data.compression import check_unpacked
from jaxsocial.data.tables.headers import (
    TOP_ROWS,
    Cells,
    Columns,
    Row,
    best_header,
    find_header,
    plain,
    rows_under,
)
from jaxsocial.data.text_format import TextFormat
from jaxsocial.errors import InputError

_MIN_ROUNDED = 10**15
_MERGE = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')


def workbook_rows(path: Path, _: TextFormat, columns: Columns, remarks: list[str]) -> Iterator[Row]:
    try:
        with zipfile.ZipFile(path) as archive:
            check_unpacked(path, sum(member.file_size for member in archive.infolist()))
        with closing(_opened(path, results=False)) as book, closing(_opened(path, True)) as results:
            tops = {
                sheet.title: top
                for sheet in book.worksheets
                if (top := list(itertools.islice(_filled(sheet, results[sheet.title]), TOP_ROWS)))
            }
            if not tops:
                return
            title = _choose_sheet(path, tops, columns)
            header = find_header(f"{path}, sheet {title}, row", tops[title], columns, remarks)
            rows = (
                (number, [*cells, *[None] * (len(header.names) - len(cells))])
                for number, cells in _unmerged(_filled(book[title], results[title]), book[title])
                if number > header.line
            )
            yield from rows_under(header, rows)
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on those of zipfile, zlib and its parser
        raise InputError(f"{path} is not a whole xlsx workbook: {error}") from error


def _opened(path: Path, results: bool) -> Any:
    with warnings.catch_warnings(action="ignore"):  # about styles
        return openpyxl.load_workbook(path, read_only=True, data_only=results, keep_links=False)


def _choose_sheet(path: Path, tops: dict[str, list[Cells]], columns: Columns) -> str:
    fitting = [title for title, top in tops.items() if best_header(top, columns)] or list(tops)
    if len(fitting) > 1:
        raise InputError(
            f"{path}: exactly one of the sheets {', '.join(fitting)} must have the columns "
            f"{' and '.join(columns.spellings[column][0] for column in columns.required)}."
        )
    return fitting[0]


def _filled(sheet: Any, results: Any) -> Iterator[Cells]:
    """Yields the non-empty rows. `results` is the same sheet with its formulas evaluated."""
    for view in (sheet, results):
        view.reset_dimensions()  # some programs state a wrong size
    evaluated = enumerate(results.iter_rows(), 1)
    for number, row in enumerate(sheet.iter_rows(), 1):
        shown = row
        if any(cell.data_type == "f" for cell in row):
            shown = next(cells for row_number, cells in evaluated if row_number == number)
        values = list(map(_value, row, shown))
        if any(map(plain, values)):
            yield number, values


def _unmerged(rows: Iterable[Cells], sheet: Any) -> Iterator[Cells]:
    """Repeats the value of a cell that is merged with those below it."""
    with sheet._get_source() as source:  # a sheet that is only read does not list its merges
        merges = [range_boundaries(found.decode()) for found in _MERGE.findall(source.read())]
    last_rows = {(top, left - 1): bottom for left, top, _, bottom in merges if bottom > top}
    carried: dict[int, tuple[int, Any]] = {}
    for number, cells in rows:
        cells = [*cells, *[None] * (max(carried, default=-1) + 1 - len(cells))]
        for column, value in enumerate(cells if last_rows else ()):
            if (number, column) in last_rows:
                carried[column] = last_rows[number, column], value
            elif column in carried and number <= carried[column][0]:
                cells[column] = carried[column][1]
        yield number, cells


def _value(written: Any, shown: Any) -> Any:
    """Returns a cell's value. A formula with no result is taken for a post that begins with =."""
    has_no_result = shown.data_type == "e" or (shown.data_type == "n" and shown.value is None)
    value = written.value if has_no_result else shown.value
    if isinstance(value, int) and value >= _MIN_ROUNDED:
        return float(value)  # a number cell cannot be trusted with so many digits
    if isinstance(value, float) and value.is_integer() and value < _MIN_ROUNDED:
        return int(value)
    return unescape(value).replace("\r\n", "\n") if isinstance(value, str) else value
