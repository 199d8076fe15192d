"""Trains paper B's methods on a corpus, and chooses their λ."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.config import SocializedConfig
from jaxsocial.embeddings.social_pairs import METHODS, SocialPairs
from jaxsocial.embeddings.socialized import Embedding, train_socialized
from jaxsocial.embeddings.socialized_step import Trial
from jaxsocial.embeddings.token_stream import TokenStream
from jaxsocial.errors import InputError
from jaxsocial.evaluation.similarity import Similarity, similarity
from jaxsocial.graph.user_graph import UNKNOWN_USER, UserGraph
from jaxsocial.pipeline.inputs import Inputs
from jaxsocial.pipeline.probing import Probing

PAPER_LAMBDA = 8.0
# What counts is λ times the pair moves that a document brings, so λ is sought on that scale.
_PULL_BY_RULE, _PULLS_TO_TRY = 3, (0.6, 6, 60)
_COLLAPSED = 0.8


class Choice(NamedTuple):
    lambda_: float
    record: dict[str, Any]  # for results.json
    embedding: Embedding | None = None  # the winner of a search, trained with the data seed


def trial_of(config: SocializedConfig, seed: int, lambda_: float) -> Trial:
    return Trial(seed, lambda_, config.p, config.q, config.alpha, config.lower_bound, config.r2)


@dataclass(frozen=True)
class Embedder:
    """Methods take a config of their own, because a search varies the walks' settings."""

    inputs: Inputs
    config: SocializedConfig
    share: float = 1.0

    @cached_property
    def stream(self) -> TokenStream:
        texts = self.inputs.documents.select(self.inputs.learnable)
        vocabulary = texts.frequent_words(self.config.min_count)
        return TokenStream(texts.in_vocabulary(vocabulary), self.config.subsampling)

    @property
    def vocabulary(self) -> Sequence[str]:
        return self.stream.documents.words

    @cached_property
    def has_vector(self) -> np.ndarray:
        authors = self.inputs.authors[self.inputs.learnable]
        users = len(self.inputs.corpus.graph.users)
        written = np.bincount(authors[authors != UNKNOWN_USER], minlength=users)
        return written >= self.config.min_documents

    @cached_property
    def graph(self) -> UserGraph:
        return self.inputs.corpus.graph.among(self.has_vector)

    @cached_property
    def authors(self) -> np.ndarray:
        """Of each document in `stream`; UNKNOWN_USER for one who gets no vector."""
        authors = self.inputs.authors[self.inputs.learnable]
        return np.where(np.append(self.has_vector, False)[authors], authors, np.int32(UNKNOWN_USER))

    @cached_property
    def probing(self) -> Probing:
        return Probing(self.inputs, self.vocabulary, self.share)

    def obstacle(self, method: str) -> str | None:
        pairs = self._pairs(method, self.config)
        if len(self.vocabulary) < 2:
            least = self.config.min_count
            return f"fewer than two words occur --min_count={least} times in the training text"
        if pairs.method.has_users and np.all(self.authors == UNKNOWN_USER):
            least = max(self.config.min_documents, 1)
            return f"no author has {least} or more training or timeline posts"
        if pairs.method.walks and not pairs.per_document.any():
            return "no author who gets a vector has an edge to walk"
        return None

    def train(
        self, method: str, config: SocializedConfig, trials: Sequence[Trial]
    ) -> list[Embedding]:
        pairs, seed = self._pairs(method, config), self.inputs.config.data_seed
        embeddings = train_socialized(self.stream, pairs, trials, seed, method)
        if not all(np.isfinite(embedding.losses).all() for embedding in embeddings):
            raise InputError(f"{method} diverged. Lower --cbow_learning_rate.")
        return embeddings

    def train_seeds(
        self, method: str, config: SocializedConfig, choice: Choice, seeds: Sequence[int]
    ) -> list[Embedding]:
        trained = {self.inputs.config.data_seed: choice.embedding} if choice.embedding else {}
        if missing := [seed for seed in seeds if seed not in trained]:
            trials = [trial_of(config, seed, choice.lambda_) for seed in missing]
            trained |= zip(missing, self.train(method, config, trials), strict=True)
        return [trained[seed] for seed in seeds]

    def choose_lambda(self, method: str, config: SocializedConfig) -> Choice:
        moves = self._pairs(method, config).moves_per_document
        if not moves:
            return Choice(0.0, {"lambda": None})
        if config.lambda_ and len(config.lambda_) == 1:
            return Choice(config.lambda_[0], {"lambda": config.lambda_[0], "lambda_from": "flag"})
        if not self.inputs.corpus.posts:
            lambda_ = _lambda_for(_PULL_BY_RULE, moves)
            return Choice(lambda_, {"lambda": lambda_, "lambda_from": "rule"})

        default = [*(_lambda_for(pull, moves) for pull in _PULLS_TO_TRY), PAPER_LAMBDA]
        candidates, seed = sorted(set(config.lambda_ or default)), self.inputs.config.data_seed
        embeddings = self.train(method, config, [trial_of(config, seed, x) for x in candidates])
        scores = [self.probing.fit(embedding).validation for embedding in embeddings]
        best = int(np.argmax(scores))
        search = {"lambda": candidates, "validation": scores}
        record = {"lambda": candidates[best], "lambda_from": "validation", "lambda_search": search}
        return Choice(candidates[best], record, embeddings[best])

    def check_users(self, method: str, users: np.ndarray) -> Similarity:
        measured = similarity(users, self.graph.adjacency)
        if (measured.strangers or 0) > _COLLAPSED:
            self.inputs.notes.add(
                f"Warning: {method}'s user vectors have collapsed (the mean cosine between "
                f"strangers is over {_COLLAPSED}). A smaller --lambda keeps them apart."
            )
        return measured

    def _pairs(self, method: str, config: SocializedConfig) -> SocialPairs:
        return SocialPairs(METHODS[method], config, self.graph, self.has_vector, self.authors)


def _lambda_for(pull: float, moves: float) -> float:
    return min(float(f"{pull / moves:.1g}"), PAPER_LAMBDA)
