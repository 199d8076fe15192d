"""Checksums of a folder's files, so that damage is found before anything is read from them."""

import json
import zlib
from collections.abc import Iterable
from pathlib import Path

CHECKSUMS = ".checksums"
_BYTES_AT_ONCE = 2**20


def checksum_of(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while part := file.read(_BYTES_AT_ONCE):
            checksum = zlib.crc32(part, checksum)
    return checksum


def record_checksums(folder: Path, files: Iterable[Path] | None = None) -> None:
    """By default, of every file in the folder and below it."""
    files = [path for path in folder.rglob("*") if path.is_file()] if files is None else files
    checksums = {path.relative_to(folder).as_posix(): checksum_of(path) for path in files}
    (folder / CHECKSUMS).write_text(json.dumps(checksums), encoding="utf-8")


def is_whole(folder: Path) -> bool:
    """A folder of an earlier format has no checksums, and passes if it is there."""
    if not (folder / CHECKSUMS).exists():
        return any(folder.glob("*"))
    try:
        checksums = dict(json.loads((folder / CHECKSUMS).read_bytes()))
        return all(checksum_of(folder / name) == one for name, one in checksums.items())
    except (OSError, ValueError, TypeError):
        return False
