"""A job of `run` or `embed`: its settings, data and finished models, and its results.json."""

import platform
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, Generic, TypeVar

import jax

import jaxsocial
from jaxsocial.errors import InputError
from jaxsocial.estimators.model import Model
from jaxsocial.report.verdict import add_sentence
from jaxsocial.report.writing import write_analysis_and_report
from jaxsocial.runtime import hosts
from jaxsocial.runtime.devices import describe_devices, prefers_bfloat16
from jaxsocial.runtime.interrupts import holding_signals
from jaxsocial.runtime.progress import log
from jaxsocial.store.records import Digests, EmbeddingRecord, ModelRecord, Record, SavedRungs
from jaxsocial.store.results import FORMAT, LATER_SETTINGS, StoredJob
from jaxsocial.store.steps import digest_of
from jaxsocial.store.workdir import Workdir
from jaxsocial.study.config import RUNTIME_FLAGS, JobConfig, StudyConfig
from jaxsocial.study.data import StudyData
from jaxsocial.study.embed.config import EmbedConfig
from jaxsocial.training.context import Context

_LIBRARIES = (
    *("jax", "jaxlib", "flax", "optax", "jraph", "orbax-checkpoint"),
    *("numpy", "scipy", "scikit-learn", "gensim"),
)

Config = TypeVar("Config", bound=JobConfig)
Kind = TypeVar("Kind", bound=Record)


@dataclass
class Job(Generic[Config, Kind]):
    config: Config
    data: StudyData
    workdir: Workdir
    context: Context  # it saves nothing until the workdir is claimed
    digests: Digests
    data_summary: dict[str, Any]
    asked: Sequence[str] = ()  # the models that this command names, and that can run
    skipped: Mapping[str, str] = field(default_factory=dict)  # with the reason
    rung_folders: Sequence[str] = ()  # those that this command may write
    records: dict[str, Kind] = field(default_factory=dict)  # of the finished models
    attention: dict[str, dict[str, Record]] = field(default_factory=dict)  # paper B's Table 6
    saved_rungs: SavedRungs | None = None
    # The settings of stopped models that this command does not carry on.
    waiting_flags: Mapping[str, Any] = field(default_factory=dict)
    sections: dict[str, Any] = field(default_factory=dict)  # further entries of results.json
    # The model that was trained last, by name, so that it need not be loaded again.
    in_memory: dict[str, Model] = field(default_factory=dict)

    @cached_property
    def environment(self) -> dict[str, Any]:
        own = {"jaxsocial": jaxsocial.__version__, "python": platform.python_version()}
        versions = own | {name: version(name) for name in _LIBRARIES}
        return {"hardware": describe_devices(), "versions": versions}

    def add_record(self, name: str, record: Kind) -> None:
        """Records a finished model with its environment, since a later command's may differ."""
        record.details |= self.environment
        self.records[name] = record

    def has_finished(self, name: str, *checkpoints: str) -> bool:
        """Says whether a model is stored with all seeds, and if so brings its notes back."""
        record = self.records.get(name)
        if not record or len(record.epochs) < self.config.seeds:
            return False
        if not self.workdir.holds(name, *checkpoints):
            return False
        log.info("%s has finished already.", name)
        record.resumed_from = max(record.epochs)
        for note in record.notes:
            self.context.notes.add(note)
        return True

    def save(self) -> None:
        self.workdir.write_results(self.render())

    def finish(
        self,
        evidence: dict[str, Any],
        analysis: Callable[[], dict[str, Any]],
        write_more: Callable[[], None] = lambda: None,
    ) -> dict[str, Any]:
        """Writes the results and all that follows from them, and returns results.json's content."""
        results = add_sentence(self.render() | {"finished": True, "evidence": evidence})
        with holding_signals():
            self.workdir.write_results(results)
            write_more()
        if self.config.report:
            write_analysis_and_report(self.workdir, results, analysis())
        with holding_signals():
            self.workdir.commit()
        return results

    def render(self) -> dict[str, Any]:
        """Returns the content of results.json."""
        config = self.config
        digests = {
            "digest": self.digests.corpus,
            "word_vectors_digest": self.digests.word_vectors,
            "extra_digests": self.digests.extra,
        }
        attention = {
            architecture: {name: row.to_json() for name, row in rows.items()}
            for architecture, rows in self.attention.items()
        }
        optional = {
            "attention": attention,
            "saved_rungs": self.saved_rungs and self.saved_rungs._asdict(),
        }
        at_once = config.runtime.runs_at_once or config.seeds
        return {
            "format": FORMAT,
            "command": config.command,
            "task": config.corpus.task,
            "metric": self.data.metric.title if self.data.dataset.posts else None,
            "devices": min(config.seeds, at_once, jax.device_count()),
            "seeds": config.seed_numbers,
            "data": self.data_summary | {key: value for key, value in digests.items() if value},
            "finished": False,
            "models": {name: record.to_json() for name, record in self.records.items()},
            "skipped": self.skipped,
            "notes": self.context.notes.lines,
            "config": {**dict(config.items()), **self.waiting_flags},
            **self.environment,
            **{key: value for key, value in optional.items() if value},
            **self.sections,
        }


StudyJob = Job[StudyConfig, ModelRecord]
EmbedJob = Job[EmbedConfig, EmbeddingRecord]


def open_job(config: Config, data: StudyData | None) -> Job[Config, Any]:
    """Reads all that the named and the stored models need, and writes nothing yet."""
    named = config.runtime.workdir
    stored = stored_job(Workdir(Path(named).expanduser())) if named else None
    reads = config.reads_beside(stored.models if stored else ())
    with hosts.failing_together():
        data = data or StudyData.load(config.corpus, config.runtime.cache, None, reads)
    workdir = Workdir(Path(named or _default_workdir(config, data)).expanduser())
    stored = stored_job(workdir)
    with hosts.failing_together():
        data = data.having(config.reads_beside(stored.models if stored else ()))
        summary = data.describe()
    if config.bfloat16 is None:  # a job keeps its precision on other devices
        bfloat16 = stored.settings["bfloat16"] if stored else prefers_bfloat16()
        config = replace(config, bfloat16=bfloat16)
    if stored and stored.command == config.command:
        unset = (flag for flag in LATER_SETTINGS[config.command] if flag not in config.changes())
        config = config.replacing({flag: stored.settings[flag] for flag in unset})
    context = Context(
        config.seed_numbers,
        config.corpus.data_seed,
        data.notes,
        cache_folder=config.runtime.cache,
        encoding=config.corpus.reading.encoding,
    )
    return Job(config, data, workdir, context, Digests(data.dataset.digest), summary)


def stored_job(workdir: Workdir) -> StoredJob | None:
    if (stored := workdir.stored_job()) and stored.is_from_0_2:
        raise InputError(
            f"{workdir.path} is from jaxsocial 0.2.0, whose split lets authors and copied texts "
            "leak into the test. It still predicts, reports and exports. To train, begin a new "
            "--workdir."
        )
    return stored


def _default_workdir(config: JobConfig, data: StudyData) -> str:
    """Names a folder after the settings and the data."""
    settings = {flag: one for flag, one in config.changes().items() if flag not in RUNTIME_FLAGS}
    if not config.bfloat16:
        settings.pop("bfloat16", None)
    parts = data.dataset.name, config.corpus.task, "+".join(config.written_models)
    readable = re.sub(r"[^\w+-]+", "_", "-".join(filter(None, parts)))[:80]
    return f"runs/{readable}-{digest_of(config.stored_name, settings, data.dataset.digest)[:10]}"
