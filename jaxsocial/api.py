"""The Python interface. Keywords are the commands' flags, and JAX is imported at the first call."""

import logging
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from jaxsocial.data.config import DataConfig
from jaxsocial.errors import InputError
from jaxsocial.report.config import ReportConfig, joined_workdirs
from jaxsocial.runtime.config import RuntimeConfig
from jaxsocial.runtime.progress import logging_to_stderr
from jaxsocial.serving.config import ExportConfig, PredictConfig
from jaxsocial.store.files import for_the_owner_alone
from jaxsocial.study.config import EmbedConfig, JobConfig, StudyConfig

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

    from jaxsocial.data.tables.table import Source
    from jaxsocial.study.data import StudyData

Place = str | os.PathLike[str]
Setting = Place | int | float | bool | Sequence[str | int | float] | Mapping[Any, str] | None
Job = TypeVar("Job", bound=JobConfig)


@dataclass(frozen=True, repr=False)
class Corpus:
    """What `load_corpus` returns. It serves any number of jobs."""

    _data: "StudyData"

    @property
    def summary(self) -> dict[str, Any]:
        """The `data` entry of results.json."""
        return self._data.describe()

    @property
    def notes(self) -> list[str]:
        """What was read, repeated or left out."""
        return list(self._data.notes.lines)

    def __repr__(self) -> str:
        from jaxsocial.report.text import as_text, corpus_table

        return as_text([corpus_table(self.summary)])


@dataclass(frozen=True, repr=False)
class _Outcome:
    workdir: Path
    results: dict[str, Any]
    _tables: str = field(compare=False)

    @property
    def scores(self) -> dict[str, list[float | None]]:
        """Each model's test score for each seed. None marks a seed that diverged."""
        return {name: record["test"] for name, record in self.results["models"].items()}

    @property
    def verdict(self) -> str:
        """Whether the network, or the user vectors, help, in a few sentences."""
        return self.results["evidence"]["verdict"]["sentence"]

    def __repr__(self) -> str:
        return self._tables


class Study(_Outcome):
    """What `train` returns. `results` is the content of results.json, and it prints as tables."""


@dataclass(frozen=True)
class Predictions:
    """What `predict` returns."""

    rows: list[dict[str, Any]] = field(repr=False)  # empty if they went to a file
    count: int
    score: float | None  # in the task's metric, on the posts that have a label
    notes: list[str]


class Embeddings(_Outcome):
    """What `embed` returns. `results` is the content of results.json, and it prints as tables."""

    def words(self, method: str) -> "KeyedVectors":
        """The first seed's word vectors."""
        return self._vectors(method, "words")

    def users(self, method: str) -> "KeyedVectors":
        """The first seed's vectors of the users who have one."""
        return self._vectors(method, "users")

    def _vectors(self, method: str, table: str) -> "KeyedVectors":
        from jaxsocial.embeddings.stored import stored_vectors

        return stored_vectors(self.workdir, method, table)


def load_corpus(
    data: Place | Any = None,
    *,
    task: str = "hate",
    edges: Place | Any = None,
    timelines: Place | Any = None,
    author_labels: Place | Any = None,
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
    for role, table in tables.items():
        if table is not None and not isinstance(table, str | os.PathLike):
            frames[role] = Frame(f"the {role}", [*table] if isinstance(table, Iterator) else table)
            table = frames[role].name
        settings["data" if role == "posts" else role] = table
    config = DataConfig.of({**settings, "task": task})
    named = RuntimeConfig.of({"cache": cache}).cache
    with _logging(quiet), for_the_owner_alone():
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
    """Does what `jaxsocial run` does, and carries on in the same way if it is called again."""
    from jaxsocial.report.study_tables import study_tables
    from jaxsocial.study.classify import run_study

    settings |= {"encoder": encoder, "seeds": seeds, "workdir": workdir}
    config = _job_config(StudyConfig, corpus, settings)
    with _running(quiet):
        results, folder = run_study(config, corpus._data.for_another_job())
    return Study(folder.resolve(), results, study_tables(results))


def embed(
    corpus: Corpus,
    *,
    method: str | Sequence[str] | None = None,
    seeds: int | None = None,
    workdir: Place | None = None,
    quiet: bool = False,
    **settings: Setting,
) -> Embeddings:
    """Does what `jaxsocial embed` does. `--lambda` is `lambda_`."""
    from jaxsocial.report.embedding_tables import embedding_tables
    from jaxsocial.study.embed import run_embedding_study

    settings |= {"method": method, "seeds": seeds, "workdir": workdir}
    config = _job_config(EmbedConfig, corpus, settings)
    with _running(quiet):
        results, folder = run_embedding_study(config, corpus._data.for_another_job())
    return Embeddings(folder.resolve(), results, embedding_tables(results))


def predict(
    model: Study | Place,
    posts: Place | Any,
    *,
    edges: Place | Any = None,
    output: Place | None = None,
    quiet: bool = False,
    **settings: Setting,
) -> Predictions:
    """Does what `jaxsocial predict` does, with a study, a workdir or an exported folder.

    With `output`, the rows stream into that CSV file, and memory stays bounded.
    """
    from jaxsocial.serving.prediction import Prediction

    config = PredictConfig.of({**settings, **_folders(model, output)})
    with _running(quiet):
        job = Prediction(
            config, _source("posts", posts), None if edges is None else _source("edges", edges)
        )
        header, rows = job.predictor.header, []
        if output is None:
            rows = [dict(zip(header, row, strict=True)) for row in job.rows()]
        else:
            job.write()
    return Predictions(rows, job.count, job.score, job.notes.lines)


def write_report(
    job: Study | Embeddings | Place | Sequence[Study | Embeddings | Place],
    *,
    output: Place | None = None,
    data: Place | Any = None,
    **settings: Setting,
) -> Path:
    """Does what `jaxsocial report` does, and returns the page. `data` may be a table in memory."""
    from jaxsocial.report import writing

    file, frame = (data, None) if isinstance(data, str | os.PathLike) else (None, data)
    if isinstance(job, Sequence) and not isinstance(job, str):
        job = joined_workdirs(_folders(one, None)["workdir"] for one in job)
    config = ReportConfig.of({**settings, **_folders(job, output), "data": file})
    with for_the_owner_alone():
        return writing.write_report(config, frame)[0]


def export(
    model: Study | Place, output: Place, *, encoder: str | None = None, personal_data: bool = False
) -> Path:
    """Does what `jaxsocial export` does, and returns the new folder."""
    from jaxsocial.serving.export import export_model

    settings = {"encoder": encoder, "personal_data": personal_data, **_folders(model, output)}
    with for_the_owner_alone():
        return export_model(ExportConfig.of(settings))


def _folders(job: _Outcome | Place, output: Place | None) -> dict[str, Setting]:
    return {"workdir": job.workdir if isinstance(job, _Outcome) else job, "output": output}


def _source(role: str, table: Place | Any) -> "Source":
    from jaxsocial.data.tables.frames import Frame

    if isinstance(table, str | os.PathLike):
        return Path(table).expanduser()
    return Frame(f"the {role}", table)


def _job_config(kind: type[Job], corpus: Corpus, settings: Mapping[str, Setting]) -> Job:
    if not isinstance(corpus, Corpus):
        raise InputError(f"expected what load_corpus returns, not a {type(corpus).__name__}.")
    of_corpus = dict(corpus._data.config.items())
    if misplaced := sorted(of_corpus.keys() & settings.keys()):
        raise InputError(f"{misplaced[0]} is a setting of load_corpus.")
    config = kind.of({"cache": corpus._data.cache, **of_corpus, **settings})
    if config.runtime.distributed or config.runtime.coordinator:
        raise InputError("several hosts are joined by the commands, and not from Python.")
    return config


def _logging(quiet: bool) -> Any:
    return logging_to_stderr(logging.WARNING if quiet else logging.INFO)


@contextmanager
def _running(quiet: bool) -> Iterator[None]:
    """Unlike a command, this leaves the process's allocator as it is."""
    from jaxsocial.runtime.cpu import use_every_core
    from jaxsocial.runtime.interrupts import handling_signals

    with suppress(RuntimeError):  # the program has used JAX already
        use_every_core()
    is_main = threading.current_thread() is threading.main_thread()
    with _logging(quiet), for_the_owner_alone(), handling_signals() if is_main else nullcontext():
        yield
