"""The stacker (Wolpert, 1992), which weighs models by their held-out predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from jaxsocial.estimators.ensemble.folds import FoldedSplit
from jaxsocial.estimators.ensemble.stacked_model import Member, StackedModel
from jaxsocial.estimators.estimator import Fit, HeldOut
from jaxsocial.estimators.model import Model
from jaxsocial.evaluation.pooling import (
    Pool,
    fit_pool,
    log_probabilities,
    post_weights_for,
    tune_class_weights,
)
from jaxsocial.store.records import ModelRecord
from jaxsocial.store.steps import digest_of

_PENALTY = 2.0
_LEAST_WEIGHT = 0.03
# A few hundred authors cannot rank the models of the network, which tell much the same.
_SHRINKAGE_TO_EQUAL_WEIGHTS = 20.0


class Stack(NamedTuple):
    """A stacked model, with its held-out log-probabilities for every post of a `FoldedSplit`."""

    model: StackedModel
    logs: np.ndarray

    def as_fit(self, split: FoldedSplit, seeds: Sequence[int]) -> Fit:
        """Gives every seed this model, scored by its held-out predictions of validation."""
        logs = self.logs[-split.validation_count :]
        answers = np.argmax(np.exp(logs) * self.model.class_weights, axis=1)
        score = split.metric(split.labels[-len(logs) :], answers)
        count = len(seeds)
        record = ModelRecord(validation=[score] * count, epochs=[0] * count, out_of_fold=True)
        held_out = HeldOut(np.broadcast_to(logs, (count, *logs.shape)), np.ones(len(logs), bool))
        return Fit(replace(self.model, seeds=seeds), held_out, record)

    def score_and_loss(self, split: FoldedSplit, last: int = 0) -> dict[str, float]:
        """Scores all posts, or the `last` ones. Only the stacker's few weights saw their labels."""
        last = last or len(self.logs)
        logs, labels = self.logs[-last:], split.labels[-last:]
        is_fair = split.folds.is_counted & ~np.isin(split.rows, split.unscored)
        if (counted := is_fair[-last:]).any():
            logs, labels = logs[counted], labels[counted]
        answers = np.argmax(np.exp(logs) * self.model.class_weights, axis=1)
        loss = -logs[np.arange(len(labels)), labels].mean()
        return {"score": split.metric(labels, answers), "loss": float(loss)}


def fit_stacker(
    below: Stack | None, added: Mapping[str, Fit], split: FoldedSplit, is_social: bool = False
) -> Stack:
    """Stacks the `added` models on the stack `below`, which answers the posts that none covers.

    A model with next to no weight is left out, so that it is not stored and needs no control.
    """
    scores = {name: fit.held_out.ensemble for name, fit in added.items()}

    def fit_weights(names: Sequence[str]) -> tuple[Pool, list[float], np.ndarray, np.ndarray]:
        logs = np.stack([scores[name] for name in names])
        covered = np.ones(logs.shape[1], bool)
        if below:
            logs = np.concatenate([below.logs[None, -len(covered) :], logs])
            covered = np.any([added[name].held_out.covered for name in names], axis=0)
        return *_fit_weights(logs, covered, split, bool(below), is_social), logs, covered

    first = dict(zip(added, fit_weights([*added])[1][-len(added) :], strict=True))
    kept = sorted((name for name in added if first[name] >= _LEAST_WEIGHT), key=lambda n: -first[n])
    if below and not kept:
        return below
    kept = kept or [*added][:1]
    pool, shares, inputs, covered = fit_weights(kept)
    logs = below.logs.copy() if below else np.zeros(inputs.shape[1:])
    logs[-len(covered) :][covered] = log_probabilities(pool.probabilities(inputs[:, covered]))

    members = [_member(name, added[name].model, scores[name]) for name in kept]
    weights = dict(zip(kept, shares[-len(kept) :], strict=True))
    if below:
        members.insert(0, _member("below", below.model, below.logs))
        weights |= {name: shares[0] * share for name, share in below.model.member_weights.items()}
    weights = {name: weights[name] for name in sorted(weights, key=lambda name: -weights[name])}
    weights = {name: weight for name, weight in weights.items() if weight}
    class_weights = tune_class_weights(split.metric, np.exp(logs))
    return Stack(StackedModel([0], members, pool, class_weights, bool(below), weights), logs)


def blend_weights(
    variants: Sequence[np.ndarray], split: FoldedSplit, is_social: bool
) -> np.ndarray:
    """Weighs one estimator's variants by their out-of-fold scores. The weights add up to 1."""
    scores = np.stack(variants)
    covered = np.count_nonzero(scores, axis=(0, 2)) > 0
    weights = _fit_weights(scores, covered, split, False, is_social)[0].weights + 1e-6
    return weights / weights.sum()


def _member(name: str, model: Model, held_out: np.ndarray) -> Member:
    return Member(name, model, digest=digest_of(name, held_out), averages_seeds=True)


def _fit_weights(
    logs: np.ndarray, covered: np.ndarray, split: FoldedSplit, has_base: bool, is_social: bool
) -> tuple[Pool, list[float]]:
    """Pools [models, posts, classes], and gives each model's share of the pooled logits' spread.

    With `has_base`, the first model is calibrated already, so its weight is expected to be 1.
    """
    last, class_shares = slice(-len(covered), None), split.class_shares
    identity = np.eye(len(logs))
    expected = identity[0] * has_base
    counted = covered & split.folds.is_counted[last]
    labels, authors = split.labels[last][counted], split.authors[last][counted]
    if len(np.unique(labels)) < 2:
        bias = np.zeros(len(class_shares)) if has_base else log_probabilities(class_shares)
        return Pool(expected, bias), expected.tolist()
    logs = logs[:, counted]
    present = logs[..., class_shares > 0]
    spreads = (present - present.mean(axis=2, keepdims=True)).std(axis=1).mean(axis=1)
    # Standardised, so that one penalty suits all models.
    scales = np.where(spreads > 1e-9, 1 / np.maximum(spreads, 1e-9), 0)
    scales[:has_base] = 1
    post_weights = np.ones(len(labels))
    if len(covered) < len(split.labels) and covered.all():
        post_weights = post_weights_for(labels, class_shares)
    penalty = _PENALTY * identity
    if is_social:  # an author's posts all get the same answer, so they count as one
        posts_per_author = len(authors) / len(np.unique(authors))
        added = np.s_[int(has_base) :, int(has_base) :]
        inequality = identity[added] - 1 / (len(logs) - has_base)
        penalty[added] *= posts_per_author
        penalty[added] += _SHRINKAGE_TO_EQUAL_WEIGHTS * posts_per_author * inequality
    pool = fit_pool(logs * scales[:, None, None], labels, post_weights, penalty, 0, expected)
    pool.bias[class_shares == 0] = -np.inf
    moves = pool.weights * scales * spreads
    return Pool(pool.weights * scales, pool.bias), (moves / max(moves.sum(), 1e-9)).tolist()
