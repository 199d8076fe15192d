"""What a fit is given beside its corpus and split: seeds, a place to save, and one for notes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import jax
import numpy as np

from jaxsocial.runtime.progress import Notes, log
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.steps import Store, digest_of
from jaxsocial.training.groups import Runner

_VECTORS = "vectors"


@dataclass(frozen=True)
class Context:
    """At its defaults nothing is saved. A context serves one corpus and one split of it."""

    seeds: Sequence[int] = (0,)
    data_seed: int = 0  # for what all seeds share
    notes: Notes = field(default_factory=Notes)
    runner: Runner = field(default_factory=lambda: Runner(Store()))  # saves, and groups the runs
    title: str = "model"  # names the model in messages, and its place among the runner's
    vector_cache: Store = field(default_factory=Store)  # shared by jobs
    cache_folder: str | None = None  # --cache
    encoding: str = "utf-8"  # of the user's tables

    def unsaved(self) -> "Context":
        """Returns a context for quick fits that are neither stored nor announced."""
        return Context(self.seeds, self.data_seed, Notes(quiet=True))

    def reusing_vectors_of(self, store: Store) -> "Context":
        """Returns a context that finds the vectors that `cached` has kept in another `store`."""
        return replace(self, vector_cache=store.at(_VECTORS))

    def cached(self, name: str, compute: Callable, *arguments: Any) -> list[np.ndarray]:
        """Returns the arrays of `compute(*arguments)`, from the cache if a job has had the same.

        The workdir keeps its own copy, because its parameters fit these vectors and no others.
        """
        key = f"{name.replace(' ', '-').lower()}-{digest_of(*arguments)[:32]}"
        origin = "come from the cache"

        def computed() -> Checkpoint:
            nonlocal origin
            origin, arrays = "are computed", jax.tree.leaves(compute(*arguments))
            return Checkpoint({}, {str(number): array for number, array in enumerate(arrays)})

        own = self.runner.store.at(_VECTORS)
        saved = own.at(key).remember(lambda: self.vector_cache.at(key).remember(computed))
        log.info("The vectors of %s %s.", name, origin)
        return [array for _, array in sorted(saved.arrays.items())]
