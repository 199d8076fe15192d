"""Reads tables whose columns have types: Parquet files and data frames."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.data.compression import check_unpacked
from jaxsocial.data.tables.cells import Coded
from jaxsocial.data.tables.headers import Columns, Header, Row, mapping_rows, rows_under
from jaxsocial.data.text_format import TextFormat
from jaxsocial.errors import InputError

_ROWS_AT_ONCE = 256
# Short floats by their pandas and Arrow names. As Python floats, rounded ids would look exact.
_SHORT_FLOATS = {"float32": np.float32, "float": np.float32, "float16": np.float16}
_SHORT_FLOATS |= {"halffloat": np.float16}


class Frame(NamedTuple):
    """A table in memory."""

    name: str
    rows: Any

    def __str__(self) -> str:
        return self.name


def rereadable(source: Path | Frame) -> Path | Frame:
    """Lists the rows of a frame that could be iterated over only once."""
    if isinstance(source, Frame) and isinstance(source.rows, Iterator):
        return source._replace(rows=[*source.rows])
    return source


def parquet_rows(path: Path, _: TextFormat, columns: Columns, __: list[str]) -> Iterator[Row]:
    import pyarrow.parquet  # slow to import

    def batches(file: Any) -> Iterator[Any]:
        unpacked = 0
        for batch in file.iter_batches(_ROWS_AT_ONCE):
            check_unpacked(path, unpacked := unpacked + batch.nbytes + len(batch))
            yield batch

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            size = sum(max(group.total_byte_size, group.num_rows) for group in groups)
            check_unpacked(path, size)
            yield from _arrow_rows(f"{path}, row", file.schema_arrow, batches(file), columns)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{path} is not a whole Parquet file: {error}") from error


def frame_rows(frame: Frame, columns: Columns) -> Iterator[Row]:
    """Yields the rows of a pandas frame, an Arrow-compatible table such as Polars', or dicts."""
    place, rows = f"{frame.name}, row", frame.rows
    if hasattr(rows, "itertuples"):
        return _pandas_rows(place, rows, columns)
    try:
        if isinstance(rows, Mapping):
            rows = [dict(zip(rows, row, strict=True)) for row in zip(*rows.values(), strict=True)]
        elif hasattr(rows, "__arrow_c_stream__"):
            import pyarrow

            table = pyarrow.table(rows)
            return _arrow_rows(place, table.schema, table.to_batches(_ROWS_AT_ONCE), columns)
        return mapping_rows(place, enumerate(rows, 1))
    except (TypeError, ValueError) as error:
        raise InputError(f"{frame.name} must be a table with named columns. ({error})") from error


def _pandas_rows(place: str, frame: Any, columns: Columns) -> Iterator[Row]:
    """Yields a pandas frame's rows. Named index levels count as columns."""
    names = enumerate(frame.index.names)
    if levels := [n for n, name in names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels, allow_duplicates=True)
    values = [
        _with_short_floats(column.astype(object).where(column.notna(), None).tolist(), column.dtype)
        for _, column in frame.items()
    ]
    return _typed_rows(Header(place, tuple(frame.columns)), zip(*values, strict=True), columns)


def _arrow_rows(place: str, schema: Any, batches: Iterable[Any], columns: Columns) -> Iterator[Row]:
    classes = _class_names(schema.metadata)

    def values(name: str, column: Any) -> list[Any]:
        cells = _with_short_floats(column.to_pylist(), column.type)
        return [_coded(cell, classes[name]) for cell in cells] if name in classes else cells

    rows = (
        row
        for batch in batches
        for row in zip(*map(values, schema.names, batch.columns), strict=True)
    )
    return _typed_rows(Header(place, tuple(schema.names)), rows, columns)


def _with_short_floats(cells: list[Any], dtype: object) -> list[Any]:
    kind = _SHORT_FLOATS.get(str(dtype).lower().removesuffix("[pyarrow]"))
    return [None if cell is None else kind(cell) for cell in cells] if kind else cells


def _class_names(metadata: Mapping[bytes, bytes] | None) -> dict[str, list[str]]:
    """Reads class names from Hugging Face's metadata, whose data sets store labels as numbers."""
    with suppress(KeyError, TypeError, ValueError, AttributeError):
        features = json.loads((metadata or {})[b"huggingface"])["info"]["features"].items()
        return {
            name: list(map(str, feature["names"]))
            for name, feature in features
            if isinstance(feature, dict) and "names" in feature
        }
    return {}


def _coded(code: Any, names: Sequence[str]) -> Any:
    if not isinstance(code, int) or not -1 <= code < len(names):
        return code
    cell = Coded(names[code] if code >= 0 else "")
    cell.code = code
    return cell


def _typed_rows(header: Header, rows: Iterable[tuple], columns: Columns) -> Iterator[Row]:
    if columns.keeps_blank_rows:
        return ((header, number, cells) for number, cells in enumerate(rows, 1))
    return rows_under(header, enumerate(rows, 1))
