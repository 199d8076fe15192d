"""A model's probabilities on the held-out posts, kept beside its checkpoint."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.evaluation.metrics import ClassScores, Metric, class_scores, confusion_matrix
from jaxsocial.pipeline.encoders import probabilities
from jaxsocial.pipeline.inputs import Inputs
from jaxsocial.pipeline.trained import TrainedModel, for_every_seed
from jaxsocial.pipeline.workdir import Workdir
from jaxsocial.runtime.checkpoints import Checkpoint, load_checkpoint, save_checkpoint

SCORED = "scored"


class Guesses(NamedTuple):
    seeds: list[int]  # those that have a model
    probabilities: np.ndarray  # [seeds, test posts, classes]

    @property
    def classes(self) -> np.ndarray:
        return self.probabilities.argmax(axis=2)

    @property
    def ensemble(self) -> np.ndarray:
        return self.probabilities.mean(axis=0)


def score_model(name: str, model: TrainedModel, inputs: Inputs, workdir: Workdir) -> Guesses:
    """The validation posts' probabilities are for choosing a threshold later."""
    arrays = {
        split: probabilities(model, inputs.posts(split)).astype(float, copy=False)
        for split in ("validation", "test")
    }
    arrays["validation_labels"] = inputs.labels("validation")
    scored = Checkpoint({"seeds": model.description["seeds"]}, arrays)
    workdir.at(f"{name}/{SCORED}", lambda folder: save_checkpoint(folder, scored))
    return Guesses(model.description["seeds"], arrays["test"])


def stored_guesses(name: str, inputs: Inputs, workdir: Workdir) -> Guesses:
    """Computed again for a model of release 0.1, which kept none."""
    if not workdir.at(f"{name}/{SCORED}", Path.exists):
        return score_model(name, workdir.load_model(name), inputs, workdir)
    description, arrays = workdir.at(f"{name}/{SCORED}", lambda f: list(load_checkpoint(f)))
    return Guesses(description["seeds"], arrays["test"])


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
        "ensemble_test": metric(labels, guesses.ensemble.argmax(axis=1)),
        "per_class": {
            label: dict(zip(ClassScores._fields, map(listed, scores.tolist()), strict=True))
            for label, scores in zip(metric.classes, np.transpose(by_seed), strict=True)
        },
    }
