"""Writing files and folders so that a failure leaves their last version whole."""

import os
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from jaxsocial.store.checksums import is_whole, record_checksums

_UMASK_LOCK, _umasks = threading.Lock(), list[int]()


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
def filling(folder: Path, last: str = "") -> Iterator[Path]:
    """Yields a folder to fill, whose content becomes `folder`'s if all goes well.

    An empty folder that is there already may be a mount point, so it stays, and gets `last` last.
    """
    folder = folder.resolve()
    partial = (
        folder / ".partial" if folder.is_dir() else folder.with_name(f".partial-{folder.name}")
    )
    shutil.rmtree(partial, ignore_errors=True)
    try:
        partial.mkdir(parents=True)
        yield partial
        if partial.parent != folder:
            partial.rename(folder)
        for entry in sorted(partial.glob("*"), key=lambda entry: entry.name == last):
            entry.replace(folder / entry.name)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def made_once(folder: Path, fill: Callable[[Path], object]) -> Path:
    """And again if it is damaged. Jobs that want the folder at the same time wait for the first."""
    if not is_whole(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with locked(folder.parent / ".making.lock"):
            if not is_whole(folder):
                shutil.rmtree(folder, ignore_errors=True)
                with filling(folder) as partial:
                    fill(partial)
                    record_checksums(partial)
    return folder


def locked(path: Path, timeout: float = -1) -> FileLock:
    return FileLock(path, timeout, mode=0o600)


@contextmanager
def for_the_owner_alone() -> Iterator[None]:
    """Whatever is created meanwhile, also by a library, since most of it is personal data."""
    with _UMASK_LOCK:
        _umasks.append(os.umask(0o077))
    try:
        yield
    finally:
        with _UMASK_LOCK:  # in any order of threads, the last to leave restores the first's
            os.umask(_umasks.pop())
