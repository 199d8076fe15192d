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
    """Writes the checksums of `files`, or by default of every file in and below the folder."""
    files = [path for path in folder.rglob("*") if path.is_file()] if files is None else files
    checksums = {path.relative_to(folder).as_posix(): checksum_of(path) for path in files}
    (folder / CHECKSUMS).write_text(json.dumps(checksums), encoding="utf-8")


def is_whole(folder: Path) -> bool:
    """Verifies a folder's checksums. One of an earlier format has none, and passes unless empty."""
    if not (folder / CHECKSUMS).exists():
        return any(folder.glob("*"))
    try:
        checksums = dict(json.loads((folder / CHECKSUMS).read_bytes()))
        return all(checksum_of(folder / name) == crc for name, crc in checksums.items())
    except (OSError, ValueError, TypeError):
        return False
