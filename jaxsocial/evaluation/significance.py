"""Welch's t-test over seeds, and the marks of paper A's Table 2."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

LEVEL = 0.05
# A mark, and the models that must all be beaten to earn it.
MARKS = {"*": ("ling", "random"), "⋄": ("pv",), "†": ("n2v",)}


class Comparison(NamedTuple):
    difference: float
    p: float | None  # two-sided; None with one run, or when neither side varies

    @property
    def improves(self) -> bool:
        return self.p is not None and self.p < LEVEL and self.difference > 0


def present(scores: Sequence[float | None]) -> list[float]:
    """Returns the scores without the None of each seed that diverged."""
    return [score for score in scores if score is not None]


def welch_test(scores: Sequence[float | None], baseline: Sequence[float | None]) -> Comparison:
    samples = np.asarray(present(scores)), np.asarray(present(baseline))
    difference = float(samples[0].mean() - samples[1].mean())
    if min(map(len, samples)) < 2 or all(np.ptp(sample) == 0 for sample in samples):
        return Comparison(difference, None)
    # From the moments, because ttest_ind warns about a sample that does not vary.
    first, second = ((sample.mean(), sample.std(ddof=1), len(sample)) for sample in samples)
    test = stats.ttest_ind_from_stats(*first, *second, equal_var=False)
    return Comparison(difference, float(test.pvalue))


def earned_marks(model: str, comparisons: Mapping[str, Comparison]) -> str:
    """Returns the marks of `model`, given its comparison with each other model that was run."""
    marks = ""
    for mark, baselines in MARKS.items():
        against = [comparisons[name] for name in baselines if name in comparisons]
        if model not in baselines and against and all(test.improves for test in against):
            marks += mark
    return marks
