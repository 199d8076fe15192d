"""A model's gain over another, with an interval from resampling test authors and seeds."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from jaxsocial.evaluation.metrics import Metric
from jaxsocial.evaluation.significance import LEVEL

RESAMPLES = 2000
_NUMBERS_AT_ONCE = 2**22


class Gain(NamedTuple):
    gain: float
    low: float
    high: float
    p: float  # two-sided


def clusters_of(authors: Sequence[str | None]) -> np.ndarray:
    """One number for all of an author's posts. A post with no author stands alone."""
    numbers: dict[str | int, int] = {}
    keys = (position if author is None else author for position, author in enumerate(authors))
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def resampled_scores(
    metric: Metric, labels: np.ndarray, clusters: np.ndarray, predictions: np.ndarray, stream: int
) -> np.ndarray:
    """The mean score of [seeds, posts] predictions, and then that of each resample.

    Every model meets the same resamples of authors, but draws its seeds from its own `stream`.
    """
    seeds, count, classes = len(predictions), clusters.max() + 1, len(metric.classes)

    def by_cluster(classified: np.ndarray, counted: np.ndarray | bool = True) -> sparse.csr_array:
        cells = (classified + classes * np.arange(len(classified))[:, None]).ravel()
        ones = np.broadcast_to(counted, classified.shape).ravel().astype(float)
        places = cells, np.tile(clusters, len(classified))
        return sparse.csr_array((ones, places), (len(classified) * classes, count))

    tallies = (
        by_cluster(predictions, predictions == labels),
        by_cluster(predictions),
        by_cluster(labels[None]),
    )

    def scores(weights: np.ndarray) -> np.ndarray:
        counts = ((tally @ weights.T).T.reshape(len(weights), -1, classes) for tally in tallies)
        return metric.of_counts(*counts)

    rng, parts = np.random.default_rng(0), []
    at_once = max(_NUMBERS_AT_ONCE // max(count, seeds * classes), 1)
    for done in range(0, RESAMPLES, at_once):
        drawn = (rng.integers(count, size=count) for _ in range(min(at_once, RESAMPLES - done)))
        parts.append(scores(np.stack([np.bincount(one, minlength=count) for one in drawn])))
    chosen = np.random.default_rng([1, stream]).integers(seeds, size=(RESAMPLES, seeds))
    resampled = np.take_along_axis(np.concatenate(parts), chosen, axis=1).mean(axis=1)
    return np.append(scores(np.ones((1, count))).mean(), resampled)


def gain_between(scores: np.ndarray, baseline: np.ndarray) -> Gain:
    """From two results of `resampled_scores`, with a percentile interval."""
    observed, differences = scores[0] - baseline[0], scores[1:] - baseline[1:]
    low, high = np.quantile(differences, [LEVEL / 2, 1 - LEVEL / 2])
    beyond = min(np.sum(differences <= 1e-12), np.sum(differences >= -1e-12))
    p = min(2 * (int(beyond) + 1) / (len(differences) + 1), 1.0)
    return Gain(float(observed), float(low), float(high), p)


def holm(p_values: Mapping[str, float]) -> dict[str, float]:
    adjusted, floor = {}, 0.0
    for rank, name in enumerate(sorted(p_values, key=p_values.__getitem__)):
        adjusted[name] = floor = min(max(floor, (len(p_values) - rank) * p_values[name]), 1.0)
    return adjusted
