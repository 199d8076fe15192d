"""Applies trained runs to posts, in so few shapes that a loaded model soon compiles no more."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

import flax.linen as nn
import jax
import numpy as np

from jaxsocial.runtime import devices, memory
from jaxsocial.training.batches import Batch
from jaxsocial.training.on_devices import by_post
from jaxsocial.training.optimiser import Params
from jaxsocial.training.problem import largest, take_runs
from jaxsocial.training.step import Tables, predict_chunk

_SHORTEST_AXIS, _FEWEST_PLACES = 32, 8
_OF_FIXED_WIDTH = "features", "own_labels"


@dataclass(frozen=True)
class TrainedRuns:
    """Their layers go to the devices once. Of a table, a batch takes along only its own rows."""

    model: nn.Module
    params: Params  # each array has a leading axis of runs
    widest: int = 2**31  # the most tokens of a post that the model can take
    _layers: dict[tuple[int, int], Any] = field(default_factory=dict)

    def probabilities(self, frozen: Tables, chunks: Sequence[Batch]) -> np.ndarray:
        """[runs, posts, classes]"""
        return np.exp(self.apply(predict_chunk, frozen, chunks))

    def apply(self, function: Callable, frozen: Tables, chunks: Sequence[Batch]) -> np.ndarray:
        """`predict_chunk` or `attend_chunk` for all runs, in groups that fit the devices."""
        steps = list(_padded_steps(chunks, self.widest))
        runs = len(jax.tree.leaves(self.params)[0])

        def bytes_per_run() -> int:
            one_run = take_runs(self.params, 0)
            tables, shared = _own_rows(largest(steps), frozen, one_run.get("tables", {}))
            return memory.bytes_for(function, (self.model,), {**one_run, "tables": tables}, shared)

        size = memory.runs_that_fit(runs, bytes_per_run, trains=False)
        groups = ((first, min(first + size, runs)) for first in range(0, runs, size))
        return np.concatenate([self._of_group(function, frozen, steps, one) for one in groups])

    def _of_group(
        self, function: Callable, frozen: Tables, steps: Sequence[Batch], group: tuple[int, int]
    ) -> np.ndarray:
        params, runs = take_runs(self.params, slice(*group)), group[1] - group[0]
        mesh = devices.mesh_for(runs)
        if group not in self._layers:
            self._layers.clear()  # a device holds one group at a time
            self._layers[group] = devices.shard(params["layers"], mesh)
        layers, call = self._layers[group], devices.over_runs(mesh, function, self.model)

        def output(step: Batch) -> list[jax.Array]:
            tables, shared = _own_rows(step, frozen, params.get("tables", {}))
            return [call({"layers": layers, "tables": devices.shard(tables, mesh)}, shared)]

        return by_post(steps, map(output, steps), runs)


def _own_rows(step: Batch, frozen: Tables, trained: Tables) -> tuple[Tables, tuple[Tables, Batch]]:
    """Its rows of the trained and of the frozen tables, and itself pointing at those."""

    def gathered(tables: Tables) -> Tables:
        return {name: np.take(one, step.rows[name][0], axis=-2) for name, one in tables.items()}

    rows = {name: np.arange(one.size, dtype=np.int32)[None] for name, one in step.rows.items()}
    return gathered(trained), (gathered(frozen), step._replace(rows=rows))


def _padded_steps(chunks: Sequence[Batch], widest: int) -> Iterator[Batch]:
    """Each as a chunk of its own, whose axes are powers of 2 or, for a few posts, of 4."""
    base = 4 if len(chunks) == len(chunks[0].posts) == 1 else 2

    def rounded(size: int, least: int = _SHORTEST_AXIS) -> int:
        return next(one for one in (least * base**power for power in range(32)) if one >= size)

    def padded(path: Any, array: np.ndarray) -> np.ndarray:
        (first, *others), name = array.shape, getattr(path[-1], "name", None)
        if name in ("tokens", "segments"):
            others = [min(rounded(size), max(size, widest)) for size in others]
        elif name not in _OF_FIXED_WIDTH:
            others = [rounded(size, _FEWEST_PLACES) for size in others]
        wider = np.zeros((1, first if first == 1 else rounded(first), *others), array.dtype)
        wider[0][tuple(map(slice, array.shape))] = array
        return wider

    for chunk in chunks:
        for step in range(len(chunk.posts)):
            yield jax.tree.map_with_path(padded, jax.tree.map(itemgetter(step), chunk))
