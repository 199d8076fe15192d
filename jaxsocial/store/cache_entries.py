"""Finds the cache's entries by their names, since --cache may be a folder with other files too."""

import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

_DIGEST = "[0-9a-f]" * 32
_KINDS = {
    "Vectors of words, users and posts": f"vectors-{_DIGEST}/*-{_DIGEST}",
    "Parsed --word_vectors": f"lexicons/{_DIGEST}",
    "Compiled programs": f"compiled/*-{_DIGEST}{_DIGEST}-*",
    "Public corpora": "corpora-[0-9]/[!.]*",
}


def entries_in(cache: Path, downloads: Iterable[str]) -> dict[str, list[Path]]:
    """Returns the paths of the cache's entries, grouped by kind."""
    fetched = [path for name in {*downloads} if (path := cache / "downloads" / name).exists()]
    found = {kind: sorted(cache.glob(pattern)) for kind, pattern in _KINDS.items()}
    return found | {"Downloads": fetched}


def bytes_in(entry: Path) -> int:
    return sum(path.stat().st_size for path in (entry, *entry.rglob("*")) if path.is_file())


def remove(entries: Sequence[Path], cache: Path) -> None:
    """Deletes the entries, and any folders inside the cache that they leave empty."""
    for entry in entries:
        shutil.rmtree(entry) if entry.is_dir() and not entry.is_symlink() else entry.unlink()
    inside = {parent for entry in entries for parent in entry.parents if cache in parent.parents}
    for folder in sorted(inside, reverse=True):
        with suppress(OSError):
            folder.rmdir()
