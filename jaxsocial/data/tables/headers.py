"""Finds a table's header, and the wanted columns in it."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from jaxsocial.errors import InputError

TOP_ROWS = 50
_COMMENT = re.compile(r"[#%]")
_WEIGHT_OR_TIME = re.compile(r"(?i)[-+\d.,:/etz ]*")
_MIN_ROW_NUMBERS, _MAX_EDGE_COLUMNS = 10, 4

Cells = tuple[int, Sequence[Any]]  # a line's number and its values


class Header(NamedTuple):
    place: str  # such as "posts.csv, line"
    names: tuple[Any, ...]
    line: int = 0  # the rows come after it
    is_written: bool = True  # False for the assumed header of an edge list that has none
    top: tuple[tuple[str, ...], ...] = ()  # the first rows, if it is not written


Row = tuple[Header, int, Sequence[Any]]


class Columns(NamedTuple):
    spellings: Mapping[str, Sequence[str]]  # each wanted column's accepted names, the best first
    required: Sequence[str]
    flags: Mapping[str, str | None] = {}  # the value of --COLUMN_column, where there is such a flag
    is_edge_list: bool = False  # and so may have comments, spaces between its ids, and no header
    keeps_blank_rows: bool = False  # in formats where a blank row cannot be an accident
    keeps_others: bool = False  # puts all other named columns into each record's `others`
    is_user: Callable[[str], bool] = lambda _: False  # for an edge list: whether an id is known

    @classmethod
    def of(cls, required: Sequence[str], optional: Sequence[str] = ()) -> "Columns":
        return cls({column: (column,) for column in (*required, *optional)}, required)

    def renamed(self, flags: Mapping[str, str | None]) -> "Columns":
        named = {column: (plain(name),) for column, name in flags.items() if name}
        return self._replace(spellings={**self.spellings, **named}, flags=flags)

    def positions(self, names: Sequence[Any]) -> dict[str, list[int]]:
        """Maps each wanted column that is among `names` to its positions there."""
        names, found = [plain(name) for name in names], {}
        for column, spellings in self.spellings.items():
            if spelling := next((name for name in spellings if name in names), None):
                found[column] = [i for i, name in enumerate(names) if name == spelling]
        return found

    def fit(self, names: Sequence[Any]) -> int:
        """Counts the wanted columns that a row names, or gives 0 if it lacks a required one."""
        present = set(map(plain, names))
        parents = present - {""}  # the column `user` may hold the wanted field user.name
        found = {
            column
            for column, spellings in self.spellings.items()
            if any(name in present or name.partition(".")[0] in parents for name in spellings)
        }
        return len(found) if found >= set(self.required) else 0

    def lacking(self, names: Sequence[Any], wanted: Sequence[str]) -> str:
        column = next(column for column in wanted if column not in self.positions(names))
        shown = ", ".join(repr(str(name)[:40]) for name in names[:20] if plain(name)) or "none"
        advice = f" Name it with --{column}_column." if column in self.flags else ""
        return f"no '{self.spellings[column][0]}' column, only: {shown}.{advice}"


def plain(name: Any) -> str:
    return "" if name is None else " ".join(str(name).lower().split())


def in_natural_order(name: object) -> str:
    """Returns a sort key that puts 9 before 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), str(name))


def usual_or_named(flags: Mapping[str, str | None]) -> dict[str, Sequence[str]]:
    """Lists each column's accepted names: the one that its flag gives, and then the default."""
    return {column: (plain(name or column), column) for column, name in flags.items()}


def best_header(top: Sequence[Cells], columns: Columns) -> Cells | None:
    """Picks the row that names the most wanted columns, since a title may name one too."""
    fitting = [row for row in top if columns.fit(row[1])]
    if not columns.is_edge_list and fitting and columns.fit(fitting[0][1]) > 1:
        return fitting[0]
    return max(fitting, key=lambda row: (columns.fit(row[1]), -len(row[1])), default=None)


def find_header(place: str, top: Sequence[Cells], columns: Columns, remarks: list[str]) -> Header:
    if found := best_header(top, columns):
        header = Header(place, tuple(found[1]), found[0])
    elif top and columns.is_edge_list and not any(columns.flags.values()):
        header = _implied_header(place, top, columns)
    else:
        line, names = max(top[:5], key=_width, default=(1, ()))
        raise InputError(f"{place} {line}: {columns.lacking(names, columns.required)}")
    if above := sum(line <= header.line - header.is_written for line, _ in top):
        remarks.append(f"{above} rows at its top are taken for a title, and are not read.")
    if not header.is_written:
        remarks.append("it has no header, so its first two columns are the source and the target.")
    return header


def rows_under(header: Header, rows: Iterable[Cells], keeps_blank: bool = False) -> Iterator[Row]:
    """Yields the data rows, skipping empty ones and the repeated headers of concatenated files."""
    names = list(map(plain, header.names))
    first = next((position for position, name in enumerate(names) if name), 0)
    rows = iter(rows)
    top = list(itertools.islice(rows, 2))
    described = max((n + 1 for n, row in enumerate(top) if _describes(row[1], names)), default=0)
    for line, cells in itertools.chain(top[described:], rows):
        value = cells[first] if first < len(cells) else None
        if not isinstance(value, str) or value.strip().lower() in ("", names[first]):
            written = list(map(plain, cells))
            is_one_blank_value = keeps_blank and len(written) == len(names) == 1
            if not (any(written) or is_one_blank_value) or (written == names and len(names) > 1):
                continue
        yield header, line, cells


def _describes(cells: Sequence[Any], names: Sequence[str]) -> bool:
    """Says whether a row spells the columns' names out, as Qualtrics does under its header."""
    written = [plain(cell) for cell in cells if isinstance(cell, str)]
    return any(cell.startswith('{"importid":') for cell in written) or any(
        " " in cell and " " not in name and cell.replace(" ", "") == name.replace("_", "")
        for cell, name in zip(written, names, strict=False)
    )


def mapping_rows(place: str, rows: Iterable[tuple[int, Any]]) -> Iterator[Row]:
    """Converts dicts to rows. Each dict may have its own columns."""
    header = Header(place, ())
    for number, fields in rows:
        if not isinstance(fields, dict | Mapping):
            raise InputError(f"{place} {number}: expected a dict of columns, not {fields!r:.60}.")
        if (names := tuple(fields)) != header.names:
            header = Header(place, names)
        if names:
            yield header, number, tuple(fields.values())


def _implied_header(place: str, top: Sequence[Cells], columns: Columns) -> Header:
    """Takes a headerless edge list's first two columns as source and target, if plausible."""

    def is_title(row: Cells) -> bool:
        """A leading # is not enough to mark a title, since an id may begin with # too."""
        is_marked = bool(_COMMENT.match(plain(row[1][0]))) if row[1] else True
        return _width(row) < 2 or (is_marked and _width(row) != _width(top[-1]))

    rows = list(itertools.dropwhile(is_title, top))
    line, cells = rows[0] if rows else top[0]
    if _has_numbers_for_names(rows, columns):
        named = dict(zip("01", columns.required, strict=True))
        return Header(place, tuple(named.get(plain(cell), "") for cell in cells), line)
    numbers = [plain(cells[0]) for _, cells in rows]
    has_row_index = len(rows) >= _MIN_ROW_NUMBERS and any(
        numbers == [str(first + i) for i in range(len(rows))] for first in (0, 1)
    )
    widths = set(map(_width, rows))
    if max(widths, default=0) > _MAX_EDGE_COLUMNS or len(widths) > 2:
        raise InputError(
            f"{place} {line}: with no header, each row must be one edge, and no adjacency list."
        )
    if not rows or (
        any(map(plain, cells[2:]))
        and (has_row_index or not _WEIGHT_OR_TIME.fullmatch(plain(cells[2])))
    ):
        raise InputError(f"{place} {line}: {columns.lacking(cells, columns.required)}")
    unnamed = [""] * (max(len(cells) for _, cells in rows) - len(columns.required))
    sample = tuple(
        tuple(str(cell or 0).strip() for cell in cells if plain(cell)) for _, cells in rows
    )
    return Header(place, (*columns.required, *unnamed), line - 1, False, sample)


def _has_numbers_for_names(rows: Sequence[Cells], columns: Columns) -> bool:
    """Says whether the first row is 0,1, as pandas names columns, and is no edge."""
    first = [name for name in map(plain, rows[0][1]) if name] if rows else []
    if len(first) < 2 or first != [str(number) for number in range(len(first))]:
        return False
    ends = {plain(cell) for _, cells in rows[1:] for cell in cells[-len(first) :][:2]}
    return not any(name in ends or columns.is_user(name) for name in "01")


def _width(row: Cells) -> int:
    return sum(map(bool, map(plain, row[1])))
