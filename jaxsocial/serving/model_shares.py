"""--shares: a saved model's answers, corrected by a sample or else by a stated assumption."""

from collections.abc import Callable

import numpy as np

from jaxsocial.data.chances import Labelled, labelled_posts
from jaxsocial.data.new_posts import NewPosts
from jaxsocial.data.sheets import Sheets
from jaxsocial.estimators.ensemble.features import Features
from jaxsocial.evaluation.adjusted_count import AdjustedCount
from jaxsocial.evaluation.shares import Shares
from jaxsocial.report.share_tables import Estimate
from jaxsocial.runtime.progress import Notes
from jaxsocial.serving.answers import Answers
from jaxsocial.serving.config import RANDOM_SAMPLE, STABLE_ERRORS
from jaxsocial.serving.decisions import HeldOutPosts
from jaxsocial.serving.loaded import Loaded
from jaxsocial.serving.shares import (
    PLAIN_COUNT,
    Counting,
    sample_command,
    sample_of,
    sampled_shares,
)

_LEAST_OF_A_CLASS = 10


def model_shares(
    counting: Counting,
    answers: Answers,
    sheets: Sheets,
    assume: str | None,
    loaded: Loaded,
    posts: NewPosts,
) -> dict[str, Estimate]:
    """Estimates each group's shares. `answers` has a row for each post of the pile."""
    pile, notes = counting.pile, posts.notes
    labelled = labelled_posts(pile, sheets, counting.classes, assume == RANDOM_SAMPLE, notes)
    if assume == STABLE_ERRORS:
        shares_of = _assuming_stable_errors(answers, labelled, loaded.scored.validation, notes)
        return {
            name: counting.estimate(own, shares_of(own), assume)
            for name, own in pile.groups.items()
        }
    if not labelled.labels[labelled.drawn].any():
        notes.add(
            "Warning: no label has a known chance of being drawn, so this is a plain count, which "
            f"the model's errors bias. Draw a sample with `{sample_command(posts.source)}`, fill "
            "it in, and give it as --labelled."
        )
        return {
            name: counting.estimate(own, None, PLAIN_COUNT) for name, own in pile.groups.items()
        }
    features = [Features.of(answers.probabilities - answers.probabilities.mean(axis=0))]
    if answers.is_seen[labelled.drawn].any():
        features = []
        notes.add(
            "The model has trained on posts of the sample, so the shares rest on the labels alone. "
            "`jaxsocial measure` both trains on them and corrects by them, for narrower intervals."
        )
    sample = sample_of(pile, labelled, features, counting.unit, notes)
    return sampled_shares(counting, sample, notes)


def _assuming_stable_errors(
    answers: Answers, labelled: Labelled, validation: HeldOutPosts, notes: Notes
) -> Callable[[np.ndarray], Shares]:
    """Returns a function that gives some posts' shares. A labelled post counts by its label."""
    # Pooled answers err less the more an author wrote, so their validation errors would not hold.
    present = np.union1d(np.flatnonzero(validation.alone.mean(axis=0) > 1e-4), validation.labels)
    checked = np.searchsorted(present, validation.labels)
    adjusted = AdjustedCount.of(validation.alone[:, present], checked, validation.authors)
    notes.add(
        "The shares assume that the model errs on each class's posts as it did on validation. That "
        "fails if a class is worded differently here, or its authors have other contacts."
    )
    if (fewest := np.bincount(checked, minlength=len(present)).min()) < _LEAST_OF_A_CLASS:
        notes.add(f"Warning: only {fewest} validation posts show how it errs on one class.")
    # Copies of a training post, such as its retweets, are right or wrong together.
    texts = np.unique(answers.texts, return_inverse=True)[1]
    clusters = np.where(answers.is_seen, -1 - texts, answers.clusters)

    def shares_of(posts: np.ndarray) -> Shares:
        totals = np.tile(labelled.labels[posts].sum(axis=0), (3, 1))
        if len(rest := posts[~labelled.labels[posts].any(axis=1)]):
            found = adjusted.shares(answers.alone[rest][:, present].astype(float), clusters[rest])
            totals[:, present] += len(rest) * np.array(found)
        return Shares(*totals / len(posts))

    return shares_of
