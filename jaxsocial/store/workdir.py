"""The folder that a job writes and resumes from. Process 0 keeps it."""

import shutil
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import Timeout

from jaxsocial.errors import Damaged, InputError
from jaxsocial.runtime import hosts
from jaxsocial.runtime.progress import log
from jaxsocial.store.cache import make_writable_folder
from jaxsocial.store.checkpoints import Checkpoint, load_checkpoint, save_checkpoint
from jaxsocial.store.files import locked
from jaxsocial.store.outputs import make_way, receipt_of
from jaxsocial.store.results import RESULTS, write_json
from jaxsocial.store.steps import Store

PROGRESS, LEXICON, TRAINED_TEXTS = "progress", "lexicon", "trained_texts"
# In a model's folder: the model, and its probabilities on the held-out posts.
CHECKPOINT, SCORED = "checkpoint", "scored"
_PENDING, _COMMITTING = ".pending", ".committing"


@dataclass
class Workdir:
    """A job that adds to a finished one is staged: nothing changes until it commits."""

    path: Path
    is_staged: bool = False

    @property
    def progress(self) -> Store:
        """A workdir holds one job on one corpus, so a model's name finds its runs."""
        return Store(self.path / PROGRESS)

    @property
    def pending(self) -> Path:
        return self.path / _PENDING

    def write(self, name: str, action: Callable[[Path], object]) -> None:
        def write() -> None:
            action((self.pending if self.is_staged else self.path) / name)

        hosts.on_leader(write)

    def write_results(self, results: Mapping[str, Any]) -> None:
        self.write(RESULTS, lambda path: write_json(path, results))

    def save(self, model: str, checkpoint: Checkpoint, name: str = CHECKPOINT) -> None:
        self.write(f"{model}/{name}", lambda folder: save_checkpoint(folder, checkpoint))

    def load(self, model: str, name: str = CHECKPOINT) -> Checkpoint:
        return Checkpoint(*hosts.on_leader(lambda: [*load_checkpoint(self._newest(model) / name)]))

    def holds(self, model: str, *names: str) -> bool:
        """Whether those checkpoints are there, and whole."""

        def holds() -> bool:
            try:
                return all(load_checkpoint(self._newest(model) / name) for name in names)
            except Damaged as damage:
                if all((self._newest(model) / name).exists() for name in names):
                    log.warning("%s It is made again.", damage)
                return False

        return hosts.on_leader(holds)

    def lock(self, stack: ExitStack) -> None:
        """Until the `stack` closes. Only process 0 calls this."""
        if failure := make_writable_folder(self.path):
            raise InputError(f"--workdir={self.path} cannot be written: {failure}.")
        try:
            stack.enter_context(locked(self.path / ".lock", timeout=0))
        except Timeout as error:
            raise InputError(
                f"another job is writing {self.path}. Wait for it, or choose another --workdir."
            ) from error
        self._move_in()

    def stage(self) -> None:
        """What a failed job left pending is quickly made again from `progress`."""

        def clear() -> None:
            for folder in filter(Path.is_dir, self.pending.glob("*")):
                shutil.rmtree(folder)
            for file in {*self.pending.glob("*")} - {self.pending / RESULTS}:
                file.unlink()

        hosts.on_leader(clear)
        self.is_staged = True

    def commit(self) -> None:
        def commit() -> None:
            self.pending.rename(self.path / _COMMITTING)
            self._move_in()

        if self.is_staged:
            hosts.on_leader(commit)
        self.is_staged = False

    def _newest(self, model: str) -> Path:
        is_pending = self.is_staged and (self.pending / model).exists()
        return (self.pending if is_pending else self.path) / model

    def _move_in(self) -> None:
        """Also completes a commit that was cut short. results.json goes last."""
        if (source := self.path / _COMMITTING).exists():
            for new in sorted(source.iterdir(), key=lambda path: path.name == RESULTS):
                _move(new, self.path / new.name)
            shutil.rmtree(source)


def _move(new: Path, path: Path) -> None:
    if new.name.startswith("."):
        return
    if new.name in (CHECKPOINT, SCORED):
        shutil.rmtree(path, ignore_errors=True)
    elif new.is_dir():
        path.mkdir(exist_ok=True)
        for inner in list(new.iterdir()):
            _move(inner, path / inner.name)
        return
    elif receipt_of(new).exists():
        make_way(path, new)
    new.replace(path)
