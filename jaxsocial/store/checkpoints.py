"""Versioned orbax checkpoints: nested dicts of arrays, and a JSON description."""

import functools
import itertools
import logging
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
import orbax.checkpoint as ocp

from jaxsocial.errors import Damaged, InputError
from jaxsocial.runtime.interrupts import holding_signals
from jaxsocial.store.checksums import CHECKSUMS, is_whole, record_checksums
from jaxsocial.store.upgrades import upgrade_format_1, upgrade_format_5

FORMAT = 6
_FIRST_WITH_CHECKSUMS = 3
_SECONDS_TO_SAVE = 3600  # after which orbax gives up
_UNFINISHED = ".orbax-checkpoint-tmp"  # ends the name of a folder that orbax is writing
# Orbax takes these for a pattern, and TensorStore a backslash for a separator.
_MISREAD_IN_PATH = re.compile(r"[\[*?\\]")


class Checkpoint(NamedTuple):
    description: dict[str, Any]  # JSON
    arrays: dict[str, Any]  # nested dicts of arrays

    def __or__(self, other: "Checkpoint") -> "Checkpoint":
        return Checkpoint(self.description | other.description, self.arrays | other.arrays)


def save_checkpoint(folder: Path, checkpoint: Checkpoint) -> None:
    """Saves atomically: `folder` keeps its old content until the new one is complete."""
    staging = folder.resolve().with_name(f".partial-{folder.name}")
    shutil.rmtree(staging, ignore_errors=True)
    try:
        with _writing(folder), _checkpointer() as checkpointer:
            staging.mkdir(parents=True)
            with _safe_path(staging) as plain:
                checkpointer.save(plain / "new", args=_to_save(checkpoint))
            if folder.exists():
                folder.rename(staging / "old")
            (staging / "new").rename(folder)
            _flush([folder.parent])
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def load_checkpoint(folder: Path) -> Checkpoint:
    """Loads a checkpoint as host arrays, whatever devices wrote it, and upgrades old formats."""
    damaged = Damaged(f"{folder} is {'damaged' if folder.exists() else 'missing'}.")
    description = _restored(folder, "description", ocp.args.JsonRestore(), damaged)
    version = description.pop("format")
    if version > FORMAT:
        raise InputError(f"{folder} has format {version}, from a later jaxsocial. Please upgrade.")
    items = description.pop("items", [path.name for path in folder.glob("arrays")])
    if version >= _FIRST_WITH_CHECKSUMS and not all(
        (folder / item / CHECKSUMS).exists() for item in items
    ):
        raise damaged
    on_host = jax.tree.map(
        lambda _: ocp.RestoreArgs(restore_type=np.ndarray), description.pop("sharded", None)
    )
    restore = ocp.args.PyTreeRestore(restore_args=on_host)
    arrays = _restored(folder, "arrays", restore, damaged) if "arrays" in items else {}
    if version == 1:
        upgrade_format_1(description, arrays)
    if version <= 5:
        upgrade_format_5(description, arrays)
    return Checkpoint(description, arrays)


@contextmanager
def saving_steps(folder: Path, together: bool = False) -> Iterator[Callable[[Checkpoint], None]]:
    """Yields a function that begins to save the folder's next step. The block's end waits for it.

    The previous step is deleted once the new one is complete. Until then, the host arrays must not
    change. With `together`, every process saves its own shards. Otherwise this one saves alone.
    """
    with ExitStack() as stack:
        with _writing(folder):
            stack.enter_context(_without_tracebacks())
            manager = stack.enter_context(_manager(folder, together))
        steps = itertools.count(max(manager.all_steps(), default=-1) + 1)

        def save(checkpoint: Checkpoint) -> None:
            with _writing(folder):
                # Forced, or orbax would first ask the other hosts whether they are pre-empted.
                manager.save(next(steps), args=_to_save(checkpoint, together), force=True)

        try:
            yield save
        finally:
            with holding_signals(), _writing(folder):
                stack.close()


def load_latest_step(folder: Path) -> Checkpoint | None:
    with _manager(folder) as manager:
        latest = manager.latest_step()
    return None if latest is None else load_checkpoint(folder / str(latest))


def _restored(folder: Path, item: str, args: Any, damaged: Damaged) -> dict[str, Any]:
    if not is_whole(folder / item):
        raise damaged
    try:
        with _checkpointer() as checkpointer, _safe_path(folder) as plain:
            return dict(checkpointer.restore(plain, args=ocp.args.Composite(**{item: args}))[item])
    except MemoryError:
        raise
    except Exception as error:  # which is all that orbax raises for some damage
        raise damaged from error


def _to_save(checkpoint: Checkpoint, sharded: bool = False) -> ocp.args.Composite:
    arrays = checkpoint.arrays if sharded else jax.tree.map(np.asarray, checkpoint.arrays)
    items: dict[str, Any] = {"arrays": ocp.args.PyTreeSave(arrays)} if arrays else {}
    own: dict[str, Any] = {"format": FORMAT, "items": ["description", *items]}
    if sharded:  # orbax must be told of each array that it comes back without its devices
        own["sharded"] = jax.tree.map(lambda _: True, arrays)
    return ocp.args.Composite(description=ocp.args.JsonSave(own | checkpoint.description), **items)


@contextmanager
def _safe_path(folder: Path) -> Iterator[Path]:
    """Yields the folder, or a symbolic link to it if orbax would misread its path."""
    if not _MISREAD_IN_PATH.search(str(folder := folder.resolve())):
        yield folder
        return
    with tempfile.TemporaryDirectory() as scratch:
        (link := Path(scratch, "link")).symlink_to(folder)
        yield link


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    _ignore_late_writes()
    try:
        yield
    except (OSError, ValueError) as error:
        # TensorStore reports a full disk as a ValueError, followed by its source locations.
        cause = str(error).split(" [")[0]
        raise InputError(
            f"{folder} could not be written. Is the disk full? Earlier checkpoints are whole, "
            f"and the same command carries on from them. ({cause})"
        ) from error


@functools.cache
def _ignore_late_writes() -> None:
    """Hides the other writes of a failed save, which report their own failure at any later time.

    Those that ended before their event loop did are logged by asyncio, and the rest find it closed.
    """
    report = sys.unraisablehook

    def hook(failure: Any) -> None:
        if failure.object is not None or str(failure.exc_value) != "Event loop is closed":
            report(failure)

    sys.unraisablehook = hook
    logging.getLogger("asyncio").addFilter(
        lambda record: not record.exc_info or _UNFINISHED not in str(record.exc_info[1])
    )


@contextmanager
def _without_tracebacks() -> Iterator[None]:
    """Hides the tracebacks that orbax's threads log for a failure, since it is raised as well."""

    def is_shown(record: logging.LogRecord) -> bool:
        return record.levelno < logging.ERROR

    logging.getLogger("absl").addFilter(is_shown)
    try:
        yield
    finally:
        logging.getLogger("absl").removeFilter(is_shown)


@contextmanager
def _manager(folder: Path, together: bool = False) -> Iterator[ocp.CheckpointManager]:
    processes = ocp.options.MultiprocessingOptions() if together else _this_process()
    options = ocp.CheckpointManagerOptions(
        max_to_keep=1,
        create=False,
        async_options=ocp.AsyncOptions(_SECONDS_TO_SAVE, create_directories_asynchronously=False),
        multiprocessing_options=processes,
    )
    handlers = _handlers(processes)
    with (
        _safe_path(folder) as plain,
        ocp.CheckpointManager(plain, options=options, handler_registry=handlers) as manager,
    ):
        yield manager


def _checkpointer() -> ocp.Checkpointer:
    alone = _this_process()
    handler = ocp.CompositeCheckpointHandler(
        handler_registry=_handlers(alone),
        composite_options=ocp.CompositeOptions(multiprocessing_options=alone),
    )
    return ocp.Checkpointer(handler, multiprocessing_options=alone)


def _this_process() -> ocp.options.MultiprocessingOptions:
    """Returns the options with which a save waits for no other process."""
    this = jax.process_index()
    return ocp.options.MultiprocessingOptions(primary_host=this, active_processes={this})


def _handlers(
    processes: ocp.options.MultiprocessingOptions,
) -> ocp.handlers.DefaultCheckpointHandlerRegistry:
    registry = ocp.handlers.DefaultCheckpointHandlerRegistry()
    # Nothing changes an array while it is saved, so it needs no copy.
    uncopied = np.ndarray, ocp.type_handlers.NumpyHandler(deepcopy_host_arrays=False)
    sharded = jax.Array, ocp.type_handlers.get_type_handler(jax.Array)
    arrays = _SealedArrays(
        use_compression=False,  # weights hardly compress
        multiprocessing_options=processes,
        type_handler_registry=ocp.type_handlers.create_type_handler_registry(uncopied, sharded),
    )
    description = _SealedJson(multiprocessing_options=processes)
    for args in (ocp.args.PyTreeSave, ocp.args.PyTreeRestore):
        registry.add("arrays", args, arrays)
    for json_args in (ocp.args.JsonSave, ocp.args.JsonRestore):
        registry.add("description", json_args, description)
    return registry


class _SealedArrays(ocp.PyTreeCheckpointHandler):
    def finalize(self, directory: Any) -> None:
        super().finalize(directory)
        _seal(Path(directory))


class _SealedJson(ocp.JsonCheckpointHandler):
    def finalize(self, directory: Any) -> None:
        _seal(Path(directory))


def _seal(folder: Path) -> None:
    record_checksums(folder)
    _flush([folder, *folder.rglob("*")])


def _flush(paths: Iterable[Path]) -> None:
    """Syncs the paths to the disk, because a pre-empted machine may simply lose power."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
