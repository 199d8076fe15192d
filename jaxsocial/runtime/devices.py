"""Shards runs (seeds, or settings) over the devices of all hosts, with a vmap on each device."""

import functools
import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from jaxsocial.runtime import hosts
from jaxsocial.runtime.cpu import compiler_options, is_cpu, multiplies_bfloat16
from jaxsocial.runtime.sizes import sizes

_RUNS = "runs"


def describe_devices() -> dict[str, Any]:
    """Describes the devices in use, for results.json."""
    return {
        "platform": jax.default_backend(),
        "kinds": sorted({device.device_kind for device in jax.devices()}),
        "count": jax.device_count(),
        "processes": jax.process_count(),
    }


def prefers_bfloat16() -> bool:
    return not is_cpu() and multiplies_bfloat16()


def multiplying_in(bfloat16: bool) -> AbstractContextManager:
    """Sets the matmul precision. JAX's default rounds to TF32 on a GPU, and bfloat16 on a TPU."""
    is_used = bfloat16 and (is_cpu() or multiplies_bfloat16())  # an old GPU would refuse it
    return jax.default_matmul_precision("BF16_BF16_F32" if is_used else "float32")


def mesh_for(runs: int) -> Mesh:
    """Returns a mesh of up to one device per run, or of all devices if there are several hosts."""
    # Every process must take part in a computation.
    by_process = sorted(jax.devices(), key=lambda device: device.process_index)
    return mesh_of(by_process[: runs if jax.process_count() == 1 else None])


def mesh_of(devices: Sequence[Any]) -> Mesh:
    return Mesh(np.array(devices), (_RUNS,))


class Rounds(NamedTuple):
    """Divides runs into rounds that take turns on the devices. Equal widths share one program."""

    mesh: Mesh
    width: int
    runs: int

    @classmethod
    def of(cls, runs: int, mesh: Mesh) -> "Rounds":
        """Plans the rounds. Several hosts use just one, so that they can save it in place."""
        on_each = math.ceil(runs / mesh.size)
        most = sizes().runs_in_call if jax.process_count() == 1 else on_each
        return cls(mesh, min(on_each, most) * mesh.size, runs)

    @property
    def turns(self) -> int:
        return math.ceil(self.runs / self.width)

    def spread(self, tree: Any) -> list[Any]:
        """Shards host arrays into one tree per round. Repeated runs pad the last round."""

        def place(runs: np.ndarray) -> Any:
            spec = PartitionSpec(_RUNS)
            return jax.tree.map(lambda leaf: _place(np.asarray(leaf)[runs], self.mesh, spec), tree)

        return [*map(place, np.arange(self.turns * self.width).reshape(self.turns, -1) % self.runs)]

    def gather(self, rounds: Sequence[Any]) -> Any:
        return _gather(rounds, self.runs)

    def to_save(self, rounds: Sequence[Any]) -> Any:
        """Returns the arrays to save: gathered on one host, or sharded and padded on several."""
        return rounds[0] if jax.process_count() > 1 else self.gather(rounds)

    def on_host(self, saved: Any) -> Any:
        """Brings the result of `to_save` into host memory, with no copy if it is there already."""
        return self.gather([saved]) if jax.process_count() > 1 else saved


def shard(tree: Any, mesh: Mesh) -> Any:
    """Shards the leading axis of host arrays, with repeats to fill the last devices."""
    runs = max(map(len, jax.tree.leaves(tree)), default=1)
    return Rounds(mesh, math.ceil(runs / mesh.size) * mesh.size, runs).spread(tree)[0]


def stack_trials(trials: Sequence[Any]) -> Any:
    """Stacks the runs' named tuples of a seed and settings into one named tuple of arrays."""
    seeds, *settings = zip(*trials, strict=True)
    return type(trials[0])(np.array(seeds, np.int32), *np.array(settings, np.float32))


def replicate(tree: Any, mesh: Mesh) -> Any:
    return jax.tree.map(lambda array: _place(np.asarray(array), mesh, PartitionSpec()), tree)


def outline(tree: Any, mesh: Mesh, runs: int | None = None) -> Any:
    """Returns the shapes and shardings that `replicate` would give or, with `runs`, `shard`."""
    leading, spec = ((), PartitionSpec()) if runs is None else ((runs,), PartitionSpec(_RUNS))

    def describe(array: Any) -> jax.ShapeDtypeStruct:
        kind = jax.typeof(array).dtype
        shape = (*leading, *np.shape(array)[len(leading) :])
        return jax.ShapeDtypeStruct(shape, kind, sharding=NamedSharding(mesh, spec))

    return jax.tree.map(describe, tree)


def unshard(tree: Any, runs: int) -> Any:
    """Copies the runs to the memory of every host, and leaves out the repeats."""
    return _gather([tree], runs)


def unshard_each(results: Sequence[Sequence[jax.Array]], runs: int) -> list[np.ndarray]:
    """Copies the results of several calls, each in rounds, to the host with a single wait."""
    return _gather(list(map(list, zip(*results, strict=True))), runs)


def _gather(rounds: Sequence[Any], runs: int) -> Any:
    def own_shards(array: jax.Array) -> list[jax.Array]:
        """Lists the local shards. Reading the whole array would make a copy, which JAX keeps."""
        ordered = sorted(array.addressable_shards, key=lambda shard: shard.index[0].start or 0)
        return [shard.data for shard in ordered]

    def joined(shards: list[np.ndarray]) -> np.ndarray:
        own = [run for shard in shards for run in shard]
        if jax.process_count() == 1:
            return np.stack(own[:runs])
        return hosts.from_all(np.stack(own))[:runs]

    by_leaf = zip(*map(jax.tree.leaves, rounds), strict=True)
    shards = [[shard for array in leaf for shard in own_shards(array)] for leaf in by_leaf]
    return jax.tree.unflatten(jax.tree.structure(rounds[0]), map(joined, jax.device_get(shards)))


@functools.lru_cache(maxsize=64)  # a search compiles more than memory should keep
def over_runs(
    mesh: Mesh,
    function: Callable,
    *static: Any,
    donate: bool = False,
    light: bool = False,
    once: bool = False,
    brief: bool = False,
) -> Any:
    """Compiles `function(*static, one_run, shared)` into a function of all runs: jit(shard(vmap)).

    `light` says that its operations are too small to gain from any idle cores. `once` and
    `brief` are as in `compiler_options`.
    """
    sharded = jax.shard_map(
        jax.vmap(functools.partial(function, *static), in_axes=(0, None)),
        mesh=mesh,
        in_specs=(PartitionSpec(_RUNS), PartitionSpec()),
        out_specs=PartitionSpec(_RUNS),
        check_vma=False,
    )
    options = compiler_options(light or mesh.size == jax.device_count() > 1, once, brief)
    return jax.jit(sharded, donate_argnums=(0,) if donate else (), compiler_options=options)


def _place(array: np.ndarray, mesh: Mesh, spec: PartitionSpec) -> jax.Array:
    """Puts an array on the mesh. Each process copies only the parts that its devices hold."""
    if jax.process_count() == 1:
        return jax.device_put(array, NamedSharding(mesh, spec))
    return jax.make_array_from_callback(array.shape, NamedSharding(mesh, spec), array.__getitem__)
