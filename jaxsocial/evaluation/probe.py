"""Paper B's probe (§4.3): one-vs-rest logistic regression on a post's mean vector."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from jaxsocial.evaluation.logistic import penalty
from jaxsocial.evaluation.metrics import Metric

PENALTIES = (0.1, 1.0, 10.0, 100.0)
_USUAL_PENALTY = 10.0
SAMPLES, SAMPLED_SHARE = 10, 0.6
_MOST_FOR_CHOLESKY = 512  # features, beyond which the Hessian costs more than it saves


class Examples(NamedTuple):
    features: np.ndarray
    labels: np.ndarray


class Probe(NamedTuple):
    c: float
    user_scale: float  # the factor of the author's vector in a post's features
    validation: float
    classifier: Pipeline


def fit_probe(
    examples: Callable[[float], tuple[Examples, Examples]],
    user_scales: Sequence[float],
    metric: Metric,
) -> Probe:
    """Chooses a user scale and then a penalty, on validation.

    `examples` gives the training and the validation examples at a scale.
    """

    @functools.cache
    def fit(user_scale: float, c: float) -> Probe:
        train, validation = examples(user_scale)
        classifier = fit_classifier(train, c)
        return Probe(c, user_scale, score(classifier, validation, metric), classifier)

    best_scale = max(user_scales, key=lambda scale: fit(scale, _USUAL_PENALTY).validation)
    return max((fit(best_scale, c) for c in PENALTIES), key=lambda probe: probe.validation)


def score(classifier: Pipeline, examples: Examples, metric: Metric) -> float:
    return metric(examples.labels, classifier.predict(examples.features))


def head_and_tail(authors: np.ndarray) -> dict[str, np.ndarray]:
    """Splits users into the head, the most prolific who wrote half of the posts, and the tail."""
    users, written = np.unique(authors[authors >= 0], return_counts=True)
    order = np.argsort(-written, kind="stable")
    heads = np.searchsorted(np.cumsum(written[order]), written.sum() / 2) + 1
    return {"head": users[order[:heads]], "tail": users[order[heads:]]}


def sampled_scores(
    train: Examples,
    groups: Mapping[str, np.ndarray],
    test: Examples,
    c: float,
    metric: Metric,
    seed: int,
) -> dict[str, list[float]]:
    """Table 5: returns the test scores from ten samples of 60% of each group of training rows.

    A group is left out if one of its samples has a single class.
    """
    rng, scores = np.random.default_rng(seed), {}
    for name, rows in groups.items():
        size = round(SAMPLED_SHARE * len(rows))
        samples = [rng.permutation(rows)[:size] for _ in range(SAMPLES)]
        if all(len(np.unique(train.labels[sample])) > 1 for sample in samples):
            subsets = (Examples(train.features[part], train.labels[part]) for part in samples)
            scores[name] = [score(fit_classifier(subset, c), test, metric) for subset in subsets]
    return scores


def fit_classifier(train: Examples, c: float) -> Pipeline:
    """Fits the objective of the paper's LIBLINEAR, which penalises the intercept too."""
    solver = "newton-cholesky" if train.features.shape[1] <= _MOST_FOR_CHOLESKY else "newton-cg"
    regression = LogisticRegression(**penalty(c), solver=solver, fit_intercept=False, tol=1e-6)
    pipeline = make_pipeline(FunctionTransformer(_with_ones), OneVsRestClassifier(regression))
    return pipeline.fit(train.features, train.labels)


def _with_ones(features: np.ndarray) -> np.ndarray:
    return np.hstack([features, np.ones((len(features), 1))])
