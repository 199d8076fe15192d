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
from jaxsocial.runtime.backlog import Backlog
from jaxsocial.runtime.devices import mesh_for
from jaxsocial.training.batches import with_reserved_rows
from jaxsocial.training.on_devices import ProblemOnDevices, compile_ahead, start_runs
from jaxsocial.training.problem import EmbeddingTable, Problem

MAX_TOKENS = 100  # as the peer reads
SETTINGS, _WORD_DIMENSIONS = ModelsConfig(), 100


def gat_setup(corpus: Corpus, split: Split, words: Lookup, users: EmbeddingTable) -> Setup:
    text = words_side(words, MAX_TOKENS)
    return Setup(corpus, split, text, attending_side(SETTINGS, users, corpus, split, seed=0))


def random_problem(corpus: Corpus, split: Split, trains_words: bool) -> Problem:
    return random_setup(corpus, split, trains_words).problem(SETTINGS)


def random_setup(corpus: Corpus, split: Split, trains_words: bool) -> Setup:
    """With random vectors, since their values do not change a step's work."""
    rng = np.random.default_rng(0)
    vocabulary = corpus.documents.select(split.train.rows).frequent_words(2)

    def table(rows: int, scale: float, dimensions: int, trains: bool) -> EmbeddingTable:
        values = scale * rng.standard_normal((rows, dimensions), np.float32)
        return EmbeddingTable(with_reserved_rows(values), trains)

    words = table(len(vocabulary), WORD_SCALE, _WORD_DIMENSIONS, trains_words)
    users = table(len(corpus.graph.users), USER_SCALE, SETTINGS.users.user_dimensions, False)
    return gat_setup(corpus, split, Lookup(vocabulary, words), users)


class Sweep:
    def __init__(self, problem: Problem, seeds: int) -> None:
        self.compiling = timed(partial(compile_ahead, problem, seeds))[0]
        self._chunks = range(len(problem.train.chunks))
        self._placed = ProblemOnDevices(problem, mesh_for(seeds))
        self._states = start_runs(problem, trials_of(SETTINGS, range(seeds)), mesh_for(seeds))

    def train(self, chunks: Sequence[int] | None = None) -> None:
        """By default an epoch. It waits for the devices as often as a job does, and at its end."""
        backlog = Backlog(jax.block_until_ready)
        for chunk in self._chunks if chunks is None else chunks:
            self._states, losses = self._placed.train(self._states, chunk)
            backlog.add(losses)
        backlog.settle()
