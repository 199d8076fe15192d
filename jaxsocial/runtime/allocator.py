"""Tunes Python's garbage collector and glibc's allocator. Other C libraries are left alone."""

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
_MALLOC_OPTIONS = {"M_ARENA_MAX": (-8, 1), "M_MMAP_MAX": (-4, 0), "M_TRIM_THRESHOLD": (-1, -1)}
_LIMITED_HEAP = 2**30
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def prepare_heap() -> None:
    if _GLIBC:
        for option, value in _MALLOC_OPTIONS.values():
            _GLIBC.mallopt(option, value)
        _ask_for_huge_pages(_GLIBC)


def release_freed_memory() -> None:
    """Returns free heap pages to the system. Call it after freeing much that will not be reused."""
    if _GLIBC:
        _GLIBC.malloc_trim(_heap_size())


@contextmanager
def pausing_collection() -> Iterator[None]:
    """Pauses the garbage collector, which would rescan millions of new objects without cycles."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@contextmanager
def importing() -> Iterator[None]:
    """Exempts what the block imports from garbage collection, as it lasts the whole command."""
    with pausing_collection():
        yield
        gc.freeze()


def _ask_for_huge_pages(libc: ctypes.CDLL) -> None:
    """Asks for huge pages on the heap, as NumPy does for arrays, to speed up scattered reads.

    The advice outlasts the block that it was given for, and pages cost nothing until they are used.
    """
    libc.malloc.restype = ctypes.c_void_p
    if block := libc.malloc(_heap_size()):
        first_page = ctypes.c_void_p(block - block % mmap.PAGESIZE)
        libc.madvise(first_page, _heap_size(), mmap.MADV_HUGEPAGE)
        libc.free(ctypes.c_void_p(block))


def _heap_size() -> ctypes.c_size_t:
    """Returns the address space to reserve. That is free, unless a scheduler limits it."""
    is_limited = resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY
    half_of_memory = os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE // 2
    return ctypes.c_size_t(_LIMITED_HEAP if is_limited else half_of_memory)
