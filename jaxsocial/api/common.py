"""What the functions of the Python interface share."""

import logging
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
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
    _tables: str = field(compare=False)

    @property
    def scores(self) -> dict[str, list[float | None]]:
        """Each model's test score for each seed. None marks a seed that diverged."""
        return {name: record["test"] for name, record in self.results["models"].items()}

    @property
    def verdict(self) -> str:
        """Whether the network, or the user vectors, help, in a few sentences."""
        return self.results["evidence"]["verdict"]["sentence"]

    def __repr__(self) -> str:
        return self._tables


def folders_of(job: Outcome | Place, output: Place | None) -> dict[str, Setting]:
    return {"workdir": job.workdir if isinstance(job, Outcome) else job, "output": output}


def source_of(role: str, table: Place | Any) -> "Source":
    from jaxsocial.data.tables.frames import Frame

    if isinstance(table, str | os.PathLike):
        return Path(table).expanduser()
    return Frame(f"the {role}", table)


def logged(quiet: bool) -> Any:
    return logging_to_stderr(logging.WARNING if quiet else logging.INFO)


@contextmanager
def running(quiet: bool) -> Iterator[None]:
    """Unlike a command, this leaves the process's allocator as it is."""
    from jaxsocial.runtime.cpu import use_every_core
    from jaxsocial.runtime.interrupts import handling_signals

    with suppress(RuntimeError):  # the program has used JAX already
        use_every_core()
    is_main = threading.current_thread() is threading.main_thread()
    with logged(quiet), for_the_owner_alone(), handling_signals() if is_main else nullcontext():
        yield
