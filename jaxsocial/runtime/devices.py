"""Shards runs (seeds, or settings) over the devices of all hosts, with a vmap on each device."""

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from jaxsocial.runtime.cpu import compiler_options

_RUNS = "runs"


def describe_devices() -> dict[str, Any]:
    """For results.json."""
    return {
        "platform": jax.default_backend(),
        "kinds": sorted({device.device_kind for device in jax.devices()}),
        "count": jax.device_count(),
        "processes": jax.process_count(),
    }


def multiplying_in(bfloat16: bool) -> AbstractContextManager:
    """JAX's own default rounds to TF32 on a GPU, and to bfloat16 on a TPU."""
    return jax.default_matmul_precision("BF16_BF16_F32" if bfloat16 else "float32")


def runs_per_device(runs: int) -> int:
    return math.ceil(runs / jax.device_count())


def mesh_for(runs: int) -> Mesh:
    """A device for each run, as far as they go. Every process must take part in a computation."""
    return Mesh(np.array(jax.devices()[: runs if jax.process_count() == 1 else None]), (_RUNS,))


def shard(tree: Any, mesh: Mesh) -> Any:
    """Shards the leading axis of host arrays round-robin, with repeats in the last round."""

    def place(runs: np.ndarray) -> jax.Array:
        rounds = math.ceil(len(runs) / mesh.size)
        order = np.arange(rounds * mesh.size).reshape(rounds, mesh.size).T.ravel() % len(runs)
        return _place(np.asarray(runs)[order], mesh, PartitionSpec(_RUNS))

    return jax.tree.map(place, tree)


def shard_trials(trials: Sequence[Any], mesh: Mesh) -> Any:
    """One named tuple of sharded arrays, from each run's tuple of a seed and its settings."""
    seeds, *settings = zip(*trials, strict=True)
    return shard(type(trials[0])(np.array(seeds, np.int32), *np.array(settings, np.float32)), mesh)


def replicate(tree: Any, mesh: Mesh) -> Any:
    return jax.tree.map(lambda array: _place(np.asarray(array), mesh, PartitionSpec()), tree)


def unshard(tree: Any, runs: np.ndarray, part: Any = ...) -> Any:
    """Copies a `part` of some runs to every host, by their places before `shard`."""

    def fetch(array: jax.Array) -> np.ndarray:
        devices = array.sharding.num_devices
        if jax.process_count() > 1:
            shards = np.split(multihost_utils.process_allgather(array, tiled=True), devices)
        else:
            # The whole array would first be joined into a copy, which JAX then keeps.
            ordered = sorted(array.addressable_shards, key=lambda shard: shard.index[0].start)
            shards = [np.asarray(shard.data) for shard in ordered]
        return np.stack([shards[run % devices][run // devices][part] for run in runs])

    return jax.tree.map(fetch, tree)


def over_runs(
    function: Callable[[Any, Any], Any],
    mesh: Mesh,
    donate: bool = False,
    light: bool = False,
    once: bool = False,
) -> Callable[[Any, Any], Any]:
    """Compiles `function(one_run, shared)` into a function of all runs: jit(shard(vmap)).

    `light` says that its operations are too small to gain from any idle cores.
    """
    sharded = jax.shard_map(
        jax.vmap(function, in_axes=(0, None)),
        mesh=mesh,
        in_specs=(PartitionSpec(_RUNS), PartitionSpec()),
        out_specs=PartitionSpec(_RUNS),
        check_vma=False,
    )
    options = compiler_options(light or mesh.size == jax.device_count() > 1, once)
    return jax.jit(sharded, donate_argnums=(0,) if donate else (), compiler_options=options)


def _place(array: np.ndarray, mesh: Mesh, spec: PartitionSpec) -> jax.Array:
    """Each process copies only the parts that its own devices hold."""
    return jax.make_array_from_callback(array.shape, NamedSharding(mesh, spec), array.__getitem__)
