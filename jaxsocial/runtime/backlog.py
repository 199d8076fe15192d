"""Lets the host run ahead of the devices, and read their results late."""

import sys
from collections.abc import Callable
from typing import Any

from jaxsocial.runtime.sizes import sizes


class Backlog:
    """A queue of results that are still on the devices, read `stretch` at a time.

    A batch of results is read only after the next has been dispatched. So the devices have work
    while the host waits, and a signal never finds a long queue.
    """

    def __init__(self, read: Callable[[list[Any]], object], most: int = sys.maxsize) -> None:
        self._read, self.stretch = read, min(sizes().calls_ahead, most)
        self._pending: list[Any] = []

    def add(self, result: Any) -> None:
        self._pending.append(result)
        if len(self._pending) == 2 * self.stretch:
            self._read(self._pending[: self.stretch])
            del self._pending[: self.stretch]

    def settle(self) -> None:
        if self._pending:
            self._read(self._pending)
            self._pending = []
