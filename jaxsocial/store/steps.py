"""A tree of named places on disk, each of which keeps the latest checkpoint saved to it."""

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
from jaxsocial.store.checkpoints import (
    Checkpoint,
    load_latest_step,
    saving_steps,
)
from jaxsocial.store.files import locked

Save = Callable[[Checkpoint], None]
_REMEDY = (
    "Delete the workdir's progress and control folders, and repeat the command. Finished models "
    "stay as they are."
)


def digest_of(*content: Any) -> str:
    """Of anything made of JSON's types and arrays.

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
    folder: Path | None = None  # None keeps nothing
    is_cache: bool = False  # nothing depends on what it holds, so damage is simply forgotten

    def at(self, name: str, *content: Any) -> "Store":
        """The place inside this one that `name` and `content` always lead to."""
        suffix = f"-{digest_of(*content)[:32]}" if content else ""
        return Store(self.folder and self.folder / f"{name}{suffix}", self.is_cache)

    def load(self) -> Checkpoint | None:
        parts = hosts.on_leader(self._load) if self.folder else None
        return Checkpoint(*parts) if parts else None

    def save(self, checkpoint: Checkpoint) -> None:
        def save() -> None:
            with self._saving_alone() as begin:
                begin(checkpoint)

        if self.folder:
            hosts.on_leader(save)

    @contextmanager
    def saving(self, sharded: bool = False) -> Iterator[Save]:
        """Yields a function that saves in the background. The block's end waits for the last save.

        Of arrays that are `sharded` over hosts, each writes its own part if they share the disk.
        """
        with ExitStack() as stack:

            @functools.cache  # finished work saves nothing
            def opened() -> Save:
                assert self.folder
                if jax.process_count() == 1:
                    return stack.enter_context(self._saving_alone())
                if sharded and hosts.share_a_disk(self.folder):
                    return stack.enter_context(saving_steps(self.folder, together=True))
                return stack.enter_context(self._saving_on_leader())

            yield lambda checkpoint: opened()(checkpoint) if self.folder else None

    def remember(self, compute: Callable[[], Checkpoint]) -> Checkpoint:
        checkpoint = self.load()
        if checkpoint is None:
            checkpoint = compute()
            self.save(checkpoint)
            if jax.process_count() > 1:
                # Hosts may round differently, so all take process 0's.
                checkpoint = self.load() or checkpoint
        return checkpoint

    def clear(self) -> None:
        """Forgets this place and all inside it. The rename makes that a single step."""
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
    def _saving_alone(self) -> Iterator[Save]:
        assert self.folder
        self.folder.mkdir(parents=True, exist_ok=True)
        with locked(self.folder / ".lock"), saving_steps(self.folder) as save:
            yield save

    @contextmanager
    def _saving_on_leader(self) -> Iterator[Save]:
        def gathered(array: Any) -> np.ndarray:
            return devices.unshard(array, len(array)) if isinstance(array, jax.Array) else array

        def save(checkpoint: Checkpoint) -> None:
            arrays = jax.tree.map(gathered, checkpoint.arrays)
            hosts.on_leader(lambda: alone()(checkpoint._replace(arrays=arrays)))

        with ExitStack() as stack:
            alone = functools.cache(lambda: stack.enter_context(self._saving_alone()))
            yield save
            hosts.on_leader(stack.close)
