"""Predicts every post from a small sample's labels, and never from the post's own label.

Each fold fits the ridge regressions and their stacker anew. A rung's held-out predictions would not
do for an interval, since its stacker has seen all labels.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from jaxsocial.estimators.ensemble.features import Features, dot_products
from jaxsocial.estimators.ensemble.weights import social_penalty
from jaxsocial.evaluation.pooling import Pool, fit_pool

FOLDS = 10
_PENALTY, _MOST_LABELS = 0.5, 2000


def cross_fitted_predictions(
    features: Sequence[Features], labels: np.ndarray, clusters: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns [posts, classes] probabilities and their jackknife variances over the folds.

    `labels` has zeros for a post with none. If a cluster has a post that trains, its posts get the
    probabilities of the fold that left it out. All others get the mean of all folds'.
    """
    labelled = np.flatnonzero(labels.any(axis=1))
    labelled = np.random.default_rng(0).permutation(labelled)[:_MOST_LABELS]
    trained = [*dict.fromkeys(clusters[labelled].tolist())]
    if not features or len(trained) < FOLDS:
        return np.full(labels.shape, 1 / labels.shape[1]), np.zeros(labels.shape)
    of_cluster = np.full(clusters.max() + 1, -1)
    of_cluster[trained] = np.arange(len(trained)) % FOLDS
    folds, rows = of_cluster[clusters], [member.rows(labelled) for member in features]
    ridge = _PENALTY * np.eye(len(labelled))
    inverses = [np.linalg.inv(dot_products(own) + ridge) for own in rows]
    mean, mean_square, held_out = np.zeros((3, *labels.shape))
    for fold in range(FOLDS):
        trains = folds[labelled] != fold
        duals, pool = _fit(inverses, trains, labels[labelled[trains]])
        logits = np.tile(pool.bias, (len(labels), 1))
        for member in np.flatnonzero(pool.weights).tolist():
            coefficients = rows[member][trains].T @ duals[member].astype(np.float32)
            logits += pool.weights[member] * features[member].times(coefficients)
        probabilities = softmax(logits, axis=1)
        mean += probabilities / FOLDS
        mean_square += probabilities**2 / FOLDS
        held_out[folds == fold] = probabilities[folds == fold]
    variances = (FOLDS - 1) * np.maximum(mean_square - mean**2, 0) * (folds < 0)[:, None]
    return np.where(folds[:, None] < 0, mean, held_out), variances


def _fit(
    inverses: Sequence[np.ndarray], trains: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, Pool]:
    """Fits a ridge regression to each kernel, and stacks them on their leave-one-out scores."""
    targets = labels - labels.mean(axis=0)
    duals, scores = np.zeros((2, len(inverses), *labels.shape))
    for member, whole in enumerate(inverses):
        # The inverse for the training posts alone is a Schur complement of the whole one.
        across = whole[np.ix_(trains, ~trains)]
        correction = across @ np.linalg.solve(whole[np.ix_(~trains, ~trains)], across.T)
        inverse = whole[np.ix_(trains, trains)] - correction
        duals[member] = inverse @ targets
        scores[member] = targets - duals[member] / np.diag(inverse)[:, None]
    spreads = scores.std(axis=1).mean(axis=1)
    scales = np.where(spreads > 1e-6, 1 / np.maximum(spreads, 1e-6), 0)
    posts, classes = np.nonzero(labels)
    scaled = scores[:, posts] * scales[:, None, None]
    pool = fit_pool(scaled, classes, labels[posts, classes], social_penalty(len(inverses)))
    return duals, Pool(pool.weights * scales, np.where(labels.any(axis=0), pool.bias, -np.inf))
