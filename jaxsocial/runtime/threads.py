"""Work for cores that would otherwise wait."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import jax

from jaxsocial.runtime.progress import HELPER

Result = TypeVar("Result")
_MOST_THREADS = 8
_own = threading.local()


def may_overlap() -> bool:
    """Several hosts must call the store in one order, so they do one thing at a time."""
    return jax.process_count() == 1 and (os.cpu_count() or 1) > 1


@contextmanager
def beside(work: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
    """Does `work` while the block runs. Yields a function that waits for its result."""
    with _threads(1) as pool:
        yield pool.submit(in_same_precision(work)).result


def all_at_once(works: Sequence[Callable[[], Result]]) -> list[Result]:
    with _threads(min(os.cpu_count() or 1, _MOST_THREADS) if may_overlap() else 1) as pool:
        begun = [pool.submit(in_same_precision(work)) for work in works]
        return [one.result() for one in begun]


def stop_if_abandoned() -> None:
    """Long work calls this, so that an error or a signal elsewhere need not wait for it."""
    if any(event.is_set() for event in getattr(_own, "abandoned", ())):
        raise CancelledError


@contextmanager
def _threads(count: int) -> Iterator[ThreadPoolExecutor]:
    abandoned = *getattr(_own, "abandoned", ()), threading.Event()
    with ThreadPoolExecutor(count, HELPER, setattr, (_own, "abandoned", abandoned)) as pool:
        try:
            yield pool
        finally:
            abandoned[-1].set()


def in_same_precision(work: Callable[..., Result]) -> Callable[..., Result]:
    """A thread does not inherit it."""
    precision = jax.config.values["jax_default_matmul_precision"]

    def within(*arguments: object) -> Result:
        stop_if_abandoned()
        with jax.default_matmul_precision(precision):
            return work(*arguments)

    return within
