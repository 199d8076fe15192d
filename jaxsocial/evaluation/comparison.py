"""A paired permutation test of two models' predictions, clustered by author.

If the two are equally good, each author's predictions are exchangeable between them. So the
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
    """The second score minus the first. The 95% interval excludes 0 exactly when p < 0.05."""

    gain: float
    low: float
    high: float
    p: float  # two-sided


def units_of(authors: Sequence[str | None]) -> np.ndarray:
    """Numbers each post's author. Posts with none share a number, as they may be one person's."""
    ordered = sorted(set(authors), key=lambda author: (author is None, author))
    numbers = {author: number for number, author in enumerate(ordered)}
    return np.array([numbers[author] for author in authors], int)


def gain_of(
    metric: Metric, labels: np.ndarray, units: np.ndarray, first: np.ndarray, second: np.ndarray
) -> Gain:
    """Compares predicted classes, given as [posts], or as [seeds, posts] for the mean score.

    Swapping a set of authors takes away twice their part of the gain. Each set thus estimates the
    gain by itself, and those estimates' quantiles are the interval (Hartigan, 1969).
    """
    seeds = math.lcm(*(len(np.atleast_2d(runs)) for runs in (first, second)))
    first, second = (np.resize(runs, (seeds, runs.shape[-1])) for runs in (first, second))
    before, after = (Tallies.of(metric, labels, units, runs) for runs in (first, second))
    everyone = np.ones((1, units.max() + 1))
    totals = before.counts(everyone), after.counts(everyone)
    change = Tallies(after.hits - before.hits, after.predicted - before.predicted, after.actual)

    def gains(swapped: np.ndarray) -> np.ndarray:
        hits, predicted, _ = change.counts(swapped)
        scores = (
            metric.of_counts(total[0] + sign * hits, total[1] + sign * predicted, total[2])
            for total, sign in zip(totals, (1, -1), strict=True)
        )
        return -np.subtract(*scores).mean(axis=1)

    gain, influence = float(gains(0 * everyone)[0]), _influence(metric, before, after)
    swaps = _swaps(len(influence), change.hits.shape[0])
    parts = [(gain - gains(swapped), swapped @ influence) for swapped in swaps]
    lost, shares = map(np.concatenate, zip(*parts, strict=True))
    lost[np.abs(lost) < _ROUNDING] = 0
    estimates = lost / (2 * np.maximum(shares, _ROUNDING))
    rank, is_empty = math.ceil(LEVEL / 2 * len(lost)) - 1, (shares == 0) & (lost == 0)
    low, high = (side * np.sort(np.where(is_empty, -1, side * estimates))[rank] for side in (1, -1))
    p = min(2 * min(np.mean(lost <= 0), np.mean(lost >= 0)), 1.0)
    if (is_same := np.bincount(units, np.any(first != second, axis=0)) == 0).all():
        return Gain(0.0, 0.0, 0.0, 1.0)
    # If few authors differ, swaps cannot show how others might, so widen by the rule of three.
    unseen = 3 * is_same.mean() / max(int(np.count_nonzero(influence)), 1)
    low = low if low > 0 else min(low, gain - unseen)
    high = high if high < 0 else max(high, gain + unseen)
    return Gain(gain + 0.0, max(float(low), -1.0) + 0.0, min(float(high), 1.0) + 0.0, float(p))


def authors_needed(gain: Gain, authors: int, least_gain: float) -> int:
    """Estimates the authors needed to detect this gain, or `least_gain` if larger, at 80% power."""
    error = (gain.high - gain.low) / (2 * 1.96)
    return int(float(f"{authors * (2.8 * error / max(gain.gain, least_gain)) ** 2:.2g}"))


def holm(p_values: Mapping[str, float]) -> dict[str, float]:
    adjusted, floor = {}, 0.0
    for rank, name in enumerate(sorted(p_values, key=p_values.__getitem__)):
        adjusted[name] = floor = min(max(floor, (len(p_values) - rank) * p_values[name]), 1.0)
    return adjusted


def _swaps(units: int, width: int) -> Iterator[np.ndarray]:
    """Yields subsets of units as rows of 0 and 1: all of them, or a sample. The first is empty."""
    if 2**units <= SWAPS:
        yield np.arange(2**units)[:, None] >> np.arange(units) & 1
        return
    rng, at_once = np.random.default_rng(0), max(_NUMBERS_AT_ONCE // max(units, width), 1)
    yield np.array([[0], [1]]).repeat(units, axis=1)
    for done in range(1, SWAPS // 2, at_once):
        sets = rng.random((min(at_once, SWAPS // 2 - done), units), np.float32) < 0.5
        yield np.vstack([sets, ~sets]).astype(np.int8)  # complements make the test symmetric


def _influence(metric: Metric, before: Tallies, after: Tallies) -> np.ndarray:
    """Returns each unit's share of the counts on which the metric rests."""
    actual, classes = before.actual, len(metric.classes)
    if metric.name == "accuracy":
        return actual.sum(axis=0) / actual.sum()
    if metric.name != "mean_recall":
        predicted = before.predicted + after.predicted
        seeds = predicted.shape[0] // classes
        sum_over_seeds = sparse.hstack([sparse.eye_array(classes)] * seeds)
        actual = actual + sum_over_seeds @ predicted / (2 * seeds)
    totals = actual.sum(axis=1)
    counted = np.isin(metric.classes, metric.named_classes or metric.classes) & (totals > 0)
    shares = counted / np.maximum(totals, _ROUNDING) @ actual
    return shares / max(shares.sum(), _ROUNDING)
