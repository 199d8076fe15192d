"""A model's probabilities on the held-out posts, kept beside its checkpoint."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.evaluation.metrics import ClassScores, Metric, class_scores, confusion_matrix
from jaxsocial.evaluation.pooling import calibration_error
from jaxsocial.pipeline.encoders import probabilities
from jaxsocial.pipeline.inputs import Inputs
from jaxsocial.pipeline.trained import TrainedModel, for_every_seed
from jaxsocial.pipeline.workdir import Workdir
from jaxsocial.store.checkpoints import Checkpoint, load_checkpoint, save_checkpoint

SCORED = "scored"


class Guesses(NamedTuple):
    seeds: list[int]  # those that have a model
    probabilities: np.ndarray  # [seeds, test posts, classes]
    leanings: np.ndarray | float = 1.0  # a factor for each class, by which a model decides

    @classmethod
    def of(cls, description: Mapping[str, Any], probabilities: np.ndarray) -> "Guesses":
        return cls(description["seeds"], probabilities, leanings_in(description))

    @property
    def classes(self) -> np.ndarray:
        return np.argmax(self.probabilities * self.leanings, axis=2)

    @property
    def ensemble_classes(self) -> np.ndarray:
        return np.argmax(self.ensemble * self.leanings, axis=1)

    @property
    def ensemble(self) -> np.ndarray:
        return self.probabilities.mean(axis=0)


def leanings_in(description: Mapping[str, Any]) -> np.ndarray:
    return np.asarray(description.get("leanings", 1.0))


def deciding_entries(description: Mapping[str, Any]) -> dict[str, Any]:
    """What `Guesses.of` reads of a model's description."""
    return {key: description[key] for key in ("seeds", "leanings") if key in description}


def score_model(name: str, model: TrainedModel, inputs: Inputs, workdir: Workdir) -> Guesses:
    """The validation posts' probabilities are for choosing a threshold later."""
    arrays = {
        split: probabilities(model, inputs.posts(split)).astype(float, copy=False)
        for split in ("validation", "test")
    }
    arrays["validation_labels"] = inputs.labels("validation")
    scored = Checkpoint(deciding_entries(model.description), arrays)
    workdir.at(f"{name}/{SCORED}", lambda folder: save_checkpoint(folder, scored))
    return Guesses.of(model.description, arrays["test"])


def stored_guesses(name: str, inputs: Inputs, workdir: Workdir) -> Guesses:
    """Computed again for a model of release 0.1, which kept none."""
    if not workdir.at(f"{name}/{SCORED}", Path.exists):
        return score_model(name, workdir.load_model(name), inputs, workdir)
    description, arrays = workdir.at(f"{name}/{SCORED}", lambda f: list(load_checkpoint(f)))
    return Guesses.of(description, arrays["test"])


def scores_of(
    guesses: Guesses, labels: np.ndarray, metric: Metric, seeds: Sequence[int]
) -> dict[str, Any]:
    """For a model's record in results.json."""

    def listed(values: Sequence[float]) -> list[float | None]:
        return for_every_seed(values, guesses.seeds, seeds)

    runs = guesses.classes
    by_seed = [class_scores(confusion_matrix(labels, run, len(metric.classes))) for run in runs]
    return {
        "test": listed([metric(labels, run) for run in runs]),
        "ensemble_test": metric(labels, guesses.ensemble_classes),
        "calibration_error": calibration_error(guesses.ensemble, labels),
        "per_class": {
            label: dict(zip(ClassScores._fields, map(listed, scores.tolist()), strict=True))
            for label, scores in zip(metric.classes, np.transpose(by_seed), strict=True)
        },
    }
