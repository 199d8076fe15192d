"""`propagation`: label propagation, which spreads the authors' labels over the graph."""

from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Self

import numpy as np

from jaxsocial.data.corpus import Corpus, Posts
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split
from jaxsocial.estimators.ensemble.folds import FOLDS, FoldedSplit
from jaxsocial.estimators.ensemble.stacker import blend_weights
from jaxsocial.estimators.estimator import Estimator, Fit
from jaxsocial.estimators.model import Contents
from jaxsocial.estimators.network.linked import LinkedModel, is_linked, matrix_of
from jaxsocial.evaluation.pooling import Pool
from jaxsocial.graph.propagation import influences, propagated_labels, scores_with
from jaxsocial.graph.removal import Rows
from jaxsocial.graph.user_graph import UNKNOWN_USER, UserGraph
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.training.context import Context
from jaxsocial.users.newcomers import NewEdges

_SECONDS_PER_EDGE_AND_CLASS = 1.5e-6
_MOST_WORK = 200_000_000  # users and edges, times classes
_NUMBERS_AT_ONCE = 2**23


@dataclass(frozen=True)
class PropagationModel(LinkedModel):
    kind, reads = "propagation", Reads.AUTHOR | Reads.GRAPH

    counts: np.ndarray  # [users, classes] of training labels
    scores: np.ndarray  # [users, classes], after spreading
    pool: Pool  # weighs the scores and perhaps their unit vectors, as scores fade with distance

    def probabilities(self, posts: Posts) -> np.ndarray:
        nodes = self.graph.nodes_of(posts.authors)
        scores = self.scores[nodes]
        if posts.removals is not None:
            contacts = matrix_of(self.graph, self.rows(posts)[1], len(nodes))
            scores = scores_with(self.graph, self.counts, self.scores, nodes, contacts)
        scores = scores * (nodes != UNKNOWN_USER)[:, None]
        read = np.stack(_raw_and_unit(scores)[: len(self.pool.weights)])
        return self.for_each_seed(self.pool.probabilities(read))

    def influences(self, nodes: np.ndarray, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        own, sent, received = influences(self.graph, self.counts, self.scores)
        return own[nodes], received[nodes[rows.owners]] * sent[self.graph.neighbours[rows.entries]]

    def with_edges(self, edges: NewEdges) -> tuple[Self, int]:
        graph = edges.joined_to(self.graph).graph
        counts = edges.widened(self.graph.users, self.counts)
        scores = propagated_labels(graph, counts)
        return replace(self, graph=graph, counts=counts, scores=scores), self.count_placed(graph)

    @property
    def contents(self) -> Contents:
        return super().contents._replace(is_calibrated=True)

    def state(self) -> Checkpoint:
        arrays = {"counts": self.counts, "tendencies": self.scores, "pool": self.pool.arrays()}
        return self.graph.state() | Checkpoint({}, arrays)

    @classmethod
    def restore(cls, state: Checkpoint) -> Self:
        described, arrays = state
        spread = arrays["counts"], arrays["tendencies"], Pool.restore(arrays["pool"])
        return cls(described["seeds"], UserGraph.restore(state), *spread)


class PropagationEstimator(Estimator):
    is_cross_validated = True
    reads = Reads.AUTHOR | Reads.GRAPH

    def obstacle(self, corpus: Corpus, split: Split) -> str | None:
        if _work(corpus, split) > _MOST_WORK:
            return f"users and edges, times classes, are more than {_MOST_WORK:,}"
        return super().obstacle(corpus, split)

    def cost(self, corpus: Corpus, split: Split, seeds: int) -> float:
        return _work(corpus, split) * _SECONDS_PER_EDGE_AND_CLASS

    def fit(self, corpus: Corpus, split: Split, context: Context) -> Fit:
        folded = FoldedSplit.of(corpus, split, context)
        graph = corpus.graph
        counts = partial(folded.label_counts, len(graph.users))
        at_once = max(_NUMBERS_AT_ONCE // (len(graph.users) * len(folded.classes)), 1)

        @lru_cache(maxsize=1)
        def of_fits(first: int) -> np.ndarray:
            """Propagates the labels of several folds' fits at once, which is quicker."""
            fits = range(first, min(first + at_once, FOLDS + 1))
            return propagated_labels(graph, np.stack(list(map(counts, fits)), axis=1))

        def spread(fit: int) -> np.ndarray:
            return of_fits(fit - fit % at_once)[:, fit % at_once]

        variants = _raw_and_unit(folded.out_of_fold(spread))
        pool = Pool.plain(len(folded.classes), blend_weights(variants, folded, is_social=True))
        model = PropagationModel([0], graph, counts(FOLDS), spread(FOLDS).copy(), pool)
        scores = np.tensordot(pool.weights, variants, 1)
        return Fit.cross_validated(model, scores, is_linked(corpus, folded))


def _raw_and_unit(scores: np.ndarray) -> list[np.ndarray]:
    return [scores, scores / np.linalg.norm(scores, axis=1, keepdims=True).clip(min=1e-6)]


def _work(corpus: Corpus, split: Split) -> int:
    return (len(corpus.graph.users) + corpus.graph.edge_count) * len(split.classes)
