"""Joins models' probabilities into calibrated ones, and weights decisions for a metric."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from jaxsocial.evaluation.metrics import Metric

_LEAST_PROBABILITY, _BIAS_PENALTY = 1e-7, 0.1
_WEIGHTS_TRIED, _ROUNDS, _MOST_WEIGHTED = np.exp(np.linspace(-2.5, 2.5, 51)), 2, 20


class Pool(NamedTuple):
    """p = softmax(Σ_m weight_m · log p_m + bias). For one model, that is temperature scaling."""

    weights: np.ndarray
    bias: np.ndarray

    @classmethod
    def plain(cls, classes: int, weights: Sequence[float] | np.ndarray = (1.0,)) -> "Pool":
        return cls(np.array(weights), np.zeros(classes))

    def probabilities(self, logs: np.ndarray) -> np.ndarray:
        """Pools [models, ..., classes] log-probabilities."""
        return softmax(self.logits(logs), axis=-1)

    def logits(self, logs: np.ndarray) -> np.ndarray:
        return np.tensordot(self.weights, logs, 1) + self.bias

    def arrays(self) -> dict[str, np.ndarray]:
        return {"weights": self.weights, "bias": self.bias}

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray]) -> "Pool":
        return cls(arrays["weights"], arrays["bias"])


def log_probabilities(probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probabilities, _LEAST_PROBABILITY, dtype=float))


def post_weights_for(labels: np.ndarray, class_shares: np.ndarray) -> np.ndarray:
    """Weighs a small sample's posts so that its classes have these shares, and not its own."""
    return (class_shares * len(labels))[labels] / np.bincount(labels)[labels]


def fit_pool(
    logs: np.ndarray,
    labels: np.ndarray,
    post_weights: np.ndarray,
    penalty: np.ndarray,
    least_weight: float = 0.0,
    expected: np.ndarray | float = 0.0,
) -> Pool:
    """Minimises the weighted log-loss of pooled [models, posts, classes] log-probabilities.

    The weights' departures d from the `expected` ones also cost dᵀ·`penalty`·d / 2.
    """
    classes, (present, labels) = logs.shape[2], np.unique(labels, return_inverse=True)
    logs = logs[..., present]
    models, centres = len(logs), logs.mean(axis=1)
    logs, truth = logs - centres[:, None], np.eye(logs.shape[2])[labels]

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        weights, bias = np.split(values, [models])
        pooled = log_softmax(np.tensordot(weights, logs, 1) + bias, axis=1)
        errors = (np.exp(pooled) - truth) * post_weights[:, None]
        departures = np.append(weights - expected, bias)
        penalties = np.append(penalty @ (weights - expected), _BIAS_PENALTY * bias)
        gradient = np.append(np.tensordot(logs, errors, 2), errors.sum(axis=0))
        cost = departures @ penalties / 2 - post_weights @ (pooled * truth).sum(1)
        return cost, gradient + penalties

    start = np.append(np.full(models, 1 / models), np.zeros(logs.shape[2]))
    bounds = [(least_weight, None)] * models + [(None, None)] * logs.shape[2]
    weights, bias = np.split(minimize(loss, start, jac=True, bounds=bounds).x, [models])
    bias = bias - weights @ centres
    # A class that these few posts lack may well occur later.
    biases = np.full(classes, bias.mean())
    biases[present] = bias
    return Pool(weights, biases)


def tune_class_weights(metric: Metric, probabilities: np.ndarray) -> np.ndarray:
    """Finds a factor for each class's probability, so that the greatest product suits the metric.

    It maximises the score that calibrated probabilities expect. No label is read, so a few posts
    suffice.
    """
    expected = probabilities.sum(axis=0)
    if metric.name == "mean_recall":
        return expected.mean() / np.maximum(expected, 1)
    class_weights, posts = np.ones(len(expected)), np.arange(len(probabilities))

    def score(label: int, rivals: np.ndarray, ratios: np.ndarray, factor: float) -> float:
        predictions = np.where(ratios < factor, label, rivals)
        hits = np.bincount(predictions, probabilities[posts, predictions], len(expected))
        predicted = np.bincount(predictions, None, len(expected))
        return float(metric.of_counts(hits, predicted, expected))

    for label in np.tile(np.argsort(-expected)[:_MOST_WEIGHTED], _ROUNDS):
        others = probabilities * np.where(np.arange(len(expected)) == label, 0, class_weights)
        rivals = others.argmax(axis=1)
        ratios = others[posts, rivals] / np.maximum(probabilities[:, label], 1e-30)
        tried = [class_weights[label], *_WEIGHTS_TRIED]
        class_weights[label] = max(tried, key=partial(score, label, rivals, ratios))
    return class_weights


def calibration_error(probabilities: np.ndarray, labels: np.ndarray, bins: int = 10) -> float:
    """Returns the mean gap between the top probability and its accuracy, in equal bins."""
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == labels
    gaps = np.bincount(np.minimum(confidence * bins, bins - 1).astype(int), right - confidence)
    return float(np.abs(gaps).sum() / len(labels))
