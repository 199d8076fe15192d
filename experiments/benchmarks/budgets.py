"""Scores `best` out of fold at several budgets, which is how its default was chosen.

It reads no test label. The candidates stay under --output, so that each is fitted once.

    python experiments/benchmarks/budgets.py FOLDER --output=runs/budgets
"""

import argparse
from pathlib import Path

import numpy as np
from best import CORPORA

from jaxsocial.data.config import DataConfig
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.estimators.ensemble.best import add_slower_members
from jaxsocial.estimators.ensemble.budget import Planner
from jaxsocial.estimators.ensemble.candidates import fit_candidates, quick_candidates
from jaxsocial.estimators.ensemble.folds import FoldedSplit
from jaxsocial.estimators.ensemble.rungs import fit_rungs, with_pooling_members
from jaxsocial.estimators.table import BEST, reads_of
from jaxsocial.report.text import table
from jaxsocial.runtime.cpu import prepare_cpu
from jaxsocial.runtime.progress import log
from jaxsocial.store.steps import Store
from jaxsocial.study.data import StudyData
from jaxsocial.training.context import Context
from jaxsocial.training.groups import Runner

MINUTES = 1, 2, 5, 10


def scores_of(folder: Path, progress: Path) -> list[list[float]]:
    """Returns the top rung's score and log-loss at each budget."""
    config = DataConfig(task=CORPORA[folder.name][0], data=str(folder))
    data = StudyData.load(config, reads=reads_of(BEST, ModelsConfig()))
    corpus, context = data.corpus, Context(range(10), runner=Runner(Store(progress)))
    split = FoldedSplit.of(corpus, data.split, context)
    scores = []
    for minutes in MINUTES:
        settings = ModelsConfig().replacing({"budget_minutes": minutes})
        planner = Planner(settings, corpus, split, context)
        quick = planner.affordable(quick_candidates(corpus, split))
        members = fit_candidates(quick, settings, corpus, split, context)
        add_slower_members(members, quick, planner)
        members, _ = with_pooling_members(members, corpus, split, [])
        *_, top = fit_rungs(members, corpus, split).values()
        scores.append([*top.score_and_loss(split).values()])
    log.info("%s: %s", folder.name, np.round(scores, 3).tolist())
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--output", type=Path, required=True)
    flags = parser.parse_args()
    prepare_cpu()
    found = {
        name: scores_of(flags.folder / name, flags.output / name / "progress") for name in CORPORA
    }
    found["Mean"] = np.mean([*found.values()], axis=0).tolist()
    rows = [[name, *(f"{s:.3f} ({loss:.3f})" for s, loss in own)] for name, own in found.items()]
    header = "Corpus", *(f"{minutes} min" for minutes in MINUTES)
    print(table("Out-of-fold score (and log-loss)", rows, header))


if __name__ == "__main__":
    main()
