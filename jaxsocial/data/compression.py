"""Opens a user's file, compressed or not, within the limits on its size."""

import bz2
import codecs
import gzip
import io
import itertools
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from backports import zstd

from jaxsocial.data.text_format import UTF_8, TextFormat
from jaxsocial.errors import InputError

LONGEST_LINE, LARGEST_DOCUMENT = 10_000_000, 500_000_000
_ALWAYS_UNPACKED, _MOST_EXPANSION = 2**28, 200
_CHUNK = 2**20
_MOST_CHUNKS = LARGEST_DOCUMENT // _CHUNK + 1
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, zstd.ZstdError)
_REDDITS_WINDOW: Any = {zstd.DecompressionParameter.window_log_max: 31}
_UNDECODED = re.compile("[\udc80-\udcff]")


class CutShort(InputError):
    """A compressed file ends too early."""


class TooLong(InputError):
    """A line is over the limit."""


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
    ".zst": partial(zstd.open, options=_REDDITS_WINDOW),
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


def bytes_of(path: Path) -> bytes:
    """Of a format that can only be parsed whole."""
    with opened(path) as file:
        content = b"".join(itertools.islice(iter(partial(file.read, _CHUNK), b""), _MOST_CHUNKS))
    if len(content) > LARGEST_DOCUMENT:
        raise InputError(
            f"{path} is over {LARGEST_DOCUMENT:,} bytes, the limit for a format that is parsed "
            "whole. Save it with one record on each line, as CSV or JSON Lines."
        )
    return content


def lines_of(
    path: Path, text: TextFormat = UTF_8, replace: bool = False, longest: int = LONGEST_LINE
) -> Iterator[str]:
    """With `replace`, bytes that are not of the encoding become U+FFFD, and are no error."""
    others = [one for one in ("utf-8", "cp1252", "utf-16") if one != text.encoding]
    advice = (
        f"not {text.encoding.upper()} text. Save it so, or name its encoding, as in "
        f"{' or '.join(map(text.flag, others))}."
    )
    errors = "replace" if replace else "surrogateescape"
    is_in_doubt = text.is_inherited and "utf" not in codecs.lookup(text.encoding).name
    with opened(path) as binary, io.TextIOWrapper(binary, text.encoding, errors) as file:
        try:
            for number, line in enumerate(iter(lambda: file.readline(longest + 1), ""), 1):
                if len(line) > longest:
                    raise TooLong(
                        f"{path}, line {number}: over the limit of {longest:,} characters."
                    )
                if not line.isascii():
                    if _UNDECODED.search(line):
                        raise InputError(f"{path}, line {number}: {advice}")
                    if is_in_doubt:
                        _refuse_utf_8(f"{path}, line {number}", line, text)
                        is_in_doubt = False
                    line = line.removeprefix("\ufeff")
                yield line
        except UnicodeError as error:
            raise InputError(f"{path} is {advice}") from error


def _refuse_utf_8(place: str, line: str, text: TextFormat) -> None:
    """Any bytes pass for cp1252, so a file that differs from the posts' would be misread."""
    if "\ufffd" not in line.encode(text.encoding).decode(errors="replace"):
        raise InputError(
            f"{place} could be UTF-8 as well as {text.encoding}. Say which, with "
            f"{text.flag('utf-8')} or {text.flag(text.encoding)}."
        )
