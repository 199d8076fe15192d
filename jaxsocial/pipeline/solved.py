"""The candidates of `best` that are solved for, and so are the same for every seed."""

import numpy as np

from jaxsocial.estimators.quadratic_forms import Quadratic, fit_quadratic
from jaxsocial.evaluation.pooling import Pool, fit_pool, log_probabilities
from jaxsocial.graph.propagation import propagated_labels
from jaxsocial.graph.user_graph import UNKNOWN_USER, UserGraph
from jaxsocial.pipeline.features import Features
from jaxsocial.pipeline.history import label_counts
from jaxsocial.pipeline.inputs import Posts
from jaxsocial.pipeline.text_encoders import frozen_features
from jaxsocial.pipeline.trained import Fit, TrainedModel

PROPAGATION, QUADRATIC = SOLVED = "propagation", "quadratic"
# Scores are about a tenth in size, so the weight that turns them into logits is large.
_PENALTY = np.full((1, 1), 0.01)


def fit_solved(features: Features, name: str) -> Fit:
    """Validation sets only how scores become probabilities."""
    inputs, seeds = features.inputs, features.config.seeds
    model = _propagation(features) if name == PROPAGATION else _quadratic(features)
    scores, labels = _scores(model, inputs.posts("validation")), inputs.labels("validation")
    pool = fit_pool(scores, labels, np.ones(len(labels)), _PENALTY)
    # Scores say nothing of how common a class is. Where validation lacks one, training does.
    counts = np.bincount(inputs.labels("train"), minlength=len(pool.bias))
    usual, is_there = (
        log_probabilities(counts / counts.sum()),
        np.bincount(labels, None, len(counts)) > 0,
    )
    shift = np.average(pool.bias - usual, weights=is_there * np.exp(usual))
    pool.bias[~is_there] = usual[~is_there] + shift
    model.arrays["pool"] = pool._asdict()
    score = inputs.metric(labels, pool.probabilities(scores).argmax(axis=1))
    return Fit(model, {"validation": [score] * seeds, "epochs": [0] * seeds})


def apply_solved(model: TrainedModel, posts: Posts) -> np.ndarray:
    return Pool(**model.arrays["pool"]).probabilities(_scores(model, posts))[None]


def on_graph(model: TrainedModel, graph: UserGraph, counts: np.ndarray) -> TrainedModel:
    arrays = {
        "graph": {"offsets": graph.offsets, "neighbours": graph.neighbours},
        "counts": counts,
        "tendencies": propagated_labels(graph, counts),
    }
    return TrainedModel(model.description | {"users": list(graph.users)}, model.arrays | arrays)


def _propagation(features: Features) -> TrainedModel:
    inputs, corpus = features.inputs, features.inputs.corpus
    counts = label_counts(inputs, corpus.authors[corpus.splits["train"]], inputs.labels("train"))
    return on_graph(TrainedModel({}, {}), corpus.graph, counts[:-1])


def _quadratic(features: Features) -> TrainedModel:
    inputs, encoder, reader = features.inputs, features.pretrained, features.reader
    found = features.encode_splits()
    fitted = fit_quadratic(found, inputs.labels("train"), len(inputs.corpus.classes))
    return TrainedModel(
        {"reads": "features", "transformer": reader, "reads_topic": reader["topic"]},
        {
            "quadratic": fitted._asdict(),
            "pretrained": {"pieces": encoder.embeddings, "params": encoder.params},
        },
    )


def _scores(model: TrainedModel, posts: Posts) -> np.ndarray:
    """[1, posts, classes]. An unknown author has no tendency."""
    description, arrays = model
    if "quadratic" in arrays:
        found = frozen_features(description["transformer"], arrays["pretrained"], posts)
        return Quadratic(**arrays["quadratic"]).scores(found)[None]
    nodes = UserGraph.without_edges(description["users"]).nodes_of(posts.authors)
    return (arrays["tendencies"][nodes] * (nodes != UNKNOWN_USER)[:, None])[None]
