"""Spreads runs (seeds, or settings) over the devices, with a vmap on each device."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

_RUNS = "runs"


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


def spread_trials(trials: Sequence[Any], mesh: Mesh) -> Any:
    """One named tuple of spread arrays, from each run's tuple of a seed and its settings."""
    seeds, *settings = zip(*trials, strict=True)
    return spread(type(trials[0])(np.array(seeds, np.int32), *np.array(settings, np.float32)), mesh)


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
