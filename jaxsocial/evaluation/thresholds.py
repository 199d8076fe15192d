"""Chooses how probable a class must be for a post to be given it."""

from typing import NamedTuple

import numpy as np
from sklearn.metrics import precision_recall_curve


class Threshold(NamedTuple):
    value: float
    precision: float
    recall: float


def choose_threshold(
    is_positive: np.ndarray, probabilities: np.ndarray, least_precision: float | None = None
) -> Threshold | None:
    """For the best F1, or for the most recall at a precision. None if no threshold reaches that."""
    if not is_positive.any():
        return None
    precision, recall, values = precision_recall_curve(is_positive, probabilities)
    precision, recall = precision[:-1], recall[:-1]
    if least_precision is None:
        merit = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    else:
        merit = np.where(precision >= least_precision, recall, 0)
    best = np.lexsort((precision, merit))[-1]
    # Half way to the next post, so that rounding cannot move the last one across.
    value = (values[best] + values[best - 1]) / 2 if best else 0
    chosen = Threshold(float(value), float(precision[best]), float(recall[best]))
    return chosen if merit[best] > 0 else None


def decide(probabilities: np.ndarray, positive: int, threshold: float) -> np.ndarray:
    """The `positive` class where it reaches the threshold, and elsewhere the likeliest other."""
    others = np.where(np.arange(probabilities.shape[1]) == positive, -1, probabilities)
    return np.where(probabilities[:, positive] >= threshold, positive, others.argmax(axis=1))
