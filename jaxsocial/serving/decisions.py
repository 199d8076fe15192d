"""Chooses a decision threshold on a model's validation posts, as the flags ask."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxsocial.data.tasks import TASKS, canonical_label
from jaxsocial.errors import InputError
from jaxsocial.evaluation.metrics import Metric
from jaxsocial.evaluation.thresholds import threshold_for_f1, threshold_for_precision
from jaxsocial.serving.config import ThresholdConfig
from jaxsocial.store.checkpoints import Checkpoint


class Validation(NamedTuple):
    """A model's held-out probabilities, with their posts' labels and authors."""

    probabilities: np.ndarray
    labels: np.ndarray
    authors: np.ndarray
    alone: np.ndarray  # the probabilities without the authors' other unlabelled posts

    @classmethod
    def restore(cls, scored: Checkpoint, seeds: Sequence[int]) -> "Validation":
        runs = np.isin(scored.description["seeds"], seeds)
        labels = scored.arrays["validation_labels"]
        authors = scored.arrays.get("validation_authors", np.arange(len(labels)))
        probabilities = scored.arrays["validation"][runs].mean(axis=0)
        return cls(
            probabilities, labels, authors, scored.arrays.get("validation_alone", probabilities)
        )


class Decision(NamedTuple):
    """A threshold on one class's probability. An export stores these fields by name."""

    positive: str
    threshold: float
    note: str


def decision_of(
    asked: ThresholdConfig, task: str, metric: Metric, validation: Validation
) -> Decision:
    classes, positive = metric.classes, metric.flagged_class
    if asked.positive:
        label = canonical_label(asked.positive, TASKS[task])
        positive = classes.index(label) if label in classes else None
    if positive is None:
        raise InputError(f"a threshold needs --positive, one of {', '.join(classes[:20])}.")
    name, goal = classes[positive], asked.precision
    if asked.fixed is not None:
        return Decision(name, asked.fixed, f"A post is {name} from a probability of {asked.fixed}.")
    probabilities = validation.probabilities[:, positive]
    is_positive = validation.labels == positive
    if goal:
        # New posts may come with their authors' other posts or without, so it must hold for both.
        both = [
            threshold_for_precision(is_positive, own, validation.authors, goal)
            for own in (probabilities, validation.alone[:, positive])
        ]
        found = max(filter(None, both)) if all(both) else None
        if not found:
            raise InputError(
                f"the {len(is_positive):,} validation posts, {is_positive.sum():,} of them "
                f"{name}, cannot show a precision of {goal} at any threshold with 95% "
                "confidence. Ask for less, label more posts, or give --threshold."
            )
        promise = f"with 95% confidence, it is at least {goal} on posts like those"
    elif found := threshold_for_f1(is_positive, probabilities):
        promise = "expect less on new posts"
    else:
        raise InputError(f"on validation, no threshold gives {name} an F1 above 0.")
    return Decision(
        name,
        found.value,
        f"A post is {name} from a probability of {found.value:.4f}. On validation, which chose "
        f"that, it gives recall {found.recall:.3f} and precision {found.precision:.3f}; {promise}.",
    )
