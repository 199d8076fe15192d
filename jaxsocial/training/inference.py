"""Applies trained runs to posts, padded to few shapes so that compilations are bounded."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

import flax.linen as nn
import jax
import numpy as np

from jaxsocial.nn.classifier import ENCODER
from jaxsocial.runtime import devices, memory
from jaxsocial.training.batches import Batch
from jaxsocial.training.on_devices import by_post
from jaxsocial.training.optimiser import Params
from jaxsocial.training.problem import largest, take_runs
from jaxsocial.training.step import Tables, predict_chunk

_SHORTEST_AXIS, _SHORTEST_INNER_AXIS = 32, 8
_FIXED_WIDTH_INPUTS = "features", "own_labels"


@dataclass(frozen=True)
class TrainedRuns:
    """Trained runs, whose layers stay on the devices. Each batch sends only its table rows."""

    model: nn.Module
    params: Params  # each array has a leading axis of runs
    widest: int = 2**31  # the most tokens of a post that the model can take
    _layers: dict[tuple[int, int], Any] = field(default_factory=dict)

    def probabilities(self, frozen: Tables, chunks: Sequence[Batch]) -> np.ndarray:
        """Returns the class probabilities, as [runs, posts, classes]."""
        return np.exp(self.apply(predict_chunk, frozen, chunks))

    def apply(self, function: Callable, frozen: Tables, chunks: Sequence[Batch]) -> np.ndarray:
        """Calls `predict_chunk` or `attend_chunk` for all runs, in groups that fit the devices."""
        steps = list(_padded_steps(chunks, self.widest))
        runs = len(jax.tree.leaves(self.params)[0])

        def bytes_per_run() -> int:
            one_run = take_runs(self.params, 0)
            tables, shared = _own_rows(largest(steps), frozen, one_run.get("tables", {}))
            return memory.bytes_for(function, (self.model,), {**one_run, "tables": tables}, shared)

        size = memory.runs_that_fit(runs, bytes_per_run, trains=False)
        groups = ((first, min(first + size, runs)) for first in range(0, runs, size))
        outputs = [self._apply_group(function, frozen, steps, group) for group in groups]
        return np.concatenate(outputs)

    def _apply_group(
        self, function: Callable, frozen: Tables, steps: Sequence[Batch], group: tuple[int, int]
    ) -> np.ndarray:
        params, runs = take_runs(self.params, slice(*group)), group[1] - group[0]
        mesh = devices.mesh_for(runs)
        if group not in self._layers:
            self._layers.clear()  # a device holds one group at a time
            self._layers[group] = devices.shard(params["layers"], mesh)
        layers = self._layers[group]
        call = devices.over_runs(mesh, function, self.model, brief=ENCODER not in layers)

        def output(step: Batch) -> list[jax.Array]:
            tables, shared = _own_rows(step, frozen, params.get("tables", {}))
            return [call({"layers": layers, "tables": devices.shard(tables, mesh)}, shared)]

        return by_post(steps, map(output, steps), runs)


def _own_rows(step: Batch, frozen: Tables, trained: Tables) -> tuple[Tables, tuple[Tables, Batch]]:
    """Gathers a step's rows of the trained and frozen tables, and reindexes the step to match."""

    def gathered(tables: Tables) -> Tables:
        return {name: np.take(tables[name], step.rows[name][0], axis=-2) for name in tables}

    rows = {name: np.arange(ids.size, dtype=np.int32)[None] for name, ids in step.rows.items()}
    return gathered(trained), (gathered(frozen), step._replace(rows=rows))


def _padded_steps(chunks: Sequence[Batch], widest: int) -> Iterator[Batch]:
    """Yields each step as a chunk, with axes padded to powers of 2, or of 4 for a few posts."""
    base = 4 if len(chunks) == len(chunks[0].posts) == 1 else 2

    def rounded(size: int, least: int = _SHORTEST_AXIS) -> int:
        return next(least * base**power for power in range(32) if least * base**power >= size)

    def padded(path: Any, array: np.ndarray) -> np.ndarray:
        (first, *others), name = array.shape, getattr(path[-1], "name", None)
        if name in ("tokens", "segments"):
            others = [min(rounded(size), max(size, widest)) for size in others]
        elif name not in _FIXED_WIDTH_INPUTS:
            others = [rounded(size, _SHORTEST_INNER_AXIS) for size in others]
        wider = np.zeros((1, first if first == 1 else rounded(first), *others), array.dtype)
        wider[0][tuple(map(slice, array.shape))] = array
        return wider

    for chunk in chunks:
        for step in range(len(chunk.posts)):
            yield jax.tree.map_with_path(padded, jax.tree.map(itemgetter(step), chunk))
