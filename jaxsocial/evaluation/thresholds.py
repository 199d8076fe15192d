"""Chooses how probable a class must be for a post to be given it."""

from typing import NamedTuple

import numpy as np
from scipy import stats

# Starts are shares of the most posts that the probabilities expect to reach the precision.
_RISK, _STARTS, _STEPS = 0.05, (0.15, 0.4, 0.75), 200


class Threshold(NamedTuple):
    value: float
    precision: float
    recall: float


def threshold_for_f1(is_positive: np.ndarray, probabilities: np.ndarray) -> Threshold | None:
    def merit(one: Threshold) -> tuple[float, float]:
        return one.precision * one.recall / max(one.precision + one.recall, 1e-12), one.precision

    return max(_thresholds(is_positive, probabilities)[0], key=merit) if is_positive.any() else None


def threshold_for_precision(
    is_positive: np.ndarray, probabilities: np.ndarray, authors: np.ndarray, precision: float
) -> Threshold | None:
    """The one with the most recall whose precision has a lower 95% bound of `precision` or more.

    Trying every threshold would find one by luck. So each of a few starts, fixed without labels,
    has its share of the risk, and goes down only until a bound fails (Angelopoulos et al., 2021).
    """
    thresholds, sizes = _thresholds(is_positive, probabilities)
    order = np.argsort(-probabilities, kind="stable")
    correlation = _correlation((probabilities >= 0.5) != is_positive, authors)
    risk, most = _RISK / len(_STARTS), min(probabilities.sum() / precision, len(order))
    fewest = np.log(risk) / np.log(min(precision, 1 - 1e-9))  # that could pass, if all are right
    starts = np.searchsorted(sizes, np.maximum(most * np.array(_STARTS), fewest))
    step, passed = max(int(np.sum(sizes <= most)) // _STEPS, 1), []
    for start in starts.tolist():
        for number in range(start, len(sizes), step):
            posts = np.bincount(authors[order[: sizes[number]]])
            worth = sizes[number] / (1 + correlation * (posts @ posts / sizes[number] - 1))
            if lower_bound(thresholds[number].precision, worth, risk) < precision:
                break
            passed.append(thresholds[number])
    return max(passed, key=lambda one: (one.recall, one.precision), default=None)


def lower_bound(share: float, size: float, risk: float) -> float:
    """Clopper and Pearson's, one-sided."""
    return float(stats.beta.ppf(risk, share * size, (1 - share) * size + 1)) if share else 0.0


def _correlation(is_wrong: np.ndarray, authors: np.ndarray) -> float:
    """Between the errors on two posts of one author, which makes them worth less than two."""
    departures, posts = is_wrong - is_wrong.mean(), np.bincount(authors)
    products = np.sum(np.bincount(authors, departures) ** 2) - departures @ departures
    return float(np.clip(products / (departures.var() * (posts @ (posts - 1)) or 1), 0, 1))


def _thresholds(
    is_positive: np.ndarray, probabilities: np.ndarray
) -> tuple[list[Threshold], np.ndarray]:
    """From the highest down, with how many posts each flags."""
    values, groups, counts = np.unique(-probabilities, return_inverse=True, return_counts=True)
    sizes, hits = np.cumsum(counts), np.cumsum(np.bincount(groups, is_positive))
    # Half way to the next post, so that rounding cannot move the last one across.
    between = np.concatenate([-(values[:-1] + values[1:]) / 2, [0]])
    columns = between, hits / sizes, hits / max(hits[-1], 1)
    return list(map(Threshold, *(column.tolist() for column in columns))), sizes


def decide(probabilities: np.ndarray, positive: int, threshold: float) -> np.ndarray:
    """The `positive` class where it reaches the threshold, and elsewhere the likeliest other."""
    others = np.where(np.arange(probabilities.shape[1]) == positive, -1, probabilities)
    return np.where(probabilities[:, positive] >= threshold, positive, others.argmax(axis=1))
