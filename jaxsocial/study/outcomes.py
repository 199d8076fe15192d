"""The test posts with their place in the network, and what every model made of them."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.estimators.table import TEXT
from jaxsocial.evaluation.metrics import Metric
from jaxsocial.graph.statistics import majority_labels
from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.report.rungs import RUNG_TITLES
from jaxsocial.study.control import Control
from jaxsocial.study.data import StudyData
from jaxsocial.study.scoring import Pooled, SeedPredictions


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


class Outcomes(NamedTuple):
    metric: Metric
    posts: HeldOutPosts
    predictions: Mapping[str, SeedPredictions]
    rungs: Mapping[str, Pooled] = {}  # none without a verdict
    control: Control | None = None
    baseline: SeedPredictions | None = None  # the user's own
    by_type: Mapping[tuple[str, str], Pooled] = {}  # by how a type of edge is tried, and its name


def held_out_posts(data: StudyData, entropy: np.ndarray) -> HeldOutPosts:
    dataset, graph, test = data.dataset, data.dataset.graph, data.test.rows
    posts, nodes, labels = (
        [dataset.posts[i] for i in test],
        dataset.authors[test],
        dataset.labels[test],
    )
    adjacency, is_signed = graph.adjacency, nodes != UNKNOWN_USER

    def neighbours_who(are: np.ndarray) -> np.ndarray:
        return np.concatenate([adjacency @ are.astype(np.int32), [0]])[nodes]

    majority, agreeing = (
        majority_labels(graph, dataset.authors, dataset.labels),
        np.zeros(len(test)),
    )
    for label in np.unique(labels):
        agreeing += (labels == label) * neighbours_who(majority == label)
    labelled = neighbours_who(majority >= 0)
    harmful = dataset.authors[dataset.labels == data.metric.flagged_class]
    return HeldOutPosts(
        np.array([post.id for post in posts], object),
        np.array([post.author for post in posts], object),
        np.array([post.text for post in posts], object),
        labels,
        is_signed & np.isin(nodes, dataset.authors[dataset.splits["train"]]),
        data.is_copy,
        graph.degrees_of(nodes),
        agreeing / np.where(labelled, labelled, np.nan),
        neighbours_who(np.isin(np.arange(len(graph.users)), harmful)) > 0,
        entropy,
    )


def pooled(folds: Sequence[Outcomes]) -> Outcomes:
    """Each post with the predictions of its own fold. A seed counts if every fold has it."""

    def joined(parts: Sequence[SeedPredictions]) -> SeedPredictions:
        seeds = [seed for seed in parts[0].seeds if all(seed in part.seeds for part in parts)]
        kept = [part.probabilities[np.isin(part.seeds, seeds)] for part in parts]
        weights = [
            np.broadcast_to(one.decision_weights, one.probabilities.shape[1:]) for one in parts
        ]
        return SeedPredictions(seeds, np.concatenate(kept, axis=1), np.concatenate(weights))

    first = folds[0]
    fields: Any = zip(*(fold.posts for fold in folds), strict=True)
    shared = [name for name in first.predictions if all(name in fold.predictions for fold in folds)]
    outcomes = Outcomes(
        first.metric,
        HeldOutPosts(*map(np.concatenate, fields)),
        {name: joined([fold.predictions[name] for fold in folds]) for name in shared},
        {
            rung: _joined_rung([fold.rungs.get(rung, fold.rungs[TEXT]) for fold in folds])
            for rung in RUNG_TITLES
            if any(rung in fold.rungs for fold in folds)
        },
    )
    tried = [key for key in first.by_type if all(key in fold.by_type for fold in folds)]
    by_type = {key: _joined_rung([fold.by_type[key] for fold in folds]) for key in tried}
    outcomes = outcomes._replace(by_type=by_type)
    if len(baselines := [fold.baseline for fold in folds if fold.baseline]) == len(folds):
        outcomes = outcomes._replace(baseline=joined(baselines))
    if not (controls := [fold.control for fold in folds if fold.control]):
        return outcomes
    retrained = [name for name in shared if all(name in one.models for one in controls)]
    models = {name: joined([one.models[name] for one in controls]) for name in retrained}
    rung = _joined_rung([one.rung for one in controls])
    return outcomes._replace(control=Control(rung, models, controls[0].edges_kept))


def _joined_rung(folds: Sequence[Pooled]) -> Pooled:
    names = dict.fromkeys(name for fold in folds for name in fold.weights)
    weights = {name: fmean(fold.weights.get(name, 0) for fold in folds) for name in names}
    factors = [np.broadcast_to(one.decision_weights, one.probabilities.shape) for one in folds]
    return Pooled(np.vstack([one.probabilities for one in folds]), np.vstack(factors), weights)
