"""A model's probabilities on the held-out posts, kept beside its checkpoint, and their scores."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.dataset import Network
from jaxsocial.data.reads import Reads
from jaxsocial.estimators.model import Model
from jaxsocial.evaluation.bootstrap import clusters_of
from jaxsocial.evaluation.metrics import ClassScores, Metric, class_scores, confusion_matrix
from jaxsocial.evaluation.pooling import calibration_error
from jaxsocial.runtime.progress import Notes
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.workdir import SCORED, Workdir
from jaxsocial.study.data import StudyData
from jaxsocial.training.outcome import for_every_seed
from jaxsocial.users.newcomers import NewEdges


class SeedPredictions(NamedTuple):
    seeds: Sequence[int]  # those that have a model
    probabilities: np.ndarray  # [seeds, test posts, classes]
    decision_weights: np.ndarray = np.ones(1)
    validation: np.ndarray | None = None  # the validation posts' probabilities

    @property
    def classes(self) -> np.ndarray:
        return np.argmax(self.probabilities * self.decision_weights, axis=2)

    @property
    def ensemble_classes(self) -> np.ndarray:
        return np.argmax(self.ensemble * self.decision_weights, axis=1)

    @property
    def ensemble(self) -> np.ndarray:
        return self.probabilities.mean(axis=0)

    def checkpoint(self) -> Checkpoint:
        description = {"seeds": list(self.seeds), "leanings": self.decision_weights.tolist()}
        return Checkpoint(description, {"test": self.probabilities, "validation": self.validation})

    @classmethod
    def restore(cls, checkpoint: Checkpoint) -> "SeedPredictions":
        description, arrays = checkpoint
        weights = np.array(description.get("leanings", [1.0]))
        return cls(description["seeds"], arrays["test"], weights, arrays["validation"])


class Pooled(NamedTuple):
    """A rung of the verdict, on the test posts."""

    probabilities: np.ndarray
    decision_weights: np.ndarray
    weights: Mapping[str, float]  # each member's share of the spread of the pooled scores

    @property
    def predictions(self) -> np.ndarray:
        return np.argmax(self.probabilities * self.decision_weights, axis=1)


def predict_held_out(
    model: Model, corpus: Corpus, data: StudyData, network: Network
) -> SeedPredictions:
    validation = model.validation_probabilities(corpus.posts(data.split.validation.rows))
    test = predict_test(model, corpus, data.test.rows, network)
    return SeedPredictions(model.seeds, test, model.decision_weights, validation.astype(float))


def predict_test(model: Model, corpus: Corpus, rows: np.ndarray, network: Network) -> np.ndarray:
    """Edges from after training reach the model as new ones reach `predict`."""
    test = model.probabilities(corpus.posts(rows)).astype(float)
    for posts, graph, arc_weights in network.arrivals if Reads.GRAPH in model.reads else ():
        wider, _ = model.with_edges(NewEdges(graph, arc_weights))
        test[:, posts] = wider.probabilities(corpus.posts(rows[posts]))
    return test


def save_scored(name: str, predictions: SeedPredictions, data: StudyData, workdir: Workdir) -> None:
    """With the validation posts' labels and authors, for choosing a threshold later."""
    validation = data.split.validation
    authors = clusters_of(data.corpus.author_ids(validation.rows))
    arrays = {"validation_labels": validation.labels, "validation_authors": authors}
    workdir.save(name, predictions.checkpoint() | Checkpoint({}, arrays), SCORED)


def scores_of(
    predictions: SeedPredictions, labels: np.ndarray, metric: Metric, seeds: Sequence[int]
) -> dict[str, Any]:
    """For a model's record in results.json."""

    def listed(values: Sequence[float]) -> list[float | None]:
        return for_every_seed(values, predictions.seeds, seeds)

    runs = predictions.classes
    by_seed = [class_scores(confusion_matrix(labels, run, len(metric.classes))) for run in runs]
    return {
        "test": listed([metric(labels, run) for run in runs]),
        "ensemble_test": metric(labels, predictions.ensemble_classes),
        "calibration_error": calibration_error(predictions.ensemble, labels),
        "per_class": {
            label: dict(zip(ClassScores._fields, map(listed, scores.tolist()), strict=True))
            for label, scores in zip(metric.classes, np.transpose(by_seed), strict=True)
        },
    }


def single_class_seeds(
    model: str, seeds: Sequence[int], classes: np.ndarray, notes: Notes
) -> list[int]:
    """Those whose row of predicted test `classes` is all one class."""
    stuck = np.array(seeds)[np.ptp(classes, axis=1) == 0].tolist()
    if stuck:
        notes.add(
            f"Warning: {model} predicts a single class for every test post "
            f"(seeds {', '.join(map(str, stuck))})."
        )
    return stuck
