"""A model with its data, ready to train."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import numpy as np

from jaxsocial.evaluation.metrics import Metric
from jaxsocial.runtime import memory
from jaxsocial.training.batches import Batch
from jaxsocial.training.optimiser import Params
from jaxsocial.training.step import Recipe, Trial, initial_state, train_chunk


class EmbeddingTable(NamedTuple):
    """Word or user vectors, which follow the rows reserved for padding and unknowns."""

    values: np.ndarray
    trains: bool = False
    noise_scale: float = 0.0  # of the noise that each seed adds to a table that trains


class Batches(NamedTuple):
    chunks: Sequence[Batch]
    labels: np.ndarray


class Problem(NamedTuple):
    model: nn.Module
    tables: dict[str, EmbeddingTable]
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
        """The arguments of `initial_state` that all runs share."""
        trained = {name: table.values for name, table in self.tables.items() if table.trains}
        noise_scales = {
            name: table.noise_scale for name, table in self.tables.items() if table.noise_scale
        }
        example = jax.tree.map(lambda steps: steps[0], self.train.chunks[0])
        attends = np.float32(self.recipe.attention_speed > 0)  # if not, scores start and stay at 0
        return self.frozen, trained, noise_scales, example, self.pretrained or {}, attends

    def bytes_per_run(self) -> int:
        trial = Trial(0, 0.0, 0.0, 0.0, 0.0)
        work = trial, self.start, self.train.labels, largest(self.train.chunks)
        return memory.bytes_for(_start_and_train, (self.model, self.recipe), *work)


def _start_and_train(
    model: nn.Module, recipe: Recipe, trial: Trial, start: tuple, *work: Any
) -> Any:
    return train_chunk(model, recipe, initial_state(model, trial, start), (start[0], *work))


def take_runs(stacked: Any, runs: int | slice | np.ndarray) -> Any:
    return jax.tree.map(lambda array: array[runs], stacked)


def largest(chunks: Sequence[Batch]) -> Batch:
    return max(chunks, key=lambda chunk: sum(array.size for array in jax.tree.leaves(chunk)))
