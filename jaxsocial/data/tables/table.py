"""A user's table in any format, as records with the wanted columns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from jaxsocial.data.compression import format_of
from jaxsocial.data.tables.delimited import delimited_rows
from jaxsocial.data.tables.frames import Frame, frame_rows, json_rows, parquet_rows
from jaxsocial.data.tables.headers import Columns, Header, Row, plain
from jaxsocial.data.tables.records import Record
from jaxsocial.data.tables.workbooks import workbook_rows
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes

Source = Path | Frame
JSON_LINES, DELIMITED = ("jsonl", "ndjson", "json"), ("tsv", "csv", "txt")
FORMATS: dict[str, Callable[[Path, str, Columns, list[str]], Iterator[Row]]] = {
    **dict.fromkeys(JSON_LINES, json_rows),
    **dict.fromkeys(DELIMITED, delimited_rows),
    "parquet": parquet_rows,
    "xlsx": workbook_rows,
}
_MOST_NAMES_SHOWN = 20


@dataclass
class Table:
    """What it says about its columns and rows holds once it has been read."""

    source: Source
    columns: Columns
    encoding: str = "utf-8"
    rows: int = 0
    header: Header | None = None
    _names: dict[str, None] = field(default_factory=dict)
    _remarks: list[str] = field(default_factory=list)
    _used: set[str] = field(default_factory=set)

    def __iter__(self) -> Iterator[Record]:
        self.header, self.rows, known = None, 0, {}
        for header, line, cells in self._rows():
            if header is not self.header:
                if header not in known:
                    positions = self._positions(header, line)
                    known[header] = positions, self._other_positions(header, line, positions)
                self.header, (positions, others) = header, known[header]
            if len(cells) != len(header.names):
                _check_width(header, line, cells, positions | others)
            self.rows += 1
            fields = {name: cells[i] for name, i in positions.items()}
            yield Record(
                header.place, line, fields, others and {n: cells[i] for n, i in others.items()}
            )
        named = [column for column, name in self.columns.flags.items() if name]
        if self.rows and not self.columns.positions(list(self._names)).keys() >= set(named):
            raise InputError(f"{self.source}: {self.columns.lacking(list(self._names), named)}")

    @property
    def unused_columns(self) -> list[str]:
        return sorted(self._names.keys() - self._used - {""})[:_MOST_NAMES_SHOWN]

    def note_remarks(self, notes: Notes) -> None:
        for remark in self._remarks:
            notes.add(f"{self.source.name}: {remark}")

    def _rows(self) -> Iterator[Row]:
        if isinstance(self.source, Frame):
            return frame_rows(self.source, self.columns)
        if not self.source.is_file():
            raise InputError(f"{self.source}: no such file.")
        if format_of(self.source) not in FORMATS:
            raise InputError(
                f"{self.source}: this format is not read. Save it as csv, tsv, jsonl, parquet or "
                "xlsx."
            )
        return FORMATS[format_of(self.source)](
            self.source, self.encoding, self.columns, self._remarks
        )

    def _positions(self, header: Header, line: int) -> dict[str, int]:
        columns, place = self.columns, f"{header.place} {header.line or line}"
        if not columns.fit(header.names):
            raise InputError(f"{place}: {columns.lacking(header.names, columns.required)}")
        found = columns.positions(header.names)
        for first, *others in found.values():
            if others:
                raise InputError(f"{place}: two columns are named {plain(header.names[first])!r}.")
            self._used.add(plain(header.names[first]))
        self._names |= dict.fromkeys(map(plain, header.names))
        return {column: places[0] for column, places in found.items()}

    def _other_positions(self, header: Header, line: int, read: dict[str, int]) -> dict[str, int]:
        others: dict[str, int] = {}
        for position, name in enumerate(
            map(plain, header.names) if self.columns.keeps_others else ()
        ):
            if (
                name
                and position not in read.values()
                and others.setdefault(name, position) != position
            ):
                raise InputError(
                    f"{header.place} {header.line or line}: two columns are named {name!r}."
                )
        return others


def _check_width(header: Header, line: int, cells: Sequence, positions: dict[str, int]) -> None:
    """A row may lack only columns that are not read, and have further cells only if blank."""
    lacking = [column for column, position in positions.items() if position >= len(cells)]
    if lacking or any(map(plain, cells[len(header.names) :])):
        raise InputError(
            f"{header.place} {line}: {f'no {lacking[0]}: ' if lacking else ''}{len(cells)} values "
            f"under {len(header.names)} columns. A value with a separator or a line break in it "
            "needs quotes around it."
        )
