"""Estimates how many runs fit in the devices' memory at once."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
from jax.extend.core import Jaxpr, Var, jaxprs_in_params

from jaxsocial.runtime import hosts

_SHARE_OF_ACCELERATOR, _SHARE_OF_HOST = 0.9, 0.6
# More runs on a device gain no speed, and all wait for the last to stop.
_MAX_ON_ACCELERATOR, _MAX_ON_CORE = 256, 16
# More large runs on a core gain nothing, and each is copied twice when it is saved.
_LARGE_RUN, _MAX_LARGE_ON_CORE = 2**28, 2
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def bytes_for(function: Callable, static: tuple, *arguments: Any) -> int:
    """Returns the most bytes that `function(*static, *arguments)` holds at once, with no fusion."""
    arrays, tree = jax.tree.flatten(arguments)
    return _bytes_for(function, static, tree, tuple(map(jax.typeof, arrays)))


@functools.lru_cache(maxsize=256)
def _bytes_for(function: Callable, static: tuple, tree: Any, types: tuple) -> int:
    shapes = [jax.ShapeDtypeStruct(array.shape, array.dtype) for array in types]
    arguments = jax.tree.unflatten(tree, shapes)
    jaxpr = jax.make_jaxpr(functools.partial(function, *static))(*arguments).jaxpr
    return _bytes(jaxpr.invars) + _peak_inside(jaxpr)


def runs_that_fit(wanted: int, bytes_per_run: Callable[[], int], trains: bool = True) -> int:
    """Limits the runs by total memory, not by free memory, so that a command repeats exactly."""
    if wanted == 1:
        return 1
    return min(wanted, max(hosts.on_leader(lambda: _capacity(bytes_per_run(), trains)), 1))


def _capacity(size: int, trains: bool) -> int:
    if limit := (jax.local_devices()[0].memory_stats() or {}).get("bytes_limit"):
        on_each = int(_SHARE_OF_ACCELERATOR * limit) // size
        return min(max(on_each, 1), _MAX_ON_ACCELERATOR) * jax.device_count()
    runs, cores = int(_SHARE_OF_HOST * _host_memory()) // size, jax.local_device_count()
    most = _MAX_ON_CORE if size < _LARGE_RUN or not trains else _MAX_LARGE_ON_CORE
    return (min(runs // cores, most) * cores or runs) * jax.process_count()


def _host_memory() -> int:
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else "max"
    return physical if limit == "max" else min(physical, int(limit))


def _peak_inside(jaxpr: Jaxpr) -> int:
    """Goes through the steps backwards, and counts the arrays that a later step still reads."""
    given = {*jaxpr.invars, *jaxpr.constvars}

    def made_here(variables: Any) -> set[Var]:
        return {variable for variable in variables if isinstance(variable, Var)} - given

    live = made_here(jaxpr.outvars)
    size = peak = _bytes(live)
    for step in reversed(jaxpr.eqns):
        read, made = made_here(step.invars) - live, live & {*step.outvars}
        size += _bytes(read)
        peak = max(peak, size + max(map(_peak_inside, jaxprs_in_params(step.params)), default=0))
        size -= _bytes(made)
        live |= read
        live -= made
    return peak


def _bytes(variables: Any) -> int:
    return sum(variable.aval.size * variable.aval.dtype.itemsize for variable in variables)
