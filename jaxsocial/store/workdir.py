"""The folder that a job writes and resumes from. Process 0 keeps it."""

import shutil
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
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
from jaxsocial.store.outputs import make_way, receipt_of, remove_output
from jaxsocial.store.results import RESULTS, StoredJob, read_results, write_json
from jaxsocial.store.steps import Store

PROGRESS, LEXICON, TRAINED_TEXTS = "progress", "lexicon", "trained_texts"
# In a model's folder: the model, and its probabilities on the held-out posts.
CHECKPOINT, SCORED = "checkpoint", "scored"
VERDICT, ANALYSIS = "verdict.csv", "analysis.json"
# What follows from results.json, and so must never stand beside a newer one.
_DERIVED = (
    *(VERDICT, "report.html", "tables.md", "tables.tex", "methods.txt", "figures/*.pdf"),
    *("report-named*.*", "report-named-figures/*.pdf"),
)
# A folder with one of these has had a job in it.
OWN_NAMES = (
    *("predictions.csv", "trials.csv", VERDICT, "baseline", "figure1.png", PROGRESS, LEXICON),
    *("report.html", ANALYSIS, "tables.md", "tables.tex", "control", "fold-1"),
)
_PENDING, _COMMITTING = ".pending", ".committing"


@dataclass
class Workdir:
    """A job that adds to a finished one is staged: nothing changes until it commits."""

    path: Path
    is_staged: bool = False

    @property
    def progress(self) -> Store:
        """The place of unfinished work. A workdir has one job, so a name finds a model's runs."""
        return Store(self.path / PROGRESS)

    @property
    def pending(self) -> Path:
        return self.path / _PENDING

    def write(self, name: str, action: Callable[[Path], object]) -> None:
        def write() -> None:
            action((self.pending if self.is_staged else self.path) / name)

        hosts.on_leader(write)

    def write_results(self, results: Mapping[str, Any]) -> None:
        if not self.is_staged:
            hosts.on_leader(self._remove_derived)
        self.write(RESULTS, lambda path: write_json(path, results))

    def stored_job(self) -> StoredJob | None:
        """Reads the job that has begun here, with the settings of its last command.

        Even a failed command's count, since its progress depends on them. All hosts must call this.
        """

        def read() -> dict[str, Any] | None:
            if not (self.path / RESULTS).is_file():
                return None
            results = read_results(self.path / RESULTS)
            if (self.pending / RESULTS).is_file():
                last = read_results(self.pending / RESULTS)
                results |= {"config": last["config"], "data": last["data"]}
            has_work = results["models"] or any((self.path / name).exists() for name in OWN_NAMES)
            return results if has_work else None

        return StoredJob.of(results) if (results := hosts.on_leader(read)) else None

    def begun_models(self) -> set[str]:
        """Names the models that have progress here or in a fold. Only process 0 calls this."""
        patterns = f"{PROGRESS}/*/*", f"fold-*/{PROGRESS}/*/*", f"fold-*/*/{CHECKPOINT}"
        places = (place for pattern in patterns for place in self.path.glob(pattern))
        # Cached vectors are named by their inputs, and so tie no flag down.
        names = {
            one.parent.name.partition("-")[0] for one in places if not one.match("vectors/*-*")
        }
        return {"n2v" if name == "node2vec" else name for name in names}

    def remove(self, model: str, name: str = CHECKPOINT) -> None:
        def remove(folder: Path) -> None:
            shutil.rmtree(folder / name, ignore_errors=True)
            with suppress(OSError):
                folder.rmdir()

        self.write(model, remove)

    def save(self, model: str, checkpoint: Checkpoint, name: str = CHECKPOINT) -> None:
        self.write(f"{model}/{name}", lambda folder: save_checkpoint(folder, checkpoint))

    def load(self, model: str, name: str = CHECKPOINT) -> Checkpoint:
        return Checkpoint(*hosts.on_leader(lambda: [*load_checkpoint(self._newest(model) / name)]))

    def holds(self, model: str, *names: str) -> bool:
        """Says whether those checkpoints of a model are there, and whole."""

        def holds() -> bool:
            try:
                return all(load_checkpoint(self._newest(model) / name) for name in names)
            except Damaged as damage:
                if all((self._newest(model) / name).exists() for name in names):
                    log.warning("%s It is made again.", damage)
                return False

        return hosts.on_leader(holds)

    def lock(self, stack: ExitStack) -> None:
        """Locks the folder until the `stack` closes. Only process 0 calls this."""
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
        """Sends writes to a pending folder. What a failed job left there is quickly made again."""

        def clear() -> None:
            for folder in filter(Path.is_dir, self.pending.glob("*")):
                shutil.rmtree(folder)
            for file in {*self.pending.glob("*")} - {self.pending / RESULTS}:
                file.unlink()

        hosts.on_leader(clear)
        self.is_staged = True

    def commit(self) -> None:
        def commit() -> None:
            self._remove_derived()
            self.pending.rename(self.path / _COMMITTING)
            self._move_in()

        if self.is_staged:
            hosts.on_leader(commit)
        self.is_staged = False

    def _remove_derived(self) -> None:
        (self.path / ANALYSIS).unlink(missing_ok=True)
        for path in [path for pattern in _DERIVED for path in self.path.glob(pattern)]:
            remove_output(path)

    def _newest(self, model: str) -> Path:
        is_pending = self.is_staged and (self.pending / model).exists()
        return (self.pending if is_pending else self.path) / model

    def _move_in(self) -> None:
        """Moves a commit's files in, also if it was cut short. results.json goes last."""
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
