"""Looks into trained models, for paper A's Figures 2 and 3."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.manifold import TSNE
from threadpoolctl import threadpool_limits

from jaxsocial.config.extensions import BEST, text_alone
from jaxsocial.graph.statistics import majority_labels
from jaxsocial.pipeline.attention import Attention, attending_part, attention_on
from jaxsocial.pipeline.ensemble import parts_of
from jaxsocial.pipeline.inputs import Inputs
from jaxsocial.pipeline.scored import Guesses
from jaxsocial.pipeline.trained import TrainedModel
from jaxsocial.pipeline.workdir import Workdir
from jaxsocial.runtime.allocator import release_freed_memory
from jaxsocial.training.batches import RESERVED_ROWS

_MOST_POINTS, _LEAST_POINTS, _ITERATIONS = 600, 5, 400
_EXAMPLES, _NEIGHBOURS_SHOWN = 2, 12


def model_views(
    guesses: Mapping[str, Guesses], candidate: str | None, inputs: Inputs, workdir: Workdir
) -> tuple[dict[str, Any], np.ndarray]:
    """For analysis.json. Also gives the entropy of the attention on each test post."""
    nodes = inputs.corpus.authors[inputs.corpus.splits["test"]]
    spaces, examples, entropy = {}, [], np.full(len(nodes), np.nan)
    for name in filter(None, ("pv", candidate)):
        if name in guesses and (users := _user_vectors(workdir.load_model(name))) is not None:
            release_freed_memory()
            spaces[name] = user_space(inputs, users)
    name = BEST if candidate == BEST else "gat"
    part = attending_part(workdir.load_model(name)) if name in guesses else None
    if part and "params" in part.arrays:
        attention = attention_on(part, inputs.posts("test"), _NEIGHBOURS_SHOWN)
        entropy = np.array([one.entropy for one in attention])
        examples = _attention_examples(attention, guesses, name, inputs)
    return {"user_spaces": spaces, "attention": examples}, entropy


def _user_vectors(model: TrainedModel) -> np.ndarray | None:
    tables = (part.arrays.get("frozen", {}).get("users", 0) for part in parts_of(model))
    return next((table[RESERVED_ROWS:] for table in tables if np.any(table)), None)


def user_space(inputs: Inputs, vectors: np.ndarray) -> dict[str, list]:
    """t-SNE of a sample of the labelled authors who have a vector."""
    corpus = inputs.corpus
    labels = majority_labels(corpus.graph, corpus.authors, corpus.labels)
    usable = np.flatnonzero((labels >= 0) & vectors.any(axis=1))
    chosen = np.random.default_rng(0).permutation(usable)[:_MOST_POINTS]
    if len(chosen) < _LEAST_POINTS:
        return {"points": [], "labels": []}
    perplexity = min(30, (len(chosen) - 1) / 3)
    plane = TSNE(perplexity=perplexity, max_iter=_ITERATIONS, init="random", random_state=0)
    with threadpool_limits(1):
        points = plane.fit_transform(np.pad(vectors[chosen], ((0, 0), (0, 1))))
    return {"points": points.astype(float).round(2).tolist(), "labels": labels[chosen].tolist()}


def _attention_examples(
    on_posts: Sequence[Attention], guesses: Mapping[str, Guesses], model: str, inputs: Inputs
) -> list[dict[str, Any]]:
    """The authors of the posts on which the GAT gains most."""
    corpus, labels = inputs.corpus, inputs.labels("test")
    nodes, users = corpus.authors[corpus.splits["test"]], corpus.graph.users
    right = {name: one.ensemble[np.arange(len(labels)), labels] for name, one in guesses.items()}
    attention: dict[int, Attention] = {}
    for post in np.argsort(right.get(text_alone(model), 0) - right[model], kind="stable"):
        attention.setdefault(int(nodes[post]), on_posts[post])
    linked = [node for node, one in attention.items() if len(one.neighbours)]
    linked.sort(key=lambda node: len(attention[node].neighbours) < 3)
    majority = majority_labels(corpus.graph, corpus.authors, corpus.labels).tolist()
    return [
        {
            "author": {"id": users[node], "label": majority[node], "weight": one.own},
            "degree": int(corpus.graph.degrees[node]),
            "neighbours": [
                {"id": users[other], "label": majority[other], "weight": weight}
                for other, weight in zip(one.neighbours.tolist(), one.weights.tolist(), strict=True)
            ],
        }
        for node, one in ((node, attention[node]) for node in linked[:_EXAMPLES])
    ]
