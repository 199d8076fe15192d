"""The compiled calls that start, train and validate many runs of a problem."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh

from jaxsocial.runtime import devices
from jaxsocial.runtime.backlog import Backlog
from jaxsocial.runtime.devices import Rounds
from jaxsocial.runtime.sizes import sizes
from jaxsocial.runtime.threads import all_at_once
from jaxsocial.training.batches import Batch
from jaxsocial.training.optimiser import Params
from jaxsocial.training.problem import Problem
from jaxsocial.training.step import TrainState, Trial, initial_state, train_chunk, validate_chunk
from jaxsocial.training.stopping import Validation

# From this many tokens in an epoch, a BiLSTM's quicker steps repay their slower compilation.
_TOKENS_WORTH_OPTIMISING = 150_000


class ProblemOnDevices:
    """A problem with its shared arrays on the devices. Lists have an entry per round of runs."""

    def __init__(self, problem: Problem, mesh: Mesh) -> None:
        self._problem = problem
        _, self._step, self._predict = _calls(problem, mesh)
        self._frozen, self._labels = devices.replicate((problem.frozen, problem.train.labels), mesh)
        chunks = problem.train.chunks, problem.validation.chunks
        is_small = sum(leaf.nbytes for leaf in jax.tree.leaves(chunks)) <= sizes().resident_bytes
        held: Any = devices.replicate(chunks, mesh) if is_small else chunks
        self._train, self._validation = held
        # If they are too large, each chunk is sent while the devices work on earlier ones.
        self._placed = lambda chunk: chunk if is_small else devices.replicate(chunk, mesh)

    def train(
        self, states: Sequence[TrainState], chunk: int
    ) -> tuple[list[TrainState], list[jax.Array]]:
        """Trains on one chunk without blocking. Returns the states and each run's summed loss."""
        shared = self._frozen, self._labels, self._placed(self._train[chunk])
        trained = [self._step(state, shared) for state in states]
        return [state for state, _ in trained], [loss for _, loss in trained]

    def validate(self, params: Sequence[Params], runs: int) -> list[Validation]:
        """Returns each run's validation score and loss."""
        (chunks, labels), placed = self._problem.validation, map(self._placed, self._validation)
        outputs = (
            [self._predict(part, (self._frozen, chunk)) for part in params] for chunk in placed
        )
        metric, weight = self._problem.metric, self._problem.recipe.hidden_author_weight

        def judged(both: np.ndarray) -> Validation:
            logs, hidden = np.hsplit(both, [len(metric.classes)])
            score = metric(labels, logs.argmax(axis=1))
            loss = -float(logs[np.arange(len(labels)), labels].mean())
            return Validation(
                score, loss, metric(labels, hidden.argmax(axis=1)) if weight else None
            )

        return [*map(judged, by_post(chunks, outputs, runs))]


def start_runs(problem: Problem, trials: Sequence[Trial], mesh: Mesh) -> list[TrainState]:
    """Initialises the runs, with a state for each round."""
    rounds = Rounds.of(len(trials), mesh).spread(devices.stack_trials(trials))
    initialise, start = _calls(problem, mesh)[0], devices.replicate(problem.start, mesh)
    return [initialise(part, start) for part in rounds]


def compile_ahead(problem: Problem, runs: int) -> None:
    """Compiles the calls for all shapes in parallel. The tables' values need not be known yet."""
    rounds = Rounds.of(runs, mesh := devices.mesh_for(runs))
    initialise, train, predict = _calls(problem, mesh)
    trial = devices.outline(devices.stack_trials([Trial(0, 0, 0, 0, 0)]), mesh, rounds.width)
    start, labels = devices.outline((problem.start, problem.train.labels), mesh)
    state = devices.outline(initialise.eval_shape(trial, start), mesh, rounds.width)

    def shapes(chunks: Sequence[Batch]) -> Iterable[Batch]:
        alike = {tuple(leaf.shape for leaf in jax.tree.leaves(chunk)): chunk for chunk in chunks}
        return devices.outline([*alike.values()], mesh)

    def compile_call(function: jax.stages.Wrapped, *arguments: Any) -> None:
        function.lower(*arguments).compile()

    training, validation = shapes(problem.train.chunks), shapes(problem.validation.chunks)
    calls: list[tuple] = [(train, state, (start[0], labels, chunk)) for chunk in training]
    calls += [(predict, state.params, (start[0], chunk)) for chunk in validation]
    calls += [(initialise, trial, start)]
    all_at_once([functools.partial(compile_call, *call) for call in calls])


def by_post(chunks: Sequence[Batch], outputs: Iterable[list[jax.Array]], runs: int) -> np.ndarray:
    """Joins the chunks' outputs as [runs, posts, width]. Narrower ones are padded with zeros."""
    fetched: list[np.ndarray] = []
    backlog = Backlog(lambda some: fetched.extend(devices.unshard_each(some, runs)))
    for output in outputs:
        backlog.add(output)
    backlog.settle()
    posts = sum(chunk.present.sum() for chunk in chunks)
    joined = np.zeros((runs, posts, max(found.shape[-1] for found in fetched)), np.float32)
    for chunk, found in zip(chunks, fetched, strict=True):
        present = chunk.present == 1
        joined[:, chunk.posts[present], : found.shape[-1]] = found[:, present]
    return joined


def _calls(problem: Problem, mesh: Mesh) -> tuple[Any, Any, Any]:
    """Returns the jitted functions that initialise, train and predict for all runs."""
    over_runs, model = functools.partial(devices.over_runs, mesh), problem.model
    is_light = not problem.pretrained
    is_small = is_light and problem.tokens_per_epoch < _TOKENS_WORTH_OPTIMISING
    return (
        over_runs(initial_state, model, once=True, brief=True),
        over_runs(train_chunk, model, problem.recipe, donate=True, brief=is_small),
        over_runs(validate_chunk, model, brief=is_light),
    )
