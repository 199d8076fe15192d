"""Resamples a study's test posts to very different class shares, and estimates those.

Each trial draws shares from a flat Dirichlet, 1,000 test posts with them, and the validation posts
anew. The truth is the shares that were drawn.

    python experiments/benchmarks/shares.py WORKDIR [--encoder=best]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from jaxsocial.evaluation.shares import AdjustedCount, prediction_powered
from jaxsocial.report.text import table
from jaxsocial.serving.loaded import Loaded
from jaxsocial.serving.saved import SavedModels
from jaxsocial.store.checkpoints import load_checkpoint
from jaxsocial.study.scoring import Predictions

POSTS, LABELLED = 1000, 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workdir", type=Path)
    parser.add_argument("--encoder")
    parser.add_argument("--trials", type=int, default=200)
    flags, rng = parser.parse_args(), np.random.default_rng(0)
    loaded = Loaded(SavedModels.at(str(flags.workdir)), flags.encoder, None)
    test = Predictions.restore(load_checkpoint(flags.workdir / loaded.name / "scored"))
    rows = pd.read_csv(flags.workdir / "predictions.csv", dtype=str, keep_default_na=False)
    labels = rows.label[: len(test.ensemble)].map(list(loaded.metric.classes).index).to_numpy()
    validation, classes, authors = loaded.validation, len(loaded.metric.classes), np.arange(POSTS)
    trials: dict[str, list] = {"Counted": [], "Corrected": [], f"With {LABELLED} labels": []}
    for _ in range(flags.trials):
        truth = rng.dirichlet(np.ones(classes))
        chances = (truth / np.bincount(labels))[labels]
        posts = rng.choice(len(labels), POSTS, p=chances)
        drawn = rng.choice(len(validation.labels), len(validation.labels))
        reference = validation.probabilities[drawn], validation.labels[drawn], np.arange(len(drawn))
        counted = np.bincount(test.answers[posts], minlength=classes) / POSTS
        margin = 1.96 * np.sqrt(counted * (1 - counted) / POSTS)
        estimates = (
            (counted, counted - margin, counted + margin),
            AdjustedCount.of(*reference).shares(test.ensemble[posts], authors),
            prediction_powered(
                test.ensemble[posts], np.where(authors < LABELLED, labels[posts], -1), authors
            ),
        )
        for found, (share, low, high) in zip(trials.values(), estimates, strict=True):
            found.append([abs(share - truth), (low <= truth) & (truth <= high), high - low])
    means = {name: np.mean(found, axis=(0, 2)) for name, found in trials.items()}
    lines = [[name, f"{a:.4f}", f"{b:.1%}", f"{c:.3f}"] for name, (a, b, c) in means.items()]
    print(table(f"Shares by {loaded.name}", lines, ("Way", "Mean error", "Coverage", "Width")))


if __name__ == "__main__":
    main()
