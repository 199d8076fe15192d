"""Trains paper B's methods on a corpus, and chooses their λ."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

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
from jaxsocial.evaluation.significance import present
from jaxsocial.evaluation.similarity import Similarity, similarity
from jaxsocial.graph.user_graph import UNKNOWN_USER, UserGraph
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.training.context import Context
from jaxsocial.training.groups import Runner

PAPER_LAMBDA = 8.0
# What counts is λ times the pair moves that a document brings, so λ is sought on that scale.
_PULL_BY_RULE, _PULLS_TO_TRY = 3, (0.6, 6, 60)
_COLLAPSED = 0.8


def trial_of(config: SocializedConfig, seed: int, lambda_: float) -> Trial:
    return Trial(seed, lambda_, config.p, config.q, config.alpha, config.lower_bound, config.r2)


@dataclass(frozen=True)
class Embedder:
    """Methods take a config of their own, because a search varies the walks' settings."""

    corpus: Corpus
    split: Split
    config: SocializedConfig
    context: Context = field(default_factory=Context)
    probed: Split | None = None  # the part of the split by which settings are chosen, if not all
    # By method: where the first run that had epochs left began.
    resumed_from: dict[str, int] = field(default_factory=dict)

    def saving_in(self, context: Context) -> "Embedder":
        """A copy that keeps what this one has counted."""
        other = copy.copy(self)
        vars(other)["context"] = context
        return other

    @cached_property
    def stream(self) -> TokenStream:
        documents, chosen = self.corpus.documents, self.split.learnable_rows(self.corpus)
        vocabulary, counts = documents.vocabulary(self.config.min_count, chosen)
        return TokenStream(Excerpt(documents, chosen, vocabulary), counts, self.config.subsampling)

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
        """Of each document in `stream`; UNKNOWN_USER for one who gets no vector."""
        authors = self.corpus.authors[self.split.learnable_rows(self.corpus)]
        return np.where(np.append(self.has_vector, False)[authors], authors, np.int32(UNKNOWN_USER))

    @cached_property
    def probing(self) -> Probing:
        return Probing(self.corpus, self.probed or self.split, self.vocabulary)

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
        self,
        method: str,
        config: SocializedConfig,
        trials: Sequence[Trial],
        runner: Runner | None = None,
    ) -> list[Embedding | None]:
        """None for a run that diverges. A run that an earlier call has trained is read back."""
        pairs, seed = self._pairs(method, config), self.context.data_seed
        runner = (runner or self.context.runner).at(method, config)
        embeddings = train_socialized(self.stream, pairs, trials, seed, method, runner)
        for embedding in filter(None, embeddings):
            if embedding.resumed_from < config.epochs:
                self.resumed_from.setdefault(method, embedding.resumed_from)
        return embeddings

    def validation_scores(
        self, method: str, config: SocializedConfig, trials: Sequence[Trial], keep_vectors: bool
    ) -> list[float | None]:
        """Vectors are kept where the winner will be asked for again."""
        kept = self.context.runner
        runner = kept if keep_vectors else kept.at("scratch", method, config, trials)

        def train_and_score() -> Checkpoint:
            embeddings = self.train(method, config, trials, runner)
            scores = [self.probing.fit(one).validation if one else None for one in embeddings]
            return Checkpoint({"scores": scores}, {})

        scored = kept.store.at("scores", method, config, trials).remember(train_and_score)
        if not keep_vectors:
            runner.store.clear()
        return scored.description["scores"]

    def choose_lambda(self, method: str, config: SocializedConfig) -> dict[str, Any]:
        """For results.json. `lambda` is None where nothing is regularised."""
        moves = self._pairs(method, config).moves_per_document
        if not moves:
            return {"lambda": None}
        if config.lambda_ and len(config.lambda_) == 1:
            return {"lambda": config.lambda_[0], "lambda_from": "flag"}
        if not self.corpus.post_count:
            return {"lambda": _lambda_for(_PULL_BY_RULE, moves), "lambda_from": "rule"}

        default = [*(_lambda_for(pull, moves) for pull in _PULLS_TO_TRY), PAPER_LAMBDA]
        candidates, seed = sorted(set(config.lambda_ or default)), self.context.data_seed
        trials = [trial_of(config, seed, lambda_) for lambda_ in candidates]
        scores = self.validation_scores(method, config, trials, keep_vectors=True)
        return {
            "lambda": candidates[best_of(scores, method)],
            "lambda_from": "validation",
            "lambda_search": {"lambda": candidates, "validation": scores},
        }

    def best_users(self, method: str) -> tuple[np.ndarray, np.ndarray]:
        """λ, and the user vectors of the data seed."""
        lambda_ = self.choose_lambda(method, self.config)["lambda"] or 0.0
        trial = trial_of(self.config, self.context.data_seed, lambda_)
        (embedding,) = self.train(method, self.config, [trial])
        if embedding is None or embedding.users is None:
            raise InputError(f"{method} diverged. Lower --cbow_learning_rate.")
        return np.array([lambda_]), embedding.users

    def check_users(self, method: str, users: np.ndarray) -> Similarity:
        measured = similarity(users, self.graph.adjacency)
        if (measured.strangers or 0) > _COLLAPSED:
            self.context.notes.add(
                f"Warning: {method}'s user vectors have collapsed (the mean cosine between "
                f"strangers is over {_COLLAPSED}). A smaller --lambda keeps them apart."
            )
        return measured

    def _pairs(self, method: str, config: SocializedConfig) -> SocialPairs:
        return SocialPairs(METHODS[method], config, self.graph, self.has_vector, self.authors)


def best_of(scores: list[float | None], method: str) -> int:
    if not present(scores):
        raise InputError(f"{method} diverged in every trial. Lower --cbow_learning_rate.")
    return scores.index(max(present(scores)))


def _lambda_for(pull: float, moves: float) -> float:
    return min(float(f"{pull / moves:.1g}"), PAPER_LAMBDA)
