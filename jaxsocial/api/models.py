"""Loading, applying and exporting a trained model."""

import threading
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jaxsocial.api.common import Place, Setting, running, source_of, workdir_of
from jaxsocial.api.jobs import Study
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes
from jaxsocial.serving.config import ExportConfig, PredictConfig
from jaxsocial.store.files import for_the_owner_alone

if TYPE_CHECKING:
    from jaxsocial.serving.loaded import Loaded

_THRESHOLDS = {"threshold", "precision"}


@dataclass(frozen=True)
class Predictions:
    """The outcome of `predict`: a row for each post, and a score if some posts have labels."""

    rows: list[dict[str, Any]] = field(repr=False)  # empty if they went to a file
    count: int
    score: float | None  # in the task's metric, on the posts that have a label
    notes: list[str]


@dataclass(frozen=True, repr=False)
class LoadedModel:
    """A model in memory, from `load_model`. Threads may share it: calls run one at a time."""

    _loaded: "Loaded"
    _settings: Mapping[str, Setting]
    _lock: threading.Lock

    @property
    def encoder(self) -> str:
        return self._loaded.name

    @property
    def classes(self) -> list[str]:
        return list(self._loaded.metric.classes)

    def predict(
        self,
        posts: Place | Any,
        *,
        edges: Place | Any = None,
        timelines: Place | Any = None,
        output: Place | None = None,
        **settings: Setting,
    ) -> Predictions:
        """Classifies posts, as `jaxsocial.predict` does. No call changes what the next one gets."""
        from jaxsocial.serving.prediction import predict

        config = self._config(settings | {"output": output})
        given = {"posts": posts, "edges": edges, "timelines": timelines}
        given["labelled"] = config.tables.labelled
        tables = {
            role: source_of(role, table) for role, table in given.items() if table is not None
        }
        writes = config.output or config.findings.authors or config.findings.shares
        with self._lock, for_the_owner_alone() if writes else nullcontext():
            return Predictions(*predict(self._loaded, config, tables, keeps_rows=True)[:-1])

    def with_edges(self, edges: Place | Any, **settings: Setting) -> "LoadedModel":
        """Returns another model, which knows these edges too. This one stays as it is."""
        from jaxsocial.data.new_posts import NewPosts

        source = source_of("edges", edges)
        given = self._config(settings).tables
        notes = Notes()
        with self._lock:
            reading = NewPosts(source, given, self._loaded.saved.job.reading, notes).reading
            return replace(self, _loaded=self._loaded.with_edges(source, [], reading, notes))

    def _config(self, settings: Mapping[str, Setting]) -> PredictConfig:
        if fixed := sorted(settings.keys() & {"workdir", "encoder", "seed"}):
            raise InputError(f"{fixed[0]} is a setting of load_model.")
        replaced = _THRESHOLDS if settings.keys() & _THRESHOLDS else set()
        defaults = {flag: value for flag, value in self._settings.items() if flag not in replaced}
        return PredictConfig.of({**defaults, **settings})

    def __repr__(self) -> str:
        return f"LoadedModel({self.encoder}, of {self._loaded.saved.folder})"


def load_model(
    model: Study | Place,
    encoder: str | None = None,
    *,
    seed: int | None = None,
    **settings: Setting,
) -> LoadedModel:
    """Reads a study's, a workdir's or an export's model once, for any number of predictions.

    `settings`, such as `threshold`, are the defaults of its `predict`.
    """
    from jaxsocial.serving.loaded import Loaded
    from jaxsocial.serving.saved import SavedModels

    fixed = {"workdir": workdir_of(model), "output": None, "encoder": encoder, "seed": seed}
    config = PredictConfig.of({**settings, **fixed})
    with running(quiet=True):
        loaded = Loaded(SavedModels.at(config.workdir), config.encoder, config.seed)
    return LoadedModel(loaded, settings, threading.Lock())


def predict(
    model: Study | Place,
    posts: Place | Any,
    *,
    edges: Place | Any = None,
    timelines: Place | Any = None,
    output: Place | None = None,
    quiet: bool = False,
    **settings: Setting,
) -> Predictions:
    """Classifies posts with a study's, a workdir's or an export's model, like `jaxsocial predict`.

    With `output`, the rows stream into that CSV file, and are not kept.
    """
    given: Any = settings
    loaded = load_model(model, **given)
    with running(quiet):
        return loaded.predict(posts, edges=edges, timelines=timelines, output=output)


def export(model: Study | Place, output: Place, **settings: Setting) -> Path:
    """Copies a model into its own folder, as `jaxsocial export` does, and returns that."""
    from jaxsocial.serving.export import export_model

    config = ExportConfig.of({**settings, "workdir": workdir_of(model), "output": output})
    with for_the_owner_alone():
        return export_model(config)
