"""The tasks' metrics (paper A, Eq. 4 and 5), all read off a confusion matrix."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

METRICS = "accuracy, macro_f1, mean_recall, or f1: and some of the labels"


class ClassScores(NamedTuple):
    precision: np.ndarray
    recall: np.ndarray
    f1: np.ndarray


def confusion_matrix(labels: np.ndarray, predictions: np.ndarray, classes: int) -> np.ndarray:
    """Counts posts, as [true class, predicted class]."""
    cells = np.bincount(labels * classes + predictions, minlength=classes * classes)
    return cells.reshape(classes, classes)


def class_scores(confusion: np.ndarray) -> ClassScores:
    """Returns each class's precision, recall and F1, with 0 where a denominator is 0."""
    return _scores(np.diag(confusion), confusion.sum(0), confusion.sum(1))


def _scores(hits: np.ndarray, predicted: np.ndarray, actual: np.ndarray) -> ClassScores:
    return ClassScores(
        precision=hits / np.maximum(predicted, 1),
        recall=hits / np.maximum(actual, 1),
        f1=2 * hits / np.maximum(predicted + actual, 1),
    )


@dataclass(frozen=True)
class Metric:
    """A score: `accuracy`, `mean_recall`, `macro_f1`, or `f1:A,B`, the mean F1 of A and B."""

    name: str
    classes: Sequence[str]

    @classmethod
    def named(
        cls, name: str, classes: Sequence[str], spelled: Callable[[str], str] = str.strip
    ) -> "Metric | None":
        """Parses a metric's name, or returns None. `spelled` normalises the labels in it."""
        if name.lower().startswith("f1:"):
            labels = list(map(spelled, name[3:].split(",")))
            return cls("f1:" + ",".join(labels), classes) if {*labels} <= {*classes} else None
        name = name.lower().replace("-", "_")
        return cls(name, classes) if name in ("accuracy", "macro_f1", "mean_recall") else None

    @property
    def named_classes(self) -> list[str]:
        return self.name.removeprefix("f1:").split(",") if self.name.startswith("f1:") else []

    @property
    def title(self) -> str:
        if named := self.named_classes:
            return f"{'mean ' * (len(named) > 1)}F1 of {' and '.join(named)}"
        return self.name.replace("macro_f1", "macro-F1").replace("_", " ")

    @property
    def flagged_class(self) -> int | None:
        """The index of the positive class, if the task is to detect one class."""
        named = self.named_classes if len(self.named_classes) == 1 else ["hateful"]
        return self.classes.index(named[0]) if named[0] in self.classes else None

    def __call__(self, labels: np.ndarray, predictions: np.ndarray) -> float:
        return self.of_confusion(confusion_matrix(labels, predictions, len(self.classes)))

    def of_confusion(self, confusion: np.ndarray) -> float:
        return float(self.of_counts(np.diag(confusion), confusion.sum(0), confusion.sum(1)))

    def of_counts(self, hits: np.ndarray, predicted: np.ndarray, actual: np.ndarray) -> np.ndarray:
        """Computes the score from counts whose last axis is the class."""
        if self.name == "accuracy":
            return hits.sum(axis=-1) / actual.sum(axis=-1)
        scores = _scores(hits, predicted, actual)
        if self.name == "mean_recall":
            return scores.recall.sum(axis=-1) / (actual > 0).sum(axis=-1)
        if self.name == "macro_f1":
            return scores.f1.sum(axis=-1) / (predicted + actual > 0).sum(axis=-1)
        return scores.f1[..., [self.classes.index(name) for name in self.named_classes]].mean(-1)


class Tallies(NamedTuple):
    """A metric's counts for each unit (a cluster of posts), as [seeds * classes, units]."""

    hits: sparse.csr_array
    predicted: sparse.csr_array
    actual: sparse.csr_array

    @classmethod
    def of(
        cls, metric: Metric, labels: np.ndarray, units: np.ndarray, runs: np.ndarray
    ) -> "Tallies":
        classes = len(metric.classes)

        def tally(classified: np.ndarray, counted: np.ndarray | bool = True) -> sparse.csr_array:
            cells = (classified + classes * np.arange(len(classified))[:, None]).ravel()
            ones = np.broadcast_to(counted, classified.shape).ravel().astype(float)
            places = cells, np.tile(units, len(classified))
            return sparse.csr_array((ones, places), (len(classified) * classes, units.max() + 1))

        return cls(tally(runs, runs == labels), tally(runs), tally(labels[None]))

    def counts(self, weights: np.ndarray) -> list[np.ndarray]:
        """Sums the units by `weights` [samples, units], into counts [samples, seeds, classes]."""
        shape = len(weights), -1, self.actual.shape[0]
        return [(tally @ weights.T).T.reshape(shape) for tally in self]
