"""Tables whose rows name their own columns: JSON Lines, Parquet and data frames."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from jaxsocial.data.compression import check_unpacked, lines_of
from jaxsocial.data.tables.headers import Columns, Header, Row, rows_under
from jaxsocial.errors import InputError

# Numbers stay as they were written, so that long ids keep every digit.
_JSON = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)
_PARQUET_ROWS_AT_ONCE = 256


class Frame(NamedTuple):
    """A table in memory."""

    name: str
    rows: Any

    def __str__(self) -> str:
        return self.name


def json_value(line: str) -> Any:
    """None for a broken line."""
    try:
        return _JSON.decode(line.strip())
    except (json.JSONDecodeError, RecursionError):
        return None


def json_rows(path: Path, encoding: str, *_: object) -> Iterator[Row]:
    def objects() -> Iterator[tuple[int, dict]]:
        for number, line in enumerate(lines_of(path, encoding), 1):
            if isinstance(fields := json_value(line), dict):
                yield number, fields
            elif line.strip():
                raise InputError(
                    f"{path}, line {number}: expected one JSON object on each line, such as "
                    f'{{"text": "...", "label": "..."}}, but found {line.strip()[:60]!r}.'
                )

    return _mapping_rows(f"{path}, line", objects())


def parquet_rows(path: Path, _: str, columns: Columns, remarks: list[str]) -> Iterator[Row]:
    import pyarrow.parquet  # slow to import

    def values(file: Any, names: list[str]) -> Iterator[tuple]:
        unpacked = 0
        for batch in file.iter_batches(_PARQUET_ROWS_AT_ONCE, columns=names):
            check_unpacked(path, unpacked := unpacked + batch.nbytes + len(batch))
            yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            check_unpacked(path, sum(max(one.total_byte_size, one.num_rows) for one in groups))
            names = file.schema_arrow.names
            header = Header(f"{path}, row", tuple(names))
            yield from _typed_rows(header, values(file, names), columns)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path} is not a whole Parquet file: {error}") from error


def frame_rows(frame: Frame, columns: Columns) -> Iterator[Row]:
    """Of pandas, of anything that Arrow takes (such as Polars), or of dicts."""
    place, rows = f"{frame.name}, row", frame.rows
    if hasattr(rows, "itertuples"):
        is_column = [name is None or name in rows.columns for name in rows.index.names]
        rows = rows.reset_index(drop=any(is_column)).astype(object)
        values = rows.where(rows.notna(), None).itertuples(index=False, name=None)
        return _typed_rows(Header(place, tuple(rows.columns)), values, columns)
    try:
        if isinstance(rows, Mapping):
            rows = [dict(zip(rows, row, strict=True)) for row in zip(*rows.values(), strict=True)]
        elif hasattr(rows, "__arrow_c_stream__"):
            import pyarrow

            rows = pyarrow.table(rows).to_pylist()
        return _mapping_rows(place, enumerate(rows, 1))
    except (TypeError, ValueError) as error:
        raise InputError(f"{frame.name} must be a table with named columns. ({error})") from error


def _typed_rows(header: Header, rows: Iterable[tuple], columns: Columns) -> Iterator[Row]:
    if columns.keeps_blank_rows:
        return ((header, number, cells) for number, cells in enumerate(rows, 1))
    return rows_under(header, enumerate(rows, 1))


def _mapping_rows(place: str, rows: Iterable[tuple[int, Any]]) -> Iterator[Row]:
    header = Header(place, ())
    for number, fields in rows:
        if not isinstance(fields, dict | Mapping):
            raise InputError(f"{place} {number}: expected a dict of columns, not {fields!r:.60}.")
        if (names := tuple(fields)) != header.names:
            header = Header(place, names)
        if names:
            yield header, number, tuple(fields.values())
