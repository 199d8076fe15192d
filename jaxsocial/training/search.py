"""Paper A's hyperparameter search (§4.2): a whole grid, or successive halving on a sample."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import log
from jaxsocial.training.config import SearchConfig, TrainingConfig
from jaxsocial.training.step import Trial
from jaxsocial.training.stopping import History, patience_in_epochs

Cell = dict[str, Any]  # a value for each searched flag
# Takes cells of one shape, an epoch limit and a title. Returns a history for each cell and seed.
Train = Callable[[Sequence[Cell], int, str], list[list[History]]]

_REDUCTION_FACTOR = 3


class Plan(NamedTuple):
    cells: list[Cell]
    rounds: list[int]  # each round's epoch limit; the best third of the cells enters the next


def plan_search(
    tuning: SearchConfig, settings: Mapping[str, Any], training_posts: int, seed: int
) -> Plan:
    """Plans a search over only those flags that the model reads, which `settings` holds."""
    axes = {flag: values for flag, values in tuning.axes.items() if flag in settings}
    cells = [dict(zip(axes, cell, strict=True)) for cell in itertools.product(*axes.values())]
    training = TrainingConfig().replacing(settings)
    if tuning.search != "budget":
        return Plan(cells, [training.max_epochs])
    # Half the patience, because a small corpus needs some epochs before scores mean anything.
    steps = math.ceil(training_posts / training.batch_size)
    rounds = [patience_in_epochs(training.patience, steps) // 2]
    trials = left = min(tuning.search_trials, len(cells))
    while (left := math.ceil(left / _REDUCTION_FACTOR)) > _REDUCTION_FACTOR:
        rounds.append(rounds[-1] * _REDUCTION_FACTOR)
    rounds = [epochs for epochs in rounds if epochs < training.max_epochs]
    return Plan(_sample(cells, trials, settings, seed), [*rounds, training.max_epochs])


def by_shape(cells: Sequence[Cell]) -> list[list[Cell]]:
    """Groups cells that differ only in a Trial's fields, and so can train under one vmap."""
    groups: dict[tuple, list[Cell]] = {}
    for cell in cells:
        shape = tuple(value for name, value in cell.items() if name not in Trial._fields)
        groups.setdefault(shape, []).append(cell)
    return list(groups.values())


def run_search(plan: Plan, train: Train, title: str) -> dict[str, Any]:
    """Runs the rounds. Each trains its cells from the start, and so repeats their first epochs."""
    trials = {tuple(cell.values()): dict(cell) for cell in plan.cells}
    cells = plan.cells
    for number, epochs in enumerate(plan.rounds, 1):
        is_last, groups = number == len(plan.rounds), by_shape(cells)
        for position, group in enumerate(groups, 1):
            label = f"{title}, round {number}/{len(plan.rounds)}, group {position}/{len(groups)}"
            log.info("%s: %d trials", label, len(group))
            outcome = "finished" if is_last else f"dropped after round {number}"
            for cell, histories in zip(group, train(group, epochs, label), strict=True):
                trials[tuple(cell.values())] |= _summary(histories, outcome)
        scores = [trials[tuple(cell.values())]["validation"] for cell in cells]
        scored = [i for i, score in enumerate(scores) if score is not None]
        if not scored:
            raise InputError(f"{title} diverged in every trial. Lower --learning_rate.")
        kept = 1 if is_last else math.ceil(len(cells) / _REDUCTION_FACTOR)
        cells = [cells[i] for i in sorted(scored, key=lambda i: -scores[i])[:kept]]
    trials[tuple(cells[0].values())]["outcome"] = "chosen"
    return {"chosen": cells[0], "trials": list(trials.values())}


def _summary(histories: Sequence[History], outcome: str) -> dict[str, Any]:
    epochs = max(history.epochs for history in histories)
    if any(history.diverged for history in histories):
        return {"validation": None, "epochs": epochs, "outcome": "diverged"}
    score = fmean(history.scores[history.best_epoch - 1] for history in histories)
    return {"validation": score, "epochs": epochs, "outcome": outcome}


def _sample(cells: list[Cell], count: int, defaults: Mapping[str, Any], seed: int) -> list[Cell]:
    """Samples `count` cells from about √count shapes, since every shape costs a compilation.

    The default settings come first where the grid has them.
    """
    rng = np.random.default_rng(seed)

    def is_default(cell: Cell) -> bool:
        return cell.items() <= defaults.items()

    shuffled = sorted((cells[i] for i in rng.permutation(len(cells))), key=is_default, reverse=True)
    groups = by_shape(shuffled)
    shapes = max(round(count**0.5), math.ceil(count / len(groups[0])))
    interleaved = itertools.chain.from_iterable(zip(*groups[:shapes], strict=True))
    return list(itertools.islice(interleaved, count))
