"""Chooses an estimator of class shares for each group of posts, and states its assumption."""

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

_LEAST_LABELLED, _LEAST_OF_A_CLASS, _RANDOM_SAMPLE_LEVEL = 30, 10, 0.001
_STABLE, _SAMPLED = "stable_errors", "random_sample"
_ASSUMPTIONS = {
    _STABLE: "the model errs on each class's posts as it did on the labelled posts that it was "
    "checked on. That fails if a class is worded differently here, as it may be in another "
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
    """Returns the classes that occur, and their estimated shares in each group.

    The model's errors on its training posts are not typical, so those posts count by their labels.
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
    groups = dict(zip(numbers.tolist(), np.split(order, starts[1:]), strict=True))
    non_random = 0
    for new in (members[~answers.is_seen[members]] for members in groups.values()):
        sample = probabilities[new], labels[new] != NO_LABEL, authors[new]
        if sample[1].any() and chance_of_a_random_sample(*sample) < _RANDOM_SAMPLE_LEVEL:
            labels[new], non_random = NO_LABEL, non_random + 1
    if non_random:
        notes.add(
            f"Warning: in {non_random:,} of {len(groups):,} groups, the labelled posts differ from "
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

    def estimate(members: np.ndarray) -> Estimate:
        new, seen = members[~answers.is_seen[members]], members[answers.is_seen[members]]
        parts = [np.array(shares_of(p)) * len(p) / len(members) for p in (new, seen) if len(p)]
        counted = [float(np.mean(answers.answers[members] == label)) for label in present]
        assumes = _SAMPLED if is_sampled(new) else _STABLE
        return Estimate(Shares(*np.sum(parts, axis=0)), counted, len(members), assumes)

    estimates = {group: estimate(members) for group, members in groups.items()}
    used = {estimate.assumes for estimate in estimates.values()}
    sizes = np.bincount(checked, minlength=len(present))
    for name in sorted(used):
        notes.add(f"Shares marked {name} assume that {_ASSUMPTIONS[name]}")
    if _STABLE in used and sizes.min() < _LEAST_OF_A_CLASS:
        notes.add(
            f"Warning: only {sizes.min()} labelled posts show how the model errs on "
            f"{classes[present[sizes.argmin()]]}, so the shares are rough. --to_label draws more."
        )
    return present.tolist(), estimates


def _without_unlabelled_training_posts(answers: Answers, notes: Notes) -> Answers:
    left_out = answers.is_seen & (answers.labels == NO_LABEL)
    advice = "Give them their labels, and they count by those."
    if left_out.all():
        raise InputError(f"--shares: the model has trained on all of these posts. {advice}")
    if left_out.any():
        notes.add(
            f"Warning: the shares leave out {left_out.sum():,} posts that the model has trained "
            f"on. {advice}"
        )
    return answers.select(~left_out)
