"""Lets the host run ahead of the devices, and read their results late."""

import sys
from collections.abc import Callable
from typing import Any

from jaxsocial.runtime.sizes import sizes


class Backlog:
    """Results that are still on the devices.

    A stretch of them is read only once the next has been handed out, so a device has work while the
    host waits, and a signal never finds a long queue.
    """

    def __init__(self, read: Callable[[list[Any]], object], most: int = sys.maxsize) -> None:
        self._read, self.stretch = read, min(sizes().calls_ahead, most)
        self._waiting: list[Any] = []

    def add(self, result: Any) -> None:
        self._waiting.append(result)
        if len(self._waiting) == 2 * self.stretch:
            self._read(self._waiting[: self.stretch])
            del self._waiting[: self.stretch]

    def settle(self) -> None:
        if self._waiting:
            self._read(self._waiting)
            self._waiting = []
