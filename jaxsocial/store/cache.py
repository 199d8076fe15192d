"""The cache that jobs share: compiled programs, and vectors keyed by their inputs."""

import functools
import glob
import os
import re
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jax
from jax.experimental.compilation_cache import compilation_cache

import jaxsocial
from jaxsocial.errors import InputError
from jaxsocial.runtime.sizes import sizes
from jaxsocial.store.steps import Store, digest_of

_UNREADABLE_PROGRAM = re.compile(r"Error reading persistent compilation cache entry for '(.+?)'")


def cache_folder(named: str | None) -> Path:
    default = Path(os.getenv("XDG_CACHE_HOME") or "~/.cache") / "jaxsocial"
    return Path(named or default).expanduser()


def cache_of_this_host(named: str | None) -> Path:
    """Returns the folder for downloads and parsed files: a temporary one if home is read-only."""
    failure = make_cache_folder(named)
    if failure and named:
        raise InputError(f"--cache={named} cannot be written: {failure}.")
    return Path(_temporary_folder().name) if failure else cache_folder(named)


def make_cache_folder(named: str | None) -> str | None:
    """Creates the cache folder. Returns the reason if that fails, and None otherwise."""
    failure = make_writable_folder(folder := cache_folder(named))
    if not (failure or named):
        with suppress(OSError):
            folder.chmod(0o700)  # an earlier release left the default folder open to all
    return failure


def make_writable_folder(folder: Path) -> str | None:
    """Creates a folder and tries a write. Returns the reason if that fails, and None otherwise."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        return error.strerror
    return None


def feature_store(cache: Path, bfloat16: bool) -> Store:
    """Returns the store of cached vectors, keyed by all code and settings that may change them."""
    libraries = [version(name) for name in ("gensim", "jax", "numpy")]
    return Store(cache, is_cache=True).at(
        "vectors", _source_digest(), libraries, jax.default_backend(), bfloat16, sizes()
    )


@contextmanager
def keeping_compilations(cache: Path) -> Iterator[None]:
    """Keeps JAX's compiled programs in the cache, unless JAX already has a folder for them.

    Several processes would need a folder on a shared disk, so they get no default.
    """
    if jax.config.values["jax_compilation_cache_dir"] or jax.process_count() > 1:
        yield
        return
    _keep_compilations_in(str(cache / "compiled"))
    show = warnings.showwarning

    def delete_unreadable(message: Warning | str, *where: Any, **more: Any) -> None:
        """Deletes an unreadable entry, which JAX would keep and warn about for ever."""
        if found := _UNREADABLE_PROGRAM.match(str(message)):
            for entry in (cache / "compiled").glob(f"{glob.escape(found[1])}-*"):
                entry.unlink(missing_ok=True)
        else:
            show(message, *where, **more)

    warnings.showwarning = delete_unreadable  # type: ignore[assignment]
    try:
        yield
    finally:
        warnings.showwarning = show
        _keep_compilations_in(None)


def _keep_compilations_in(folder: str | None) -> None:
    jax.config.update("jax_compilation_cache_dir", folder)
    compilation_cache.reset_cache()


@functools.cache
def _temporary_folder() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory()


@functools.cache
def _source_digest() -> str:
    files = sorted(Path(jaxsocial.__file__).parent.rglob("*.py"))
    return digest_of([path.read_text(encoding="utf-8") for path in files])
