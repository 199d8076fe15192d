"""A tree of named folders, each of which keeps the latest checkpoint saved to it."""

import dataclasses
import functools
import hashlib
import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxsocial.errors import Damaged, InputError
from jaxsocial.runtime import devices, hosts
from jaxsocial.runtime.progress import log
from jaxsocial.store.checkpoints import Checkpoint, load_latest_step, saving_steps
from jaxsocial.store.files import locked

Save = Callable[[Checkpoint], None]
_REMEDY = (
    "Delete the workdir's progress and control folders, and repeat the command. Finished models "
    "stay as they are."
)


def digest_of(*content: Any) -> str:
    """Returns the SHA-256 of anything made of JSON's types and arrays.

    A digest that names stored work is part of the stored format. So no name of a class or field
    goes into one: a value with fields writes them out, as its `stored_key`.
    """

    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic):
            data = np.ascontiguousarray(value).data
            return str(value.dtype), value.shape, hashlib.sha256(data).hexdigest()
        return value.stored_key

    return hashlib.sha256(json.dumps(content, default=plain, sort_keys=True).encode()).hexdigest()


@dataclasses.dataclass(frozen=True)
class Store:
    folder: Path | None = None  # None saves nothing
    is_cache: bool = False  # then a damaged checkpoint is deleted, and raises no error

    def at(self, name: str, *content: Any) -> "Store":
        """Returns the store in the subfolder named by `name` and a digest of `content`."""
        suffix = f"-{digest_of(*content)[:32]}" if content else ""
        return Store(self.folder and self.folder / f"{name}{suffix}", self.is_cache)

    def load(self) -> Checkpoint | None:
        parts = hosts.on_leader(self._load) if self.folder else None
        return Checkpoint(*parts) if parts else None

    def save(self, checkpoint: Checkpoint) -> None:
        with self.saving() as save:
            save(checkpoint)

    @contextmanager
    def saving(self, sharded: bool = False) -> Iterator[Save]:
        """Yields a function that saves in the background. The block's end waits for the last save.

        With `sharded`, the checkpoints' device arrays may be sharded over several hosts.
        """
        if not (folder := self.folder):
            yield lambda _: None
            return
        with ExitStack() as stack:
            # Opened at the first save, since finished work saves nothing.
            writer = functools.cache(lambda: stack.enter_context(_writer(folder, sharded)))
            yield lambda checkpoint: writer()(checkpoint)

    def remember(self, compute: Callable[[], Checkpoint]) -> Checkpoint:
        """Returns the saved checkpoint, or else computes and saves it."""
        checkpoint = self.load()
        if checkpoint is None:
            checkpoint = compute()
            self.save(checkpoint)
            if jax.process_count() > 1:
                # Hosts may round differently, so all take process 0's.
                checkpoint = self.load() or checkpoint
        return checkpoint

    def clear(self) -> None:
        """Deletes this store and all inside it. Renaming it first makes that atomic."""
        if self.folder and hosts.is_leader() and self.folder.exists():
            forgotten = self.folder.with_name(".forgotten")
            shutil.rmtree(forgotten, ignore_errors=True)
            shutil.rmtree(self.folder.rename(forgotten))

    def _load(self) -> list | None:
        assert self.folder
        if not self.folder.exists():
            return None
        with locked(self.folder / ".lock"):
            try:
                return list(load_latest_step(self.folder) or ())
            except Damaged as damage:
                if not self.is_cache:
                    raise InputError(f"{damage} {_REMEDY}") from damage
                log.info("%s It is computed again.", damage)
                for step in self.folder.glob("[0-9]*"):
                    shutil.rmtree(step)
                return None


@contextmanager
def _writer(folder: Path, sharded: bool) -> Iterator[Save]:
    """Hosts that share a disk each write their own shards. Otherwise process 0 writes it all."""
    spans_hosts = sharded and jax.process_count() > 1
    if spans_hosts and hosts.share_a_disk(folder):
        with saving_steps(folder, together=True) as save_own_shards:
            yield save_own_shards
        return
    with ExitStack() as stack:

        @functools.cache
        def open_folder() -> Save:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(locked(folder / ".lock"))
            return stack.enter_context(saving_steps(folder))

        def save(checkpoint: Checkpoint) -> None:
            if spans_hosts:
                checkpoint = checkpoint._replace(arrays=jax.tree.map(_gather, checkpoint.arrays))
            hosts.on_leader(lambda: open_folder()(checkpoint))

        yield save
        hosts.on_leader(stack.close)


def _gather(array: Any) -> np.ndarray:
    return devices.unshard(array, len(array)) if isinstance(array, jax.Array) else array
