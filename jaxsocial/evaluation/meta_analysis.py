"""Means of differences, with 95% intervals: within one study, and over several."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from jaxsocial.evaluation.significance import LEVEL


class Estimate(NamedTuple):
    gain: float
    low: float
    high: float


def mean_difference(scores: Sequence[float], baseline: Sequence[float]) -> Estimate:
    """Gives Welch's interval. A side with one number is taken as exact."""
    sides = [np.asarray(side) for side in (scores, baseline) if len(side) > 1 and np.ptp(side)]
    variances = np.array([side.var(ddof=1) / len(side) for side in sides])
    gain, half = float(np.mean(scores) - np.mean(baseline)), 0.0
    if sides:
        freedom = variances.sum() ** 2 / np.sum(variances**2 / [len(side) - 1 for side in sides])
        half = float(stats.t.isf(LEVEL / 2, freedom) * variances.sum() ** 0.5)
    return Estimate(gain, gain - half, gain + half)


def mean_over_studies(estimates: Sequence[Estimate]) -> Estimate:
    """Gives the t interval over the studies, or what their own intervals imply if that is wider.

    A few studies can agree by luck, and their own intervals leave out how much studies differ.
    """
    gains, lows, highs = np.transpose(estimates)
    gain, low, high = mean_difference(gains.tolist(), [0.0])
    below, above = (np.linalg.norm(ends - gains) / len(gains) for ends in (lows, highs))
    return Estimate(gain, min(low, gain - float(below)), max(high, gain + float(above)))
