"""The finished models of a workdir or an export."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from jaxsocial.embeddings.lexicon import Lexicon
from jaxsocial.errors import Damaged, InputError
from jaxsocial.estimators.model import Model
from jaxsocial.estimators.table import BEST_TEXT, ESTIMATORS, restore_model
from jaxsocial.evaluation.metrics import Metric
from jaxsocial.evaluation.selection import best_on_validation
from jaxsocial.serving.trained_texts import TrainedTexts
from jaxsocial.serving.user_names import UserNames
from jaxsocial.store.checkpoints import Checkpoint, load_checkpoint
from jaxsocial.store.checksums import is_whole
from jaxsocial.store.results import FINAL_MODELS, is_from_0_2, read_results, results_in
from jaxsocial.store.workdir import CHECKPOINT, LEXICON, SCORED, TRAINED_TEXTS

MANIFEST, THRESHOLD = "model.json", "threshold"
_FOR_AN_EXPORT = "Copy the folder again, or export the model again from its workdir."
_FOR_A_WORKDIR = "Repeat the job's command, which makes it again."
_FOR_0_2 = "Restore it from a copy, or train in a new --workdir."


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
        if manifest.exists() and not is_whole(manifest.parent):
            raise InputError(f"{manifest} is damaged. {_FOR_AN_EXPORT}")
        folder, results = (
            (manifest.parent, read_results(manifest)) if manifest.exists() else results_in(place)
        )
        if results["command"] != "run":
            raise InputError(f"{folder} holds the vectors of `embed`, and no classifier.")
        is_whole_study = results["config"].get("folds") and not results["config"].get("fold")
        if is_whole_study and not results.get(FINAL_MODELS, "exported" in results):
            advice = "" if is_from_0_2(results) else ", or repeat the job's command, which fits one"
            raise InputError(
                f"{folder} has no final model. Name a fold, such as {folder / 'fold-1'}{advice}."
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
        return SavedModel.restore(self._checkpoint(name, CHECKPOINT))

    def user_names(self, model: Model) -> UserNames:
        are_handles = self.results["data"].get("ids_are_handles", False)
        return UserNames(model.contents.users, are_handles, self.results.get("salt"))

    @property
    def trained_texts(self) -> TrainedTexts | None:
        """An earlier release kept no record of them."""
        if not self.results.get("records_texts", "finished" in self.results):
            return None
        return TrainedTexts.restore(self._checkpoint(TRAINED_TEXTS, CHECKPOINT))

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Gives damage its remedy."""
        try:
            yield
        except Damaged as damage:
            remedy = _FOR_AN_EXPORT if "exported" in self.results else _FOR_A_WORKDIR
            remedy = _FOR_0_2 if is_from_0_2(self.results) else remedy
            raise InputError(f"{damage} {remedy}") from damage

    @property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.folder / LEXICON, is_from_0_2(self.results))

    def validation(self, name: str) -> Checkpoint:
        """The validation posts' probabilities and labels."""
        scored = self._checkpoint(name, SCORED)
        scored.arrays.pop("test", None)
        return scored

    def _checkpoint(self, *names: str) -> Checkpoint:
        with self.reading():
            return load_checkpoint(self.folder.joinpath(*names))
