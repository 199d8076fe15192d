"""The test posts with their place in the network, and what every model predicted for them."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple, TypeVar

import numpy as np

from jaxsocial.estimators.table import TEXT
from jaxsocial.evaluation.comparison import Gain, gain_of, units_of
from jaxsocial.evaluation.metrics import Metric
from jaxsocial.graph.statistics import majority_labels
from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.report.rungs import RUNG_TITLES
from jaxsocial.study.data import StudyData
from jaxsocial.study.scoring import Predictions

Key = TypeVar("Key")
Value = TypeVar("Value")


class HeldOutPosts(NamedTuple):
    """Each field has an entry for each test post."""

    ids: np.ndarray
    authors: np.ndarray  # ids, or None
    texts: np.ndarray
    labels: np.ndarray
    seen: np.ndarray  # the author has a training post
    is_copy: np.ndarray  # a training post has its text
    degrees: np.ndarray
    agreeing: np.ndarray  # the share of labelled neighbours whose majority label is the post's
    near_harm: np.ndarray  # a neighbour has a post of the class that the metric is about
    entropy: np.ndarray  # of the GAT's attention
    is_far: np.ndarray  # the author is too far from every label for the network's models


class Outcomes(NamedTuple):
    metric: Metric
    posts: HeldOutPosts
    validation_authors: int
    models: dict[str, Predictions]
    saved_rungs: Mapping[str, Predictions] = {}  # as `predict` serves them
    rungs: Mapping[str, Predictions] = {}  # the verdict's, with any --baseline and control
    baseline: Predictions | None = None
    controls: Mapping[str, Predictions] = {}  # the job's models with the authors shuffled
    edges_kept: float = 0.0  # the share that shuffling left in place
    # The rest are predicted classes. These are by how a type of edge is tried, and its name.
    by_type: Mapping[tuple[str, str], np.ndarray] = {}
    curve: Mapping[tuple[float, str, int], np.ndarray] = {}  # by share of authors, rung and draw
    curve_labels: Mapping[float, float] = {}  # the mean number of labels of each share
    inspection: Mapping[str, Any] = {}  # for analysis.json

    @classmethod
    def without_models(cls, data: StudyData) -> "Outcomes":
        return cls(data.metric, _held_out_posts(data), data.validation_authors, {})

    def gain(self, first: np.ndarray, second: np.ndarray) -> Gain:
        """Tests the second predictions' gain over the first, with the authors as the sample."""
        units = units_of(self.posts.authors.tolist())
        return gain_of(self.metric, self.posts.labels, units, first, second)

    def scores_of(self, predictions: Mapping[str, Predictions]) -> dict[str, float]:
        labels = self.posts.labels
        return {name: self.metric(labels, own.answers) for name, own in predictions.items()}


def _held_out_posts(data: StudyData) -> HeldOutPosts:
    dataset, graph, labels = data.dataset, data.dataset.graph, data.test.labels
    posts = [dataset.posts[row] for row in data.test.rows]
    nodes, adjacency = dataset.authors[data.test.rows], graph.adjacency

    def neighbours_who(are: np.ndarray) -> np.ndarray:
        return np.concatenate([adjacency @ are.astype(np.int32), [0]])[nodes]

    majority = majority_labels(graph, dataset.authors, dataset.labels)
    agreeing = sum((labels == one) * neighbours_who(majority == one) for one in np.unique(labels))
    labelled = neighbours_who(majority >= 0)
    harmful = dataset.authors[dataset.labels == data.metric.flagged_class]
    return HeldOutPosts(
        np.array([post.id for post in posts], object),
        np.array([post.author for post in posts], object),
        np.array([post.text for post in posts], object),
        labels,
        (nodes != UNKNOWN_USER) & np.isin(nodes, dataset.authors[dataset.splits["train"]]),
        data.is_copy,
        graph.degrees_of(nodes),
        agreeing / np.where(labelled, labelled, np.nan),
        neighbours_who(np.isin(np.arange(len(graph.users)), harmful)) > 0,
        np.full(len(posts), np.nan),
        np.zeros(len(posts), bool),
    )


def join_folds(folds: Sequence[Outcomes]) -> Outcomes:
    """Gives each post the predictions of its own fold, and keeps only what every fold has."""
    columns: Any = zip(*(fold.posts for fold in folds), strict=True)
    baselines = [fold.baseline for fold in folds if fold.baseline]
    return folds[0]._replace(
        posts=HeldOutPosts(*map(np.concatenate, columns)),
        models=_joined([fold.models for fold in folds], _join_predictions),
        saved_rungs=_joined_rungs([fold.saved_rungs for fold in folds]),
        rungs=_joined_rungs([fold.rungs for fold in folds]),
        baseline=_join_predictions(baselines) if len(baselines) == len(folds) else None,
        controls=_joined([fold.controls for fold in folds], _join_predictions),
        by_type=_joined([fold.by_type for fold in folds], np.concatenate),
        curve=_joined([fold.curve for fold in folds], np.concatenate),
        curve_labels=_joined([fold.curve_labels for fold in folds], fmean),
    )


def _joined(
    folds: Sequence[Mapping[Key, Value]], join: Callable[[list[Value]], Value]
) -> dict[Key, Value]:
    shared = (key for key in folds[0] if all(key in fold for fold in folds))
    return {key: join([fold[key] for fold in folds]) for key in shared}


def _joined_rungs(folds: Sequence[Mapping[str, Predictions]]) -> dict[str, Predictions]:
    """In a fold that has no author rung, the text rung stands for it."""
    names = (name for name in RUNG_TITLES if any(name in fold for fold in folds))
    return {n: _join_predictions([fold.get(n, fold[TEXT]) for fold in folds]) for n in names}


def _join_predictions(folds: Sequence[Predictions]) -> Predictions:
    seeds = [seed for seed in folds[0].seeds if all(seed in fold.seeds for fold in folds)]
    kept = [fold.probabilities[np.isin(fold.seeds, seeds)] for fold in folds]
    factors = [np.broadcast_to(fold.decision_weights, fold.ensemble.shape) for fold in folds]
    names = dict.fromkeys(name for fold in folds for name in fold.member_weights)
    means = {name: fmean(fold.member_weights.get(name, 0) for fold in folds) for name in names}
    weights = dict(sorted(means.items(), key=lambda pair: -pair[1]))
    return Predictions(seeds, np.concatenate(kept, axis=1), np.concatenate(factors), weights)
