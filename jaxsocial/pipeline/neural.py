"""Trains and applies paper A's classifier, with any user representation."""

from functools import partial
from typing import Any

import numpy as np

from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.models.classifier import SocialClassifier
from jaxsocial.pipeline.features import Features
from jaxsocial.pipeline.inputs import Posts
from jaxsocial.pipeline.trained import Fit, TrainedModel
from jaxsocial.pipeline.vectors import Vectors
from jaxsocial.runtime.devices import mesh_for
from jaxsocial.training.batches import PREDICTION_BATCH, Batch, plan_chunks
from jaxsocial.training.collate import collate_posts
from jaxsocial.training.step import Trial
from jaxsocial.training.sweep import Problem, Split, predict, train_sweep


def fit_neural(features: Features, title: str, users: Vectors | None, attends: bool = False) -> Fit:
    """With `attends`, the GAT reads `users`, which must then list the graph's users in order."""
    inputs, config = features.inputs, features.config
    settings, training, seed = config.model, config.training, config.corpus.data_seed
    architecture: dict[str, Any] = {
        "classes": len(inputs.corpus.classes),
        "lstm_units": settings.lstm_units,
        "hidden_units": settings.classifier_units,
        "gat_units": settings.gat_units,
        "gat_heads": settings.gat_heads,
    }
    model = TrainedModel(
        {
            "architecture": architecture,
            "max_tokens": settings.max_tokens,
            "vocabulary": list(features.words.names),
            "users": list(users.names) if users else None,
        },
        {},
    )
    if attends:
        graph = inputs.corpus.graph
        model.arrays["graph"] = {"offsets": graph.offsets, "neighbours": graph.neighbours}

    train = _chunks(model, inputs.posts("train"), training.batch_size, seed, most_lengths=3)
    problem = Problem(
        model=SocialClassifier(**architecture),
        tables={"words": features.words.table} | ({"users": users.table} if users else {}),
        train=Split(train, inputs.labels("train")),
        validation=Split(_chunks(model, inputs.posts("validation")), inputs.labels("validation")),
        metric=inputs.metric,
        order_seed=seed,
    )
    trials = [
        Trial(run, training.learning_rate, training.dropout, settings.word_dropout, training.l2)
        for run in config.seed_numbers
    ]
    trained = train_sweep(problem, trials, training, title)
    model.arrays.update(params=trained.params, frozen=problem.frozen)
    return Fit(model, trained.record | {"devices": mesh_for(len(trials)).size})


def apply_neural(model: TrainedModel, posts: Posts) -> np.ndarray:
    classifier = SocialClassifier(**model.description["architecture"])
    return predict(
        classifier, model.arrays["params"], model.arrays["frozen"], _chunks(model, posts)
    )


def _chunks(
    model: TrainedModel,
    posts: Posts,
    batch_size: int = PREDICTION_BATCH,
    seed: int = 0,
    most_lengths: int = 2,
) -> list[Batch]:
    description = model.description
    documents = posts.documents.select(np.arange(len(posts.authors)), description["max_tokens"])
    documents = documents.in_vocabulary(description["vocabulary"])
    users, authors, graph = description["users"], None, None
    if "graph" in model.arrays:
        graph = UserGraph(users, **model.arrays["graph"])
    if users is not None:
        authors = (graph or UserGraph.without_edges(users)).nodes_of(posts.authors)
    collate = partial(collate_posts, documents, authors, graph)
    return plan_chunks(documents.lengths, collate, batch_size, seed, most_lengths)
