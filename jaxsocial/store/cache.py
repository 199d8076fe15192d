"""What jobs share: compiled programs, and vectors named by what they were computed from."""

import functools
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import jax
from jax.experimental.compilation_cache import compilation_cache

import jaxsocial
from jaxsocial.errors import InputError
from jaxsocial.store.steps import Store, digest_of


def cache_folder(named: str | None) -> Path:
    default = Path(os.getenv("XDG_CACHE_HOME") or "~/.cache") / "jaxsocial"
    return Path(named or default).expanduser()


def cache_of_this_host(named: str | None) -> Path:
    """For downloads and parsed files. With a read-only home, they last as long as the process."""
    failure = make_writable_folder(cache_folder(named))
    if failure and named:
        raise InputError(f"--cache={named} cannot be written: {failure}.")
    return Path(_scratch().name) if failure else cache_folder(named)


def make_writable_folder(folder: Path) -> str | None:
    """Why that failed, if it did."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        return error.strerror
    return None


def feature_store(cache: Path, bfloat16: bool) -> Store:
    """Other code may compute other vectors, so the source and libraries are in their name."""
    libraries = [version(name) for name in ("gensim", "jax", "numpy")]
    return Store(cache).at("vectors", _source_digest(), libraries, jax.default_backend(), bfloat16)


@contextmanager
def keeping_compilations(cache: Path) -> Iterator[None]:
    """A folder that JAX has been given already takes precedence.

    Several processes need one on a disk that they share, so they get no default.
    """
    if jax.config.values["jax_compilation_cache_dir"] or jax.process_count() > 1:
        yield
        return
    _keep_compilations_in(str(cache / "compiled"))
    try:
        yield
    finally:
        _keep_compilations_in(None)


def _keep_compilations_in(folder: str | None) -> None:
    jax.config.update("jax_compilation_cache_dir", folder)
    compilation_cache.reset_cache()


@functools.cache
def _scratch() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory()


@functools.cache
def _source_digest() -> str:
    files = sorted(Path(jaxsocial.__file__).parent.rglob("*.py"))
    return digest_of([path.read_text(encoding="utf-8") for path in files])
