"""What the benchmarks share: a stopwatch, and a title that names the machine."""

import os
import platform
import time
from collections.abc import Callable
from importlib.metadata import version

import jax


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def titled(work: str, *peers: str) -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in ("jax", *peers))
    devices = f"{jax.device_count()} × {jax.devices()[0].device_kind}"
    return f"{work} ({platform.machine()}, {os.cpu_count()} cores, {devices}; {libraries})"
