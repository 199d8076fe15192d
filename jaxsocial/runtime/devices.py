"""Spreads runs (seeds, or settings) over the devices, with a vmap on each device."""

import math
import os
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

_RUNS = "runs"
_MOST_CPU_DEVICES = 16


def use_every_core() -> None:
    """Makes each core a device. Call it before JAX computes anything.

    XLA leaves the small operations of a recurrent step on one core, so sharding the seeds is what
    keeps the other cores busy.
    """
    chosen_by_user = "JAX_NUM_CPU_DEVICES" in os.environ or "device_count" in os.getenv(
        "XLA_FLAGS", ""
    )
    if not chosen_by_user:
        affinity = getattr(os, "sched_getaffinity", None)
        cores = len(affinity(0)) if affinity else os.cpu_count() or 1
        jax.config.update("jax_num_cpu_devices", min(cores, _MOST_CPU_DEVICES))


def runs_per_device(runs: int) -> int:
    return math.ceil(runs / jax.local_device_count())


def mesh_for(runs: int) -> Mesh:
    """The fewest devices that hold `runs` as thinly as all devices would."""
    count = math.ceil(runs / runs_per_device(runs))
    return Mesh(np.array(jax.local_devices()[:count]), (_RUNS,))


def spread(tree: Any, mesh: Mesh) -> Any:
    """Shards the leading axis of host arrays, repeating runs until every device has as many."""

    def place(runs: np.ndarray) -> jax.Array:
        lanes = np.arange(math.ceil(len(runs) / mesh.size) * mesh.size) % len(runs)
        return jax.device_put(np.asarray(runs)[lanes], NamedSharding(mesh, PartitionSpec(_RUNS)))

    return jax.tree.map(place, tree)


def replicate(tree: Any, mesh: Mesh) -> Any:
    return jax.device_put(tree, NamedSharding(mesh, PartitionSpec()))


def collect(tree: Any, lanes: np.ndarray) -> Any:
    """Copies the given lanes of spread arrays to the host."""
    return jax.tree.map(lambda runs: np.asarray(runs)[lanes], tree)


def over_runs(
    function: Callable[[Any, Any], Any], mesh: Mesh, donate: bool = False
) -> Callable[[Any, Any], Any]:
    """Compiles `function(one_run, shared)` into a function of all runs: jit(shard(vmap))."""
    sharded = jax.shard_map(
        jax.vmap(function, in_axes=(0, None)),
        mesh=mesh,
        in_specs=(PartitionSpec(_RUNS), PartitionSpec()),
        out_specs=PartitionSpec(_RUNS),
        check_vma=False,
    )
    return jax.jit(sharded, donate_argnums=(0,) if donate else ())
