"""What the functions of the Python interface share."""

import logging
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jaxsocial.runtime.progress import logging_to_stderr
from jaxsocial.store.files import for_the_owner_alone

if TYPE_CHECKING:
    from jaxsocial.data.tables.table import Source

Place = str | os.PathLike[str]
Setting = Place | int | float | bool | Sequence[str | int | float] | Mapping[Any, str] | None


@dataclass(frozen=True, repr=False)
class Outcome:
    workdir: Path
    results: dict[str, Any]

    @property
    def scores(self) -> dict[str, list[float | None]]:
        """Each model's test score for each seed. None marks a seed that diverged."""
        return {name: record["test"] for name, record in self.results["models"].items()}

    @property
    def verdict(self) -> str:
        """A few sentences on whether the network helps or, for `embed`, the user vectors do."""
        return self.results["evidence"]["verdict"]["sentence"]

    def __repr__(self) -> str:
        from jaxsocial.report.study_tables import study_tables

        return study_tables(self.results)


def workdir_of(job: Outcome | Place) -> Place:
    return job.workdir if isinstance(job, Outcome) else job


def source_of(role: str, table: Place | Any) -> "Source":
    from jaxsocial.data.tables.frames import Frame

    if isinstance(table, str | os.PathLike):
        return Path(table).expanduser()
    return Frame(f"the {role}", table)


def logged(quiet: bool) -> Any:
    return logging_to_stderr(logging.WARNING if quiet else logging.INFO)


@contextmanager
def running(quiet: bool) -> Iterator[None]:
    """Sets up cores, logging, signals and the umask, but unlike a command not the allocator."""
    from jaxsocial.runtime.cpu import use_every_core
    from jaxsocial.runtime.interrupts import handling_signals

    with suppress(RuntimeError):  # the program has used JAX already
        use_every_core()
    is_main = threading.current_thread() is threading.main_thread()
    with logged(quiet), for_the_owner_alone(), handling_signals() if is_main else nullcontext():
        yield
