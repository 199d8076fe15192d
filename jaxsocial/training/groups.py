"""Trains a list of runs in groups that fit the devices, and never trains a stored run again."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from jaxsocial.runtime.allocator import release_freed_memory
from jaxsocial.runtime.memory import runs_that_fit
from jaxsocial.runtime.progress import log
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.steps import Save, Store

Result = TypeVar("Result")


@dataclass(frozen=True)
class Runner:
    store: Store
    runs_at_once: int | None = None

    def at(self, name: str, *content: Any) -> "Runner":
        return replace(self, store=self.store.at(name, *content))

    def in_groups(
        self,
        trials: Sequence[Any],
        bytes_per_run: Callable[[], int],
        train: Callable[[list[Any], Checkpoint | None, Save], Sequence[Result]],
    ) -> list[Result]:
        """Returns each trial's result. `train` gets a group's trials and last checkpoint, if any.

        A stored group keeps its members, which is what makes a resumed job exact.
        """
        results: dict[Any, Result] = {}
        stores = (self.store.at(f"group-{number}") for number in itertools.count())
        size = 0  # not measured until a new group needs it
        while missing := [trial for trial in dict.fromkeys(trials) if trial not in results]:
            store = next(stores)
            if saved := store.load():
                group = [type(trials[0])(*trial) for trial in saved.description["trials"]]
                if not set(group) & set(missing):
                    continue
            else:
                if not size:
                    runs = len(set(trials))
                    size = self.group_size(runs, bytes_per_run)
                    if size < runs:
                        groups = math.ceil(runs / size)
                        log.info("%d runs train in %d groups, to fit in memory.", runs, groups)
                group = missing[:size]
            with store.saving(sharded=True) as save:
                results |= zip(group, train(group, saved, _saver(save, group)), strict=True)
            release_freed_memory()
        return [results[trial] for trial in trials]

    def group_size(self, runs: int, bytes_per_run: Callable[[], int]) -> int:
        groups = math.ceil(runs / (self.runs_at_once or runs_that_fit(runs, bytes_per_run)))
        return math.ceil(runs / groups)


def _saver(save: Save, trials: Sequence[Any]) -> Save:
    return lambda saved: save(Checkpoint(saved.description | {"trials": trials}, saved.arrays))
