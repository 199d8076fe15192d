"""Confidence intervals that allow for the clustering of posts by author."""

from collections.abc import Sequence

import numpy as np

from jaxsocial.evaluation.metrics import Metric, Tallies
from jaxsocial.evaluation.significance import LEVEL
from jaxsocial.evaluation.thresholds import clopper_pearson

RESAMPLES = 2000
_NUMBERS_AT_ONCE = 2**22


def clusters_of(authors: Sequence[str | None]) -> np.ndarray:
    """Numbers the posts' clusters: one for each author, and one for each post with no author."""
    numbers: dict[str | int, int] = {}
    keys = (position if author is None else author for position, author in enumerate(authors))
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def resampled_scores(
    metric: Metric, labels: np.ndarray, clusters: np.ndarray, predictions: np.ndarray
) -> np.ndarray:
    """Returns cluster-bootstrap scores. The resamples are fixed, so calls can be paired."""
    tallies, count = Tallies.of(metric, labels, clusters, predictions[None]), clusters.max() + 1
    rng, parts = np.random.default_rng(0), []
    at_once = max(_NUMBERS_AT_ONCE // max(count, len(metric.classes)), 1)
    for done in range(0, RESAMPLES, at_once):
        drawn = rng.multinomial(count, np.full(count, 1 / count), min(at_once, RESAMPLES - done))
        parts.append(metric.of_counts(*tallies.counts(drawn))[:, 0])
    return np.concatenate(parts)


def score_interval(
    metric: Metric, labels: np.ndarray, clusters: np.ndarray, predictions: np.ndarray
) -> list[float]:
    scores = resampled_scores(metric, labels, clusters, predictions)
    return np.quantile(scores, [LEVEL / 2, 1 - LEVEL / 2]).tolist()


def rate_interval(happens: np.ndarray, clusters: np.ndarray) -> tuple[float, float]:
    """Returns a Clopper-Pearson interval at the effective sample size (Korn and Graubard)."""
    rate, size = happens.mean(), float(len(happens))
    variance = np.sum(np.bincount(clusters, happens - rate) ** 2) / size**2
    size = min(size, rate * (1 - rate) / variance) if variance > 1e-15 else len(np.unique(clusters))
    return clopper_pearson(rate, size)
