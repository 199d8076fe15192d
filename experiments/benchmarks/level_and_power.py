"""How often the verdict's test and a percentile bootstrap find a difference in SIMULATED errors."""

import argparse

import numpy as np

from jaxsocial.evaluation.bootstrap import clusters_of, resampled_scores
from jaxsocial.evaluation.comparison import gain_of, units_of
from jaxsocial.evaluation.metrics import Metric
from jaxsocial.evaluation.significance import LEVEL
from jaxsocial.report.text import table

# Each author's number of posts, and the share of the authors whose name is missing.
_CASES = {
    "100 authors": ([4] * 100, 0.0),
    "Ten authors": ([10, 20, 30, 40, 50] * 2, 0.0),
    "One of 61 wrote 40%": ([160] + [4] * 60, 0.0),
    "Half of 40 are unsigned": ([10] * 40, 0.5),
}
_METRIC, _BETTER = Metric("macro_f1", "ab"), 0.8


def findings(rng: np.random.Generator, sizes: list[int], unsigned: float, lead: float) -> tuple:
    """Each model has a skill for each author, and the second's is higher by `lead` logits."""
    writers = np.repeat(np.arange(len(sizes)), sizes)
    labels = (rng.random(len(writers)) < rng.beta(1, 2, len(sizes))[writers]).astype(int)
    skills = rng.normal(np.array([[1], [1 + lead]]), 1, (2, len(sizes)))
    first, second = labels ^ (rng.logistic(size=(2, len(writers))) > skills[:, writers])
    authors = [None if writer < unsigned * len(sizes) else str(writer) for writer in writers]
    before, after = (
        resampled_scores(_METRIC, labels, clusters_of(authors), one) for one in (first, second)
    )
    low, high = np.quantile(after - before, [LEVEL / 2, 1 - LEVEL / 2])
    return gain_of(_METRIC, labels, units_of(authors), first, second).p < LEVEL, low > 0 or high < 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=2000)
    draws, rng, rows = parser.parse_args().draws, np.random.default_rng(0), []
    for name, case in _CASES.items():
        level, power = (
            np.mean([findings(rng, *case, lead) for _ in range(count)], axis=0)
            for lead, count in ((0, draws), (_BETTER, draws // 4))
        )
        rows.append([name, *(f"{share:.1%}" for share in (*level, *power))])
    header = "Test authors", "False: swaps", "False: bootstrap", "Power: swaps", "Power: bootstrap"
    print(
        table(f"Findings at 5%, in {draws:,} null draws and a quarter as many others", rows, header)
    )


if __name__ == "__main__":
    main()
