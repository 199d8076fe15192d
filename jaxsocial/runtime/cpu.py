"""Sets the process up for XLA on a CPU. Commands do this before JAX computes anything."""

import ctypes
import functools
import mmap
import os
import platform
from typing import Any

import jax

_MOST_CPU_DEVICES = 16
_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8
_HEAP_IN_HUGE_PAGES = 2**30
_WIDE_VECTORS = {"xla_cpu_prefer_vector_width": 512}
_ONE_CORE = {
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
    "xla_cpu_scheduler_type": "CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED",
}


def prepare_cpu() -> None:
    _use_every_core()
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        _keep_freed_memory(libc)
        _ask_for_huge_pages(libc)


@functools.cache
def compiler_options(one_core: bool) -> dict[str, Any] | None:
    """With `one_core`, a device's work stays in one core's cache and is not handed around."""
    if jax.default_backend() != "cpu":
        return None
    options = _WIDE_VECTORS | (_ONE_CORE if one_core else {})
    try:
        jax.jit(lambda: 0, compiler_options=options).lower().compile()
    except jax.errors.JaxRuntimeError:  # XLA keeps no promise about its options
        return None
    return options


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


def _keep_freed_memory(libc: ctypes.CDLL) -> None:
    """XLA asks for its scratch space anew on every call, and glibc would unmap it in between.

    The page faults that follow cost about a third of a training step.
    """
    for option, value in ((_M_ARENA_MAX, 1), (_M_MMAP_MAX, 0), (_M_TRIM_THRESHOLD, 2**31 - 1)):
        libc.mallopt(option, value)


def _ask_for_huge_pages(libc: ctypes.CDLL) -> None:
    """As NumPy does for its arrays, which speeds up reads of scattered rows.

    The advice outlasts the block that it was given for, and pages cost nothing until they are used.
    """
    libc.malloc.restype = ctypes.c_void_p
    if block := libc.malloc(ctypes.c_size_t(_HEAP_IN_HUGE_PAGES)):
        first_page = ctypes.c_void_p(block - block % mmap.PAGESIZE)
        libc.madvise(first_page, ctypes.c_size_t(_HEAP_IN_HUGE_PAGES), mmap.MADV_HUGEPAGE)
        libc.free(ctypes.c_void_p(block))
