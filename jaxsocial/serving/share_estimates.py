"""Which way of estimating shares each group's posts allow, and what it assumes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxsocial.errors import InputError
from jaxsocial.evaluation.shares import (
    AdjustedCount,
    Shares,
    chance_of_a_random_sample,
    prediction_powered,
)
from jaxsocial.runtime.progress import Notes
from jaxsocial.serving.answers import NO_LABEL, Answers
from jaxsocial.serving.decisions import Validation

_LEAST_LABELLED, _LEAST_OF_A_CLASS, _NOT_BY_CHANCE = 30, 10, 0.001
_STABLE, _SAMPLED = "stable_errors", "random_sample"
_ASSUMPTIONS = {
    _STABLE: "the model errs on each class's posts as it did on the labelled posts that it was "
    "checked on. That fails if a class is put in other words here, as it may be in another "
    "period or group.",
    _SAMPLED: "the group's labelled posts are a random sample of it. Nothing is assumed of the "
    "model.",
}


class Estimate(NamedTuple):
    shares: Shares
    counted: list[float]
    posts: int
    assumes: str


def estimates_of(
    answers: Answers, validation: Validation, classes: Sequence[str], notes: Notes
) -> tuple[list[int], dict[int, Estimate]]:
    """The classes that occur, and their shares in each group.

    The model knows a training post too well for any correction, so such a post counts by its label.
    """
    answers = _without_unlabelled_training_posts(answers, notes)
    occurring = np.append(validation.labels, answers.labels[answers.labels != NO_LABEL])
    present = np.union1d(np.flatnonzero(validation.probabilities.mean(axis=0) > 1e-4), occurring)
    probabilities, authors = answers.probabilities[:, present].astype(float), answers.clusters
    labels = np.where(
        answers.labels == NO_LABEL, NO_LABEL, np.searchsorted(present, answers.labels)
    )
    order = np.argsort(answers.groups, kind="stable")
    numbers, starts = np.unique(answers.groups[order], return_index=True)
    groups, doubted = dict(zip(numbers.tolist(), np.split(order, starts[1:]), strict=True)), 0
    for new in (own[~answers.is_seen[own]] for own in groups.values()):
        sample = probabilities[new], labels[new] != NO_LABEL, authors[new]
        if sample[1].any() and chance_of_a_random_sample(*sample) < _NOT_BY_CHANCE:
            labels[new], doubted = NO_LABEL, doubted + 1
    if doubted:
        notes.add(
            f"Warning: in {doubted:,} of {len(groups):,} groups, the labelled posts differ from "
            "the others by more than chance. They are no random sample, and are not used."
        )
    is_checked = (labels != NO_LABEL) & ~answers.is_seen
    checked = np.append(np.searchsorted(present, validation.labels), labels[is_checked])
    adjusted = AdjustedCount.of(
        np.vstack([validation.probabilities[:, present], probabilities[is_checked]]),
        checked,
        np.append(validation.authors, validation.authors.max() + 1 + authors[is_checked]),
    )

    def is_sampled(rows: np.ndarray) -> bool:
        return bool(np.sum(labels[rows] != NO_LABEL) >= min(_LEAST_LABELLED, len(rows)))

    def shares_of(rows: np.ndarray) -> Shares:
        if is_sampled(rows):
            return prediction_powered(probabilities[rows], labels[rows], authors[rows])
        return adjusted.shares(probabilities[rows], authors[rows])

    def estimate(own: np.ndarray) -> Estimate:
        new, seen = own[~answers.is_seen[own]], own[answers.is_seen[own]]
        parts = (np.array(shares_of(one)) * len(one) / len(own) for one in (new, seen) if len(one))
        counted = [float(np.mean(answers.answers[own] == one)) for one in present]
        assumes = _SAMPLED if is_sampled(new) else _STABLE
        return Estimate(Shares(*np.sum([*parts], axis=0)), counted, len(own), assumes)

    estimates = {group: estimate(own) for group, own in groups.items()}
    used, sizes = (
        {one.assumes for one in estimates.values()},
        np.bincount(checked, minlength=len(present)),
    )
    for name in sorted(used):
        notes.add(f"Shares marked {name} assume that {_ASSUMPTIONS[name]}")
    if _STABLE in used and sizes.min() < _LEAST_OF_A_CLASS:
        notes.add(
            f"Warning: only {sizes.min()} labelled posts show how the model errs on "
            f"{classes[present[sizes.argmin()]]}, so the shares are rough. --to_label draws more."
        )
    return present.tolist(), estimates


def _without_unlabelled_training_posts(answers: Answers, notes: Notes) -> Answers:
    is_lost = answers.is_seen & (answers.labels == NO_LABEL)
    advice = "Give them their labels, and they count by those."
    if is_lost.all():
        raise InputError(f"--shares: the model has trained on all of these posts. {advice}")
    if is_lost.any():
        notes.add(
            f"Warning: the shares leave out {is_lost.sum():,} posts that the model has trained on. "
            + advice
        )
    return answers.select(~is_lost)
