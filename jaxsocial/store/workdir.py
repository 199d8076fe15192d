"""The folder that a job writes and resumes from. Only process 0 touches it."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from jaxsocial.errors import InputError
from jaxsocial.runtime import hosts
from jaxsocial.store.cache import make_writable_folder
from jaxsocial.store.checkpoints import Checkpoint, load_checkpoint, save_checkpoint
from jaxsocial.store.results import RESULTS, write_json
from jaxsocial.store.steps import Store

PROGRESS, LEXICON = "progress", "lexicon"
# In a model's folder: the model, and its probabilities on the held-out posts.
CHECKPOINT, SCORED = "checkpoint", "scored"


@dataclass(frozen=True)
class Workdir:
    path: Path

    @property
    def progress(self) -> Store:
        """A workdir holds one job on one corpus, so a model's name finds its runs."""
        return Store(self.path / PROGRESS)

    def at(self, name: str, action: Callable[[Path], Any]) -> Any:
        """Reads or writes the file of this name in process 0, and gives all the result."""
        return hosts.on_leader(lambda: action(self.path / name))

    def write_results(self, results: Mapping[str, Any]) -> None:
        self.at(RESULTS, lambda path: write_json(path, results))

    def save(self, model: str, checkpoint: Checkpoint, name: str = CHECKPOINT) -> None:
        self.at(f"{model}/{name}", lambda folder: save_checkpoint(folder, checkpoint))

    def load(self, model: str, name: str = CHECKPOINT) -> Checkpoint:
        return Checkpoint(*self.at(f"{model}/{name}", lambda folder: [*load_checkpoint(folder)]))

    def holds(self, model: str, name: str = CHECKPOINT) -> bool:
        return self.at(f"{model}/{name}", Path.exists)

    def lock(self, stack: ExitStack) -> None:
        """Until the `stack` closes. Only process 0 calls this."""
        if failure := make_writable_folder(self.path):
            raise InputError(f"--workdir={self.path} cannot be written: {failure}.")
        try:
            stack.enter_context(FileLock(self.path / ".lock", timeout=0))
        except Timeout as error:
            raise InputError(
                f"another job is writing {self.path}. Wait for it, or choose another --workdir."
            ) from error
