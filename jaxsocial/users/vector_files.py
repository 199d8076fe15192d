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
from jaxsocial.embeddings.vector_files import MOST_DIMENSIONS, read_vectors
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes

_ID = "user", "author", "user_id", "author_id", "id", "node", "name"
_LIST = "vector", "embedding"
# Beside a user's id these may well be numbers, and a classifier would read the answer in them.
_ANSWERS = "label", "split"


class Entry(NamedTuple):
    user: str
    vector: np.ndarray
    place: str  # for messages


def read_user_vectors(path: Path, notes: Notes) -> Iterator[Entry]:
    if not path.is_file():
        raise InputError(f"--user_vectors={path}: no such file.")
    is_table = format_of(path) in FORMATS and format_of(path) != "txt"
    size = None
    for entry in _table_entries(path, notes) if is_table else _word2vec_entries(path):
        size = size or len(entry.vector)
        if len(entry.vector) != size or not np.isfinite(entry.vector).all():
            raise InputError(f"{entry.place}: expected a user's id and {size:,} numbers.")
        yield entry


def _word2vec_entries(path: Path) -> Iterator[Entry]:
    """A space in an id is percent-encoded, as `embed` writes it."""
    for part in read_vectors(path):
        for name, vector, line in zip(*part, strict=True):
            yield Entry(unquote(name), vector, f"{path}, line {line}")


def _table_entries(path: Path, notes: Notes) -> Iterator[Entry]:
    """Each other named column is a dimension, unless one column holds whole vectors."""
    columns = Columns({"user": _ID, "vector": _LIST}, ["user"], keeps_others=True)
    table, dimensions = Table(path, columns), list[str]()
    for record in table:
        if "vector" in record.fields:
            cells = record.fields["vector"]
            cells = re.findall(r"[^\s,\[\]]+", cells) if isinstance(cells, str) else cells
        else:
            dimensions = dimensions or _dimensions(record, path, notes)
            cells = [record.others.get(name) for name in dimensions]
            if len(record.others) != len(dimensions):
                raise record.error("its columns are not those of the first row.")
        yield Entry(record.filled("user"), _numbers(cells, record), f"{record.place} {record.line}")
    table.note_remarks(notes)


def _dimensions(record: Record, path: Path, notes: Notes) -> list[str]:
    names = list(record.others)
    if doubtful := [name for name in names if name in (*_ANSWERS, *_ID)]:
        raise InputError(
            f"{path}: its column {doubtful[0]!r} would be read as a dimension. Remove it."
        )
    shown = names if len(names) < 6 else [*names[:3], "…", names[-1]]
    notes.add(f"{path.name}: the dimensions are its columns {', '.join(shown)}.")
    return names


def _numbers(cells: Any, record: Record) -> np.ndarray:
    try:
        vector = np.array([str(cell).replace(",", ".") for cell in cells], np.float32)
    except (TypeError, ValueError) as error:
        raise record.error(
            f"every value beside the user's id must be a number ({error})."
        ) from error
    if not 0 < len(vector) <= MOST_DIMENSIONS:
        raise record.error(f"expected a user's id and 1 to {MOST_DIMENSIONS:,} numbers.")
    return vector
