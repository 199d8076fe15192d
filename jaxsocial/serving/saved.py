"""The finished models of a workdir or an export."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from jaxsocial.embeddings.lexicon import Lexicon
from jaxsocial.errors import Damaged, InputError
from jaxsocial.estimators.ensemble.stacked_model import rung_in
from jaxsocial.estimators.model import Model
from jaxsocial.estimators.table import BEST, BEST_TEXT, MODEL_NAMES, RUNGS, TEXT, restore_model
from jaxsocial.evaluation.metrics import Metric
from jaxsocial.serving.decisions import PARTS
from jaxsocial.serving.trained_texts import TrainedTexts
from jaxsocial.store.checkpoints import Checkpoint, load_checkpoint
from jaxsocial.store.checksums import is_whole
from jaxsocial.store.records import best_on_validation
from jaxsocial.store.results import StoredJob, read_results, results_in
from jaxsocial.store.workdir import CHECKPOINT, LEXICON, SCORED, TRAINED_TEXTS

MANIFEST = "model.json"
_FOR_AN_EXPORT = "Copy the folder again, or export the model again from its workdir."
_FOR_A_WORKDIR = "Repeat the job's command, which makes it again."
_FOR_0_2 = "Restore it from a copy, or train in a new --workdir."


class Export(NamedTuple):
    """What an export's model.json has beside its excerpt of results.json, under these names."""

    exported: str  # the model
    salt: str | None = None  # of the hashes that stand for users' ids
    threshold: dict[str, Any] | None = None
    records_texts: bool = False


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
    job: StoredJob
    export: Export | None = None

    @classmethod
    def at(cls, place: str | None) -> "SavedModels":
        if (manifest := Path(place or "", MANIFEST).expanduser()).exists():
            if not is_whole(manifest.parent):
                raise InputError(f"{manifest} is damaged. {_FOR_AN_EXPORT}")
            content = read_results(manifest)
            export = Export(**{key: content[key] for key in Export._fields if key in content})
            return cls(manifest.parent, StoredJob.of(content), export)
        folder, results = results_in(place)
        if (job := StoredJob.of(results)).command != "run":
            raise InputError(f"{folder} holds the vectors of `embed`, and no classifier.")
        if job.settings.get("folds") and not (job.settings.get("fold") or job.has_final_models):
            advice = "" if job.is_from_0_2 else ", or repeat the job's command, which fits one"
            raise InputError(
                f"{folder} has no final model. Name a fold, such as {folder / 'fold-1'}{advice}."
            )
        return cls(folder, job)

    def choose(self, asked: str | None, by_seed: bool = False) -> str:
        """Names the model to use: by default the top rung, or else the best on validation.

        All seeds share the rungs, so a choice `by_seed` is among the job's own models.
        """
        records, rungs = self.job.records, self.job.saved_rungs
        names = [*records, *(rungs.test if rungs else ())]
        if asked and asked not in names:
            raise InputError(f"--encoder={asked}: {self.folder} has only {', '.join(names)}.")
        if chosen := asked or (self.export and self.export.exported):
            return chosen
        if rungs and not by_seed:
            return rungs.folder
        learners = [name for name in MODEL_NAMES if name not in ("frequency", BEST_TEXT)]
        return best_on_validation(records, learners) or names[0]

    def rung_named(self, name: str) -> str | None:
        """Returns the saved rung that a model's name stands for, if it does for one."""
        if not (rungs := self.job.saved_rungs):
            return None
        return {BEST: [*rungs.test][-1], BEST_TEXT: TEXT}.get(name, name if name in RUNGS else None)

    def load(self, name: str) -> SavedModel:
        rung, rungs = self.rung_named(name), self.job.saved_rungs
        saved = SavedModel.restore(
            self._checkpoint(rungs.folder if rung and rungs else name, CHECKPOINT)
        )
        return saved._replace(model=rung_in(saved.model, rung)) if rung else saved

    @property
    def trained_texts(self) -> TrainedTexts | None:
        """The record of the training texts, which release 0.2.0 did not keep."""
        if not (self.export.records_texts if self.export else not self.job.is_from_0_2):
            return None
        return TrainedTexts.restore(self._checkpoint(TRAINED_TEXTS, CHECKPOINT))

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Adds the remedy to any message about damage."""
        try:
            yield
        except Damaged as damage:
            remedy = _FOR_0_2 if self.job.is_from_0_2 else _FOR_A_WORKDIR
            raise InputError(f"{damage} {_FOR_AN_EXPORT if self.export else remedy}") from damage

    @property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.folder / LEXICON, self.job.is_from_0_2)

    def scored(self, name: str) -> Checkpoint:
        """Loads the held-out posts' probabilities, labels and authors."""
        described, arrays = self._checkpoint(name, SCORED)
        parts = tuple(part for part in PARTS if f"{part}_labels" in arrays)
        kept = {key: array for key, array in arrays.items() if key.startswith(parts)}
        return Checkpoint({"seeds": described["seeds"]}, kept)

    def _checkpoint(self, *names: str) -> Checkpoint:
        with self.reading():
            return load_checkpoint(self.folder.joinpath(*names))
