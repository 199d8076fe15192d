"""Pools models by predictions that no label has seen: the same way for every rung, and for best."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from jaxsocial.estimators.pool import PoolModel
from jaxsocial.estimators.stacking.entrant import Entrant
from jaxsocial.estimators.stacking.folds import Labelled
from jaxsocial.evaluation.pooling import (
    Pool,
    decision_weights_for,
    fit_pool,
    importance_of,
    log_probabilities,
)

_PENALTY, _LEAST_SHARE = 2.0, 0.03
# Few authors cannot rank the models of the network, so their weights are drawn together.
_EVENING = 20.0
_BELOW = "below"


def climbed(
    below: Entrant | None, entrants: Mapping[str, Entrant], labelled: Labelled, is_social: bool
) -> Entrant:
    """Those with predictions for the most posts join first. The others then correct that pool."""
    for size in sorted({len(one.logs) for one in entrants.values()}, reverse=True):
        added = {name: one for name, one in entrants.items() if len(one.logs) == size}
        below = stacked(below, added, labelled, is_social)
    assert below
    return below


def stacked(
    below: Entrant | None, added: Mapping[str, Entrant], labelled: Labelled, is_social: bool = False
) -> Entrant:
    """A post of which the `added` know nothing keeps the answer from `below`.

    One that adds next to nothing is left out, so that it is not stored and needs no control.
    """
    first = _pooled(below, added, labelled, is_social)
    kept = [name for name in added if first.weights.get(name, 0) >= _LEAST_SHARE]
    if not kept and below:
        return below
    kept = sorted(kept, key=lambda name: -first.weights[name]) or [*added][:1]
    return _pooled(below, {name: added[name] for name in kept}, labelled, is_social)


def blend_of(variants: Sequence[np.ndarray], labelled: Labelled, is_social: bool) -> np.ndarray:
    """The weights, which add up to 1, with which one estimator's variants join into its scores."""
    scores = np.stack(variants)
    is_heard = np.count_nonzero(scores, axis=(0, 2)) > 0
    weights = _fitted(None, scores, is_heard, labelled, is_social)[0].weights + 1e-6
    return weights / weights.sum()


def decided(pooled: Entrant, labelled: Labelled) -> PoolModel:
    """With the decisions that suit the metric."""
    assert isinstance(pooled.model, PoolModel)
    factors = decision_weights_for(labelled.split.metric, np.exp(pooled.logs))
    return replace(pooled.model, class_factors=factors)


def score_and_loss(pooled: Entrant, labelled: Labelled, last: int = 0) -> dict[str, float]:
    """Of its posts, or the `last` of them. Only the pool's few weights saw their labels."""
    last = last or len(pooled.logs)
    logs, labels = pooled.logs[-last:], labelled.labels[-last:]
    is_fair = ~np.isin(labelled.rows, labelled.split.unscored)
    if (counted := (labelled.folds.is_counted & is_fair)[-last:]).any():
        logs, labels = logs[counted], labels[counted]
    answers = np.argmax(np.exp(logs) * decided(pooled, labelled).decision_weights, axis=1)
    loss = -logs[np.arange(len(labels)), labels].mean()
    return {"score": labelled.split.metric(labels, answers), "loss": float(loss)}


def _pooled(
    below: Entrant | None, added: Mapping[str, Entrant], labelled: Labelled, is_social: bool
) -> Entrant:
    scores = np.stack([one.logs for one in added.values()])
    last, is_heard = slice(-scores.shape[1], None), np.ones(scores.shape[1], bool)
    members, logs = [one.member(name) for name, one in added.items()], np.zeros(scores.shape[1:])
    if below:
        is_heard = np.any([one.is_heard for one in added.values()], axis=0)
        members, logs = [below.member(_BELOW), *members], below.logs.copy()
    base = logs[last] if below else None
    pool, shares = _fitted(base, scores, is_heard, labelled, is_social)
    every = scores if base is None else np.concatenate([base[None], scores])
    logs[last][is_heard] = log_probabilities(pool.probabilities(every[:, is_heard]))
    weights = {name: shares[0] * share for name, share in below.weights.items()} if below else {}
    weights |= zip(added, shares[-len(added) :], strict=True)
    model = PoolModel([0], members, pool, np.ones(1), falls_back=bool(below))
    return Entrant(model, logs, np.ones(len(logs), bool), weights=weights)


def _fitted(
    base: np.ndarray | None,
    scores: np.ndarray,
    is_heard: np.ndarray,
    labelled: Labelled,
    is_social: bool,
) -> tuple[Pool, list[float]]:
    """The pool of the `base` and [models, posts, classes], and how far each moves its scores."""
    last, has_base, usual = slice(-len(is_heard), None), base is not None, labelled.class_shares
    every = scores if base is None else np.concatenate([base[None], scores])
    own, counted = np.eye(len(every)), is_heard & labelled.folds.is_counted[last]
    labels, authors = labelled.labels[last][counted], labelled.authors[last][counted]
    if len(np.unique(labels)) < 2:
        bias = np.zeros(len(usual)) if has_base else log_probabilities(usual)
        return Pool(own[0] * has_base, bias), (own[0] * has_base).tolist()
    every = every[:, counted]
    centred = every[..., usual > 0] - every[..., usual > 0].mean(axis=2, keepdims=True)
    spreads = centred.std(axis=1).mean(axis=1)
    # So that one penalty suits all. The base is calibrated already, and its weight should be 1.
    scales = np.where(spreads > 1e-9, 1 / np.maximum(spreads, 1e-9), 0)
    scales[:has_base] = 1
    importance, penalty = np.ones(len(labels)), _PENALTY * own
    if len(is_heard) < len(labelled.labels) and is_heard.all():
        importance = importance_of(labels, usual)
    if is_social:
        repeats, among = len(authors) / len(np.unique(authors)), slice(int(has_base), None)
        penalty[among, among] *= repeats
        penalty[among, among] += _EVENING * repeats * (own[among, among] - 1 / len(scores))
    pool = fit_pool(
        every * scales[:, None, None], labels, importance, penalty, 0, own[0] * has_base
    )
    pool.bias[usual == 0] = -np.inf
    moves = pool.weights * scales * spreads
    return Pool(pool.weights * scales, pool.bias), (moves / max(moves.sum(), 1e-9)).tolist()
