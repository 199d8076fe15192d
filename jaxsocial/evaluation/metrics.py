"""The tasks' metrics (paper A, Eq. 4 and 5), all read off a confusion matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class ClassScores(NamedTuple):
    precision: np.ndarray
    recall: np.ndarray
    f1: np.ndarray


def confusion_matrix(labels: np.ndarray, predictions: np.ndarray, classes: int) -> np.ndarray:
    """Counts [true class, predicted class]."""
    cells = np.bincount(labels * classes + predictions, minlength=classes * classes)
    return cells.reshape(classes, classes)


def class_scores(confusion: np.ndarray) -> ClassScores:
    """Precision, recall and F1 of each class; 0 where the denominator is."""
    hits, predicted, actual = np.diag(confusion), confusion.sum(0), confusion.sum(1)
    return ClassScores(
        precision=hits / np.maximum(predicted, 1),
        recall=hits / np.maximum(actual, 1),
        f1=2 * hits / np.maximum(predicted + actual, 1),
    )


@dataclass(frozen=True)
class Metric:
    """`accuracy`, `mean_recall`, `macro_f1`, or `f1:A,B` for the mean F1 of the named classes."""

    name: str
    classes: Sequence[str]

    @property
    def named_classes(self) -> list[str]:
        return self.name.removeprefix("f1:").split(",") if self.name.startswith("f1:") else []

    @property
    def title(self) -> str:
        if named := self.named_classes:
            return f"{'mean ' * (len(named) > 1)}F1 of {' and '.join(named)}"
        return self.name.replace("macro_f1", "macro-F1").replace("_", " ")

    def __call__(self, labels: np.ndarray, predictions: np.ndarray) -> float:
        confusion = confusion_matrix(labels, predictions, len(self.classes))
        scores = class_scores(confusion)
        if self.name == "accuracy":
            return float(np.trace(confusion) / confusion.sum())
        if self.name == "mean_recall":
            return float(scores.recall[confusion.sum(1) > 0].mean())
        if self.name == "macro_f1":
            return float(scores.f1[confusion.sum(0) + confusion.sum(1) > 0].mean())
        return float(scores.f1[[self.classes.index(name) for name in self.named_classes]].mean())
