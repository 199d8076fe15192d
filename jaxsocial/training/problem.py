"""A model with its data, and the compiled calls that start, train and validate many runs of it."""

import functools
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh

from jaxsocial.evaluation.metrics import Metric
from jaxsocial.runtime import devices, memory
from jaxsocial.training.batches import Batch
from jaxsocial.training.optimiser import Params
from jaxsocial.training.step import (
    Recipe,
    TrainState,
    Trial,
    initial_state,
    predict_chunk,
    train_chunk,
)

_CHUNKS_AHEAD = 2


class Table(NamedTuple):
    """Word or user vectors, after the reserved rows."""

    values: np.ndarray
    trains: bool = False
    noise_scale: float = 0.0  # of the noise that each seed adds to a table that trains


class Batches(NamedTuple):
    chunks: Sequence[Batch]
    labels: np.ndarray


class Problem(NamedTuple):
    model: nn.Module
    tables: dict[str, Table]
    train: Batches
    validation: Batches
    metric: Metric
    order_seed: int
    recipe: Recipe = Recipe()
    pretrained: Params | None = None  # layers that do not start at random

    @property
    def frozen(self) -> dict[str, np.ndarray]:
        return {name: table.values for name, table in self.tables.items() if not table.trains}

    @property
    def steps_per_epoch(self) -> int:
        return len(self.train.chunks) * len(self.train.chunks[0].posts)

    @property
    def tokens_per_epoch(self) -> int:
        return sum(chunk.inputs.tokens.size for chunk in self.train.chunks)

    @property
    def start(self) -> tuple:
        """What `initial_state` shares between runs."""
        trained = {name: table.values for name, table in self.tables.items() if table.trains}
        noise_scales = {
            name: table.noise_scale for name, table in self.tables.items() if table.noise_scale
        }
        example = jax.tree.map(lambda steps: steps[0], self.train.chunks[0])
        return self.frozen, trained, noise_scales, example, self.pretrained or {}

    def bytes_per_run(self) -> int:
        def start_and_train(trial: Trial, start: tuple, chunk: Batch) -> Any:
            state = initial_state(self.model, trial, start)
            shared = start[0], jnp.asarray(self.train.labels), chunk
            return train_chunk(self.model, self.recipe, state, shared)

        trial = Trial(0, 0.0, 0.0, 0.0, 0.0)
        return memory.bytes_for(start_and_train, trial, self.start, largest(self.train.chunks))


class ProblemOnDevices:
    """A problem whose shared arrays lie on the devices that hold a number of runs."""

    def __init__(self, problem: Problem, runs: int) -> None:
        self.mesh = devices.mesh_for(runs)
        self._problem, self._runs = problem, runs
        self._shared = devices.replicate((problem.frozen, problem.train.labels), self.mesh)

    def start(self, trials: Sequence[Trial]) -> TrainState:
        initialise = compiled(self.mesh, initial_state, self._problem.model)
        return initialise(devices.shard_trials(trials, self.mesh), self._problem.start)

    def train(self, state: TrainState, chunk: Batch) -> tuple[TrainState, jax.Array]:
        """Also gives each run's summed loss."""
        train = compiled(self.mesh, train_chunk, self._problem.model, self._problem.recipe)
        return jax.block_until_ready(train(state, (*self._shared, chunk)))

    def validate(self, params: Params) -> list[tuple[float, float]]:
        """Each run's score and loss."""
        model, (chunks, labels) = self._problem.model, self._problem.validation
        predict = compiled(self.mesh, predict_chunk, model)
        outputs = (predict(params, (self._shared[0], chunk)) for chunk in chunks)
        logs = by_post(chunks, outputs, self._runs)
        scores = [self._problem.metric(labels, predictions) for predictions in logs.argmax(axis=2)]
        losses = -logs[:, np.arange(len(labels)), labels].mean(axis=1)
        return list(zip(scores, losses.tolist(), strict=True))


def take_runs(stacked: Any, runs: int | slice) -> Any:
    return jax.tree.map(lambda array: array[runs], stacked)


def by_post(chunks: Sequence[Batch], outputs: Iterable[jax.Array], runs: int) -> np.ndarray:
    """[runs, posts, width], where a narrower chunk's output ends in zeros."""
    fetched, waiting, every = [], deque[jax.Array](), np.arange(runs)
    for output in outputs:  # the host prepares a chunk while the devices compute the last ones
        waiting.append(output)
        if len(waiting) > _CHUNKS_AHEAD:
            fetched.append(devices.unshard(waiting.popleft(), every))
    fetched += [devices.unshard(output, every) for output in waiting]
    posts, width = sum(one.present.sum() for one in chunks), max(one.shape[-1] for one in fetched)
    joined = np.zeros((runs, posts, width), np.float32)
    for chunk, found in zip(chunks, fetched, strict=True):
        present = chunk.present == 1
        joined[:, chunk.posts[present], : found.shape[-1]] = found[:, present]
    return joined


def largest(chunks: Sequence[Batch]) -> Batch:
    return max(chunks, key=lambda chunk: sum(array.size for array in jax.tree.leaves(chunk)))


@functools.lru_cache(maxsize=32)  # a search compiles more than memory should keep
def compiled(mesh: Mesh, function: Callable, *static: Any) -> Callable[[Any, Any], Any]:
    donate, once = function is train_chunk, function is initial_state
    return devices.over_runs(functools.partial(function, *static), mesh, donate, once=once)
