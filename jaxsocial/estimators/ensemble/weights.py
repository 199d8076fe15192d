"""The stacker's logistic regression, whose weights depend on how much else the author wrote.

The post's own text and the network matter most for a post alone. So each weight has one value for
that case, and moves towards another as the author's unlabelled posts grow in number. That is
feature-weighted linear stacking (Sill et al., 2009).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxsocial.estimators.ensemble.folds import FoldedSplit
from jaxsocial.estimators.ensemble.stacked_model import share_of_shift
from jaxsocial.estimators.estimator import HeldOut
from jaxsocial.evaluation.pooling import Pool, fit_pool, log_probabilities, post_weights_for

_PENALTY = 2.0
# A few hundred authors cannot rank the models of the network, which tell much the same.
_SHRINKAGE_TO_EQUAL_WEIGHTS = 5.0
# The weights for a post alone are penalised, and so is their difference from the other ones.
_PENALTY_OF_BOTH = np.array([[2, -1], [-1, 1]])


class Inputs(NamedTuple):
    """Some models' held-out predictions for the last posts of a `FoldedSplit`."""

    logs: np.ndarray  # [models, posts, classes]
    alone: np.ndarray  # the same without the authors' other unlabelled posts
    others: np.ndarray  # how many of those each post has
    covered: np.ndarray
    has_base: bool  # the first model is calibrated already, so its weight is expected to be 1

    @classmethod
    def of(cls, base: HeldOut | None, added: Sequence[HeldOut]) -> "Inputs":
        covered = np.any([model.covered for model in added], axis=0) | (base is None)
        models, last = [base, *added] if base else added, slice(-len(covered), None)
        return cls(
            np.stack([model.ensemble[last] for model in models]),
            np.stack([model.when_alone[last] for model in models]),
            np.max([model.others[last] for model in models], axis=0),
            covered,
            base is not None,
        )


class Weights(NamedTuple):
    pool: Pool  # for a post alone
    shift: Pool | None  # what many other posts add to its weights and bias
    shares: list[float]  # each model's, of the pooled logits' spread


def fit_weights(inputs: Inputs, split: FoldedSplit, is_social: bool) -> Weights:
    last, class_shares = slice(-len(inputs.covered), None), split.class_shares
    expected = np.eye(len(inputs.logs))[0] * inputs.has_base
    counted = inputs.covered & split.folds.is_counted[last]
    labels, authors = split.labels[last][counted], split.authors[last][counted]
    if len(np.unique(labels)) < 2:
        bias = np.zeros(len(class_shares)) if inputs.has_base else log_probabilities(class_shares)
        return Weights(Pool(expected, bias), None, expected.tolist())
    logs = inputs.logs[:, counted]
    present = logs[..., class_shares > 0]
    spreads = (present - present.mean(axis=2, keepdims=True)).std(axis=1).mean(axis=1)
    # Standardised, so that one penalty suits all models.
    scales = np.where(spreads > 1e-9, 1 / np.maximum(spreads, 1e-9), 0)
    scales[: inputs.has_base] = 1
    post_weights = np.ones(len(labels))
    if len(inputs.covered) < len(split.labels) and inputs.covered.all():
        post_weights = post_weights_for(labels, class_shares)
    penalty = _PENALTY * np.eye(len(logs))
    if is_social:  # an author's n posts get much the same answer, so they count as √n
        post_weights = post_weights / np.sqrt(np.bincount(authors)[authors])
        per_author = post_weights.sum() / len(np.unique(authors))
        added = np.s_[int(inputs.has_base) :, int(inputs.has_base) :]
        penalty[added] = per_author * social_penalty(len(logs) - inputs.has_base)
    scaled, alone = (one * scales[:, None, None] for one in (logs, inputs.alone[:, counted]))
    shifts, shift = share_of_shift(inputs.others[counted]), None
    if shifts.any():
        pool, shift = _fit_both(scaled, alone, shifts, labels, post_weights, penalty, expected)
    else:
        pool = fit_pool(scaled, labels, post_weights, penalty, 0, expected)
    pool.bias[class_shares == 0] = -np.inf
    moves = (pool.weights + (shift.weights * shifts.mean() if shift else 0)) * scales * spreads
    return Weights(
        Pool(pool.weights * scales, pool.bias),
        shift and Pool(shift.weights * scales, shift.bias),
        (moves / max(moves.sum(), 1e-9)).tolist(),
    )


def social_penalty(models: int) -> np.ndarray:
    """Returns the penalty that shrinks these models' weights towards 0, and towards each other."""
    return _PENALTY * np.eye(models) + _SHRINKAGE_TO_EQUAL_WEIGHTS * (np.eye(models) - 1 / models)


def _fit_both(
    logs: np.ndarray,
    alone: np.ndarray,
    shifts: np.ndarray,
    labels: np.ndarray,
    post_weights: np.ndarray,
    penalty: np.ndarray,
    expected: np.ndarray,
) -> tuple[Pool, Pool]:
    """Fits a pool and its shift. A post that has others is an example again, without them."""
    again = np.flatnonzero(shifts)
    centres = logs.mean(axis=1)
    centred = np.concatenate([logs, alone[:, again]], axis=1) - centres[:, None]
    shifts = np.append(shifts, np.zeros(len(again)))[:, None]
    both = fit_pool(
        np.concatenate([(1 - shifts) * centred, shifts * centred]),
        np.append(labels, labels[again]),
        np.append(post_weights, post_weights[again]),
        np.kron(_PENALTY_OF_BOTH, penalty),
        expected=np.tile(expected, 2),
    )
    for_one, for_many = np.split(both.weights, 2)
    difference = for_many - for_one
    return Pool(for_one, both.bias - for_one @ centres), Pool(difference, -difference @ centres)
