"""One-vs-rest ridge regression, solved for all classes and cross-validation folds at once."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from jaxsocial.estimators.ensemble.folds import FOLDS, FoldedSplit
from jaxsocial.estimators.ensemble.stacker import blend_weights

_MOST_STEPS, _TOLERANCE, _NUMBERS_AT_ONCE = 40, 1e-2, 2**23
_PRIOR_COUNT = 4
# The correlation ρ of one author's labels. Their n posts count as n / (1 + ρ·(n − 1)).
_CORRELATION = 0.5
# A model's features times its classes are at most this.
MOST_COEFFICIENTS = 20_000_000


class Variant(NamedTuple):
    penalty: float
    is_balanced: bool = False  # each class has the same total weight
    # Each feature is scaled by its naive Bayes log-count ratio (Wang and Manning, 2012).
    is_scaled: bool = False
    variances: np.ndarray | None = None  # each coefficient's relative prior variance


class Solution(NamedTuple):
    """A fitted regression. A score says how far a class's probability is from its prior."""

    scores: np.ndarray  # [posts, classes], out of fold
    coefficients: np.ndarray  # [features, classes], from the fit on all posts
    further: np.ndarray  # [fits, further posts, classes]


class Regressions(NamedTuple):
    """A batch of regression problems, with a column for each pair of a fold's fit and a class."""

    fits: np.ndarray
    classes: np.ndarray
    weights: np.ndarray  # [posts, columns], and 0 for a post that does not train
    targets: np.ndarray


def regressions(split: FoldedSplit, is_balanced: bool, features: int) -> Iterator[Regressions]:
    """Yields the problems in batches. Of two classes only the second is fitted: see `mirrored`."""
    labels, present = split.labels, np.flatnonzero(split.class_shares)
    weights = 1 / split.class_shares[labels] if is_balanced else np.ones(len(labels))
    weights = weights / weights.mean()
    fitted = present[1:] if len(present) == 2 else present
    priors = np.bincount(labels, weights, len(split.classes)) / len(labels)
    fits, classes = np.repeat(np.arange(FOLDS + 1), len(fitted)), np.tile(fitted, FOLDS + 1)
    at_once = max(_NUMBERS_AT_ONCE // max(len(labels), features), 1)
    for first in range(0, len(fits), at_once):
        fit, label = fits[first : first + at_once], classes[first : first + at_once]
        counted = weights[:, None] * split.folds.trains[:, fit]
        targets = (labels[:, None] == label) - priors[label]
        yield Regressions(fit, label, counted.astype(np.float32), targets.astype(np.float32))


def mirrored(values: np.ndarray, split: FoldedSplit) -> np.ndarray:
    """With two classes, sets the first's entries of [..., classes] to minus the second's."""
    if len(present := np.flatnonzero(split.class_shares)) == 2:
        values[..., present[0]] = -values[..., present[1]]
    return values


def cross_fitted(
    features: Any,
    split: FoldedSplit,
    variant: Variant,
    owners: np.ndarray | None = None,
    further: Any = None,
) -> Solution:
    """Fits every fold. `features` has a row per post, or per author if `owners` maps to those.

    Every fit also scores the features of the `further` posts.
    """
    further = features[:0] if further is None else further
    of_further = np.zeros((FOLDS + 1, further.shape[0], len(split.classes)), np.float32)
    scores = np.zeros((len(split.labels), len(split.classes)))
    coefficients = np.zeros((features.shape[1], len(split.classes)), np.float32)
    for part in regressions(split, variant.is_balanced, features.shape[1]):
        variances = np.ones((1, 1), np.float32)
        if variant.is_scaled:
            variances = _squared_ratios(features, part.targets > 0, part.weights > 0)
        elif variant.variances is not None:
            variances = variant.variances[:, None].astype(np.float32)
        weights, targets = part[2:] if owners is None else _by_author(part, owners)
        kernel = partial(_times_kernel, features, variances)
        found = variances * (features.T @ duals_of(kernel, weights, targets, variant.penalty))
        posts, columns = np.nonzero(split.folds.own[:, None] == part.fits)
        rows = posts if owners is None else owners[posts]
        scores[posts, part.classes[columns]] = (features @ found)[rows, columns]
        coefficients[:, part.classes[part.fits == FOLDS]] = found[:, part.fits == FOLDS]
        of_further[part.fits, :, part.classes] = (further @ found).T
    return Solution(*(mirrored(part, split) for part in (scores, coefficients, of_further)))


def blended(variants: Sequence[Solution], split: FoldedSplit, is_social: bool) -> Solution:
    """Averages the variants' solutions, with weights from their out-of-fold scores."""
    weights = blend_weights([variant.scores for variant in variants], split, is_social)
    return Solution(*(np.tensordot(weights, part, 1) for part in zip(*variants, strict=True)))


def duals_of(
    kernel: Callable[[np.ndarray], np.ndarray],
    weights: np.ndarray,
    targets: np.ndarray,
    penalty: float,
) -> np.ndarray:
    """Solves weighted kernel ridge regression for its dual coefficients, by conjugate residuals.

    They are R·a, where (R·K·R + penalty)·a = R·y and R² holds the weights. Conjugate gradients,
    stopped early, would leave a large error along K's leading direction, which shifts every score.
    """
    roots = np.sqrt(weights)
    residuals = roots * targets
    duals, directions, moves = (np.zeros_like(residuals) for _ in range(3))
    goals = _TOLERANCE**2 * np.sum(residuals**2, axis=0)
    before = np.ones(1, residuals.dtype)
    for _ in range(_MOST_STEPS):
        if np.all(np.sum(residuals**2, axis=0) <= goals):
            break
        images = roots * kernel(roots * residuals) + penalty * residuals
        sizes = np.sum(residuals * images, axis=0)
        carried, before = sizes / np.maximum(before, 1e-30), sizes
        directions, moves = residuals + carried * directions, images + carried * moves
        steps = sizes / np.maximum(np.sum(moves**2, axis=0), 1e-30)
        duals += steps * directions
        residuals -= steps * moves
    return roots * duals


def _times_kernel(features: Any, variances: np.ndarray, duals: np.ndarray) -> np.ndarray:
    return features @ (variances * (features.T @ duals))


def _by_author(part: Regressions, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Merges each author's posts into one example, and returns its weights and mean targets."""
    wrote = sparse.csr_array((np.ones(len(owners), np.float32), (owners, np.arange(len(owners)))))
    posts = wrote @ part.weights
    means = wrote @ (part.weights * part.targets) / np.maximum(posts, 1e-9)
    return posts / (1 + _CORRELATION * np.maximum(posts - 1, 0)), means


def _squared_ratios(features: Any, has_label: np.ndarray, trains: np.ndarray) -> np.ndarray:
    """Returns the training posts' squared log-count ratios, scaled to a mean of 1 over entries."""
    occurs = (features > 0).astype(np.float32).T
    inside, outside = (
        occurs @ (side & trains).astype(np.float32) for side in (has_label, ~has_label)
    )
    counts = inside + outside
    total = np.maximum(counts.sum(axis=0), 1)
    share = np.clip(inside.sum(axis=0) / total, 1e-6, 1 - 1e-6)
    squares = np.log((inside / share + _PRIOR_COUNT) / (outside / (1 - share) + _PRIOR_COUNT)) ** 2
    return squares / np.maximum(np.sum(squares * counts, axis=0) / total, 1e-12)
