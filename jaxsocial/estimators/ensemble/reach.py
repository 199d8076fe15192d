"""Finds the authors who are far from every label, for whom the network's models only guess."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from jaxsocial.data.corpus import Corpus, Posts
from jaxsocial.estimators.ensemble.folds import FOLDS, FoldedSplit
from jaxsocial.graph.removal import rows_of
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.users.newcomers import NewEdges

# An author is far if their reach is clearly below that of nearly all authors in cross-validation:
# by this margin, and by as large a factor again as the first quantile is below the median.
_QUANTILES, _MARGIN = (0.01, 0.1), 0.8
_COMMON = 0.1  # a share of the linked authors


@dataclass(frozen=True)
class Reach:
    """An author's reach is the chance that a random walk from them meets a label in two steps."""

    graph: UserGraph
    # For each user: 1 if they have a label, and else the share of their neighbours who have one.
    # New edges leave it as it is, or many newcomers would thin the labels out.
    nearness: np.ndarray
    least: float

    @classmethod
    def fit(cls, corpus: Corpus, split: FoldedSplit) -> "Reach":
        graph = corpus.graph

        def of_fit(fit: int) -> "Reach":
            is_labelled = split.label_counts(len(graph.users), fit).any(axis=1)
            shares = graph.adjacency @ is_labelled.astype(np.float32) / graph.degrees.clip(min=1)
            return cls(graph, np.where(is_labelled, 1, shares).astype(np.float32), 0.0)

        def linked(nodes: np.ndarray) -> np.ndarray:
            return np.unique(nodes[graph.degrees_of(nodes) > 0])

        held_out = (linked(split.nodes[split.folds.own == fold]) for fold in range(FOLDS))
        found = np.concatenate([of_fit(fold).of(nodes) for fold, nodes in enumerate(held_out)])
        final = of_fit(FOLDS)
        if not found.any():
            return final
        lowest, low, median = np.quantile(found[found > 0], [*_QUANTILES, 0.5])
        # If most of the test's authors stand apart, they are new communities, and need no margin.
        later = corpus.authors[np.setdiff1d(corpus.post_rows, split.rows)]
        later = linked(np.setdiff1d(later, split.nodes))
        if len(later) and np.mean(final.of(later) < low) > (1 + np.mean(found < low)) / 2:
            return replace(final, least=float(low))
        if np.mean(found == 0) > _COMMON:  # the folds have then shown what such authors can get
            return final
        return replace(final, least=float(_MARGIN * lowest * lowest / median))

    def of(self, nodes: np.ndarray) -> np.ndarray:
        rows = rows_of(self.graph, nodes)
        nearness = self.nearness[self.graph.neighbours[rows.entries]]
        sums = np.bincount(rows.owners, nearness, len(nodes))
        return sums / self.graph.degrees_of(nodes).clip(min=1)

    def is_far(self, posts: Posts) -> np.ndarray:
        """Marks the posts whose author has edges, but neither a label nor enough reach."""
        nodes, of_post = np.unique(self.graph.nodes_of(posts.authors), return_inverse=True)
        is_linked = self.graph.degrees_of(nodes) > 0
        return (is_linked & (self.nearness[nodes] < 1) & (self.of(nodes) < self.least))[of_post]

    def with_edges(self, edges: NewEdges) -> Self:
        nearness = edges.widened(self.graph.users, self.nearness)
        return replace(self, graph=edges.joined_to(self.graph).graph, nearness=nearness)

    def state(self) -> Checkpoint:
        return self.graph.state() | Checkpoint({"least": self.least}, {"nearness": self.nearness})

    @classmethod
    def restore(cls, state: Checkpoint) -> Self:
        return cls(UserGraph.restore(state), state.arrays["nearness"], state.description["least"])
