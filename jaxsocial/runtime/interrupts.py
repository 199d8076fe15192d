"""Handles Ctrl-C and SIGTERM: they stop a job at once or, in a training loop, after a save."""

import itertools
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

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
    """Turns signals into Interrupted. Several hosts always wait, to stop at the same step."""

    def handle(number: int, _: object) -> None:
        is_repeat = number == _signals.waiting == signal.SIGINT
        _signals.waiting = number
        if is_repeat or not (_signals.deferred or jax.process_count() > 1):
            raise Interrupted(number)

    def send_again(lost: Any) -> None:
        """Resends a signal whose exception was lost in JAX's garbage-collection callback."""
        if isinstance(lost.exc_value, Interrupted):
            _signals.waiting = None
            threading.Timer(0.01, os.kill, (os.getpid(), lost.exc_value.signal)).start()
        else:
            report_lost(lost)

    report_lost, sys.unraisablehook = sys.unraisablehook, send_again
    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        _signals.waiting, sys.unraisablehook = None, report_lost
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def holding_signals() -> Iterator[None]:
    """Defers signals until the block ends. A second Ctrl-C still gets through."""
    if _signals.deferred or threading.current_thread() is not threading.main_thread():
        yield
        return
    _signals.deferred = True
    try:
        yield
    finally:
        _signals.deferred = False
    if _signals.waiting is not None and jax.process_count() == 1:
        raise Interrupted(_signals.waiting)


@contextmanager
def saving_on_signal(save: Callable[[], None], stretch: int) -> Iterator[Callable[[], None]]:
    """Defers signals, and yields a function to call wherever `save` would be safe.

    Asking other hosts waits for the devices, so that is done only once in a `stretch` of calls.
    """
    calls, every = itertools.count(), stretch if jax.process_count() > 1 else 1

    def stop_if_signalled() -> None:
        if hosts.on_any_host(_signals.waiting is not None):
            save()
            raise Interrupted(_signals.waiting or signal.SIGTERM)

    def stop_if_due() -> None:
        if next(calls) % every == 0:
            stop_if_signalled()

    with holding_signals():
        yield stop_if_due
        stop_if_signalled()
