"""Runs several processes as one job. All run the same code, and process 0 keeps the workdir."""

import os
import socket
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import jax
import numpy as np
from flax import serialization
from jax.experimental import multihost_utils

from jaxsocial.errors import InputError
from jaxsocial.runtime.config import RuntimeConfig

# What hosts exchange passes through every device, so it goes in pieces.
_BYTES_AT_ONCE = 2**26


def join_hosts(config: RuntimeConfig) -> None:
    """Connects to the other hosts. It must be called before JAX computes anything."""
    if config.coordinator:
        address = os.getenv("JAX_COORDINATOR_BIND_ADDRESS")
        if config.process == 0 and not address:
            _refuse_loopback(config.coordinator)
        jax.distributed.initialize(
            config.coordinator,
            config.processes,
            config.process,
            cluster_detection_method="deactivate",
            # Left to itself, JAX listens on every interface.
            coordinator_bind_address=address or config.coordinator,
        )
    elif config.distributed:
        try:
            jax.distributed.initialize()
        except ValueError as error:
            raise InputError(
                "--distributed found no TPU slice, Slurm job or Open MPI job. Give --coordinator, "
                f"--processes and --process. (JAX: {error})"
            ) from error
    if len(set(Counter(device.process_index for device in jax.devices()).values())) > 1:
        raise InputError(
            "every process needs as many devices as the others. On CPUs, set JAX_NUM_CPU_DEVICES."
        )
    # The first exchange has a short deadline, so it comes before any host reads its corpus.
    on_any_host(False)


def _refuse_loopback(coordinator: str) -> None:
    """Debian gives a host's own name the address 127.0.1.1, which no other host can reach."""
    host = coordinator.rpartition(":")[0]
    with suppress(OSError):
        address = socket.gethostbyname(host)
        if address.startswith("127.") and host.lower() not in (address, "localhost"):
            raise InputError(
                f"--coordinator: on this machine {host} stands for {address}, which no other host "
                "can reach. Give its IP address, or localhost if all processes run here."
            )


def is_leader() -> bool:
    return jax.process_index() == 0


def on_any_host(condition: bool) -> bool:
    if jax.process_count() == 1:
        return condition
    return bool(multihost_utils.process_allgather(np.int32(condition)).any())


def from_all(own: np.ndarray) -> np.ndarray:
    """Concatenates every process's array along the first axis, on every process."""
    sent, processes = own.reshape(-1).view(np.uint8), jax.process_count()
    received = np.empty((processes, len(sent)), np.uint8)
    for piece in _pieces(len(sent), _BYTES_AT_ONCE // processes):
        received[:, piece] = multihost_utils.process_allgather(sent[piece])
    return received.view(own.dtype).reshape(processes * len(own), *own.shape[1:])


def share_a_disk(folder: Path) -> bool:
    """Says whether every process sees in its `folder` what process 0 writes into its own."""

    def write_mark() -> str:
        folder.mkdir(parents=True, exist_ok=True)
        (mark := folder / f".seen-{uuid.uuid4().hex}").touch()
        return mark.name

    mark = folder / on_leader(write_mark)
    is_shared = not on_any_host(not os.access(mark, os.W_OK))
    on_leader(mark.unlink)
    return is_shared


@contextmanager
def failing_together() -> Iterator[None]:
    """Makes an input or OS error on one host fail all. The block must not talk to other hosts."""
    try:
        yield
    except (InputError, OSError):
        on_any_host(True)
        raise
    if on_any_host(False):
        raise InputError("another process has failed. Its own output says why.")


def on_leader(action: Callable[[], Any]) -> Any:
    """Runs `action` in process 0. Every process gets what it returns, or its failure.

    The result may hold dicts, lists, arrays and JSON's scalars. So hosts need no shared disk.
    """
    if jax.process_count() == 1:
        return action()
    outcome = {}
    if is_leader():
        try:
            outcome["value"] = action()
        except (InputError, OSError) as error:
            outcome["error"] = str(error)
    outcome = _broadcast(outcome)
    if "error" in outcome:
        raise InputError(outcome["error"])
    return outcome["value"]


def _broadcast(tree: dict[str, Any]) -> Any:
    packed = np.frombuffer(serialization.msgpack_serialize(tree, in_place=True), np.uint8)
    # As two halves, because JAX has no 64-bit integers by default.
    size = multihost_utils.broadcast_one_to_all(np.array([len(packed)], np.int64).view(np.int32))
    if not is_leader():
        packed = np.zeros(size.view(np.int64).item(), np.uint8)
    pieces = _pieces(len(packed), _BYTES_AT_ONCE)
    received = (multihost_utils.broadcast_one_to_all(packed[piece]).tobytes() for piece in pieces)
    return serialization.msgpack_restore(b"".join(received))


def _pieces(total: int, size: int) -> list[slice]:
    return [slice(first, first + size) for first in range(0, total, size)]
