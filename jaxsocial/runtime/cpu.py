"""Sets the process up for XLA on a CPU. Commands do this before JAX computes anything."""

import ctypes
import os
import platform

import jax

_MOST_CPU_DEVICES = 16
_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


def prepare_cpu() -> None:
    _use_every_core()
    _keep_freed_memory()


def _use_every_core() -> None:
    """Makes each core a device.

    XLA leaves the small operations of a recurrent step on one core, so sharding the seeds is what
    keeps the other cores busy.
    """
    if "JAX_NUM_CPU_DEVICES" in os.environ or "device_count" in os.getenv("XLA_FLAGS", ""):
        return
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    jax.config.update("jax_num_cpu_devices", min(cores, _MOST_CPU_DEVICES))


def _keep_freed_memory() -> None:
    """XLA asks for its scratch space anew on every call, and glibc would unmap it in between.

    The page faults that follow cost about a third of a training step.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        for option, value in ((_M_ARENA_MAX, 1), (_M_MMAP_MAX, 0), (_M_TRIM_THRESHOLD, 2**30)):
            libc.mallopt(option, value)
