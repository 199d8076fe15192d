"""What the benchmarks share: stopwatches, and a title that names the machine."""

import os
import platform
import statistics
import time
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import TypeVar

import jax

Result = TypeVar("Result")


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def in_turns(works: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """Each work's median seconds. They take turns, since a shared machine's speed drifts."""
    seconds = [[timed(work)[0] for work in works] for _ in range(rounds)]
    return [statistics.median(own) for own in zip(*seconds, strict=True)]


def titled(work: str, *peers: str) -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in ("jax", *peers))
    devices = f"{jax.device_count()} × {jax.devices()[0].device_kind}"
    return f"{work} ({platform.machine()}, {os.cpu_count()} cores, {devices}; {libraries})"
