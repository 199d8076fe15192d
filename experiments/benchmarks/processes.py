"""Runs a Python script in a process of its own, from cold, and measures it."""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

EXPERIMENTS = Path(__file__).resolve().parent.parent
_GIGABYTES_IN_UNIT = 1e-9 * (1 if sys.platform == "darwin" else 1024)


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # the peak of resident memory


def cost_of(*arguments: str | Path) -> Cost:
    """Its output goes to standard error, which keeps a benchmark's table apart."""
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), process.args)
    return Cost(time.perf_counter() - began, usage.ru_maxrss * _GIGABYTES_IN_UNIT)


def own_peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _GIGABYTES_IN_UNIT
