"""Pools models by predictions that no label has seen: the same way for every rung."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jaxsocial.estimators.stacking.ridge import Scores
from jaxsocial.evaluation.metrics import Metric
from jaxsocial.evaluation.pooling import (
    decision_weights_for,
    fit_pool,
    importance_of,
    log_probabilities,
)

_PENALTY, _LEAST_SHARE = 2.0, 0.03


class Pooled(NamedTuple):
    probabilities: np.ndarray  # of the test posts
    decision_weights: np.ndarray
    weights: dict[str, float]  # each member's share of the spread of the pooled scores

    @property
    def predictions(self) -> np.ndarray:
        return np.argmax(self.probabilities * self.decision_weights, axis=1)


@dataclass(frozen=True)
class Stack:
    """Quick members have out-of-fold scores for all labelled posts, and slow ones for validation's.

    So the quick ones are pooled on all, and the slow ones then correct that pool on validation.
    """

    labels: np.ndarray  # of the training posts, and then of the validation posts
    authors: np.ndarray  # likewise, numbered from 0
    is_counted: np.ndarray  # likewise: whether its out-of-fold scores are free of its copies
    validation: int  # how many
    metric: Metric
    of_text: Collection[str] = ()  # the slow members that read no author

    def pooled(self, members: Mapping[str, Scores]) -> Pooled:
        """A member that adds next to nothing is left out, so that no control trains for it."""
        first = self._fitted(members)
        kept = {
            name: members[name] for name, share in first.weights.items() if share >= _LEAST_SHARE
        }
        return self._fitted(kept) if 0 < len(kept) < len(members) else first

    def _fitted(self, members: Mapping[str, Scores]) -> Pooled:
        quick = [name for name, one in members.items() if len(one.known) == len(self.labels)]
        slow = [name for name in members if name not in quick]
        classes, tests = len(self.metric.classes), len(next(iter(members.values())).test)
        nothing = Scores(np.zeros((len(self.labels), classes)), np.zeros((tests, classes)))
        logs, found = self._pool([nothing, *map(members.__getitem__, quick)], _PENALTY, 0.0)
        weights = dict(zip(quick, found[1:], strict=True))
        if slow:
            authors = self.authors[-self.validation :]
            base = Scores(logs.known[-self.validation :], logs.test)
            # For a model that reads authors, an author's posts are worth about one.
            repeats = len(authors) / len(np.unique(authors))
            penalty = _PENALTY * np.array([1, *(1 if n in self.of_text else repeats for n in slow)])
            logs, found = self._pool([base, *map(members.__getitem__, slow)], penalty, 1.0)
            scale = found[0] / max(sum(weights.values()), 1e-9)
            weights = {name: scale * one for name, one in weights.items()}
            weights |= zip(slow, found[1:], strict=True)
        factors = decision_weights_for(self.metric, np.exp(np.vstack(logs)))
        total = sum(weights.values())
        shares = {name: one / total for name, one in weights.items() if one > 1e-6}
        return Pooled(np.exp(logs.test), factors, shares)

    def _pool(
        self, members: Sequence[Scores], penalty: np.ndarray | float, of_first: float
    ) -> tuple[Scores, list[float]]:
        """Log-probabilities, and how far each member moves them."""
        known, test = map(np.stack, zip(*members, strict=True))
        labels, own = self.labels[-known.shape[1] :], np.eye(len(members))
        counted = self.is_counted[-len(labels) :]
        counted = counted if counted.any() else ~counted
        known, labels, every = known[:, counted], labels[counted], known
        shares = np.bincount(self.labels, minlength=known.shape[2]) / len(self.labels)
        pool = fit_pool(
            known, labels, importance_of(labels, shares), penalty * own, 0, of_first * own[0]
        )
        pool.bias[shares == 0] = -np.inf
        centred = known - known.mean(axis=1, keepdims=True)
        spreads = centred[..., shares > 0].std(axis=2).mean(axis=1)
        logs = (log_probabilities(pool.probabilities(one)) for one in (every, test))
        return Scores(*logs), (pool.weights * spreads).tolist()
