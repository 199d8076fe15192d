"""`collective`: collective classification from the labels, known or predicted, of nearby users.

A ridge regression learns how each class of a neighbour bears on each class of the author, for each
type and direction of edge. So a link between opponents tells as much as one between allies.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import softmax

from jaxsocial.data.corpus import Corpus, Posts
from jaxsocial.data.documents import positions_of
from jaxsocial.data.reads import Reads
from jaxsocial.estimators.beliefs import Beliefs
from jaxsocial.estimators.ensemble.folds import FOLDS, FoldedSplit
from jaxsocial.estimators.ensemble.ridge import Variant, cross_fitted
from jaxsocial.estimators.ensemble.text_answers import TextAnswers
from jaxsocial.estimators.estimator import Fit
from jaxsocial.estimators.network.linked import LinkedModel, is_linked
from jaxsocial.graph.arcs import or_mutual
from jaxsocial.graph.removal import Rows, rows_of
from jaxsocial.graph.user_graph import INWARD, OUTWARD, UserGraph
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.users.newcomers import NewEdges

_PENALTY = 3.0
_PRIOR_EDGES = 4.0  # a mean over neighbours is shrunk as if so many more of them told nothing
_MOST_CLASSES, _MOST_TOPICS = 50, 50
_MOST_NUMBERS = 50_000_000  # in the sums over each user's neighbours
_EDGES_AT_ONCE = 500_000


@dataclass(frozen=True)
class CollectiveModel(LinkedModel):
    kind = "collective"

    arc_weights: np.ndarray
    unit: float  # the median arc weight
    beliefs: Beliefs
    class_shares: np.ndarray
    types: Sequence[str]  # of the edges that it learned from
    topics: Sequence[str]  # those within which the neighbours' posts are also read apart
    weights: np.ndarray  # [features, classes]

    @property
    def reads(self) -> Reads:
        of_edges = Reads.GRAPH | Reads.TYPES | Reads.WEIGHTS
        return Reads.AUTHOR | Reads.OTHER_POSTS | of_edges | Reads.where(topic=self.topics)

    def probabilities(self, posts: Posts) -> np.ndarray:
        places = np.column_stack([self.graph.nodes_of(posts.authors), self.scopes(posts)])
        of_post = np.arange(len(places))
        if posts.removals is None:
            places, of_post = np.unique(places, axis=0, return_inverse=True)
        edges_before = np.cumsum(self.graph.degrees_of(places[:, 0])) // _EDGES_AT_ONCE
        scores = []
        for part in np.split(np.arange(len(places)), 1 + np.flatnonzero(np.diff(edges_before))):
            nodes, scopes = places[part].T
            removals = posts.removals and [posts.removals[post] for post in part]
            rows = rows_of(self.graph, nodes, removals)
            scores.append(self.features(nodes, scopes, rows) @ self.weights)
        return self.for_each_seed(softmax(np.concatenate(scores), axis=1)[of_post])

    def scopes(self, posts: Posts) -> np.ndarray:
        """Numbers each post's topic from 1. With 0, the neighbours' posts of any topic count."""
        numbers = positions_of(self.topics)
        topics = posts.topics or [None] * len(posts.authors)
        return np.array([numbers.get(topic or "", -1) + 1 for topic in topics], int)

    def features(self, nodes: np.ndarray, scopes: np.ndarray, rows: Rows) -> np.ndarray:
        """Averages the leanings one hop away by direction, and two hops away, for each type."""
        neighbours, authors = self.graph.neighbours[rows.entries], nodes[rows.owners]
        edges = np.arange(len(neighbours))

        def mean(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
            sums = sparse.csr_array((weights, (rows.owners, edges)), (len(nodes), len(edges)))
            return _shrunk_mean(sums @ values)[:, :-1]

        blocks = []
        for scope in (0, scopes[rows.owners])[: 1 + bool(self.topics)]:
            near, own = self._leanings[neighbours, scope], self._leanings[authors, scope]
            for name, sums in zip(self.types, self._sums_of_neighbours, strict=True):
                outward, inward = self._arcs(name, rows.entries, rows.relations)
                both = outward + inward
                # What a neighbour has from the author is no news about the author.
                far = _shrunk_mean(sums[neighbours, scope] - both[:, None] * own)
                blocks += [mean(outward, near), mean(inward, near), mean(both, near)]
                blocks.append(mean(both, far))
        return np.hstack(blocks)

    def _arcs(self, edge_type: str, entries: np.ndarray, relations: np.ndarray) -> list[np.ndarray]:
        """Returns the weights of these edges' outward arcs of one type, and of the inward ones."""
        weights = self.arc_weights[entries].T.astype(float) / self.unit
        return [
            own * (relations & self.graph.bits_of(edge_type, direction) > 0)
            for own, direction in zip(weights, (OUTWARD, INWARD), strict=True)
        ]

    @cached_property
    def _leanings(self) -> np.ndarray:
        """[users, scopes, 2 * classes + 1]: how far labels and predictions are from the shares.

        The last entry is 1 for a user of whom anything is known.
        """
        sums = self.beliefs.by_user(self.topics)
        counts = sums.sum(axis=3, keepdims=True)
        total = counts.sum(axis=2, keepdims=True)
        deviations = (sums - counts * self.class_shares) / (total + 1)
        labelled, predicted = np.moveaxis(deviations, 2, 0)
        known = np.concatenate([labelled, predicted, total[:, :, 0] > 0], axis=2)
        leanings = np.zeros((len(self.graph.users) + 1, *known.shape[1:]))
        leanings[self.graph.nodes_of(self.beliefs.users)] = known
        return leanings[:-1]  # the last row took the authors who are not in the graph

    @cached_property
    def _sums_of_neighbours(self) -> list[np.ndarray]:
        graph, leanings, sums = self.graph, self._leanings, []
        for name in self.types:
            weights = np.add(*self._arcs(name, np.arange(len(graph.neighbours)), graph.relations))
            links = sparse.csr_array(
                (weights, graph.neighbours, graph.offsets), (len(leanings),) * 2
            )
            sums.append((links @ leanings.reshape(len(leanings), -1)).reshape(leanings.shape))
        return sums

    def influences(self, nodes: np.ndarray, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        neighbours = self.graph.neighbours[rows.entries]
        far = _shrunk_mean(np.sum([sums[neighbours, 0] for sums in self._sums_of_neighbours], 0))
        sizes = (
            np.linalg.norm(one[:, :-1], axis=1) for one in (self._leanings[neighbours, 0], far)
        )
        return np.zeros(len(nodes)), self.arc_weights[rows.entries].sum(axis=1) * np.add(*sizes)

    def with_posts(self, beliefs: Beliefs) -> Self:
        return replace(self, beliefs=Beliefs.joined([self.beliefs, beliefs]))

    def with_edges(self, edges: NewEdges) -> tuple[Self, int]:
        graph, arc_weights, _ = edges.joined_to(self.graph, self.arc_weights)
        wider = replace(self, graph=graph, arc_weights=or_mutual(arc_weights, graph))
        return wider, self.count_placed(graph)

    def state(self) -> Checkpoint:
        described = {"unit": self.unit, "types": list(self.types), "topics": list(self.topics)}
        arrays = {"arcs": self.arc_weights, "shares": self.class_shares, "weights": self.weights}
        return self.graph.state() | self.beliefs.state() | Checkpoint(described, arrays)

    @classmethod
    def restore(cls, state: Checkpoint) -> Self:
        described, arrays = state
        return cls(
            described["seeds"],
            UserGraph.restore(state),
            arrays["arcs"],
            described["unit"],
            Beliefs.restore(state),
            arrays["shares"],
            described["types"],
            described["topics"],
            arrays["weights"],
        )


def fit_collective(corpus: Corpus, split: FoldedSplit, answers: TextAnswers) -> Fit | None:
    """Fits the model, unless there are no edges, or too many classes for a table of effects."""
    graph, classes = corpus.graph, len(split.classes)
    per_scope = len(graph.users) * (len(graph.types) + 1) * (2 * classes + 1)
    if not graph.edge_count or classes > _MOST_CLASSES or per_scope > _MOST_NUMBERS:
        return None
    posts = corpus.posts(split.rows)
    room = min(_MOST_NUMBERS // per_scope - 1, _MOST_TOPICS)
    sizes = Counter(sorted(filter(None, posts.topics or ())))
    topics = [topic for topic, _ in sizes.most_common(room)] if len(sizes) > 1 else []
    arc_weights = corpus.arc_weights_or_ones
    unit = float(np.median(arc_weights[arc_weights > 0]))
    beliefs, unfitted = answers.beliefs[FOLDS], np.zeros(0)
    model = CollectiveModel(
        [0], graph, arc_weights, unit, beliefs, split.class_shares, graph.types, topics, unfitted
    )

    places = np.column_stack([split.folds.own, split.nodes, model.scopes(posts)])
    places, owners = np.unique(places, axis=0, return_inverse=True)
    features = []
    for fold in range(FOLDS):
        _, nodes, scopes = places[places[:, 0] == fold].T
        of_fold = replace(model, beliefs=answers.beliefs[fold])
        features.append(of_fold.features(nodes, scopes, rows_of(graph, nodes)).astype(np.float32))
    solution = cross_fitted(np.vstack(features), split, Variant(_PENALTY), owners)
    model = replace(model, weights=solution.coefficients)
    return Fit.cross_validated(model, solution.scores, is_linked(corpus, split))


def _shrunk_mean(sums: np.ndarray) -> np.ndarray:
    """Divides sums of leanings by their last entry, the weight of the users who have any."""
    return sums / (sums[:, -1:] + _PRIOR_EDGES)
