"""The finished models of a workdir or an export."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from jaxsocial.embeddings.lexicon import Lexicon
from jaxsocial.errors import InputError
from jaxsocial.estimators.model import Model
from jaxsocial.estimators.table import BEST_TEXT, ESTIMATORS, restore_model
from jaxsocial.evaluation.metrics import Metric
from jaxsocial.evaluation.selection import best_on_validation
from jaxsocial.store.checkpoints import Checkpoint, load_checkpoint
from jaxsocial.store.results import read_results, results_in
from jaxsocial.store.workdir import CHECKPOINT, LEXICON, SCORED

MANIFEST = "model.json"


class SavedModel(NamedTuple):
    """A model, with what applying it must know of its study."""

    model: Model
    task: str
    metric: Metric
    keep_hashtags: bool
    simulated: bool

    def checkpoint(self) -> Checkpoint:
        description = {
            "task": self.task,
            "metric": self.metric.name,
            "classes": list(self.metric.classes),
            "keep_hashtags": self.keep_hashtags,
            "simulated": self.simulated,
        }
        return self.model.checkpoint() | Checkpoint(description, {})

    @classmethod
    def restore(cls, checkpoint: Checkpoint) -> "SavedModel":
        study = checkpoint.description
        metric = Metric(study["metric"], study["classes"])
        reading = study["keep_hashtags"], study["simulated"]
        return cls(restore_model(checkpoint), study["task"], metric, *reading)


@dataclass(frozen=True)
class SavedModels:
    folder: Path
    results: dict[str, Any]  # of an export, the few entries that it keeps

    @classmethod
    def at(cls, place: str | None) -> "SavedModels":
        manifest = Path(place or "", MANIFEST).expanduser()
        folder, results = (
            (manifest.parent, read_results(manifest)) if manifest.exists() else results_in(place)
        )
        if results["command"] != "run":
            raise InputError(f"{folder} holds the vectors of `embed`, and no classifier.")
        if results["config"].get("folds") and not results["config"].get("fold"):
            raise InputError(
                f"each fold has its own models. Name one, such as {folder / 'fold-1'}."
            )
        return cls(folder, results)

    def choose(self, asked: str | None) -> str:
        models = self.results["models"]
        if asked and asked not in models:
            raise InputError(f"--encoder={asked}: {self.folder} has only {', '.join(models)}.")
        learners = [name for name in ESTIMATORS if name not in ("frequency", BEST_TEXT)]
        best = self.results.get("exported") or best_on_validation(models, learners)
        return asked or best or next(iter(models))

    def load(self, name: str) -> SavedModel:
        return SavedModel.restore(load_checkpoint(self.folder / name / CHECKPOINT))

    @property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.folder / LEXICON)

    def validation(self, name: str) -> Checkpoint:
        """The validation posts' probabilities and labels."""
        scored = load_checkpoint(self.folder / name / SCORED)
        scored.arrays.pop("test", None)
        return scored
