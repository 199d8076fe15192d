"""A tree of named places on disk, each of which keeps the latest checkpoint saved to it."""

import dataclasses
import hashlib
import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxsocial.errors import Damaged, InputError
from jaxsocial.runtime import hosts
from jaxsocial.runtime.progress import log
from jaxsocial.store.checkpoints import (
    Checkpoint,
    load_latest_step,
    save_step,
)
from jaxsocial.store.files import locked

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
        if self.folder:
            hosts.on_leader(lambda: self._save(checkpoint))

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

    def _save(self, checkpoint: Checkpoint) -> None:
        assert self.folder
        self.folder.mkdir(parents=True, exist_ok=True)
        with locked(self.folder / ".lock"):
            save_step(self.folder, checkpoint)
