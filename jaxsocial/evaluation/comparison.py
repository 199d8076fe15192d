"""Whether one set of predictions beats another, by swapping the two author by author.

If the two are equally good, it is chance which of them an author's predictions came from. So the
test holds its level however few the authors are, and however much one of them wrote.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from jaxsocial.evaluation.metrics import Metric, Tallies
from jaxsocial.evaluation.significance import LEVEL

SWAPS = 4096
_NUMBERS_AT_ONCE, _ROUNDING = 2**22, 1e-12


class Gain(NamedTuple):
    """The second's score less the first's. The 95% interval leaves out 0 just when p < 0.05."""

    gain: float
    low: float
    high: float
    p: float  # two-sided


def units_of(authors: Sequence[str | None]) -> np.ndarray:
    """A number for each author. Posts with none share one, since they may be one person's."""
    numbers = {one: n for n, one in enumerate(sorted(set(authors), key=lambda a: (a is None, a)))}
    return np.array([numbers[author] for author in authors], int)


def gain_of(
    metric: Metric, labels: np.ndarray, units: np.ndarray, first: np.ndarray, second: np.ndarray
) -> Gain:
    """From predicted classes, as [posts], or as [seeds, posts] for the seeds' mean score.

    Swapping a set of authors takes away twice their part of the gain. Each set thus estimates the
    gain by itself, and those estimates' quantiles are the interval (Hartigan, 1969).
    """
    seeds = math.lcm(*(len(np.atleast_2d(one)) for one in (first, second)))
    first, second = (_repeated(one, seeds) for one in (first, second))
    before, after = (Tallies.of(metric, labels, units, one) for one in (first, second))
    everyone = np.ones((1, units.max() + 1))
    totals = [one.counts(everyone) for one in (before, after)]
    change = Tallies(after.hits - before.hits, after.predicted - before.predicted, after.actual)

    def gains(swapped: np.ndarray) -> np.ndarray:
        hits, predicted, _ = change.counts(swapped)
        scores = (
            metric.of_counts(total[0] + sign * hits, total[1] + sign * predicted, total[2])
            for total, sign in zip(totals, (1, -1), strict=True)
        )
        return -np.subtract(*scores).mean(axis=1)

    gain, influence = float(gains(0 * everyone)[0]), _influence(metric, before, after)
    parts = [
        (gain - gains(one), one @ influence) for one in _swaps(len(influence), change.hits.shape[0])
    ]
    lost, shares = map(np.concatenate, zip(*parts, strict=True))
    lost[np.abs(lost) < _ROUNDING] = 0
    estimates = lost / (2 * np.maximum(shares, _ROUNDING))
    rank, is_empty = math.ceil(LEVEL / 2 * len(lost)) - 1, (shares == 0) & (lost == 0)
    low, high = (side * np.sort(np.where(is_empty, -1, side * estimates))[rank] for side in (1, -1))
    p = min(2 * min(np.mean(lost <= 0), np.mean(lost >= 0)), 1.0)
    if (is_same := np.bincount(units, np.any(first != second, axis=0)) == 0).all():
        return Gain(0.0, 0.0, 0.0, 1.0)
    # Where few authors differ, swaps cannot show how others might. This is the rule of three.
    unseen = 3 * is_same.mean() / max(int(np.count_nonzero(influence)), 1)
    low, high = (
        low if low > 0 else min(low, gain - unseen),
        high if high < 0 else max(high, gain + unseen),
    )
    return Gain(gain + 0.0, max(float(low), -1.0) + 0.0, min(float(high), 1.0) + 0.0, float(p))


def authors_needed(gain: Gain, authors: int, least_gain: float) -> int:
    """To show a gain of this size, or the least that matters, in four studies of five."""
    error = (gain.high - gain.low) / (2 * 1.96)
    return int(float(f"{authors * (2.8 * error / max(gain.gain, least_gain)) ** 2:.2g}"))


def holm(p_values: Mapping[str, float]) -> dict[str, float]:
    adjusted, floor = {}, 0.0
    for rank, name in enumerate(sorted(p_values, key=p_values.__getitem__)):
        adjusted[name] = floor = min(max(floor, (len(p_values) - rank) * p_values[name]), 1.0)
    return adjusted


def _repeated(predictions: np.ndarray, seeds: int) -> np.ndarray:
    return np.resize(predictions, (seeds, predictions.shape[-1]))


def _swaps(units: int, width: int) -> Iterator[np.ndarray]:
    """Sets of units, as rows of 0 and 1: all that there are, or a sample. The first is empty."""
    if 2**units <= SWAPS:
        yield np.arange(2**units)[:, None] >> np.arange(units) & 1
        return
    rng, at_once = np.random.default_rng(0), max(_NUMBERS_AT_ONCE // max(units, width), 1)
    yield np.array([[0], [1]]).repeat(units, axis=1)
    for done in range(1, SWAPS // 2, at_once):
        sets = rng.random((min(at_once, SWAPS // 2 - done), units), np.float32) < 0.5
        yield np.vstack([sets, ~sets]).astype(np.int8)  # so that the order of the two is no matter


def _influence(metric: Metric, before: Tallies, after: Tallies) -> np.ndarray:
    """Each unit's share of what the metric counts."""
    actual, classes = before.actual, len(metric.classes)
    if metric.name == "accuracy":
        return actual.sum(axis=0) / actual.sum()
    if metric.name != "mean_recall":
        predicted = before.predicted + after.predicted
        seeds = predicted.shape[0] // classes
        actual = actual + sparse.hstack([sparse.eye_array(classes)] * seeds) @ predicted / (
            2 * seeds
        )
    counted = np.isin(metric.classes, metric.named_classes or metric.classes) & (
        actual.sum(axis=1) > 0
    )
    shares = counted / np.maximum(actual.sum(axis=1), _ROUNDING) @ actual
    return shares / max(shares.sum(), _ROUNDING)
