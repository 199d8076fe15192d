"""The folder that a job writes and resumes from. Only process 0 touches it."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from jaxsocial.config.jobs import MODELS, JobConfig
from jaxsocial.embeddings.config import METHODS
from jaxsocial.errors import InputError
from jaxsocial.pipeline.inputs import Inputs
from jaxsocial.pipeline.results import RUNTIME_FLAGS, difference, read_results, write_json
from jaxsocial.pipeline.trained import TrainedModel
from jaxsocial.runtime import hosts
from jaxsocial.runtime.devices import multiplying_in
from jaxsocial.runtime.progress import log
from jaxsocial.store import cache
from jaxsocial.store.checkpoints import load_checkpoint, save_checkpoint
from jaxsocial.store.steps import Store, digest_of
from jaxsocial.training.groups import Runner

LEXICON = "lexicon"
_PER_HOST = ("workdir", "cache", "coordinator", "process", "word_vectors", "edges", "timelines")
_OWN_NAMES = (
    *("predictions.csv", "trials.csv", "figure1.png", "progress", LEXICON),
    *("report.html", "analysis.json", "tables.md", "tables.tex", "control", "fold-1"),
    *(*MODELS, *METHODS),
)


@dataclass(frozen=True)
class Workdir:
    path: Path
    config: JobConfig

    @classmethod
    def of(cls, config: JobConfig, inputs: Inputs, models: Iterable[str]) -> "Workdir":
        """Touches nothing yet. The default name follows from the config and the data."""
        settings = {
            flag: value for flag, value in config.changes().items() if flag not in RUNTIME_FLAGS
        }
        parts = (inputs.corpus.name, config.corpus.task, "+".join(models))
        readable = re.sub(r"[^\w+-]+", "_", "-".join(filter(None, parts)))[:80]
        digest = digest_of(config.stored_name, settings, inputs.corpus.digest)[:10]
        return cls(Path(config.runtime.workdir or f"runs/{readable}-{digest}").expanduser(), config)

    @property
    def runner(self) -> Runner:
        """A workdir holds one config on one corpus, so a model's name finds its runs."""
        return Runner(Store(self.path / "progress"), self.config.runtime.runs_at_once)

    @property
    def feature_store(self) -> Store:
        return cache.feature_store(self._cache, self.config.bfloat16)

    @contextmanager
    def claimed(self, planned: dict[str, Any]) -> Iterator[None]:
        """Locks the folder, and adds to `planned` what the same job has stored there before."""
        with ExitStack() as stack:
            self._check_hosts_agree(planned)
            _ = self._cache
            stored = hosts.on_leader(lambda: self._lock_and_read(planned, stack))
            planned |= {key: stored[key] for key in ("models", "attention") if key in stored}
            if digests := stored.get("data", {}).get("extra_digests"):
                planned["data"].setdefault("extra_digests", {}).update(digests)
            planned["notes"] += [n for n in stored.get("notes", []) if n not in planned["notes"]]
            # Further seeds are listed once a model has them.
            self.write_results(planned | {"seeds": stored.get("seeds", planned["seeds"])})
            log.info(_devices_in_words(**planned["hardware"]))
            stack.enter_context(cache.keeping_compilations(self._cache))
            stack.enter_context(multiplying_in(self.config.bfloat16))
            yield

    def at(self, name: str, action: Callable[[Path], Any]) -> Any:
        """Reads or writes the file of this name in process 0, and gives all the result."""
        return hosts.on_leader(lambda: action(self.path / name))

    def write_results(self, results: Mapping[str, Any]) -> None:
        self.at("results.json", lambda path: write_json(path, results))

    def save_model(self, name: str, model: TrainedModel) -> None:
        self.at(f"{name}/checkpoint", lambda folder: save_checkpoint(folder, model))

    def load_model(self, name: str) -> TrainedModel:
        return TrainedModel(*self.at(f"{name}/checkpoint", lambda f: list(load_checkpoint(f))))

    def has_finished(self, name: str, results: Mapping[str, Any]) -> bool:
        """With every seed that is asked for now. Notes that it needed no epoch of this command."""
        record = results["models"].get(name, {"epochs": []})
        if len(record["epochs"]) < self.config.seeds or not self.at(
            f"{name}/checkpoint", Path.exists
        ):
            return False
        log.info("%s has finished already.", name)
        record["resumed_from"] = max(record["epochs"])
        return True

    @cached_property
    def _cache(self) -> Path:
        named = self.config.runtime.cache
        folder = cache.cache_folder(named)
        failure = hosts.on_leader(lambda: cache.make_writable_folder(folder))
        if failure and named:
            raise InputError(f"--cache={named} cannot be written: {failure}.")
        return self.path / "cache" if failure else folder

    def _check_hosts_agree(self, planned: Mapping[str, Any]) -> None:
        own = {flag: value for flag, value in planned["config"].items() if flag not in _PER_HOST}
        own["data"] = [planned["data"].get(key) for key in ("digest", "word_vectors_digest")]
        leader = hosts.on_leader(lambda: own)
        with hosts.failing_together():
            if differing := [flag for flag in own if own[flag] != leader.get(flag)]:
                raise InputError(f"this process has another --{differing[0]} than process 0.")

    def _lock_and_read(self, planned: Mapping[str, Any], stack: ExitStack) -> dict[str, Any]:
        if failure := cache.make_writable_folder(self.path):
            raise InputError(f"--workdir={self.path} cannot be written: {failure}.")
        try:
            stack.enter_context(FileLock(self.path / ".lock", timeout=0))
        except Timeout as error:
            raise InputError(
                f"another job is writing {self.path}. Wait for it, or choose another --workdir."
            ) from error
        taken = [name for name in _OWN_NAMES if (self.path / name).exists()]
        stored, conflict = {}, None
        if (self.path / "results.json").exists():
            stored = read_results(self.path / "results.json")
            if not taken and not stored["models"]:
                return {}
            begun = {path.name for path in self.path.glob("progress/*")}
            conflict = difference(stored, planned, type(self.config)(), begun)
        elif taken:
            conflict = f"{taken[0]}, which is not from this job"
        if conflict:
            raise InputError(f"{self.path} holds {conflict}. Choose another --workdir.")
        return stored


def job_inputs(config: JobConfig) -> Inputs:
    return Inputs.load(config.corpus, config.runtime.cache, extras=config.extras)


def _devices_in_words(platform: str, kinds: list[str], count: int, processes: int) -> str:
    hosts = f", in {processes} processes" if processes > 1 else ""
    return f"Devices: {count} × {', '.join(kinds)} ({platform}){hosts}."
