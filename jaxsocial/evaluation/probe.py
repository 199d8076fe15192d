"""Paper B's probe (§4.3): one-vs-rest logistic regression on a post's mean vector."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from typing import NamedTuple, TypeVar

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

from jaxsocial.evaluation.metrics import Metric

PENALTIES = (0.1, 1.0, 10.0, 100.0)
SAMPLES, SAMPLED_SHARE = 10, 0.6
# Each thread holds its own copy of the features, six times as large.
_MOST_THREADS, _FEATURES_FOR_ALL_THREADS = 4, 100_000_000

Item = TypeVar("Item")


class Examples(NamedTuple):
    features: np.ndarray
    labels: np.ndarray

    def subset(self, rows: np.ndarray) -> "Examples":
        return Examples(self.features[rows], self.labels[rows])


class Probe(NamedTuple):
    c: float
    validation: float
    classifier: OneVsRestClassifier


def fit_probe(train: Examples, validation: Examples, metric: Metric) -> Probe:
    """Chooses the penalty on validation."""

    def fit(c: float) -> Probe:
        classifier = classifier_with(c).fit(*train)
        return Probe(c, score(classifier, validation, metric), classifier)

    return max(_side_by_side(fit, PENALTIES, train), key=lambda probe: probe.validation)


def score(classifier: OneVsRestClassifier, examples: Examples, metric: Metric) -> float:
    return metric(examples.labels, classifier.predict(examples.features))


def head_and_tail(authors: np.ndarray) -> dict[str, np.ndarray]:
    """Head users are the most prolific, taken in order until they hold half of the posts."""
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
    """Table 5: for each group of training rows, the test scores of ten samples of 60%.

    A group is left out if one of its samples has a single class.
    """
    rng, scores = np.random.default_rng(seed), {}
    for name, rows in groups.items():
        size = round(SAMPLED_SHARE * len(rows))
        samples = [rng.permutation(rows)[:size] for _ in range(SAMPLES)]
        if all(len(np.unique(train.labels[sample])) > 1 for sample in samples):
            fitted = _side_by_side(
                lambda part: classifier_with(c).fit(*train.subset(part)), samples, train
            )
            scores[name] = [score(classifier, test, metric) for classifier in fitted]
    return scores


def classifier_with(c: float) -> OneVsRestClassifier:
    return OneVsRestClassifier(LogisticRegression(C=c, solver="liblinear", random_state=0))


def _side_by_side(
    function: Callable[..., Item], arguments: Iterable, train: Examples
) -> list[Item]:
    """liblinear releases the interpreter's lock, and its primal solver draws no random numbers."""
    fitting = max(_FEATURES_FOR_ALL_THREADS // train.features.size, 1)
    with ThreadPoolExecutor(min(cpu_count() or 1, _MOST_THREADS, fitting)) as pool:
        return list(pool.map(function, arguments))
