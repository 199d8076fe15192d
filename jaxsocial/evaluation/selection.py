"""Chooses which candidates join an ensemble, by cross-validation within the validation posts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from jaxsocial.evaluation.metrics import Metric
from jaxsocial.evaluation.pooling import Pool, decision_weights_for, fit_pool, importance_of
from jaxsocial.evaluation.significance import present

_FOLDS, _LEAST_SHARE = 5, 0.04
_SIZE_PENALTY, _VARIANCE_PENALTY = 5.0, 20.0
# A one-sided test at 5%.
_LEAST_T = 1.645


def best_on_validation(models: Mapping[str, Any], among: Sequence[str]) -> str | None:
    """By their records in results.json. In a tie, the later one."""
    names = [name for name in reversed(among) if name in models]
    return max(names, key=lambda n: fmean(present(models[n]["validation"])), default=None)


@dataclass(frozen=True)
class Selection:
    logs: Mapping[str, np.ndarray]  # each candidate's log-probabilities, as [seeds, posts, classes]
    social: Collection[str]  # the candidates that read authors
    labels: np.ndarray
    authors: np.ndarray  # a number for each post's author, counted from 0
    class_shares: np.ndarray  # the classes' shares among all posts but the test's
    metric: Metric

    def choose(self) -> list[str]:
        """The social candidates are heard only if they gain more than the authors' luck does."""
        names = text = [name for name in self.logs if name not in self.social]
        if self.social:
            gains = np.bincount(self.authors, self.losses(text) - self.losses(self.logs))
            if len(gains) > _FOLDS and gains.sum() > _LEAST_T * gains.std() * len(gains) ** 0.5:
                names = list(self.logs)
        weights = self.pool(names).weights
        least = _LEAST_SHARE * weights.sum()
        kept = [name for name, weight in zip(names, weights, strict=True) if weight > least]
        return kept or [names[int(weights.argmax())]]

    def pool(self, names: Collection[str], posts: np.ndarray | slice = slice(None)) -> Pool:
        logs = self._means(names)[:, posts]
        return fit_pool(logs, self.labels[posts], self._importance(posts), self._penalty(names))

    def decision_weights(self, names: Collection[str]) -> np.ndarray:
        return decision_weights_for(self.metric, self.pool(names).probabilities(self._means(names)))

    def scores(self, names: Collection[str]) -> list[float]:
        """Each seed's, where no post has helped to set the weights that judge it."""
        runs = self._held_out(names, np.stack([self.logs[name] for name in names]))
        predictions = np.argmax(runs * self.decision_weights(names), axis=2)
        return [self.metric(self.labels, run) for run in predictions]

    def losses(self, names: Collection[str]) -> np.ndarray:
        """Each post's log-loss, likewise."""
        probabilities = self._held_out(names, self._means(names))
        return (
            -np.log(probabilities[np.arange(len(probabilities)), self.labels] + 1e-12)
            * self._importance()
        )

    def _importance(self, posts: np.ndarray | slice = slice(None)) -> np.ndarray:
        return importance_of(self.labels[posts], self.class_shares)

    def _penalty(self, names: Collection[str]) -> np.ndarray:
        """Evens out the weights of candidates of one kind, which few posts cannot rank.

        For the social ones, an author's posts count as one.
        """
        is_social, own = np.array([name in self.social for name in names]), np.eye(len(names))
        alike = is_social[:, None] == is_social
        repeats = np.where(is_social, len(self.labels) / (self.authors.max() + 1), 1)
        return _SIZE_PENALTY * own + _VARIANCE_PENALTY * repeats * (own - alike / alike.sum(axis=1))

    def _means(self, names: Collection[str]) -> np.ndarray:
        return np.stack([self.logs[name].mean(axis=0) for name in names])

    def _held_out(self, names: Collection[str], logs: np.ndarray) -> np.ndarray:
        groups = self.authors if self.authors.max() >= _FOLDS else np.arange(len(self.labels))
        folds, probabilities = groups % _FOLDS, np.zeros(logs.shape[1:])
        for fold in np.unique(folds):
            inside = folds == fold
            pool = self.pool(names, inside if inside.all() else ~inside)
            probabilities[..., inside, :] = pool.probabilities(logs[..., inside, :])
        return probabilities
