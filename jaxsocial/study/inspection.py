"""Looks into trained models, for paper A's Figures 2 and 3."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.manifold import TSNE
from threadpoolctl import threadpool_limits

from jaxsocial.data.dataset import Dataset
from jaxsocial.embeddings.lexicon import Lexicon
from jaxsocial.estimators.model import Attention, Explains
from jaxsocial.estimators.table import BEST, restore_model, text_alone
from jaxsocial.graph.statistics import majority_labels
from jaxsocial.runtime.allocator import release_freed_memory
from jaxsocial.store.workdir import Workdir
from jaxsocial.study.data import StudyData
from jaxsocial.study.scoring import SeedPredictions

_MOST_POINTS, _LEAST_POINTS, _ITERATIONS = 600, 5, 400
_MOST_NODES, _MOST_HUBS, _MOST_EDGES = 390, 100, 2500
_EXAMPLES, _NEIGHBOURS_SHOWN = 2, 12


def inspect_models(
    predictions: Mapping[str, SeedPredictions],
    candidate: str | None,
    data: StudyData,
    workdir: Workdir,
    lexicon: Lexicon | None,
) -> tuple[dict[str, Any], np.ndarray]:
    """For analysis.json. Also gives the entropy of the attention on each test post."""
    spaces, examples, entropy = {}, [], np.full(len(data.test), np.nan)
    for name in filter(None, ("pv", candidate)):
        if (
            name in predictions
            and (users := restore_model(workdir.load(name)).user_vectors) is not None
        ):
            release_freed_memory()
            spaces[name] = user_space(data.dataset, users)
    name = BEST if candidate == BEST else "gat"
    model = restore_model(workdir.load(name)) if name in predictions else None
    if model and model.explains == Explains.ATTENTION:
        posts = data.corpus.posts(data.test.rows)
        model = model.with_words(posts.documents, lexicon) if lexicon else model
        attention = model.attention(posts, _NEIGHBOURS_SHOWN)
        entropy = np.array([one.entropy for one in attention])
        examples = _attention_examples(attention, predictions, name, data)
    return {
        "user_spaces": spaces,
        "attention": examples,
        "network": network_picture(data.dataset),
    }, entropy


def user_space(dataset: Dataset, vectors: np.ndarray) -> dict[str, list]:
    """t-SNE of a sample of the labelled authors who have a vector."""
    labels = majority_labels(dataset.graph, dataset.authors, dataset.labels)
    usable = np.flatnonzero((labels >= 0) & vectors.any(axis=1))
    chosen = np.random.default_rng(0).permutation(usable)[:_MOST_POINTS]
    if len(chosen) < _LEAST_POINTS:
        return {"points": [], "labels": []}
    perplexity = min(30, (len(chosen) - 1) / 3)
    plane = TSNE(perplexity=perplexity, max_iter=_ITERATIONS, init="random", random_state=0)
    with threadpool_limits(1):
        points = plane.fit_transform(np.pad(vectors[chosen], ((0, 0), (0, 1))))
    return {"points": points.astype(float).round(2).tolist(), "labels": labels[chosen].tolist()}


def network_picture(dataset: Dataset) -> dict[str, list]:
    """A sample of the linked authors, with the other users whom most of them share, laid out."""
    import networkx  # slow to import

    graph, rng = dataset.graph, np.random.default_rng(0)
    labels, adjacency = majority_labels(graph, dataset.authors, dataset.labels), graph.adjacency
    authors = np.flatnonzero((labels >= 0) & (graph.degrees > 0))
    # Growing the sample along edges keeps a large sparse graph from falling into single points.
    chosen = rng.permutation(authors)[: _MOST_NODES // 3]
    near = np.setdiff1d(np.intersect1d(adjacency[chosen].indices, authors), chosen)
    others = np.setdiff1d(authors, np.append(chosen, near))
    chosen = np.concatenate([chosen, rng.permutation(near), rng.permutation(others)])[:_MOST_NODES]
    shared = np.bincount(adjacency[chosen].indices, minlength=len(labels)) * (labels < 0)
    hubs = np.argsort(-shared, kind="stable")[:_MOST_HUBS]
    nodes = np.append(chosen, hubs[shared[hubs] > 1])
    drawn = networkx.from_scipy_sparse_array(adjacency[nodes][:, nodes]) if len(nodes) else None
    if not (drawn and drawn.number_of_edges()):
        return {"points": [], "labels": [], "edges": []}
    drawn = drawn.subgraph(max(networkx.connected_components(drawn), key=len))
    places = networkx.spring_layout(drawn, seed=0)
    numbers = {node: number for number, node in enumerate(places)}
    edges = [[numbers[a], numbers[b]] for a, b in drawn.edges]
    return {
        "points": np.array([*places.values()], float).round(3).tolist(),
        "labels": labels[nodes[[*places]]].tolist(),
        "edges": rng.permutation(edges)[:_MOST_EDGES].tolist(),
    }


def _attention_examples(
    on_posts: Sequence[Attention],
    predictions: Mapping[str, SeedPredictions],
    model: str,
    data: StudyData,
) -> list[dict[str, Any]]:
    """The authors of the posts on which the GAT gains most."""
    dataset, labels, graph = data.dataset, data.test.labels, data.dataset.graph
    nodes = dataset.authors[data.test.rows]
    right = {
        name: one.ensemble[np.arange(len(labels)), labels] for name, one in predictions.items()
    }
    attention: dict[int, Attention] = {}
    for post in np.argsort(right.get(text_alone(model), 0) - right[model], kind="stable"):
        attention.setdefault(int(nodes[post]), on_posts[post])
    linked = [node for node, one in attention.items() if len(one.neighbours)]
    linked.sort(key=lambda node: len(attention[node].neighbours) < 3)
    majority = majority_labels(graph, dataset.authors, dataset.labels).tolist()
    return [
        {
            "author": {"id": graph.users[node], "label": majority[node], "weight": one.own},
            "degree": int(graph.degrees[node]),
            "neighbours": [
                {"id": other, "label": majority[graph.node_of(other)], "weight": weight}
                for other, weight in zip(one.neighbours, one.weights, strict=True)
            ],
        }
        for node, one in ((node, attention[node]) for node in linked[:_EXAMPLES])
    ]
