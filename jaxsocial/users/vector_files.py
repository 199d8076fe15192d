"""Reads users' vectors, from a table or from a file in word2vec's format."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np

from jaxsocial.data.compression import format_of
from jaxsocial.data.tables.headers import Columns
from jaxsocial.data.tables.records import Record
from jaxsocial.data.tables.table import FORMATS, Table
from jaxsocial.data.text_format import TextFormat
from jaxsocial.embeddings.vector_files import MOST_DIMENSIONS, read_vectors
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes

_ID_COLUMNS = "user", "author", "user_id", "author_id", "id", "node", "name"
_VECTOR_COLUMNS = "vector", "embedding"
# These columns may well be numeric, and as dimensions they would leak the labels.
_LEAKY_COLUMNS = "label", "split"
_ROW_NUMBERS = re.compile(r"unnamed: \d+|__index_level_\d+__")  # as pandas names its index
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


class Entry(NamedTuple):
    user: str
    vector: np.ndarray
    place: str  # for messages


def read_user_vectors(path: Path, encoding: str, notes: Notes) -> Iterator[Entry]:
    if not path.is_file():
        raise InputError(f"--user_vectors={path}: no such file.")
    is_table = format_of(path) in FORMATS and format_of(path) != "txt"
    size = None
    for entry in _table_entries(path, encoding, notes) if is_table else _word2vec_entries(path):
        size = size or len(entry.vector)
        if len(entry.vector) != size or not np.isfinite(entry.vector).all():
            raise InputError(f"{entry.place}: expected a user's id and {size:,} numbers.")
        yield entry


def _word2vec_entries(path: Path) -> Iterator[Entry]:
    """Reads word2vec's format, and decodes ids that are percent-encoded, as `embed` writes them."""
    for part in read_vectors(path):
        for name, vector, line in zip(*part, strict=True):
            yield Entry(unquote(name), vector, f"{path}, line {line}")


def _table_entries(path: Path, encoding: str, notes: Notes) -> Iterator[Entry]:
    """Reads a table. Every column but the id is a dimension, unless one holds whole vectors."""
    columns = Columns({"user": _ID_COLUMNS, "vector": _VECTOR_COLUMNS}, ["user"], keeps_others=True)
    table, dimensions = Table(path, columns, TextFormat.of(encoding, "user_vectors")), list[str]()
    comma_error, has_decimal_commas = None, False
    for record in table:
        if "vector" in record.fields:
            cells = _split_vector(record.fields["vector"])
        else:
            names = [name for name in record.others if not _ROW_NUMBERS.fullmatch(name)]
            dimensions = dimensions or _dimension_columns(names, path, notes)
            if {*names} != {*dimensions}:
                raise record.error("its columns are not those of the first row.")
            cells = [str(record.others[name]).strip() for name in dimensions]
        for cell in (cell for cell in cells if "," in cell):
            has_decimal_commas |= not _THOUSANDS.fullmatch(cell)
            comma_error = comma_error or record.error(
                f"the comma in {cell} may mark decimals or thousands."
            )
        yield Entry(record.filled("user"), _numbers(cells, record), f"{record.place} {record.line}")
    if comma_error and not has_decimal_commas:
        raise comma_error
    table.note_remarks(notes)


def _split_vector(cell: Any) -> list[str]:
    """Splits a cell that holds a list, or a list as Python, NumPy or JSON prints it."""
    if isinstance(cell, list):
        return list(map(str, cell))
    text = str(cell).strip("[]() \n")
    return re.split(r",?\s+", text) if len(text.split()) > 1 else text.split(",")


def _dimension_columns(names: list[str], path: Path, notes: Notes) -> list[str]:
    """Checks the dimensions' names. Among numbered columns, a named one is probably metadata."""
    unnumbered = [name for name in names if not name[-1].isdigit()]
    is_numbered = len(unnumbered) < len(names) / 2
    for name in unnumbered:
        if is_numbered or name in (*_LEAKY_COLUMNS, *_ID_COLUMNS):
            raise InputError(
                f"{path}: its column {name!r} would be read as a dimension. Remove it, or number "
                "it if it is one."
            )
    shown = [names[0], "…", names[-1]] if is_numbered and len(names) > 3 else names
    notes.add(f"{path.name}: the dimensions are its columns {', '.join(shown)}.")
    return names


def _numbers(cells: list[str], record: Record) -> np.ndarray:
    try:
        vector = np.array([cell.replace(",", ".") for cell in cells], np.float32)
    except ValueError as error:
        raise record.error(
            f"every value beside the user's id must be a number ({error})."
        ) from error
    if not 0 < len(vector) <= MOST_DIMENSIONS:
        raise record.error(f"expected a user's id and 1 to {MOST_DIMENSIONS:,} numbers.")
    return vector
