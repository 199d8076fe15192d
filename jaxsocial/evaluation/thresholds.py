"""Chooses the probability threshold above which a post gets the positive class."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from jaxsocial.evaluation.significance import LEVEL

_RISK, _STEPS = 0.05, 200
# Where searches start, as shares of the most posts that could be flagged at the wanted precision.
_STARTS = (0.15, 0.4, 0.75)


class Threshold(NamedTuple):
    value: float
    precision: float
    recall: float


def threshold_for_f1(is_positive: np.ndarray, probabilities: np.ndarray) -> Threshold | None:
    def f1_then_precision(threshold: Threshold) -> tuple[float, float]:
        _, precision, recall = threshold
        return precision * recall / max(precision + recall, 1e-12), precision

    if not is_positive.any():
        return None
    return max(_thresholds(is_positive, probabilities)[0], key=f1_then_precision)


def threshold_for_precision(
    is_positive: np.ndarray, probabilities: np.ndarray, authors: np.ndarray, precision: float
) -> Threshold | None:
    """Maximises recall among thresholds whose precision is at least `precision` at 95% confidence.

    Trying every threshold would find one by luck. So this is fixed-sequence testing (Angelopoulos
    et al., 2021): a few starts, chosen without labels, share the risk, and each stops at a failure.
    """
    thresholds, sizes = _thresholds(is_positive, probabilities)
    order = np.argsort(-probabilities, kind="stable")
    risk, most = _RISK / len(_STARTS), min(probabilities.sum() / precision, len(order))
    fewest = np.log(risk) / np.log(min(precision, 1 - 1e-9))  # to pass, if all are correct
    starts = np.searchsorted(sizes, np.maximum(most * np.array(_STARTS), fewest))
    step, passed = max(int(np.sum(sizes <= most)) // _STEPS, 1), []
    for start in starts.tolist():
        for number in range(start, len(sizes), step):
            flagged = order[: sizes[number]]
            if bound_over_authors(is_positive[flagged], authors[flagged], risk) < precision:
                break
            passed.append(thresholds[number])
    return max(passed, key=lambda found: (found.recall, found.precision), default=None)


def lower_bound(share: float, size: float, risk: float) -> float:
    """Returns the one-sided Clopper-Pearson lower bound of a proportion."""
    return float(stats.beta.ppf(risk, share * size, (1 - share) * size + 1)) if share else 0.0


def clopper_pearson(share: float, size: float) -> tuple[float, float]:
    return lower_bound(share, size, LEVEL / 2), 1 - lower_bound(1 - share, size, LEVEL / 2)


def bound_over_authors(is_right: np.ndarray, authors: np.ndarray, risk: float) -> float:
    """Returns a lower bound of the share that is right, with the authors as the sample.

    One more author is imagined, who writes as much as a post's author usually does, and is always
    wrong. With one post for each author, this is Clopper and Pearson's bound.
    """
    posts, right = np.bincount(authors), np.bincount(authors, is_right)
    posts, right = np.append(posts, posts @ posts / posts.sum()), np.append(right, 0)
    if not (share := right.sum() / posts.sum()):
        return 0.0
    size = share * (1 - share) * posts.sum() ** 2 / np.sum((right - share * posts) ** 2)
    return float(stats.beta.ppf(risk, share * size, (1 - share) * size))


def _thresholds(
    is_positive: np.ndarray, probabilities: np.ndarray
) -> tuple[list[Threshold], np.ndarray]:
    """Returns all thresholds in descending order, and the number of posts that each flags."""
    values, groups, counts = np.unique(-probabilities, return_inverse=True, return_counts=True)
    sizes, hits = np.cumsum(counts), np.cumsum(np.bincount(groups, is_positive))
    # Half way to the next post, so that rounding cannot move the last one across.
    between = np.concatenate([-(values[:-1] + values[1:]) / 2, [0]])
    columns = between, hits / sizes, hits / max(hits[-1], 1)
    return list(map(Threshold, *(column.tolist() for column in columns))), sizes


def decide(probabilities: np.ndarray, positive: int, threshold: float) -> np.ndarray:
    """Predicts the `positive` class where it reaches the threshold, else the likeliest other."""
    others = np.where(np.arange(probabilities.shape[1]) == positive, -1, probabilities)
    return np.where(probabilities[:, positive] >= threshold, positive, others.argmax(axis=1))
