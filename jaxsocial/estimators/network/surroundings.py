"""`spectrum`, `walks`, `neighbours`: ridge regressions on the sum of an author's contacts' vectors.

As in SIGN (Frasca et al., 2020), all work on the graph is done before any label is read.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import linalg, sparse
from scipy.special import softmax
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from jaxsocial.data.corpus import Corpus, Posts
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split
from jaxsocial.embeddings.config import Node2VecConfig
from jaxsocial.estimators.ensemble.folds import FoldedSplit
from jaxsocial.estimators.ensemble.ridge import Variant, cross_fitted
from jaxsocial.estimators.estimator import Estimator, Fit
from jaxsocial.estimators.model import Contents
from jaxsocial.estimators.network.linked import LinkedModel, is_linked, matrix_of
from jaxsocial.graph.removal import Rows, rows_of
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.training.context import Context
from jaxsocial.users.config import UsersConfig
from jaxsocial.users.history import text_history
from jaxsocial.users.newcomers import NewEdges, place_newcomers
from jaxsocial.users.source import UserSource
from jaxsocial.users.table import user_source

_PENALTY, _SHARPNESS, _LANDMARKS = 0.7, 2.0, 128
_SINGULAR_VECTORS, _SECONDS_PER_USER_OR_EDGE = (8, 32), 6e-6
_WALK_DIMENSIONS, _SECONDS_TO_START = 64, 2.5


@dataclass(frozen=True)
class SurroundingsModel(LinkedModel):
    """A linear model of each normalised sum, and of its Gaussian kernel with some `landmarks`."""

    kind, reads = "surroundings", Reads.AUTHOR | Reads.GRAPH

    vectors: np.ndarray  # [users, dimensions]
    widths: Sequence[int]  # how many leading dimensions each sum uses
    has_second_hop: bool  # a further sum is over the contacts' contacts
    landmarks: np.ndarray  # [landmarks, the dimensions of all sums]
    weights: np.ndarray

    def probabilities(self, posts: Posts) -> np.ndarray:
        nodes, rows, of_post = self.rows(posts)
        scores = np.hstack(self.features(self.directions(nodes, rows))) @ self.weights
        return self.for_each_seed(softmax(scores, axis=1)[of_post])

    def directions(self, nodes: np.ndarray, rows: Rows) -> list[np.ndarray]:
        contacts = matrix_of(self.graph, rows, len(nodes))
        near = (contacts @ self.vectors).astype(float)
        sums = [near[:, :width] for width in self.widths]
        if self.has_second_hop:  # an author is no contact of their own contacts
            contacts = contacts.astype(float)
            contacts.data /= self.graph.degrees[contacts.indices]
            own = contacts.sum(axis=1)[:, None] * self.vectors[nodes]
            sums.append(contacts @ self._sums_of_contacts - own)
        return [part / np.linalg.norm(part, axis=1, keepdims=True).clip(min=1e-9) for part in sums]

    @cached_property
    def _sums_of_contacts(self) -> np.ndarray:
        return self.graph.adjacency @ self.vectors.astype(float)

    def features(self, directions: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Returns two blocks for each sum: its unit vector, and its kernel with the landmarks."""
        ends = np.cumsum([unit.shape[1] for unit in directions])[:-1]
        found = []
        for unit, landmarks in zip(directions, np.split(self.landmarks, ends, axis=1), strict=True):
            length = np.linalg.norm(unit, axis=1, keepdims=True)
            found += [unit, length * np.exp(_SHARPNESS * (unit @ landmarks.T - 1))]
        return found

    def influences(self, nodes: np.ndarray, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        sizes = np.linalg.norm(self.vectors, axis=1)
        return np.zeros(len(nodes)), sizes[self.graph.neighbours[rows.entries]]

    def with_edges(self, edges: NewEdges) -> tuple[Self, int]:
        graph, users = edges.joined_to(self.graph).graph, self.graph.users
        vectors = edges.widened(users, self.vectors)
        if not self.has_second_hop:
            has_new_edge = graph.degrees > edges.widened(users, self.graph.degrees)
            vectors = place_newcomers(vectors, graph, has_new_edge)
        return replace(self, graph=graph, vectors=vectors), self.count_placed(graph)

    @property
    def contents(self) -> Contents:
        return super().contents._replace(has_history=False)

    def state(self) -> Checkpoint:
        described = {"widths": list(self.widths), "second_hop": self.has_second_hop}
        arrays = {"vectors": self.vectors, "landmarks": self.landmarks, "weights": self.weights}
        return self.graph.state() | Checkpoint(described, arrays)

    @classmethod
    def restore(cls, state: Checkpoint) -> Self:
        described, arrays = state
        sums = arrays["vectors"], described["widths"], described["second_hop"]
        fitted = arrays["landmarks"], arrays["weights"]
        return cls(described["seeds"], UserGraph.restore(state), *sums, *fitted)


class SurroundingsEstimator(Estimator):
    is_cross_validated = True
    reads = Reads.AUTHOR | Reads.GRAPH
    widths: Sequence[int] = ()
    has_second_hop = False

    @abstractmethod
    def vectors(self, corpus: Corpus, split: Split, context: Context) -> np.ndarray:
        """Computes the [users, dimensions] vectors. The `split` has no labels."""

    def cost(self, corpus: Corpus, split: Split, seeds: int) -> float:
        return (len(corpus.graph.users) + corpus.graph.edge_count) * _SECONDS_PER_USER_OR_EDGE

    def fit(self, corpus: Corpus, split: Split, context: Context) -> Fit:
        folded = FoldedSplit.of(corpus, split, context)
        vectors = self.vectors(corpus, folded.without_labels(), context).astype(np.float32)
        sums = vectors, self.widths or vectors.shape[1:], self.has_second_hop
        model = SurroundingsModel([0], corpus.graph, *sums, *np.zeros((2, 0)))
        nodes, owners = np.unique(folded.nodes, return_inverse=True)
        directions = model.directions(nodes, rows_of(corpus.graph, nodes))
        order = np.random.default_rng(context.data_seed).permutation(len(nodes))
        is_zero = np.count_nonzero(np.hstack(directions), axis=1) == 0
        chosen = order[np.argsort(is_zero[order], kind="stable")]
        model = replace(model, landmarks=np.hstack(directions)[chosen[:_LANDMARKS]])
        parts = model.features(directions)
        maps = [
            _whitening(part[chosen[:_LANDMARKS]]) if number % 2 else np.eye(part.shape[1])
            for number, part in enumerate(parts)
        ]
        mapping = linalg.block_diag(*maps) / len(parts) ** 0.5
        features = (np.hstack(parts) @ mapping).astype(np.float32)
        scores, weights, _ = cross_fitted(features, folded, Variant(_PENALTY), owners)
        model = replace(model, weights=mapping @ weights)
        return Fit.cross_validated(model, scores, is_linked(corpus, folded))


class SpectrumEstimator(SurroundingsEstimator):
    """Uses a spectral embedding: the normalised adjacency matrix's leading singular vectors."""

    widths = _SINGULAR_VECTORS

    def vectors(self, corpus: Corpus, split: Split, context: Context) -> np.ndarray:
        return context.cached("the spectrum", _spectrum, corpus.graph, max(self.widths))[0]


class WalksEstimator(SurroundingsEstimator):
    """Uses node2vec embeddings, from walks that stay near the authors."""

    flags = frozenset(Node2VecConfig.flags())

    @property
    def source(self) -> UserSource:
        own = {"user_dimensions": _WALK_DIMENSIONS, "n2v_near_authors": True}
        return user_source("n2v", UsersConfig(node2vec=self.settings.users.node2vec).replacing(own))

    def cost(self, corpus: Corpus, split: Split, seeds: int) -> float:
        return _SECONDS_TO_START + self.source.seconds(corpus)

    def vectors(self, corpus: Corpus, split: Split, context: Context) -> np.ndarray:
        nodes, values = self.source.vectors(corpus, split, context)
        vectors = np.zeros((len(corpus.graph.users), _WALK_DIMENSIONS), np.float32)
        if len(nodes):
            vectors[nodes] = normalize(values - values.mean(axis=0))
        return vectors


class NeighboursEstimator(SurroundingsEstimator):
    """Uses what the contacts, and their contacts, wrote in training posts and timelines."""

    reads = Reads.AUTHOR | Reads.GRAPH | Reads.TIMELINES
    has_second_hop = True

    def vectors(self, corpus: Corpus, split: Split, context: Context) -> np.ndarray:
        return text_history(corpus, split)


def spectral_features(graph: UserGraph, nodes: np.ndarray) -> list[np.ndarray]:
    """Returns the unit vectors that `spectrum` reads of these users, one array for each width."""
    vectors = _spectrum(graph, max(_SINGULAR_VECTORS))
    model = SurroundingsModel([0], graph, vectors, _SINGULAR_VECTORS, False, *np.zeros((2, 0)))
    return model.directions(nodes, rows_of(graph, nodes))


def _spectrum(graph: UserGraph, dimensions: int) -> np.ndarray:
    # Without the added mean degree, small detached groups would take the leading vectors.
    degrees = graph.degrees + max(graph.degrees.mean(), 1e-3)
    scale = sparse.diags_array(degrees.astype(np.float32) ** -0.5)
    links = scale @ graph.adjacency @ scale
    return scale @ randomized_svd(links, min(dimensions, len(graph.users)), random_state=0)[0]


def _whitening(kernel: np.ndarray) -> np.ndarray:
    """Returns the Nyström map, after which dot products approximate the Gaussian kernel."""
    values, vectors = linalg.eigh(kernel)
    return vectors * (values > 1e-4 * values.max()) / np.sqrt(values.clip(min=1e-9))
