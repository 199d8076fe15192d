"""Whom a saved GAT attends to."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from jaxsocial.graph.contacts import ABSENT
from jaxsocial.graph.propagation import influences
from jaxsocial.graph.user_graph import UNKNOWN_USER, UserGraph, concatenated_ranges
from jaxsocial.nn.gat import LEAKY_SLOPE
from jaxsocial.pipeline.ensemble import parts_of
from jaxsocial.pipeline.extended import apply_extended
from jaxsocial.pipeline.extended_batches import contacts_of
from jaxsocial.pipeline.inputs import Posts
from jaxsocial.pipeline.trained import TrainedModel
from jaxsocial.training.batches import RESERVED_ROWS


class Attention(NamedTuple):
    """One author's, as the mean over seeds and heads."""

    own: float
    neighbours: np.ndarray  # nodes, the most attended first
    weights: np.ndarray
    entropy: float  # as a share of an even spread's; NaN without neighbours


ALONE = Attention(1.0, np.zeros(0, int), np.zeros(0), np.nan)


def graph_of(model: TrainedModel) -> UserGraph:
    return UserGraph(model.description["users"], **model.arrays["graph"])


def attending_part(model: TrainedModel) -> TrainedModel | None:
    """Of an ensemble, the weightiest member that attends or, without one, that which propagates."""
    parts = [part for part in parts_of(model) if "graph" in part.arrays]
    return min(parts, key=lambda part: "tendencies" in part.arrays, default=None)


def attention_on(model: TrainedModel, posts: Posts, most: int) -> list[Attention]:
    """For each post, with at most so many neighbours."""
    nodes = graph_of(model).nodes_of(posts.authors)
    if not (how := model.description.get("contacts")):
        by_node = (_influences_of if "tendencies" in model.arrays else attention_of)(
            model, nodes, most
        )
        return [by_node[node] for node in nodes.tolist()]
    listed = contacts_of(model).around(nodes, how["fanout"][0])
    alpha = apply_extended(model, posts, listed.users.shape[1]).mean(axis=0, dtype=float)
    rows = zip(listed.users, (listed.kinds != ABSENT).sum(1), alpha, strict=True)
    return [_ranked(users[1:size], weights[:size], most) for users, size, weights in rows]


def _ranked(neighbours: np.ndarray, weights: np.ndarray, most: int) -> Attention:
    """The author's own weight comes first."""
    if not len(neighbours):
        return ALONE
    best = np.argsort(-weights[1:], kind="stable")[:most]
    evenness = entr(weights).sum() / np.log(len(weights))
    return Attention(float(weights[0]), neighbours[best], weights[1 + best], evenness)


def _influences_of(model: TrainedModel, nodes: np.ndarray, most: int) -> dict[int, Attention]:
    graph, found = graph_of(model), dict.fromkeys(nodes.tolist(), ALONE)
    authors = sorted(found.keys() - {UNKNOWN_USER})
    sizes = influences(graph, model.arrays["counts"], model.arrays["tendencies"], authors)
    for node, terms in zip(authors, sizes, strict=True):
        if terms.any():
            found[node] = _ranked(graph.neighbours_of(node), terms / terms.sum(), most)
    return found


def attention_of(model: TrainedModel, nodes: np.ndarray, most: int) -> dict[int, Attention]:
    """For each distinct node, since Eq. 2 does not read the post."""
    graph, authors = graph_of(model), np.setdiff1d(nodes, [UNKNOWN_USER])
    sizes = graph.degrees[authors] + 1
    starts = np.cumsum(sizes) - sizes
    friends = graph.neighbours[concatenated_ranges(graph.offsets[authors], sizes - 1)]
    senders = np.insert(friends, starts - np.arange(len(authors)), authors)
    weights, entropies, heads = np.zeros(len(senders)), np.zeros(len(authors)), 0
    for asks, answers in _halves_of_scores(model) if len(authors) else ():
        scores = np.repeat(asks[authors], sizes) + answers[senders]
        scores = np.maximum(scores, LEAKY_SLOPE * scores)
        alpha = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes))
        alpha /= np.repeat(np.add.reduceat(alpha, starts), sizes)
        weights += alpha
        entropies += np.add.reduceat(entr(alpha), starts)
        heads += 1

    found = dict.fromkeys([UNKNOWN_USER, *authors.tolist()], ALONE)
    for author, start, size, entropy in zip(
        authors.tolist(), starts, sizes, entropies, strict=True
    ):
        if size > 1:
            best = start + 1 + np.argsort(-weights[start + 1 : start + size], kind="stable")[:most]
            own, evenness = weights[start] / heads, entropy / heads / np.log(size)
            found[author] = Attention(float(own), senders[best], weights[best] / heads, evenness)
    return found


def _halves_of_scores(model: TrainedModel) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each user's part of a score when they ask and when they answer, for each seed and head."""
    users = model.arrays["frozen"]["users"][RESERVED_ROWS:]
    for vector in model.arrays["params"]["layers"]["gat"]["attention"]:
        asks, answers = (users @ half for half in np.split(vector, 2))
        yield from zip(asks.T, answers.T, strict=True)
