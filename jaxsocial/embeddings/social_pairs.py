"""Paper B's five methods, and which users each of them pulls together in an epoch."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from jaxsocial.embeddings.config import PAPER_EPOCHS, SocializedConfig
from jaxsocial.graph.user_graph import UNKNOWN_USER, UserGraph
from jaxsocial.nn.regulariser import bias_coefficient, walk_counts

_STEP_BUDGET = 5_000_000
_LEAST_SHARE_DRAWN, _MOST_SHARE_DRAWN = 0.1, 0.5
_WEAK_PULL = 0.1  # of ηλ. Well beyond it a pair meets, and further pull is lost


class Method(NamedTuple):
    has_users: bool = True
    walks: bool = True
    second_order: bool = False
    biased: bool = False


METHODS = {
    "w2v": Method(has_users=False, walks=False),
    "swe": Method(walks=False),
    "frw": Method(),
    "srw": Method(second_order=True),
    "brw": Method(second_order=True, biased=True),
}


@dataclass(frozen=True)
class SocialPairs:
    """The regulariser's work: each document starts its author's walks, or SWE's friend pairs."""

    method: Method
    config: SocializedConfig
    graph: UserGraph
    has_vector: np.ndarray  # [users]; the others have no edges in `graph`
    authors: np.ndarray  # of each document, or UNKNOWN_USER
    is_thinned: bool = False  # epochs were added for the words, so each may skip some pairs

    @property
    def epochs(self) -> int:
        return self.config.epochs or PAPER_EPOCHS

    @cached_property
    def phi(self) -> np.ndarray:
        phi = np.ones(len(self.graph.users))
        if self.method.biased and self.graph.edge_count:
            degrees = self.graph.degrees[self.has_vector]
            phi[self.has_vector] = bias_coefficient(degrees, degrees.mean(), self.config.beta)
        return phi

    @cached_property
    def per_document(self) -> np.ndarray:
        """The number of walks, or pairs, that each document starts."""
        per_user = self.graph.degrees * self.method.has_users
        if self.method.walks:
            per_user = walk_counts(self.config.walks, self.phi) * (per_user > 0)
        return np.concatenate([per_user, [0]])[self.authors]

    @cached_property
    def share(self) -> float:
        """The share of documents that start walks or pairs in one epoch, to bound their cost."""
        steps = int(self.per_document.sum()) * (self.config.walk_length if self.method.walks else 1)
        epochs = max(_STEP_BUDGET // max(steps, 1), PAPER_EPOCHS)
        return min(epochs / self.epochs, 1.0) if self.is_thinned else 1.0

    @property
    def per_epoch(self) -> float:
        return self.share * self.per_document.sum()

    @cached_property
    def drawn(self) -> float:
        """The share of those walks that is drawn. Weak pulls add up, so few can stand for many."""
        if not self.method.walks:
            return 1.0
        config = self.config
        steps = max(self.per_epoch * config.walk_length * self.epochs, 1)
        strongest = max(config.lambda_ or [0])
        needed = max(_STEP_BUDGET / steps, strongest / self._weak_lambda, _LEAST_SHARE_DRAWN)
        return config.walk_share or (float(needed) if needed <= _MOST_SHARE_DRAWN else 1.0)

    @property
    def strongest_lambda(self) -> float:
        """The largest λ for which the drawn walks can stand for all."""
        return np.inf if self.drawn == 1 else self.drawn * self._weak_lambda

    @property
    def _weak_lambda(self) -> float:
        return _WEAK_PULL / self.config.cbow_learning_rate

    @property
    def moves_per_document(self) -> float:
        """The mean number of pair updates for a document that has any."""
        return self._moves_per_epoch / max(int(np.count_nonzero(self.per_document)), 1)

    @property
    def moves_per_edge(self) -> float:
        """The mean number of pair updates for an edge, in one epoch."""
        return float(self._moves_per_epoch / max(self.graph.edge_count, 1))

    @property
    def _moves_per_epoch(self) -> float:
        return (2 * (self.config.walk_length - 1) if self.method.walks else 1) * self.per_epoch

    def schedule(self, order: np.ndarray) -> "Schedule":
        counts = self.per_document[order] * (np.arange(len(order)) < self.share * len(order))
        ends = np.ceil(np.cumsum(counts) * self.drawn).astype(np.int64)
        return Schedule(self, self.authors[order], np.append(0, ends))


class Schedule(NamedTuple):
    """An epoch's walks or pairs, numbered in the order of their documents."""

    pairs: SocialPairs
    authors: np.ndarray
    offsets: np.ndarray

    def take(self, numbers: np.ndarray) -> np.ndarray:
        """Returns walk starts [..., 1] or pairs [..., 2], and UNKNOWN_USER past the last one."""
        real = numbers < self.offsets[-1]
        documents = np.searchsorted(self.offsets, numbers[real], side="right") - 1
        users = [self.authors[documents]]
        if not self.pairs.method.walks:
            graph, friend = self.pairs.graph, numbers[real] - self.offsets[documents]
            users.append(graph.neighbours[graph.offsets[users[0]] + friend])
        taken = np.full((*numbers.shape, len(users)), UNKNOWN_USER, np.int32)
        taken[real] = np.stack(users, axis=1)
        return taken
