"""The test posts with their place in the network, and what every model made of them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.evaluation.metrics import Metric
from jaxsocial.graph.statistics import majority_labels
from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.pipeline.control import Control
from jaxsocial.pipeline.inputs import Inputs
from jaxsocial.pipeline.scored import Guesses


class HeldOut(NamedTuple):
    """Each field has an entry for each test post."""

    ids: np.ndarray
    authors: np.ndarray  # ids, or None
    texts: np.ndarray
    labels: np.ndarray
    seen: np.ndarray  # the author has a training post
    degrees: np.ndarray
    agreeing: np.ndarray  # the share of labelled neighbours whose majority label is the post's
    near_harm: np.ndarray  # a neighbour has a post of the class that the metric is about
    entropy: np.ndarray  # of the GAT's attention


class Tested(NamedTuple):
    metric: Metric
    posts: HeldOut
    guesses: Mapping[str, Guesses]
    controls: Mapping[str, Control]


def held_out(inputs: Inputs, entropy: np.ndarray) -> HeldOut:
    corpus, graph, test = inputs.corpus, inputs.corpus.graph, inputs.corpus.splits["test"]
    posts, nodes, labels = (
        [corpus.posts[i] for i in test],
        corpus.authors[test],
        corpus.labels[test],
    )
    adjacency, is_signed = graph.adjacency, nodes != UNKNOWN_USER

    def neighbours_who(are: np.ndarray) -> np.ndarray:
        return np.append(adjacency @ are.astype(np.int32), 0)[nodes]

    majority, agreeing = majority_labels(graph, corpus.authors, corpus.labels), np.zeros(len(test))
    for label in np.unique(labels):
        agreeing += (labels == label) * neighbours_who(majority == label)
    labelled = neighbours_who(majority >= 0)
    harmful = corpus.authors[corpus.labels == inputs.metric.flagged_class]
    return HeldOut(
        np.array([post.id for post in posts], object),
        np.array([post.author for post in posts], object),
        np.array([post.text for post in posts], object),
        labels,
        is_signed & np.isin(nodes, corpus.authors[corpus.splits["train"]]),
        np.append(graph.degrees, 0)[nodes],
        agreeing / np.where(labelled, labelled, np.nan),
        neighbours_who(np.isin(np.arange(len(graph.users)), harmful)) > 0,
        entropy,
    )


def pooled(folds: Sequence[Tested]) -> Tested:
    """Each post with the guesses of the fold that tested it. A seed counts if every fold has it."""

    def joined(parts: Sequence[Guesses]) -> Guesses:
        seeds = [seed for seed in parts[0].seeds if all(seed in part.seeds for part in parts)]
        kept = [part.probabilities[np.isin(part.seeds, seeds)] for part in parts]
        leanings = [np.broadcast_to(part.leanings, part.probabilities.shape[1:]) for part in parts]
        return Guesses(seeds, np.concatenate(kept, axis=1), np.concatenate(leanings))

    first = folds[0]
    fields: Any = zip(*(fold.posts for fold in folds), strict=True)
    shared = [name for name in first.guesses if all(name in fold.guesses for fold in folds)]
    return Tested(
        first.metric,
        HeldOut(*map(np.concatenate, fields)),
        {name: joined([fold.guesses[name] for fold in folds]) for name in shared},
        {
            name: control._replace(guesses=joined([fold.controls[name].guesses for fold in folds]))
            for name, control in first.controls.items()
        },
    )
