"""Sets the process up for XLA on a CPU. Commands do this before JAX computes anything."""

import functools
import os
from pathlib import Path
from typing import Any

import jax

from jaxsocial.runtime.allocator import prepare_heap

_MAX_CPU_DEVICES = 16
_GPUS_WITHOUT_BFLOAT16 = "5.", "6.", "7."  # NVIDIA's compute capabilities
_QUICK_TO_COMPILE = {"xla_backend_optimization_level": 1}
_OLDER_GENERATOR = {"xla_cpu_use_fusion_emitters": False}
_WIDE_VECTORS = {"xla_cpu_prefer_vector_width": 512}
_ONE_CORE = {
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
    "xla_cpu_scheduler_type": "CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED",
}


def is_cpu() -> bool:
    return jax.default_backend() == "cpu"


def prepare_cpu() -> None:
    use_every_core()
    prepare_heap()


def compiler_options(
    one_core: bool, once: bool = False, brief: bool = False
) -> dict[str, Any] | None:
    """Returns those of our options for a CPU that XLA knows, or None on other devices.

    With `one_core`, a device's work stays on one core and in its cache. A program that is called
    only `once` is optimised less, since it would gain nothing. One whose work is `brief` gets
    XLA's older code generator, which compiles in half the time and memory, but runs slower.
    """
    if not is_cpu():
        return None
    options: dict[str, Any] = _WIDE_VECTORS | (_ONE_CORE if one_core else {})
    options |= (_QUICK_TO_COMPILE if once else {}) | (_OLDER_GENERATOR if brief else {})
    return {name: value for name, value in options.items() if _is_known(name, value)}


@functools.cache
def _is_known(option: str, value: Any) -> bool:
    try:
        jax.jit(lambda: 0, compiler_options={option: value}).lower().compile()
    except jax.errors.JaxRuntimeError:  # XLA's options may change between releases
        return False
    return True


@functools.cache
def multiplies_bfloat16() -> bool:
    """Says whether the hardware multiplies bfloat16 natively. If not, converting wastes time."""
    if not is_cpu():
        capability = getattr(jax.devices()[0], "compute_capability", "")
        return not capability.startswith(_GPUS_WITHOUT_BFLOAT16)
    described = Path("/proc/cpuinfo")
    return described.exists() and "avx512_bf16" in described.read_text()


def use_every_core() -> None:
    """Makes each core a device.

    XLA leaves the small operations of a recurrent step on one core, so sharding the seeds is what
    keeps the other cores busy.
    """
    if "JAX_NUM_CPU_DEVICES" in os.environ or "device_count" in os.getenv("XLA_FLAGS", ""):
        return
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    jax.config.update("jax_num_cpu_devices", min(cores, _MAX_CPU_DEVICES))
