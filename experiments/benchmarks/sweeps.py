"""Our BiLSTM + GAT at the default settings, as the benchmarks train it."""

from collections.abc import Sequence
from functools import partial

import jax
import numpy as np
from timing import timed

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.split import Split
from jaxsocial.embeddings.lookup import USER_SCALE, WORD_SCALE, Lookup
from jaxsocial.estimators.classifier.estimator import trials_of
from jaxsocial.estimators.classifier.setup import Setup, attending_side, words_side
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.training.batches import Batch, with_reserved_rows
from jaxsocial.training.problem import Problem, ProblemOnDevices, Table

MAX_TOKENS = 100  # as the peer reads
SETTINGS, _WORD_DIMENSIONS = ModelsConfig(), 100


def gat_setup(corpus: Corpus, split: Split, words: Lookup, users: Table) -> Setup:
    text = words_side(words, MAX_TOKENS)
    return Setup(corpus, split, text, attending_side(SETTINGS, users, corpus, split, seed=0))


def random_problem(corpus: Corpus, split: Split, trains_words: bool) -> Problem:
    """With random vectors, since their values do not change a step's work."""
    rng = np.random.default_rng(0)
    vocabulary = corpus.documents.select(split.train.rows).frequent_words(2)

    def table(rows: int, scale: float, dimensions: int, trains: bool) -> Table:
        values = scale * rng.standard_normal((rows, dimensions), np.float32)
        return Table(with_reserved_rows(values), trains)

    words = table(len(vocabulary), WORD_SCALE, _WORD_DIMENSIONS, trains_words)
    users = table(len(corpus.graph.users), USER_SCALE, SETTINGS.users.user_dimensions, False)
    return gat_setup(corpus, split, Lookup(vocabulary, words), users).problem(SETTINGS)


class Sweep:
    def __init__(self, problem: Problem, seeds: int) -> None:
        self._chunks, self._placed = problem.train.chunks, ProblemOnDevices(problem, seeds)
        self._state = self._placed.start(trials_of(SETTINGS, range(seeds)))

    def compile(self) -> float:
        """The seconds that compiling took: those of each shape's first chunk beyond its second."""
        shapes = {tuple(x.shape for x in jax.tree.leaves(chunk)): chunk for chunk in self._chunks}
        first, second = (timed(partial(self.train, list(shapes.values())))[0] for _ in range(2))
        return first - second

    def train(self, chunks: Sequence[Batch]) -> None:
        for chunk in chunks:
            self._state, _ = self._placed.train(self._state, chunk)
