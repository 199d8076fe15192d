"""Chooses a decision threshold on a model's held-out posts, as the flags ask."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxsocial.data.tasks import TASKS, canonical_label
from jaxsocial.errors import InputError
from jaxsocial.evaluation.metrics import Metric
from jaxsocial.evaluation.thresholds import Threshold, threshold_for_f1, threshold_for_precision
from jaxsocial.serving.config import ThresholdConfig
from jaxsocial.store.checkpoints import Checkpoint

PARTS = "validation", "out_of_fold", "test"  # as their arrays are stored


class HeldOutPosts(NamedTuple):
    """A model's probabilities for posts that it had not learned, with their labels and authors."""

    probabilities: np.ndarray
    labels: np.ndarray
    authors: np.ndarray
    alone: np.ndarray  # the probabilities without the authors' other unlabelled posts


class Scored(NamedTuple):
    validation: HeldOutPosts
    out_of_fold: HeldOutPosts | None  # training and validation posts, if it was cross-validated
    test: HeldOutPosts | None  # unless it was fitted on all posts, or by an earlier release

    @classmethod
    def restore(cls, scored: Checkpoint, seeds: Sequence[int]) -> "Scored":
        arrays, runs = scored.arrays, np.isin(scored.description["seeds"], seeds)

        def posts(part: str) -> HeldOutPosts:
            labels, of_seeds = arrays[f"{part}_labels"], arrays[part]
            authors = arrays.get(f"{part}_authors", np.arange(len(labels)))
            mean = of_seeds[runs if len(of_seeds) > 1 else slice(None)].mean(axis=0)
            return HeldOutPosts(mean, labels, authors, arrays.get(f"{part}_alone", mean))

        others = (posts(part) if part in arrays else None for part in PARTS[1:])
        return cls(posts("validation"), *others)


class Decision(NamedTuple):
    """A threshold on one class's probability. An export stores these fields by name."""

    positive: str
    threshold: float
    note: str


def decision_of(asked: ThresholdConfig, task: str, metric: Metric, scored: Scored) -> Decision:
    classes, positive = metric.classes, metric.flagged_class
    if asked.positive:
        label = canonical_label(asked.positive, TASKS[task])
        positive = classes.index(label) if label in classes else None
    if positive is None:
        raise InputError(f"a threshold needs --positive, one of {', '.join(classes[:20])}.")
    name, goal = classes[positive], asked.precision
    if asked.fixed is not None:
        return Decision(name, asked.fixed, f"A post is {name} from a probability of {asked.fixed}.")
    posts = (goal and scored.out_of_fold) or scored.validation
    is_positive = posts.labels == positive
    if goal:
        found, promise = _for_precision(goal, posts, scored.test, positive, name)
    elif best := threshold_for_f1(is_positive, posts.probabilities[:, positive]):
        found, promise = best, "expect less on new posts"
    else:
        raise InputError(f"on validation, no threshold gives {name} an F1 above 0.")
    return Decision(
        name,
        found.value,
        f"A post is {name} from a probability of {found.value:.4f}. On the {len(is_positive):,} "
        f"held-out posts that chose that, it gives recall {found.recall:.3f} and precision "
        f"{found.precision:.3f}; {promise}.",
    )


def _for_precision(
    goal: float, posts: HeldOutPosts, test: HeldOutPosts | None, positive: int, name: str
) -> tuple[Threshold, str]:
    """Chooses a threshold without the test posts, which can only refuse it."""
    is_positive, advice = posts.labels == positive, "Ask for less, label more, or give --threshold."
    # New posts may come with their authors' other posts or without, so it must hold for both.
    both = [
        threshold_for_precision(is_positive, own[:, positive], posts.authors, goal)
        for own in (posts.probabilities, posts.alone)
    ]
    if not all(both):
        raise InputError(
            f"the {len(is_positive):,} held-out posts, by {len(np.unique(posts.authors)):,} "
            f"authors and {is_positive.sum():,} of them {name}, cannot show a precision of {goal} "
            f"at any threshold with 95% confidence. {advice}"
        )
    found = max(filter(None, both))
    promise = f"with 95% confidence, it is at least {goal} for authors like those"
    if not test or not (is_flagged := test.probabilities[:, positive] >= found.value).any():
        return found, promise
    precision = np.mean(test.labels[is_flagged] == positive)
    tested = (
        f"the {is_flagged.sum():,} test posts that it flags have a precision of {precision:.3f}"
    )
    if precision < goal:
        raise InputError(
            f"a threshold seemed to give a precision of {goal}, but {tested}. {advice}"
        )
    return found, f"{promise}, and {tested}"
