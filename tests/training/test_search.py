import csv

import numpy as np
import pytest

from jaxsocial.cli.flags import parse_flags
from jaxsocial.data.split import Split, Subset
from jaxsocial.estimators.table import estimator_of
from jaxsocial.study.config import StudyConfig
from jaxsocial.training.search import Plan, by_shape, run_search
from jaxsocial.training.stopping import History
from tests.helpers import read_results
from tests.jobs import job


def plan(flags, attends=True):
    settings = parse_flags(StudyConfig, flags.split()).models
    split = Split(Subset(np.arange(3200), None), None, None, "")
    return estimator_of("gat" if attends else "ling", settings).search_plan(split, seed=0)


@pytest.mark.parametrize(
    ("flags", "attends", "trials", "shapes"),
    [
        ("--search=paper", True, 3600, 120),
        ("--search=paper", False, 150, 5),
        ("--search=paper --grid_batch_size=32,32", False, 30, 1),
        ("--search=grid --grid_l2=0,0.1 --grid_gat_heads=1,2,3", True, 6, 3),
        ("--search=budget", True, 16, 4),
        ("--search=budget --search_trials=140", False, 140, 5),
        ("--search=budget --search_trials=999", False, 150, 5),
    ],
)
def test_plans_have_distinct_trials_in_few_shapes(flags, attends, trials, shapes):
    cells = plan(flags, attends).cells
    assert len({tuple(cell.values()) for cell in cells}) == len(cells) == trials
    assert len(by_shape(cells)) == shapes


def test_a_budget_tries_the_defaults_in_growing_rounds():
    cells, rounds = plan("--search=budget")
    assert cells[0].items() <= dict(StudyConfig().items()).items()
    assert rounds == [2, 6, 50]


def test_each_round_keeps_the_best_third_and_no_diverged_trial():
    trained = []

    def train(cells, epochs, _):
        trained.append([cell["l2"] for cell in cells])
        scores = [-abs(cell["l2"] - 4 - epochs / 10) for cell in cells]
        return [
            [History([score] * epochs, [0] * epochs, diverged=cell["l2"] == 3)]
            for cell, score in zip(cells, scores, strict=True)
        ]

    found = run_search(Plan([{"l2": l2} for l2 in range(9)], [1, 9]), train, "test")
    assert trained == [[*range(9)], [4, 5, 6]] and found["chosen"] == {"l2": 5}
    outcomes = [trial["outcome"] for trial in found["trials"][2:6]]
    assert outcomes == ["dropped after round 1", "diverged", "finished", "chosen"]


def test_the_command_searches_and_then_trains_the_winners_seeds(tmp_path):
    grid = "--grid_dropout=0,0.5,0.9", "--grid_l2=0,1"
    workdir, printed = job("run", tmp_path, "--encoder=ling", "--search=grid", *grid)
    assert "Search for ling: 6 trials" in printed
    with (workdir / "trials.csv").open() as file:
        trials = list(csv.DictReader(file))
    best = trials[np.argmax([float(trial["validation"]) for trial in trials])]
    record = read_results(workdir)["models"]["ling"]
    assert len(trials) == len(record["test"]) == 6 and best["outcome"] == "chosen"
    assert record["chosen"] == {"dropout": float(best["dropout"]), "l2": float(best["l2"])}
    assert record["validation"][0] == pytest.approx(float(best["validation"]))
    assert len({trial["validation"] for trial in trials}) > 1
