"""Ridge regression on the classes, for all folds at once."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from jaxsocial.estimators.stacking.folds import FOLDS, Folds
from jaxsocial.estimators.stacking.views import View

_MOST_STEPS, _TOLERANCE, _NUMBERS_AT_ONCE = 40, 1e-2, 2**23
_PRIOR_COUNT = 4


class Variant(NamedTuple):
    penalty: float
    is_balanced: bool = False  # all classes count alike, and not all posts
    # Each feature is scaled by its naive Bayes log-count ratio (Wang and Manning, 2012).
    is_scaled: bool = False


# By what a member's name ends in. They were chosen by out-of-fold scores on public corpora.
_VARIANTS = {
    "": Variant(0.7),
    ", balanced": Variant(1.5, is_balanced=True),
    ", scaled": Variant(2.0, is_scaled=True),
}


class Scores(NamedTuple):
    """[posts, classes]. No labelled post has helped to give its own."""

    known: np.ndarray
    test: np.ndarray  # from a fit on all labelled posts


def of_one_spread(members: Mapping[str, Scores]) -> dict[str, Scores]:
    """So that one penalty suits all their weights. One that tells nothing is left out."""
    spreads = {name: one.known.std() for name, one in members.items()}
    return {
        name: Scores(one.known / spreads[name], one.test / spreads[name])
        for name, one in members.items()
        if spreads[name] > 1e-9
    }


def ridge_members(
    views: Iterable[tuple[str, View]], labels: np.ndarray, classes: int, folds: Folds
) -> dict[str, Scores]:
    return of_one_spread(
        {
            name + ending: out_of_fold_scores(view, labels, classes, folds, variant)
            for name, view in views
            for ending, variant in _VARIANTS.items()
            if sparse.issparse(view.known) or not variant.is_scaled
        }
    )


def out_of_fold_scores(
    view: View, labels: np.ndarray, classes: int, folds: Folds, variant: Variant
) -> Scores:
    sizes = np.bincount(labels, minlength=classes)
    weights = 1 / sizes[labels] if variant.is_balanced else np.ones(len(labels))
    weights, present = weights / weights.mean(), np.flatnonzero(sizes)
    # Of two classes, one's scores are the other's with the sign turned.
    fitted = present[1:] if len(present) == 2 else present
    known, test = np.zeros((len(labels), classes)), np.zeros((view.test.shape[0], classes))
    # A column for each class in each fit. The last fit leaves no fold out.
    fits, targets = np.repeat(np.arange(FOLDS + 1), len(fitted)), np.tile(fitted, FOLDS + 1)
    at_once = max(_NUMBERS_AT_ONCE // max(view.known.shape), 1)
    for first in range(0, len(fits), at_once):
        fit, target = fits[first : first + at_once], targets[first : first + at_once]
        is_held_out, has_label = folds.own[:, None] == fit, labels[:, None] == target
        trains = ~is_held_out & (folds.of_text[:, None] != fit)
        roots = (np.sqrt(weights)[:, None] * trains).astype(np.float32)
        centred = (has_label - np.average(has_label, axis=0, weights=weights)).astype(np.float32)
        scales = _squared_ratios(view.known, has_label, trains) if variant.is_scaled else 1.0
        coefficients = _solved(view.known, scales, roots, centred, variant.penalty)
        posts, columns = np.nonzero(is_held_out)
        known[posts, target[columns]] = (view.known @ coefficients)[posts, columns]
        test[:, target[fit == FOLDS]] = view.test @ coefficients[:, fit == FOLDS]
    if len(present) == 2:
        known[:, present[0]], test[:, present[0]] = -known[:, present[1]], -test[:, present[1]]
    return Scores(known, test)


def _squared_ratios(features: Any, has_label: np.ndarray, trains: np.ndarray) -> np.ndarray:
    """[features, columns], from the training posts alone, with a mean of 1 over their entries."""
    occurs = (features > 0).astype(np.float32).T
    inside, outside = (
        occurs @ (one & trains).astype(np.float32) for one in (has_label, ~has_label)
    )
    counts = inside + outside
    total = np.maximum(counts.sum(axis=0), 1)
    share = np.clip(inside.sum(axis=0) / total, 1e-6, 1 - 1e-6)
    squares = np.log((inside / share + _PRIOR_COUNT) / (outside / (1 - share) + _PRIOR_COUNT)) ** 2
    return squares / np.maximum(np.sum(squares * counts, axis=0) / total, 1e-12)


def _solved(
    features: Any,
    scales: np.ndarray | float,
    roots: np.ndarray,
    targets: np.ndarray,
    penalty: float,
) -> np.ndarray:
    """Conjugate gradients on the dual, (R·X·S·Xᵀ·R + penalty)·a = R·y, for each column."""

    def coefficients(duals: np.ndarray) -> np.ndarray:
        return scales * (features.T @ (roots * duals))

    residuals = roots * targets
    duals, directions = np.zeros_like(residuals), residuals.copy()
    sizes = first = np.sum(residuals**2, axis=0)
    for _ in range(_MOST_STEPS):
        if np.all(sizes <= _TOLERANCE**2 * first):
            break
        images = roots * (features @ coefficients(directions)) + penalty * directions
        steps = sizes / np.maximum(np.sum(directions * images, axis=0), 1e-30)
        duals += steps * directions
        residuals -= steps * images
        sizes, before = np.sum(residuals**2, axis=0), sizes
        directions = residuals + sizes / np.maximum(before, 1e-30) * directions
    return coefficients(duals)
