"""Tunes Python's collector and glibc's allocator. Another C library's is left as it is."""

import ctypes
import gc
import mmap
import os
import platform
import resource
from collections.abc import Iterator
from contextlib import contextmanager

# mallopt's numbers, and our values. XLA asks for its scratch space anew on every call, and glibc
# would hand it back in between. The page faults that follow are much of a training step.
# With one arena, what one thread has freed serves the others.
MALLOC_OPTIONS = {"M_ARENA_MAX": (-8, 1), "M_MMAP_MAX": (-4, 0), "M_TRIM_THRESHOLD": (-1, -1)}
_LEAST_HEAP = 2**30
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def prepare_heap() -> None:
    if _GLIBC:
        for option, value in MALLOC_OPTIONS.values():
            _GLIBC.mallopt(option, value)
        _ask_for_huge_pages(_GLIBC)


def release_freed_memory() -> None:
    """Hands the gaps in the heap back, after much has been freed that nothing will reuse."""
    if _GLIBC:
        _GLIBC.malloc_trim(_heap_size())


@contextmanager
def pausing_collection() -> Iterator[None]:
    """While millions of objects without cycles are made, which it would search again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@contextmanager
def importing() -> Iterator[None]:
    """Libraries' objects last as long as a command, so the collector need never search them."""
    with pausing_collection():
        yield
        gc.freeze()


def _ask_for_huge_pages(libc: ctypes.CDLL) -> None:
    """As NumPy does for its arrays, which speeds up reads of scattered rows.

    The advice outlasts the block that it was given for, and pages cost nothing until they are used.
    """
    libc.malloc.restype = ctypes.c_void_p
    if block := libc.malloc(_heap_size()):
        first_page = ctypes.c_void_p(block - block % mmap.PAGESIZE)
        libc.madvise(first_page, _heap_size(), mmap.MADV_HUGEPAGE)
        libc.free(ctypes.c_void_p(block))


def _heap_size() -> ctypes.c_size_t:
    """Addresses cost nothing either, unless a scheduler limits them."""
    is_limited = resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY
    half_of_memory = os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE // 2
    return ctypes.c_size_t(_LEAST_HEAP if is_limited else half_of_memory)
