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
    """For results.json."""
    return {
        "platform": jax.default_backend(),
        "kinds": sorted({device.device_kind for device in jax.devices()}),
        "count": jax.device_count(),
        "processes": jax.process_count(),
    }


def prefers_bfloat16() -> bool:
    return not is_cpu() and multiplies_bfloat16()


def multiplying_in(bfloat16: bool) -> AbstractContextManager:
    """JAX's own default rounds to TF32 on a GPU, and to bfloat16 on a TPU."""
    is_used = bfloat16 and (is_cpu() or multiplies_bfloat16())  # an old GPU would refuse it
    return jax.default_matmul_precision("BF16_BF16_F32" if is_used else "float32")


def mesh_for(runs: int) -> Mesh:
    """A device for each run, as far as they go. Every process must take part in a computation."""
    by_process = sorted(jax.devices(), key=lambda device: device.process_index)
    return Mesh(np.array(by_process[: runs if jax.process_count() == 1 else None]), (_RUNS,))


class Rounds(NamedTuple):
    """Runs take turns on the devices, in rounds of one width, which all share a program."""

    mesh: Mesh
    width: int
    runs: int

    @classmethod
    def of(cls, runs: int, mesh: Mesh) -> "Rounds":
        """Several hosts have one round, which they can save as it lies."""
        on_each = math.ceil(runs / mesh.size)
        most = sizes().runs_in_call if jax.process_count() == 1 else on_each
        return cls(mesh, min(on_each, most) * mesh.size, runs)

    @property
    def turns(self) -> int:
        return math.ceil(self.runs / self.width)

    def spread(self, tree: Any) -> list[Any]:
        """Each round's part of host arrays. Repeats fill the last one."""

        def of(runs: np.ndarray) -> Any:
            spec = PartitionSpec(_RUNS)
            return jax.tree.map(lambda one: _place(np.asarray(one)[runs], self.mesh, spec), tree)

        return [*map(of, np.arange(self.turns * self.width).reshape(self.turns, -1) % self.runs)]

    def gather(self, rounds: Sequence[Any]) -> Any:
        return _gather(rounds, self.runs)

    def to_save(self, rounds: Sequence[Any]) -> Any:
        """Several hosts keep their arrays sharded, with the repeats at the end."""
        return rounds[0] if jax.process_count() > 1 else self.gather(rounds)

    def on_host(self, saved: Any) -> Any:
        """What `to_save` gave, without a further copy if it is there already."""
        return self.gather([saved]) if jax.process_count() > 1 else saved


def shard(tree: Any, mesh: Mesh) -> Any:
    """Shards the leading axis of host arrays, with repeats to fill the last devices."""
    runs = max(map(len, jax.tree.leaves(tree)), default=1)
    return Rounds(mesh, math.ceil(runs / mesh.size) * mesh.size, runs).spread(tree)[0]


def stack_trials(trials: Sequence[Any]) -> Any:
    """One named tuple of arrays, from each run's tuple of a seed and its settings."""
    seeds, *settings = zip(*trials, strict=True)
    return type(trials[0])(np.array(seeds, np.int32), *np.array(settings, np.float32))


def replicate(tree: Any, mesh: Mesh) -> Any:
    return jax.tree.map(lambda array: _place(np.asarray(array), mesh, PartitionSpec()), tree)


def outline(tree: Any, mesh: Mesh, runs: int | None = None) -> Any:
    """What `replicate` would give, without values. With `runs`, what `shard` would of so many."""
    leading, spec = ((), PartitionSpec()) if runs is None else ((runs,), PartitionSpec(_RUNS))

    def of(array: Any) -> jax.ShapeDtypeStruct:
        kind = jax.dtypes.canonicalize_dtype(np.result_type(getattr(array, "dtype", array)))
        shape = (*leading, *np.shape(array)[len(leading) :])
        return jax.ShapeDtypeStruct(shape, kind, sharding=NamedSharding(mesh, spec))

    return jax.tree.map(of, tree)


def unshard(tree: Any, runs: int) -> Any:
    """Copies the runs to the memory of every host, and leaves out the repeats."""
    return _gather([tree], runs)


def unshard_each(results: Sequence[Sequence[jax.Array]], runs: int) -> list[np.ndarray]:
    """Several calls' results, each from all its rounds, with one wait for the devices."""
    return _gather([[*one] for one in zip(*results, strict=True)], runs)


def _gather(rounds: Sequence[Any], runs: int) -> Any:
    def own_shards(array: jax.Array) -> list[jax.Array]:
        """The whole array would first be joined into a copy, which JAX then keeps."""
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
) -> Any:
    """Compiles `function(*static, one_run, shared)` into a function of all runs: jit(shard(vmap)).

    `light` says that its operations are too small to gain from any idle cores.
    """
    sharded = jax.shard_map(
        jax.vmap(functools.partial(function, *static), in_axes=(0, None)),
        mesh=mesh,
        in_specs=(PartitionSpec(_RUNS), PartitionSpec()),
        out_specs=PartitionSpec(_RUNS),
        check_vma=False,
    )
    options = compiler_options(light or mesh.size == jax.device_count() > 1, once)
    return jax.jit(sharded, donate_argnums=(0,) if donate else (), compiler_options=options)


def _place(array: np.ndarray, mesh: Mesh, spec: PartitionSpec) -> jax.Array:
    """Each process copies only the parts that its own devices hold."""
    if jax.process_count() == 1:
        return jax.device_put(array, NamedSharding(mesh, spec))
    return jax.make_array_from_callback(array.shape, NamedSharding(mesh, spec), array.__getitem__)
