"""`propagation`: the training authors' labels, spread over the graph. It reads no text."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from jaxsocial.data.corpus import Corpus, Posts
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split
from jaxsocial.estimators.calibration import pool_for_scores
from jaxsocial.estimators.costs import Cost
from jaxsocial.estimators.estimator import Estimator, Fit
from jaxsocial.estimators.model import Attention, Contents, Explains, Model
from jaxsocial.evaluation.pooling import Pool
from jaxsocial.graph.propagation import influences, propagated_labels
from jaxsocial.graph.user_graph import UNKNOWN_USER, UserGraph
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.training.context import Context
from jaxsocial.users.history import label_counts
from jaxsocial.users.newcomers import NewEdges

_SECONDS_PER_EDGE_AND_CLASS = 3e-7


@dataclass(frozen=True)
class PropagationModel(Model):
    kind, reads, explains = "propagation", Reads.AUTHOR | Reads.GRAPH, Explains.INFLUENCE

    graph: UserGraph
    counts: np.ndarray  # [users, classes] of training labels
    scores: np.ndarray  # [users, classes], after spreading
    pool: Pool

    def probabilities(self, posts: Posts) -> np.ndarray:
        scores = _scores_of(self.graph.nodes_of(posts.authors), self.scores)
        return self.for_each_seed(self.pool.probabilities(scores[None]))

    def with_edges(self, edges: NewEdges) -> tuple[Self, int]:
        graph = edges.joined_to(self.graph).graph
        counts = edges.widened(self.graph.users, self.counts)
        scores = propagated_labels(graph, counts)
        placed = np.delete(scores, graph.nodes_of(self.graph.users), axis=0).any(axis=1).sum()
        return replace(self, graph=graph, counts=counts, scores=scores), int(placed)

    def attention(self, posts: Posts, most: int) -> list[Attention]:
        graph, nodes = self.graph, self.graph.nodes_of(posts.authors).tolist()
        authors = sorted({*nodes} - {UNKNOWN_USER})
        terms = zip(authors, influences(graph, self.counts, self.scores, authors), strict=True)
        found = {
            node: Attention.ranked(
                graph, np.append(node, graph.neighbours_of(node)), t / t.sum(), most
            )
            for node, t in terms
            if t.any()
        }
        return [found.get(node, Attention()) for node in nodes]

    @property
    def contents(self) -> Contents:
        return Contents(self.graph.users, has_graph=True, has_history=True, is_calibrated=True)

    def state(self) -> Checkpoint:
        arrays = {"counts": self.counts, "tendencies": self.scores}
        parts = {"graph": self.graph.arrays(), "pool": self.pool.arrays()}
        return Checkpoint({"users": list(self.graph.users)}, {**arrays, **parts})

    @classmethod
    def restore(cls, state: Checkpoint) -> Self:
        described, arrays = state
        graph, pool = (
            UserGraph.restore(described["users"], arrays["graph"]),
            Pool.restore(arrays["pool"]),
        )
        return cls(described["seeds"], graph, arrays["counts"], arrays["tendencies"], pool)


class PropagationEstimator(Estimator):
    reads = Reads.AUTHOR | Reads.GRAPH

    def cost(self, corpus: Corpus, split: Split) -> Cost:
        return Cost(corpus.graph.edge_count * len(split.classes) * _SECONDS_PER_EDGE_AND_CLASS)

    def fit(self, corpus: Corpus, split: Split, context: Context) -> Fit:
        counts = label_counts(corpus, split)[:-1]
        scores = propagated_labels(corpus.graph, counts)
        pool = pool_for_scores(_scores_of(corpus.authors[split.validation.rows], scores), split)
        model = PropagationModel(context.seeds, corpus.graph, counts, scores, pool)
        return Fit.validated(model, corpus, split)


def _scores_of(nodes: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return scores[nodes] * (nodes != UNKNOWN_USER)[:, None]
