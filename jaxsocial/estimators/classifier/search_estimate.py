"""Says how large a search is before it starts, and how long it may take on these devices."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.split import Split
from jaxsocial.estimators.classifier.estimator import ClassifierEstimator, trials_of
from jaxsocial.estimators.classifier.setup import Setup
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.estimators.estimator import Estimator
from jaxsocial.runtime.devices import mesh_for
from jaxsocial.runtime.progress import log
from jaxsocial.training.context import Context
from jaxsocial.training.on_devices import ProblemOnDevices
from jaxsocial.training.search import THINNING, Cell, Plan, by_shape
from jaxsocial.training.stopping import patience_in_epochs

# A step has a fixed cost of about so many posts, and a run lasts about so many patiences.
_POSTS_PER_STEP, _PATIENCES_PER_RUN = 12, 2.5


class Speed(NamedTuple):
    compilation: float  # seconds, for a group
    epoch: float  # seconds for each run, while every device is busy


def announce_search(
    estimators: Sequence[Estimator], corpus: Corpus, split: Split, context: Context
) -> None:
    searching = [one for one in estimators if isinstance(one, ClassifierEstimator)]
    if not searching:
        return
    plans = {one.name: one.search_plan(split, context.data_seed) for one in searching}
    settings, seeds = searching[0].settings, len(context.seeds)
    log.info(
        "Search: %s trials (%s), then %d seeds of each winner.",
        f"{sum(len(plan.cells) for plan in plans.values()):,}",
        ", ".join(f"{name} {len(plan.cells):,}" for name, plan in plans.items()),
        seeds,
    )
    speed = _measure(
        ClassifierEstimator("ling", settings).set_up(corpus, split, context), settings, context
    )
    seconds = sum(_seconds(one, settings, seeds, len(split.train), speed) for one in plans.values())
    log.info(
        "Estimated time: roughly %s. Ctrl-C saves, and the command resumes.", _spelled(seconds)
    )


def _measure(setup: Setup, settings: ModelsConfig, context: Context) -> Speed:
    """Times one chunk of the text-only model, which is most of every model's work."""
    problem, seeds = setup.problem(settings), len(context.seeds)
    runs = context.runner.group_size(seeds, problem.bytes_per_run)
    chunks = problem.train.chunks
    number, chunk = max(enumerate(chunks), key=lambda numbered: numbered[1].inputs.tokens.size)
    times, placed = [time.monotonic()], ProblemOnDevices(problem, mesh_for(runs))
    states = placed.start(trials_of(settings, range(runs)))
    for _ in range(2):
        states, _ = jax.block_until_ready(placed.train(states, number))
        times.append(time.monotonic())
    first, steady = np.diff(times)
    shapes = len({chunk.inputs.tokens.shape for chunk in chunks})
    epoch = steady * problem.tokens_per_epoch / chunk.inputs.tokens.size
    return Speed(max(first - steady, 2) * (shapes + 1), epoch / max(runs, jax.device_count()))


def _seconds(plan: Plan, settings: ModelsConfig, seeds: int, posts: int, speed: Speed) -> float:
    training = settings.training

    def group(cell: Cell, runs: int, most_epochs: int) -> float:
        batch = cell.get("batch_size", training.batch_size)
        patience = patience_in_epochs(training.patience, math.ceil(posts / batch))
        epochs = min(_PATIENCES_PER_RUN * patience, most_epochs)
        slowdown = (1 + _POSTS_PER_STEP / batch) / (1 + _POSTS_PER_STEP / training.batch_size)
        return speed.compilation + max(runs, jax.device_count()) * epochs * speed.epoch * slowdown

    seconds, cells = group({}, seeds, training.max_epochs), plan.cells
    for epochs in plan.rounds:
        for same in by_shape(cells):
            seconds += group(same[0], len(same) * settings.tuning.search_seeds, epochs)
        cells = cells[: math.ceil(len(cells) / THINNING)]
    return seconds


def _spelled(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3600)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{max(seconds / 60, 2):.0f} minutes"
