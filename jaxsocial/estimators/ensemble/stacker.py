"""The stacker (Wolpert, 1992), which weighs models by their held-out predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from jaxsocial.estimators.ensemble.folds import FoldedSplit
from jaxsocial.estimators.ensemble.stacked_model import Member, StackedModel
from jaxsocial.estimators.ensemble.weights import Inputs, Weights, fit_weights
from jaxsocial.estimators.estimator import Fit, HeldOut
from jaxsocial.estimators.model import Model
from jaxsocial.evaluation.pooling import log_probabilities, tune_class_weights
from jaxsocial.store.records import ModelRecord
from jaxsocial.store.steps import digest_of

_LEAST_WEIGHT = 0.03


class Stack(NamedTuple):
    """A stacked model, with its held-out predictions for every post of a `FoldedSplit`."""

    model: StackedModel
    held_out: HeldOut
    # False if a member has predictions for validation alone, so that the others lack its part.
    is_out_of_fold: bool = True

    @property
    def logs(self) -> np.ndarray:
        return self.held_out.log_probabilities[0]

    def as_fit(self, split: FoldedSplit, seeds: Sequence[int]) -> Fit:
        """Gives every seed this model, scored by its held-out predictions of validation."""
        logs = self.logs[-split.validation_count :]
        answers = np.argmax(np.exp(logs) * self.model.class_weights, axis=1)
        score = split.metric(split.labels[-len(logs) :], answers)
        count = len(seeds)
        record = ModelRecord(validation=[score] * count, epochs=[0] * count, out_of_fold=True)
        held_out = HeldOut(np.broadcast_to(logs, (count, *logs.shape)), np.ones(len(logs), bool))
        if self.held_out.others.any():
            held_out = held_out._replace(alone=self.held_out.when_alone[-len(logs) :])
        if self.is_out_of_fold:
            is_fair = _is_fair(split)
            arrays = {
                "out_of_fold": np.exp(self.logs[None, is_fair]),
                "out_of_fold_alone": np.exp(self.held_out.when_alone[is_fair]),
                "out_of_fold_labels": split.labels[is_fair],
                "out_of_fold_authors": split.authors[is_fair],
            }
            held_out = held_out._replace(out_of_fold=arrays)
        return Fit(replace(self.model, seeds=seeds), held_out, record)

    def score_and_loss(self, split: FoldedSplit, last: int = 0) -> dict[str, float]:
        """Scores all posts, or the `last` ones. Only the stacker's few weights saw their labels."""
        last = last or len(self.logs)
        logs, labels = self.logs[-last:], split.labels[-last:]
        if (counted := _is_fair(split)[-last:]).any():
            logs, labels = logs[counted], labels[counted]
        answers = np.argmax(np.exp(logs) * self.model.class_weights, axis=1)
        loss = -logs[np.arange(len(labels)), labels].mean()
        return {"score": split.metric(labels, answers), "loss": float(loss)}


def fit_stacker(
    below: Stack | None,
    added: Mapping[str, Fit],
    split: FoldedSplit,
    is_social: bool = False,
    fixed: Weights | None = None,
) -> Stack:
    """Stacks the `added` models on the stack `below`, which answers the posts that none covers.

    A model with next to no weight is left out, so that it is not stored and needs no control.
    """

    def weigh(names: Sequence[str]) -> tuple[Inputs, Weights]:
        inputs = Inputs.of(below and below.held_out, [added[name].held_out for name in names])
        return inputs, fixed or fit_weights(inputs, split, is_social)

    first = dict(zip(added, weigh([*added])[1].shares[-len(added) :], strict=True))
    kept = sorted((name for name in added if first[name] >= _LEAST_WEIGHT), key=lambda n: -first[n])
    if below and not kept:
        return below
    kept = kept or [*added][:1]
    inputs, (pool, shift, shares) = weigh(kept)

    members = [_member(name, added[name].model, added[name].held_out.ensemble) for name in kept]
    weights = dict(zip(kept, shares[-len(kept) :], strict=True))
    if below:
        members.insert(0, _member("below", below.model, below.logs))
        weights |= {name: shares[0] * share for name, share in below.model.member_weights.items()}
    weights = {name: weights[name] for name in sorted(weights, key=lambda name: -weights[name])}
    weights = {name: weight for name, weight in weights.items() if weight}
    model = StackedModel([0], members, pool, np.ones(1), bool(below), weights, shift=shift)
    held_out = _held_out(model, inputs, below)
    class_weights = tune_class_weights(split.metric, np.exp(held_out.log_probabilities[0]))
    is_whole = len(inputs.covered) == len(split.labels) and (not below or below.is_out_of_fold)
    return Stack(replace(model, class_weights=class_weights), held_out, is_whole)


def blend_weights(
    variants: Sequence[np.ndarray],
    split: FoldedSplit,
    is_social: bool,
    base: np.ndarray | None = None,
) -> np.ndarray:
    """Weighs one estimator's variants by their out-of-fold scores. The weights add up to 1.

    With a `base`, they are weighed by what they add to those log-probabilities.
    """
    covered = np.count_nonzero(np.stack(variants), axis=(0, 2)) > 0
    scores = np.stack(variants if base is None else [base, *variants])
    inputs = Inputs(scores, scores, np.zeros(len(covered)), covered, base is not None)
    weights = fit_weights(inputs, split, is_social).pool.weights[-len(variants) :] + 1e-6
    return weights / weights.sum()


def _is_fair(split: FoldedSplit) -> np.ndarray:
    return split.folds.is_counted & ~np.isin(split.rows, split.unscored)


def _member(name: str, model: Model, held_out: np.ndarray) -> Member:
    return Member(name, model, digest=digest_of(name, held_out), averages_seeds=True)


def _held_out(model: StackedModel, inputs: Inputs, below: Stack | None) -> HeldOut:
    """Pools the inputs. Posts that they do not cover keep the predictions from `below`."""
    logs = below.logs.copy() if below else np.zeros(inputs.logs.shape[1:])
    alone = below.held_out.when_alone.copy() if below else logs.copy()
    others = below.held_out.others.copy() if below else np.zeros(len(logs))
    last, covered = slice(-len(inputs.covered), None), inputs.covered
    others[last] = inputs.others
    pooled = model.pooled(inputs.logs[:, covered], inputs.others[covered])
    logs[last][covered] = log_probabilities(pooled)
    # Without its other posts, an author may leave the added models nothing to say.
    is_silent = (np.ptp(inputs.alone[inputs.has_base :], axis=2) == 0).all(axis=0)
    covered = covered & ~(is_silent & (inputs.others > 0) & inputs.has_base)
    alone[last][covered] = log_probabilities(model.pool.probabilities(inputs.alone[:, covered]))
    return HeldOut(logs[None], np.ones(len(logs), bool), others, alone)
