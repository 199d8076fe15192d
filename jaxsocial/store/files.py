"""Writing a file so that a failure leaves its last version whole, and a CSV file's cells text."""

import csv
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from jaxsocial.errors import InputError

_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write to, which takes the place of `path` once the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """Yields a folder to fill, which becomes the absent or empty `folder` if all goes well."""
    partial = folder.resolve().with_name(f".partial-{folder.resolve().name}")
    shutil.rmtree(partial, ignore_errors=True)
    try:
        partial.mkdir(parents=True)
        yield partial
        partial.rename(folder.resolve())
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def made_once(folder: Path, fill: Callable[[Path], object]) -> Path:
    """Jobs that want the folder at the same time wait for the first."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent / ".making.lock"):
            if not folder.exists():
                with filling(folder) as partial:
                    fill(partial)
    return folder


def refuse_overwriting(path: Path, own_start: str, inputs: Sequence[Path] = ()) -> None:
    """Only an earlier output of the same kind, whose start matches `own_start`, may be replaced."""
    if not path.exists():
        return
    if path.is_file() and not any(other.exists() and path.samefile(other) for other in inputs):
        with path.open(encoding="utf-8", errors="replace") as file:
            if not (start := file.read(2**16)) or re.match(own_start, start):
                return
    raise InputError(f"{path} exists, and is not an earlier output. Choose another --output.")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_as_text, header))
        writer.writerows(
            ["" if cell is None else _as_text(str(cell)) for cell in row] for row in rows
        )


def _as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell as a formula."""
    is_formula = cell.startswith(("=", "+", "-", "@", "\t", "\r")) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
