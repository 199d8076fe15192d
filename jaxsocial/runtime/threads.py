"""Runs work in background threads, on cores that would otherwise be idle."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import jax

from jaxsocial.runtime.progress import HELPER

Result = TypeVar("Result")
_MAX_THREADS = 8
_local = threading.local()


def may_overlap() -> bool:
    """Says whether work may run in parallel. Several hosts must call the store in one order."""
    return jax.process_count() == 1 and (os.cpu_count() or 1) > 1


@contextmanager
def side_by_side(works: Sequence[Callable[[], Result]]) -> Iterator[list[Callable[[], Result]]]:
    """Runs the works on all cores during the block. Yields a function to wait for each."""
    with _threads(min(os.cpu_count() or 1, _MAX_THREADS) if may_overlap() else 1) as pool:
        yield [pool.submit(in_same_precision(work)).result for work in works]


def all_at_once(works: Sequence[Callable[[], Result]]) -> list[Result]:
    with side_by_side(works) as results:
        return [result() for result in results]


def stop_if_abandoned() -> None:
    """Raises if this thread's result is no longer wanted, so an error or signal need not wait."""
    if any(event.is_set() for event in getattr(_local, "abandoned", ())):
        raise CancelledError


@contextmanager
def _threads(count: int) -> Iterator[ThreadPoolExecutor]:
    abandoned = *getattr(_local, "abandoned", ()), threading.Event()
    with ThreadPoolExecutor(count, HELPER, setattr, (_local, "abandoned", abandoned)) as pool:
        try:
            yield pool
        finally:
            abandoned[-1].set()


def in_same_precision(work: Callable[..., Result]) -> Callable[..., Result]:
    """Wraps `work` to run in the current matmul precision, which a thread does not inherit."""
    precision = jax.config.values["jax_default_matmul_precision"]

    def within(*arguments: object) -> Result:
        stop_if_abandoned()
        with jax.default_matmul_precision(precision):
            return work(*arguments)

    return within
