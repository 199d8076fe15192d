"""Loading a corpus, training on it, and reporting."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from jaxsocial.api.common import Outcome, Place, Setting, logged, running, workdir_of
from jaxsocial.api.embeddings import Embeddings
from jaxsocial.data.config import DataConfig
from jaxsocial.errors import InputError
from jaxsocial.report.config import ReportConfig, joined_workdirs
from jaxsocial.runtime.config import RuntimeConfig
from jaxsocial.store.files import for_the_owner_alone
from jaxsocial.study.config import JobConfig, StudyConfig
from jaxsocial.study.embed.config import EmbedConfig

if TYPE_CHECKING:
    from jaxsocial.study.data import StudyData

Job = TypeVar("Job", bound=JobConfig)


@dataclass(frozen=True, repr=False)
class Corpus:
    """Posts and their network, as `load_corpus` returns them. Any number of jobs may use it."""

    _data: "StudyData"

    @property
    def summary(self) -> dict[str, Any]:
        """The `data` entry of results.json."""
        return self._data.describe()

    @property
    def notes(self) -> list[str]:
        """Remarks on the input: what was read, what was repeated, and what was left out."""
        return list(self._data.notes.lines)

    def __repr__(self) -> str:
        from jaxsocial.report.text import as_text, corpus_table, for_corpus

        summary = self.summary
        return as_text(for_corpus([corpus_table(summary)], summary))


class Study(Outcome):
    """The outcome of `train`. Its `results` are those of results.json. It prints as tables."""


def load_corpus(
    data: Place | Any = None,
    *,
    task: str = "hate",
    edges: Place | Any = None,
    timelines: Place | Any = None,
    author_labels: Place | Any = None,
    labelled: Place | Any = None,
    cache: Place | None = None,
    quiet: bool = False,
    **settings: Setting,
) -> Corpus:
    """Reads a corpus folder, a posts file, a public corpus by name, or tables in memory.

    A table is a pandas, Polars or Arrow frame, or a list of dicts. Without `data`, the corpus is
    simulated. `settings` are the flags that shape a corpus, such as `text_column` or `label_map`.
    """
    from jaxsocial.data.tables.frames import Frame
    from jaxsocial.study.data import StudyData

    frames = {}
    tables = {"posts": data, "edges": edges, "timelines": timelines, "author_labels": author_labels}
    tables["labelled"] = labelled
    for role, table in tables.items():
        if table is not None and not isinstance(table, str | os.PathLike):
            frames[role] = Frame(f"the {role}", [*table] if isinstance(table, Iterator) else table)
            table = frames[role].name
        settings["data" if role == "posts" else role] = table
    config = DataConfig.of({**settings, "task": task})
    named = RuntimeConfig.of({"cache": cache}).cache
    with logged(quiet), for_the_owner_alone():
        return Corpus(StudyData.load(config, named, frames))


def train(
    corpus: Corpus,
    *,
    encoder: str | Sequence[str] | None = None,
    seeds: int | None = None,
    workdir: Place | None = None,
    quiet: bool = False,
    **settings: Setting,
) -> Study:
    """Trains and tests classifiers, as `jaxsocial run` does. Calling it again resumes the job."""
    from jaxsocial.study.classify import run_study

    settings |= {"encoder": encoder, "seeds": seeds, "workdir": workdir}
    config = _job_config(StudyConfig, corpus, settings)
    with running(quiet):
        results, folder = run_study(config, corpus._data.for_another_job())
    return Study(folder.resolve(), results)


def embed(
    corpus: Corpus,
    *,
    method: str | Sequence[str] | None = None,
    seeds: int | None = None,
    workdir: Place | None = None,
    quiet: bool = False,
    **settings: Setting,
) -> Embeddings:
    """Trains word and user vectors, as `jaxsocial embed` does. `--lambda` is `lambda_` here."""
    from jaxsocial.study.embed.experiments import run_embedding_study

    settings |= {"method": method, "seeds": seeds, "workdir": workdir}
    config = _job_config(EmbedConfig, corpus, settings)
    with running(quiet):
        results, folder = run_embedding_study(config, corpus._data.for_another_job())
    return Embeddings(folder.resolve(), results)


def write_report(
    job: Study | Embeddings | Place | Sequence[Study | Embeddings | Place],
    *,
    output: Place | None = None,
    data: Place | Any = None,
    **settings: Setting,
) -> Path:
    """Writes a report as `jaxsocial report` does, and returns its path. `data` may be a frame."""
    from jaxsocial.report import writing

    file, frame = (data, None) if isinstance(data, str | os.PathLike) else (None, data)
    if isinstance(job, Sequence) and not isinstance(job, str):
        job = joined_workdirs(map(workdir_of, job))
    config = ReportConfig.of(
        {**settings, "workdir": workdir_of(job), "output": output, "data": file}
    )
    with for_the_owner_alone():
        return writing.write_report(config, frame)[0]


def _job_config(kind: type[Job], corpus: Corpus, settings: Mapping[str, Setting]) -> Job:
    if not isinstance(corpus, Corpus):
        raise InputError(f"expected what load_corpus returns, not a {type(corpus).__name__}.")
    corpus_settings = dict(corpus._data.config.items())
    if misplaced := sorted(corpus_settings.keys() & settings.keys()):
        raise InputError(f"{misplaced[0]} is a setting of load_corpus.")
    config = kind.of({"cache": corpus._data.cache, **corpus_settings, **settings})
    if config.runtime.distributed or config.runtime.coordinator:
        raise InputError("several hosts can be used only from the command line, not from Python.")
    return config
