"""Reads a user's table in any format, as records with the wanted columns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from jaxsocial.data.compression import format_of
from jaxsocial.data.tables.cells import with_derived_columns
from jaxsocial.data.tables.delimited import delimited_rows
from jaxsocial.data.tables.frames import Frame, frame_rows, parquet_rows
from jaxsocial.data.tables.graph_files import matrix_rows, xml_graph_rows
from jaxsocial.data.tables.headers import Columns, Header, Row, in_natural_order, plain
from jaxsocial.data.tables.json_files import json_rows
from jaxsocial.data.tables.records import CHOSEN_BY, Record
from jaxsocial.data.tables.workbooks import workbook_rows
from jaxsocial.data.text_format import UTF_8, TextFormat
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes
from jaxsocial.store.outputs import without_apostrophe

Source = Path | Frame
Reader = Callable[[Path, TextFormat, Columns, list[str]], Iterator[Row]]
JSON_LINES, DELIMITED = ("jsonl", "ndjson", "json"), ("tsv", "csv", "txt")
GRAPH_FORMATS: dict[str, Reader] = {
    **dict.fromkeys(("edgelist", "edges"), delimited_rows),
    **dict.fromkeys(("graphml", "gexf"), xml_graph_rows),
    "mtx": matrix_rows,
}
FORMATS: dict[str, Reader] = {
    **dict.fromkeys(JSON_LINES, json_rows),
    **dict.fromkeys(DELIMITED, delimited_rows),
    "parquet": parquet_rows,
    "xlsx": workbook_rows,
}
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@dataclass
class Table:
    """Iterates over a table's records. Its counts and column names are complete only afterwards."""

    source: Source
    columns: Columns
    text: TextFormat = UTF_8
    rows: int = 0
    header: Header | None = None
    _names: dict[str, str] = field(default_factory=dict)  # normalised name to name as written
    _remarks: list[str] = field(default_factory=list)
    _used: set[str] = field(default_factory=set)

    def __iter__(self) -> Iterator[Record]:
        self.header, self.rows, known = None, 0, {}
        for header, line, cells in with_derived_columns(self._rows(), self.columns):
            if header is not self.header:
                if header not in known:
                    names = map(plain, header.names)
                    chosen_by = [i for i, name in enumerate(names) if name == CHOSEN_BY]
                    known[header] = *self._positions(header, line), chosen_by
                self.header, (positions, others, chosen_by) = header, known[header]
            if len(cells) != len(header.names):
                _check_width(header, line, cells, positions | others)
            if chosen_by and chosen_by[0] < len(cells) and plain(cells[chosen_by[0]]):
                cells = [without_apostrophe(c) if isinstance(c, str) else c for c in cells]
            self.rows += 1
            fields = {name: cells[i] for name, i in positions.items()}
            yield Record(
                header.place, line, fields, others and {n: cells[i] for n, i in others.items()}
            )
        flagged = [column for column, name in self.columns.flags.items() if name]
        named = [*self.columns.required, *flagged]
        if self.rows and not self.found >= set(named):
            raise InputError(f"{self.source}: {self.columns.lacking(list(self._names), named)}")

    @property
    def found(self) -> set[str]:
        """The wanted columns that at least one row has."""
        return set(self.columns.positions(list(self._names)))

    @property
    def written_names(self) -> list[str]:
        return [written for name, written in self._names.items() if name]

    @property
    def unused_columns(self) -> list[str]:
        parents = {part.partition(".")[0] for name in self._used for part in name.split(",")}
        return sorted(self._names.keys() - parents - self._used - {""})

    def note_remarks(self, notes: Notes) -> None:
        for remark in dict.fromkeys(self._remarks):
            notes.add(f"{self.source.name}: {remark}")

    def _rows(self) -> Iterator[Row]:
        if isinstance(self.source, Frame):
            return frame_rows(self.source, self.columns)
        if self.source.is_dir():
            return self._partitioned_rows(self.source)
        if not self.source.is_file():
            raise InputError(f"{self.source}: no such file.")
        return self._file_rows(self.source, format_of(self.source))

    def _file_rows(self, path: Path, kind: str) -> Iterator[Row]:
        formats = FORMATS | (GRAPH_FORMATS if self.columns.is_edge_list else {})
        if kind not in formats:
            raise InputError(f"{path}: this format is not read. Save it as {', '.join(formats)}.")
        return formats[kind](path, self.text, self.columns, self._remarks)

    def _partitioned_rows(self, folder: Path) -> Iterator[Row]:
        """Reads a folder of parts from Spark or Dask. A subfolder `label=yes` adds a column."""
        parts = [file.relative_to(folder) for file in folder.rglob("*") if file.is_file()]
        parts = [file for file in parts if not any(name[0] in "._" for name in file.parts)]
        if not (parts and format_of(folder) in FORMATS):
            raise InputError(f"{folder} is a folder, and not a table's parts as in posts.parquet.")
        for part in sorted(parts, key=in_natural_order):
            keys = dict(unquote(name).split("=", 1) for name in part.parent.parts if "=" in name)
            values = [None if value == _NO_PARTITION else value for value in keys.values()]
            last, wider = None, None
            for header, line, cells in self._file_rows(folder / part, format_of(folder)):
                if header is not last or not wider:
                    last, wider = header, header._replace(names=(*keys, *header.names))
                yield wider, line, [*values, *cells]

    def _positions(self, header: Header, line: int) -> tuple[dict[str, int], dict[str, int]]:
        """Locates the wanted columns and, with `keeps_others`, the other named ones."""
        place = f"{header.place} {header.line or line}"
        columns, names = self.columns, list(map(plain, header.names))
        found = columns.positions(header.names)
        # A record may leave out the end of an edge that it lacks.
        enough = any if columns.is_edge_list and not header.line else all
        if columns.required and not enough(column in found for column in columns.required):
            raise InputError(f"{place}: {columns.lacking(header.names, columns.required)}")
        for first, *repeats in found.values():
            if repeats:
                raise InputError(f"{place}: two columns are named {names[first]!r}.")
            self._used.add(names[first])
        wanted = {column: places[0] for column, places in found.items()}
        others: dict[str, int] = {}
        for position, name in enumerate(names):
            self._names.setdefault(name, str(header.names[position]).strip())
            is_other = columns.keeps_others and name and position not in wanted.values()
            if is_other and others.setdefault(name, position) != position:
                raise InputError(f"{place}: two columns are named {name!r}.")
        return wanted, others


def _check_width(header: Header, line: int, cells: Sequence, positions: dict[str, int]) -> None:
    """Rejects a row that lacks a wanted column, or has extra cells that are not blank."""
    lacking = [column for column, position in positions.items() if position >= len(cells)]
    if lacking or any(map(plain, cells[len(header.names) :])):
        raise InputError(
            f"{header.place} {line}: {f'no {lacking[0]}: ' if lacking else ''}{len(cells)} values "
            f"under {len(header.names)} columns. A value with a separator or a line break in it "
            "needs quotes around it."
        )
