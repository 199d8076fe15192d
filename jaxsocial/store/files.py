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

    An existing folder may be a mount point, so it is kept, and entries move in with `last` last.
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
    """Fills `folder` if it is missing or damaged. Concurrent jobs wait for the first one."""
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
    """Sets the umask so that new files, which mostly hold personal data, are private."""
    with _UMASK_LOCK:
        _umasks.append(os.umask(0o077))
    try:
        yield
    finally:
        with _UMASK_LOCK:  # the last thread to leave restores the original umask
            os.umask(_umasks.pop())
