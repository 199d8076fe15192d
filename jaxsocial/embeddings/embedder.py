"""Trains paper B's methods on a corpus, and chooses their λ."""

import copy
import decimal
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.documents import Excerpt
from jaxsocial.data.split import Split
from jaxsocial.embeddings.config import SocializedConfig
from jaxsocial.embeddings.probing import Probing
from jaxsocial.embeddings.social_pairs import METHODS, SocialPairs
from jaxsocial.embeddings.socialized import Embedding, train_socialized
from jaxsocial.embeddings.socialized_step import Trial
from jaxsocial.embeddings.token_stream import TokenStream
from jaxsocial.errors import InputError
from jaxsocial.evaluation.similarity import Similarity, similarity
from jaxsocial.graph.user_graph import UNKNOWN_USER, UserGraph
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.training.context import Context
from jaxsocial.training.groups import Runner

PAPER_LAMBDA = 8.0
_MORE_EPOCHS = "They need more --epochs, or more text."
# The regulariser's strength is λ times a document's pair updates, so λ is searched on that scale.
# The last stands for the paper's λ.
_PULL_BY_RULE, _PULLS_TO_TRY = 3, (0.6, 6, 60, math.inf)
# Limits on the mean cosine. A search keeps a margin, since other seeds train with its choice.
_COLLAPSED, _NEARLY_COLLAPSED = 0.8, 0.7


class Tried(NamedTuple):
    """The result of one trial of a search. Its `validation` score is None if it diverged."""

    validation: float | None
    strangers: float | None  # the mean cosine between the vectors of unlinked users

    @property
    def is_usable(self) -> bool:
        return self.validation is not None and (self.strangers or 0) <= _NEARLY_COLLAPSED


def trial_of(config: SocializedConfig, seed: int, lambda_: float) -> Trial:
    return Trial(seed, lambda_, config.p, config.q, config.alpha, config.lower_bound, config.r2)


@dataclass(frozen=True)
class Embedder:
    """Trains embeddings on one split. Methods take a config, which a search can vary."""

    corpus: Corpus
    split: Split
    asked: SocializedConfig  # as given; `config` fills in the corpus's defaults
    context: Context = field(default_factory=Context)
    probed: Split | None = None  # the part of the split on which settings are tuned, if not all
    user_scale: float | None = None  # the probe's
    # For each method, the epoch at which its first unfinished run resumed.
    resumed_from: dict[str, int] = field(default_factory=dict)

    def saving_in(self, context: Context) -> "Embedder":
        """Returns a copy with another context, which shares the cached properties."""
        other = copy.copy(self)
        vars(other)["context"] = context
        return other

    @cached_property
    def _vocabulary_and_counts(self) -> tuple[list[str], np.ndarray]:
        rows = self.split.learnable_rows(self.corpus)
        words, counts = self.corpus.documents.vocabulary(self.asked.min_count, rows)
        is_shared = list(map(self.corpus.shared_words(rows).__contains__, words))
        return list(itertools.compress(words, is_shared)), counts[is_shared]

    @cached_property
    def config(self) -> SocializedConfig:
        return self.asked.fitted_to(int(self._vocabulary_and_counts[1].sum()))

    @cached_property
    def stream(self) -> TokenStream:
        vocabulary, counts = self._vocabulary_and_counts
        excerpt = Excerpt(self.corpus.documents, self.split.learnable_rows(self.corpus), vocabulary)
        return TokenStream(excerpt, counts, self.config.subsampling or 0, self.config.epochs or 1)

    @property
    def vocabulary(self) -> Sequence[str]:
        return self.stream.documents.words

    @cached_property
    def has_vector(self) -> np.ndarray:
        authors = self.corpus.authors[self.split.learnable_rows(self.corpus)]
        users = len(self.corpus.graph.users)
        written = np.bincount(authors[authors != UNKNOWN_USER], minlength=users)
        return written >= self.config.min_documents

    @cached_property
    def graph(self) -> UserGraph:
        return self.corpus.graph.among(self.has_vector)

    @cached_property
    def authors(self) -> np.ndarray:
        """The author of each document in `stream`, or UNKNOWN_USER if they get no vector."""
        authors = self.corpus.authors[self.split.learnable_rows(self.corpus)]
        return np.where(np.append(self.has_vector, False)[authors], authors, np.int32(UNKNOWN_USER))

    @cached_property
    def probing(self) -> Probing:
        return Probing(self.corpus, self.probed or self.split, self.vocabulary, self.user_scale)

    def obstacle(self, method: str) -> str | None:
        pairs = self.pairs(method, self.config)
        if len(self.vocabulary) < 2:
            least = self.config.min_count
            return (
                f"fewer than two words occur --min_count={least} times in the training text, and "
                "in two authors' posts"
            )
        if pairs.method.has_users and np.all(self.authors == UNKNOWN_USER):
            least = max(self.config.min_documents, 1)
            return f"no author has {least} or more training or timeline posts"
        if pairs.method.walks and not pairs.per_document.any():
            return "no author who gets a vector has an edge to walk"
        return None

    def train(
        self,
        method: str,
        config: SocializedConfig,
        trials: Sequence[Trial],
        runner: Runner | None = None,
    ) -> list[Embedding | None]:
        """Trains the trials, or reads finished ones back. A run that diverges gives None."""
        pairs, seed = self.pairs(method, config), self.context.data_seed
        runner = (runner or self.context.runner).at(method, config)
        embeddings = train_socialized(self.stream, pairs, trials, seed, method, runner)
        for embedding in filter(None, embeddings):
            if embedding.resumed_from < pairs.epochs:
                self.resumed_from.setdefault(method, embedding.resumed_from)
        return embeddings

    def train_seeds(
        self,
        method: str,
        config: SocializedConfig,
        lambda_: float | None,
        runner: Runner | None = None,
    ) -> dict[int, Embedding]:
        """Trains the context's seeds, and returns the embeddings of those that do not diverge."""
        seeds = self.context.seeds
        trials = [trial_of(config, seed, lambda_ or 0.0) for seed in seeds]
        runs = self.train(method, config, trials, runner)
        kept = {seed: run for seed, run in zip(seeds, runs, strict=True) if run}
        if not kept:
            raise InputError(f"{method} diverged with every seed. Lower --cbow_learning_rate.")
        return kept

    def try_out(
        self, method: str, config: SocializedConfig, trials: Sequence[Trial], keep_vectors: bool
    ) -> list[Tried]:
        """Trains and scores the trials. With `keep_vectors`, the winner need not train again."""
        lasting = self.context.runner
        runner = lasting if keep_vectors else lasting.at("scratch", method, config, trials)

        def evaluate(run: Embedding | None) -> Tried:
            if run is None or run.users is None:
                return Tried(None, None)
            score = self.probing.fit(run).validation if self.corpus.post_count else 0.0
            return Tried(score, similarity(run.users, self.graph.adjacency).strangers)

        def train_and_score() -> Checkpoint:
            runs = self.train(method, config, trials, runner)
            scores, cosines = zip(*map(evaluate, runs), strict=True)
            return Checkpoint({"scores": list(scores), "strangers": list(cosines)}, {})

        found = lasting.store.at("scores", method, config, trials).remember(train_and_score)[0]
        if not keep_vectors:
            runner.store.clear()
        return list(map(Tried, found["scores"], found["strangers"]))

    def choose_lambda(self, method: str, config: SocializedConfig) -> dict[str, Any]:
        """Chooses λ, and returns its record for results.json. λ is None with no regulariser."""
        pairs = self.pairs(method, config)
        if not pairs.moves_per_document:
            return {"lambda": None}
        if config.lambda_ and len(config.lambda_) == 1:
            return {"lambda": config.lambda_[0], "lambda_from": "flag"}

        def try_out(lambdas: Sequence[float]) -> list[Tried]:
            trials = [trial_of(config, self.context.data_seed, lambda_) for lambda_ in lambdas]
            return self.try_out(method, config, trials, keep_vectors=True)

        candidates = sorted(set(config.lambda_ or (_lambda_for(x, pairs) for x in _PULLS_TO_TRY)))
        if not self.corpus.post_count:
            candidates = [_lambda_for(_PULL_BY_RULE, pairs)]
        tried = try_out(candidates)
        if tried[0].strangers and candidates[0] and not any(trial.is_usable for trial in tried):
            weaker = [*(float(f"{candidates[0] / by:.1g}") for by in (10, 100)), 0.0]
            tried_weaker = try_out(weaker)
            if any(trial.is_usable for trial in tried_weaker):  # or else λ is not the cause
                self.context.notes.add(
                    f"λ = {candidates[0]:g} makes {method}'s users nearly the same, so weaker ones "
                    "are tried."
                )
                candidates, tried = candidates + weaker, tried + tried_weaker
        chosen = {"lambda": candidates[best_of(tried, method)], "lambda_from": "rule"}
        if not self.corpus.post_count:
            return chosen
        scores, cosines = map(list, zip(*tried, strict=True))
        search = {"lambda": candidates, "validation": scores, "stranger_cosine": cosines}
        return chosen | {"lambda_from": "validation", "lambda_search": search}

    def pull_per_edge(self, method: str, config: SocializedConfig, lambda_: float | None) -> float:
        """Returns the weight of one edge's term in an epoch's loss, relative to a word's."""
        return (lambda_ or 0.0) * self.pairs(method, config).moves_per_edge

    def best_users(self, method: str) -> tuple[np.ndarray, np.ndarray]:
        """Returns the chosen λ, and the user vectors that it gives with the data seed."""
        lambda_ = self.choose_lambda(method, self.config)["lambda"] or 0.0
        trial = trial_of(self.config, self.context.data_seed, lambda_)
        (embedding,) = self.train(method, self.config, [trial])
        if embedding is None or embedding.users is None:
            raise InputError(f"{method} diverged. Lower --cbow_learning_rate.")
        return np.array([lambda_]), embedding.users

    def check_users(self, method: str, users: np.ndarray) -> Similarity:
        measured = similarity(users, self.graph.adjacency)
        if (measured.strangers or 0) > _COLLAPSED:
            is_fixed = len(self.config.lambda_ or ()) == 1 and any(self.config.lambda_ or ())
            self.context.notes.add(
                f"Warning: {method}'s user vectors have collapsed (the mean cosine between "
                f"strangers is over {_COLLAPSED}). "
                + ("A smaller --lambda, or none, keeps them apart." if is_fixed else _MORE_EPOCHS)
            )
        return measured

    def check_words(self, method: str, words: np.ndarray) -> float:
        """Returns the mean cosine between words, and warns if their vectors have collapsed."""
        cosine = similarity(words, sparse.csr_array((len(words),) * 2, dtype=np.int8)).strangers
        if (cosine or 0) > _COLLAPSED:
            self.context.notes.add(
                f"Warning: {method}'s word vectors have collapsed (their mean cosine is over "
                f"{_COLLAPSED}). {_MORE_EPOCHS}"
            )
        return cosine or 0.0

    def pairs(self, method: str, config: SocializedConfig) -> SocialPairs:
        users = self.graph, self.has_vector, self.authors
        return SocialPairs(METHODS[method], config, *users, is_thinned=self.asked.epochs is None)


def best_of(tried: Sequence[Tried], method: str) -> int:
    """Returns the index of the best trial that has not collapsed, or else the least collapsed."""
    finite = [number for number, trial in enumerate(tried) if trial.validation is not None]
    if not finite:
        raise InputError(f"{method} diverged in every trial. Lower --cbow_learning_rate.")
    if usable := [number for number in finite if tried[number].is_usable]:
        return max(usable, key=lambda number: tried[number].validation or 0)
    return min(finite, key=lambda number: tried[number].strangers or 0)


def _lambda_for(pull: float, pairs: SocialPairs) -> float:
    """Returns a λ of one digit, up to the paper's and to what the drawn walks can carry."""
    rounding_down = decimal.Context(1, decimal.ROUND_DOWN)
    most = min(PAPER_LAMBDA, float(rounding_down.create_decimal(str(pairs.strongest_lambda))))
    return min(float(f"{pull / pairs.moves_per_document:.1g}"), most)
