"""Opens a user's file, compressed or not, within the limits on its size."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, AnyStr

from backports import zstd

from jaxsocial.data.text_format import UTF_8, TextFormat
from jaxsocial.errors import InputError

LONGEST_LINE, LARGEST_DOCUMENT = 10_000_000, 500_000_000
_ALWAYS_UNPACKED, _MAX_EXPANSION = 2**28, 200
_CHUNK = 2**20
_READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, zstd.ZstdError)
_REDDIT_ZSTD_WINDOW: Any = {zstd.DecompressionParameter.window_log_max: 31}
_UNDECODED = re.compile("[\udc80-\udcff]")


class TruncatedFile(InputError):
    """A compressed file ends too early."""


class LineTooLong(InputError):
    """A line has more characters than the limit allows."""


def _only_member(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not re.match(r"__MACOSX/|.*/$", name)]
        if len(names) != 1:
            raise InputError(f"{path} holds {', '.join(names[:9]) or 'nothing'}. Unzip one file.")
        try:
            return archive.open(names[0])
        except (RuntimeError, ValueError) as error:  # a password, or a method that Python lacks
            raise InputError(f"{path} cannot be read: {error}") from error


_UNPACKERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
    ".zst": partial(zstd.open, options=_REDDIT_ZSTD_WINDOW),
}


def format_of(path: Path) -> str:
    """Returns the suffix that gives the format: `csv` for both posts.CSV and posts.csv.gz."""
    inner = Path(path.stem) if path.suffix.lower() in _UNPACKERS else path
    return inner.suffix.lower().removeprefix(".")


def _unpacked_limit(path: Path) -> int:
    return max(_ALWAYS_UNPACKED, _MAX_EXPANSION * path.stat().st_size)


def check_unpacked(path: Path, size: int) -> None:
    if size > _unpacked_limit(path):
        raise InputError(
            f"{path} unpacks to over {_unpacked_limit(path):,} bytes. The limit is "
            f"{_MAX_EXPANSION} times a file's size, or {_ALWAYS_UNPACKED >> 20} MiB if more."
        )


@contextmanager
def opened(path: Path) -> Iterator[io.BufferedReader]:
    unpack = _UNPACKERS.get(path.suffix.lower())
    try:
        with unpack(path) if unpack else path.open("rb") as file:
            yield file
    except _READ_ERRORS as error:
        kind = TruncatedFile if isinstance(error, EOFError) else InputError
        raise kind(f"{path} cannot be read: {error}") from error


def within_limit(path: Path, pieces: Iterable[AnyStr]) -> Iterator[AnyStr]:
    """Passes on the pieces of a file that must be parsed whole, up to a limit on its size."""
    size = 0
    for piece in pieces:
        if (size := size + len(piece)) > _ALWAYS_UNPACKED:
            check_unpacked(path, size)
        if size > LARGEST_DOCUMENT:
            raise InputError(
                f"{path} is over {LARGEST_DOCUMENT:,} bytes, the limit for a format that is parsed "
                "whole. Save it with one record on each line, as CSV or JSON Lines."
            )
        yield piece


def bytes_of(path: Path) -> bytes:
    with opened(path) as file:
        return b"".join(within_limit(path, iter(partial(file.read, _CHUNK), b"")))


def lines_of(
    path: Path, text: TextFormat = UTF_8, replace: bool = False, longest: int = LONGEST_LINE
) -> Iterator[str]:
    """Yields decoded lines. With `replace`, undecodable bytes become U+FFFD and raise no error."""
    others = [name for name in ("utf-8", "cp1252", "utf-16") if name != text.encoding]
    advice = (
        f"not {text.encoding.upper()} text. Save it so, or name its encoding, as in "
        f"{' or '.join(map(text.flag, others))}."
    )
    errors = "replace" if replace else "surrogateescape"
    may_be_utf_8 = text.is_inherited and "utf" not in codecs.lookup(text.encoding).name
    size, checked = 0, 0
    with opened(path) as binary, io.TextIOWrapper(binary, text.encoding, errors) as file:
        try:
            for number, line in enumerate(iter(lambda: file.readline(longest + 1), ""), 1):
                if (size := size + len(line)) > checked + _CHUNK:
                    check_unpacked(path, checked := size)
                if len(line) > longest:
                    raise LineTooLong(
                        f"{path}, line {number}: over the limit of {longest:,} characters."
                    )
                if not line.isascii():
                    if _UNDECODED.search(line):
                        raise InputError(f"{path}, line {number}: {advice}")
                    if may_be_utf_8:
                        _reject_if_also_utf_8(f"{path}, line {number}", line, text)
                        may_be_utf_8 = False
                    line = line.removeprefix("\ufeff")
                yield line
        except UnicodeError as error:
            raise InputError(f"{path} is {advice}") from error


def _reject_if_also_utf_8(place: str, line: str, text: TextFormat) -> None:
    """Rejects a line that is valid UTF-8 too: cp1252 would silently misread such a file."""
    if "\ufffd" not in line.encode(text.encoding).decode(errors="replace"):
        raise InputError(
            f"{place} could be UTF-8 as well as {text.encoding}. Say which, with "
            f"{text.flag('utf-8')} or {text.flag(text.encoding)}."
        )
