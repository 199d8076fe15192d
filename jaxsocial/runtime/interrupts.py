"""Ctrl-C and SIGTERM: they stop a job at once or, in a training loop, once it has saved."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import jax

from jaxsocial.errors import Interrupted
from jaxsocial.runtime import hosts


@dataclass
class _Signals:
    waiting: int | None = None
    deferred: bool = False


_signals = _Signals()


@contextmanager
def handling_signals() -> Iterator[None]:
    """Several processes must stop at the same point, so they always wait for a training loop."""

    def handle(number: int, _: object) -> None:
        is_repeat = number == _signals.waiting == signal.SIGINT
        if is_repeat or not (_signals.deferred or jax.process_count() > 1):
            raise Interrupted(number)
        _signals.waiting = number

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        _signals.waiting = None
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def saving_on_signal(save: Callable[[], None]) -> Iterator[Callable[[], None]]:
    """Holds signals back. Yields a function to call wherever `save` would be safe."""

    def stop_if_signalled() -> None:
        if hosts.on_any_host(_signals.waiting is not None):
            save()
            raise Interrupted(_signals.waiting or signal.SIGTERM)

    _signals.deferred = True
    try:
        yield stop_if_signalled
        stop_if_signalled()
    finally:
        _signals.deferred = False
