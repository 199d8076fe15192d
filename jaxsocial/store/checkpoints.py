"""Versioned orbax checkpoints: nested dicts of arrays, and a JSON description."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
import orbax.checkpoint as ocp

from jaxsocial.errors import InputError
from jaxsocial.store.upgrades import upgrade_format_1

FORMAT = 2


class Checkpoint(NamedTuple):
    description: dict[str, Any]  # JSON
    arrays: dict[str, Any]  # nested dicts of arrays

    def __or__(self, other: "Checkpoint") -> "Checkpoint":
        return Checkpoint(self.description | other.description, self.arrays | other.arrays)


def save_checkpoint(folder: Path, checkpoint: Checkpoint) -> None:
    """`folder` is never half written, and keeps what it held until the new content is whole."""
    staging = folder.resolve().with_name(f".partial-{folder.name}")
    shutil.rmtree(staging, ignore_errors=True)
    try:
        with _writing(folder), _checkpointer() as checkpointer:
            staging.mkdir(parents=True)
            checkpointer.save(staging / "new", args=_to_save(checkpoint))
            if folder.exists():
                folder.rename(staging / "old")
            (staging / "new").rename(folder)
            _flush([folder.parent])
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def load_checkpoint(folder: Path) -> Checkpoint:
    """Arrays come back on the host, so a checkpoint opens whatever devices wrote it."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no checkpoint there.")
    items: dict[str, Any] = {"description": ocp.args.JsonRestore()}
    if (folder / "arrays").exists():
        items["arrays"] = ocp.args.PyTreeRestore()
    try:
        with _checkpointer() as checkpointer:
            restored = checkpointer.restore(folder.resolve(), args=ocp.args.Composite(**items))
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{folder} is damaged. Delete it, and it is computed again.") from error
    description = dict(restored["description"])
    version = description.pop("format")
    if version > FORMAT:
        raise InputError(f"{folder} has format {version}, from a later jaxsocial. Please upgrade.")
    arrays = restored["arrays"] if "arrays" in items else {}
    if version == 1:
        upgrade_format_1(description, arrays)
    return Checkpoint(description, arrays)


def save_step(folder: Path, checkpoint: Checkpoint) -> None:
    """As the folder's next step. The one before goes only once this one is whole."""
    with _writing(folder), _manager(folder) as manager:
        latest = manager.latest_step()
        # Forced, or orbax would first ask the other hosts whether they are being pre-empted.
        manager.save(0 if latest is None else latest + 1, args=_to_save(checkpoint), force=True)


def load_latest_step(folder: Path) -> Checkpoint | None:
    with _manager(folder) as manager:
        latest = manager.latest_step()
    return None if latest is None else load_checkpoint(folder / str(latest))


def _to_save(checkpoint: Checkpoint) -> ocp.args.Composite:
    items: dict[str, Any] = {
        "description": ocp.args.JsonSave({"format": FORMAT, **checkpoint.description})
    }
    if checkpoint.arrays:
        items["arrays"] = ocp.args.PyTreeSave(jax.tree.map(np.asarray, checkpoint.arrays))
    return ocp.args.Composite(**items)


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        # TensorStore reports a full disk as a ValueError, followed by its source locations.
        cause = str(error).split(" [")[0]
        raise InputError(
            f"{folder} could not be written. Is the disk full? Earlier checkpoints are whole, "
            f"and the same command carries on from them. ({cause})"
        ) from error


def _manager(folder: Path) -> ocp.CheckpointManager:
    options = ocp.CheckpointManagerOptions(
        max_to_keep=1,
        create=False,
        enable_async_checkpointing=False,
        multiprocessing_options=_this_process(),
    )
    return ocp.CheckpointManager(folder.resolve(), options=options, handler_registry=_handlers())


def _checkpointer() -> ocp.Checkpointer:
    alone = _this_process()
    handler = ocp.CompositeCheckpointHandler(
        handler_registry=_handlers(),
        composite_options=ocp.CompositeOptions(multiprocessing_options=alone),
    )
    return ocp.Checkpointer(handler, multiprocessing_options=alone)


def _this_process() -> ocp.options.MultiprocessingOptions:
    """A save waits for no other process."""
    this = jax.process_index()
    return ocp.options.MultiprocessingOptions(primary_host=this, active_processes={this})


def _handlers() -> ocp.handlers.DefaultCheckpointHandlerRegistry:
    registry = ocp.handlers.DefaultCheckpointHandlerRegistry()
    # Nothing changes an array while it is saved, so it needs no copy.
    uncopied = np.ndarray, ocp.type_handlers.NumpyHandler(deepcopy_host_arrays=False)
    unused = jax.Array, ocp.type_handlers.get_type_handler(jax.Array)  # Orbax warns without one
    arrays = _FlushedArrays(
        use_compression=False,  # weights hardly compress
        multiprocessing_options=_this_process(),
        type_handler_registry=ocp.type_handlers.create_type_handler_registry(uncopied, unused),
    )
    description = _FlushedJson(multiprocessing_options=_this_process())
    for args in (ocp.args.PyTreeSave, ocp.args.PyTreeRestore):
        registry.add("arrays", args, arrays)
    for json_args in (ocp.args.JsonSave, ocp.args.JsonRestore):
        registry.add("description", json_args, description)
    return registry


class _FlushedArrays(ocp.PyTreeCheckpointHandler):
    def finalize(self, directory: Any) -> None:
        super().finalize(directory)
        _flush([directory, *Path(directory).rglob("*")])


class _FlushedJson(ocp.JsonCheckpointHandler):
    def finalize(self, directory: Any) -> None:
        _flush([directory, *Path(directory).rglob("*")])


def _flush(paths: Iterable[Path]) -> None:
    """To the disk, because a pre-empted machine may simply lose power."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
