"""Looks into trained models, for paper A's Figures 2 and 3."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.manifold import TSNE
from threadpoolctl import threadpool_limits

from jaxsocial.data.dataset import Dataset
from jaxsocial.estimators.model import Attention
from jaxsocial.graph.statistics import majority_labels
from jaxsocial.runtime.allocator import release_freed_memory
from jaxsocial.study.data import StudyData
from jaxsocial.study.job import StudyJob
from jaxsocial.study.outcomes import Outcomes
from jaxsocial.study.rungs import own_models
from jaxsocial.study.saving import saved_model
from jaxsocial.study.scoring import Predictions, with_given_words

_MOST_POINTS, _LEAST_POINTS, _ITERATIONS = 600, 5, 400
_MOST_NODES, _MOST_HUBS, _MOST_EDGES = 390, 100, 2500
_OF_EACH_CLASS = 20
_EXAMPLES, _NEIGHBOURS_SHOWN = 2, 12


def with_inspection(job: StudyJob, outcomes: Outcomes, focus: str | None) -> Outcomes:
    """Adds the users' vectors, the GAT's attention and a picture of the network."""
    data, spaces, examples, posts = job.data, {}, [], outcomes.posts
    for name in (name for name in own_models(job) if name in ("pv", "gat", focus)):
        model = saved_model(job, name)
        if name in ("pv", focus) and (users := model.user_vectors) is not None:
            spaces[name] = user_space(data.dataset, users)
        if name == "gat":
            test = data.corpus.posts(data.test.rows)
            attention = with_given_words(model, test, job).attention(test, _NEIGHBOURS_SHOWN)
            posts = posts._replace(entropy=np.array([own.entropy for own in attention]))
            examples = _attention_examples(attention, outcomes.models, data)
        del model
        release_freed_memory()
    network = network_picture(data.dataset)
    inspection = {"user_spaces": spaces, "attention": examples, "network": network}
    return outcomes._replace(posts=posts, inspection=inspection)


def user_space(dataset: Dataset, vectors: np.ndarray) -> dict[str, list]:
    """Lays out by t-SNE a sample of the labelled authors who have a vector."""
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
    """Lays out a sample of the linked authors, with the other users whom most of them share."""
    import networkx  # slow to import

    graph, rng = dataset.graph, np.random.default_rng(0)
    labels, adjacency = _labels_to_show(dataset), graph.adjacency
    authors = rng.permutation(np.flatnonzero((labels >= 0) & (graph.degrees > 0)))
    classes = np.unique(labels[authors])
    each = max(min(_OF_EACH_CLASS, _MOST_NODES // 3 // max(len(classes), 1)), 1)
    of_classes = [authors[labels[authors] == label][:each] for label in classes]
    chosen = np.unique(np.concatenate([authors[: _MOST_NODES // 4], *of_classes]))
    # Growing the sample along edges keeps a large sparse graph from falling into single points.
    near = np.setdiff1d(np.intersect1d(adjacency[chosen].indices, authors), chosen)
    others = np.setdiff1d(authors, np.append(chosen, near))
    chosen = np.concatenate([chosen, rng.permutation(near), rng.permutation(others)])[:_MOST_NODES]
    shared = np.bincount(adjacency[chosen].indices, minlength=len(labels)) * (labels < 0)
    hubs = np.argsort(-shared, kind="stable")[:_MOST_HUBS]
    nodes = np.append(chosen, hubs[shared[hubs] > 1])
    drawn = networkx.from_scipy_sparse_array(adjacency[nodes][:, nodes]) if len(nodes) else None
    if not (drawn and drawn.number_of_edges()):
        return {"points": [], "labels": [], "edges": []}
    kept, shown = list[int](), np.zeros(len(dataset.classes) + 1, int)
    for component in sorted(networkx.connected_components(drawn), key=len, reverse=True):
        own = labels[nodes[[*component]]]
        if np.any(shown[own[own >= 0]] < each / 4):  # so the largest always comes
            kept += component
            np.add.at(shown, own, 1)
    drawn = drawn.subgraph(kept)
    places = networkx.spring_layout(drawn, seed=0)
    numbers = {node: number for number, node in enumerate(places)}
    edges = [[numbers[a], numbers[b]] for a, b in drawn.edges]
    return {
        "points": np.array([*places.values()], float).round(3).tolist(),
        "labels": labels[nodes[[*places]]].tolist(),
        "edges": rng.permutation(edges)[:_MOST_EDGES].tolist(),
    }


def _labels_to_show(dataset: Dataset) -> np.ndarray:
    """Gives users their usual label. One that no linked author has goes to its heaviest users."""
    graph, authors = dataset.graph, dataset.authors
    labels, is_linked = (
        majority_labels(graph, authors, dataset.labels),
        graph.degrees_of(authors) > 0,
    )
    posts = np.bincount(authors[is_linked], minlength=len(labels)).clip(min=1)
    commonest = np.bincount(labels[labels >= 0], minlength=1).argmax()
    for label in np.setdiff1d(dataset.labels[is_linked], labels[graph.degrees > 0]):
        counts = np.bincount(authors[is_linked & (dataset.labels == label)], minlength=len(labels))
        shares = counts / posts * (labels == commonest)  # so that no other class disappears
        heaviest = np.argsort(-shares, kind="stable")[
            : min(_OF_EACH_CLASS, np.sum(labels == commonest) // 4)
        ]
        labels[heaviest[shares[heaviest] > 0]] = label
    return labels


def _attention_examples(
    on_posts: Sequence[Attention], models: Mapping[str, Predictions], data: StudyData
) -> list[dict[str, Any]]:
    """Describes the attention of the authors on whose posts the GAT gains most."""
    dataset, labels, graph = data.dataset, data.test.labels, data.dataset.graph
    nodes = dataset.authors[data.test.rows]
    right = {name: own.ensemble[np.arange(len(labels)), labels] for name, own in models.items()}
    attention: dict[int, Attention] = {}
    for post in np.argsort(right.get("ling", 0) - right["gat"], kind="stable"):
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
