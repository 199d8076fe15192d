"""Opens a user's file, compressed or not, within the limits on its size."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from jaxsocial.errors import InputError

LONGEST_LINE = 10_000_000
_ALWAYS_UNPACKED, _MOST_EXPANSION = 2**28, 200
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_UNDECODED = re.compile("[\udc80-\udcff]")


class CutShort(InputError):
    """A compressed file ends too early."""


def _only_member(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not re.match(r"__MACOSX/|.*/$", name)]
        if len(names) != 1:
            raise InputError(f"{path} holds {', '.join(names[:9]) or 'nothing'}. Unzip one file.")
        try:
            return archive.open(names[0])
        except RuntimeError as error:  # a password, or a method that Python lacks
            raise InputError(f"{path} cannot be read: {error}") from error


_UNPACKERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
}


def format_of(path: Path) -> str:
    """`csv`, for posts.CSV and for posts.csv.gz."""
    inner = Path(path.stem) if path.suffix.lower() in _UNPACKERS else path
    return inner.suffix.lower().removeprefix(".")


def most_unpacked(path: Path) -> int:
    return max(_ALWAYS_UNPACKED, _MOST_EXPANSION * path.stat().st_size)


def check_unpacked(path: Path, size: int) -> None:
    if size > most_unpacked(path):
        raise InputError(
            f"{path} unpacks to over {most_unpacked(path):,} bytes. The limit is "
            f"{_MOST_EXPANSION} times a file's size, or {_ALWAYS_UNPACKED >> 20} MiB if more."
        )


@contextmanager
def opened(path: Path) -> Iterator[io.BufferedReader]:
    unpack = _UNPACKERS.get(path.suffix.lower())
    try:
        if unpack:
            # Skipping is far quicker than parsing. Damage is reported where the parser meets it.
            with unpack(path) as file, suppress(*_DAMAGE):
                check_unpacked(path, file.seek(most_unpacked(path) + 1))
        with unpack(path) if unpack else path.open("rb") as file:
            yield file
    except _DAMAGE as error:
        kind = CutShort if isinstance(error, EOFError) else InputError
        raise kind(f"{path} cannot be read: {error}") from error


def lines_of(path: Path, encoding: str = "utf-8", replace: bool = False) -> Iterator[str]:
    """With `replace`, bytes that are not of the encoding become U+FFFD, and are no error."""
    advice = (
        f"not {encoding.upper()} text. Save it as UTF-8, or name its encoding: Excel's are "
        "--encoding=cp1252 and --encoding=utf-16."
    )
    errors = "replace" if replace else "surrogateescape"
    with opened(path) as binary, io.TextIOWrapper(binary, encoding, errors) as file:
        try:
            for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE + 1), ""), 1):
                if len(line) > LONGEST_LINE:
                    raise InputError(
                        f"{path}, line {number}: over the limit of {LONGEST_LINE:,} characters."
                    )
                if not line.isascii():
                    if _UNDECODED.search(line):
                        raise InputError(f"{path}, line {number}: {advice}")
                    line = line.removeprefix("\ufeff")
                yield line
        except UnicodeError as error:
            raise InputError(f"{path} is {advice}") from error
