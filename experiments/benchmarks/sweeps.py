"""Our BiLSTM + GAT at the default settings, as the benchmarks train it."""

from collections.abc import Sequence
from functools import partial

import jax
import numpy as np
from timing import timed

from jaxsocial.config.jobs import StudyConfig
from jaxsocial.pipeline.inputs import Inputs
from jaxsocial.pipeline.neural import pose
from jaxsocial.pipeline.vectors import USER_SCALE, WORD_SCALE, Vectors, with_reserved_rows
from jaxsocial.training.batches import Batch
from jaxsocial.training.problem import Problem, ProblemOnDevices, Table
from jaxsocial.training.step import Trial

_CONFIG, _WORD_DIMENSIONS = StudyConfig(), 100


def random_problem(inputs: Inputs, trains_words: bool) -> Problem:
    """With random vectors, since their values do not change a step's work."""
    rng, users = np.random.default_rng(0), inputs.corpus.graph.users
    words = inputs.posts("train").documents.frequent_words(2)

    def vectors(names: Sequence[str], scale: float, dimensions: int, trains: bool) -> Vectors:
        values = scale * rng.standard_normal((len(names), dimensions), np.float32)
        return Vectors(names, Table(with_reserved_rows(values), trains))

    return pose(
        inputs,
        _CONFIG,
        cell={},
        words=vectors(words, WORD_SCALE, _WORD_DIMENSIONS, trains_words),
        users=vectors(users, USER_SCALE, _CONFIG.model.user_dimensions, trains=False),
        attends=True,
    )[1]


class Sweep:
    def __init__(self, problem: Problem, seeds: int) -> None:
        self._chunks, self._placed = problem.train.chunks, ProblemOnDevices(problem, seeds)
        training = _CONFIG.training
        settings = training.learning_rate, training.dropout, _CONFIG.model.word_dropout, training.l2
        self._state = self._placed.start([Trial(seed, *settings) for seed in range(seeds)])

    def compile(self) -> float:
        """The seconds that compiling took: those of each shape's first chunk beyond its second."""
        shapes = {tuple(x.shape for x in jax.tree.leaves(chunk)): chunk for chunk in self._chunks}
        first, second = (timed(partial(self.train, list(shapes.values())))[0] for _ in range(2))
        return first - second

    def train(self, chunks: Sequence[Batch]) -> None:
        for chunk in chunks:
            self._state = self._placed.train(self._state, chunk)
