"""Progress bars and remarks, both on standard error."""

import logging
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

log = logging.getLogger("jaxsocial")
HELPER = "jaxsocial-helper"  # the name prefix of background threads, which draw no bar


def progress_bar(
    description: str, total: int | None, unit: str, items: Iterable | None = None
) -> tqdm:
    """Returns a bar that appears only on long work, and updates rarely outside a terminal."""
    terminal = sys.stderr.isatty()
    return tqdm(
        items,
        desc=description,
        total=total,
        unit=unit,
        unit_scale=total is None or total > 10_000,
        leave=False,
        disable=not log.isEnabledFor(logging.INFO)
        or threading.current_thread().name.startswith(HELPER),
        bar_format=None if terminal else "{l_bar}{bar}{r_bar}\n",
        delay=1 if terminal else 5,
        mininterval=0.2 if terminal else 15,
        maxinterval=60,
    )


class Notes:
    """Remarks that the reader of a result needs, logged at once and kept for the report."""

    def __init__(self, quiet: bool = False) -> None:
        self.quiet = quiet
        self.lines: list[str] = []
        self._recorded: list[str] = []

    def add(self, line: str, example: str = "") -> None:
        """Logs and keeps a new line. The `example` is only logged, since it may name a person."""
        self._recorded += [line] * (line not in self._recorded)
        if line not in self.lines:
            log.log(logging.DEBUG if self.quiet else logging.INFO, f"{line} {example}".strip())
            self.lines.append(line)

    def record(self) -> list[str]:
        """Returns a list that collects the lines added from now until the next call."""
        self._recorded = []
        return self._recorded


@contextmanager
def logging_to_stderr(level: int = logging.INFO) -> Iterator[None]:
    before = log.handlers, log.level, log.propagate
    log.handlers, log.propagate = [logging.StreamHandler(sys.stderr)], False
    log.setLevel(level)
    try:
        with logging_redirect_tqdm([log]):
            yield
    finally:
        log.handlers, level, log.propagate = before
        log.setLevel(level)
