"""Trains many runs of one model at once. The host only hands out chunks and reads validation."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import numpy as np
from jax.sharding import Mesh

from jaxsocial.config import TrainingConfig
from jaxsocial.evaluation.metrics import Metric
from jaxsocial.runtime import devices
from jaxsocial.runtime.progress import progress_bar
from jaxsocial.training.batches import Batch
from jaxsocial.training.step import Params, Trial, initial_state, predict_chunk, train_chunk
from jaxsocial.training.stopping import History, patience_in_epochs

# Dropping stopped runs means compiling again, which about this many tokens of an epoch pay for.
_TOKENS_WORTH_A_COMPILATION = 600_000


class Table(NamedTuple):
    """Word or user vectors, after the reserved rows."""

    values: np.ndarray
    trains: bool = False
    spread: float = 0.0  # of the noise that each seed adds to a table that trains


class Split(NamedTuple):
    chunks: Sequence[Batch]
    labels: np.ndarray


class Problem(NamedTuple):
    model: nn.Module
    tables: dict[str, Table]
    train: Split
    validation: Split
    metric: Metric
    order_seed: int

    @property
    def frozen(self) -> dict[str, np.ndarray]:
        return {name: table.values for name, table in self.tables.items() if not table.trains}


class SweepResult(NamedTuple):
    params: Params  # each run's best, stacked
    histories: list[History]

    @property
    def record(self) -> dict[str, Any]:
        """For results.json."""
        return {
            "validation": [history.best_score for history in self.histories],
            "epochs": [history.epochs for history in self.histories],
            "best_epoch": [history.best_epoch for history in self.histories],
            "validation_curves": [history.scores for history in self.histories],
        }


def train_sweep(
    problem: Problem, trials: Sequence[Trial], config: TrainingConfig, title: str
) -> SweepResult:
    """All runs see the same batches in the same order, so none depends on the others."""
    chunks = problem.train.chunks
    patience = patience_in_epochs(config.patience, len(chunks) * len(chunks[0].posts))
    histories = [History() for _ in trials]
    held = np.arange(len(trials))  # the run in each lane of `state`
    mesh = devices.mesh_for(len(held))
    state = _initial_states(problem, trials, mesh)
    best = devices.collect(state.params, held)
    running = np.ones(len(trials), bool)
    epoch = 0
    with progress_bar(title, len(chunks), "chunk") as bar:
        while running.any():
            epoch += 1
            bar.set_description(f"{title}, epoch {epoch}, {running.sum()} running", refresh=False)
            bar.update(-bar.n)
            frozen, labels = devices.replicate((problem.frozen, problem.train.labels), mesh)
            train = _compiled(train_chunk, problem.model, mesh)
            for chunk in np.random.default_rng([problem.order_seed, epoch]).permutation(
                len(chunks)
            ):
                state = jax.block_until_ready(train(state, (frozen, labels, chunks[chunk])))
                bar.update()

            scores, losses = _validate(problem, state.params, frozen, mesh)
            lanes = np.flatnonzero(running[held])
            for lane, run in zip(lanes, held[lanes], strict=True):
                histories[run].scores.append(scores[lane])
                histories[run].losses.append(losses[lane])
                running[run] = not histories[run].has_stopped(patience, config.max_epochs)
            improved = lanes[[histories[run].best_epoch == epoch for run in held[lanes]]]
            latest = devices.collect(state.params, improved)
            for kept, new in zip(jax.tree.leaves(best), jax.tree.leaves(latest), strict=True):
                kept[held[improved]] = new

            lanes = np.flatnonzero(running[held])
            if len(lanes) and _worth_dropping(len(held), len(lanes), chunks):
                held, mesh = held[lanes], devices.mesh_for(len(lanes))
                state = devices.spread(devices.collect(state, lanes), mesh)
    return SweepResult(best, histories)


def predict(
    model: nn.Module, params: Params, frozen: dict[str, np.ndarray], chunks: Sequence[Batch]
) -> np.ndarray:
    """Probabilities as [runs, posts, classes], from the stacked `params` of several runs."""
    runs = len(jax.tree.leaves(params)[0])
    mesh = devices.mesh_for(runs)
    params, frozen = devices.spread(params, mesh), devices.replicate(frozen, mesh)
    return np.exp(_log_probabilities(model, params, frozen, chunks, mesh)[:runs])


def _initial_states(problem: Problem, trials: Sequence[Trial], mesh: Mesh) -> Any:
    trained = {name: table.values for name, table in problem.tables.items() if table.trains}
    spreads = {name: table.spread for name, table in problem.tables.items() if table.spread}
    example = jax.tree.map(lambda steps: steps[0], problem.train.chunks[0])
    initialise = _compiled(initial_state, problem.model, mesh)
    return initialise(
        devices.spread_trials(trials, mesh), (problem.frozen, trained, spreads, example)
    )


def _validate(
    problem: Problem, params: Params, frozen: Any, mesh: Mesh
) -> tuple[list[float], list[float]]:
    chunks, labels = problem.validation
    log_probabilities = _log_probabilities(problem.model, params, frozen, chunks, mesh)
    scores = [problem.metric(labels, guesses) for guesses in log_probabilities.argmax(axis=2)]
    return scores, (-log_probabilities[:, np.arange(len(labels)), labels].mean(axis=1)).tolist()


def _log_probabilities(
    model: nn.Module, params: Params, frozen: Any, chunks: Sequence[Batch], mesh: Mesh
) -> np.ndarray:
    predict_runs = _compiled(predict_chunk, model, mesh)
    outputs, posts = [], []
    for chunk in chunks:
        outputs.append(np.asarray(predict_runs(params, (frozen, chunk)))[:, chunk.present == 1])
        posts.append(chunk.posts[chunk.present == 1])
    return np.concatenate(outputs, axis=1)[:, np.argsort(np.concatenate(posts))]


def _worth_dropping(held: int, running: int, chunks: Sequence[Batch]) -> bool:
    """Decided by counts and never by a clock, so that a command repeats exactly."""
    lanes_saved = devices.runs_per_device(held) - devices.runs_per_device(running)
    tokens = sum(chunk.inputs.tokens.size for chunk in chunks)
    return lanes_saved * tokens >= _TOKENS_WORTH_A_COMPILATION


@functools.cache
def _compiled(function: Callable, model: nn.Module, mesh: Mesh) -> Callable[[Any, Any], Any]:
    return devices.over_runs(functools.partial(function, model), mesh, function is train_chunk)
