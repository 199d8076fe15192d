"""Paper A's LING+N2V: node2vec, from the graph alone."""

import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split
from jaxsocial.embeddings.config import Node2VecConfig
from jaxsocial.embeddings.lookup import Lookup
from jaxsocial.embeddings.node2vec import PAPER_EPOCHS, node2vec
from jaxsocial.graph.arcs import transition_weights
from jaxsocial.graph.vicinity import near
from jaxsocial.training.batches import with_reserved_rows
from jaxsocial.training.context import Context
from jaxsocial.training.problem import EmbeddingTable
from jaxsocial.users.source import UserSource, UserVectors

_SECONDS_PER_STEP_AND_DIMENSION = 1.8e-8


class Node2VecUsers(UserSource):
    title = "node2vec"
    flags = frozenset(
        {"user_dimensions", "edge_weights", "directed", "n2v_near_authors", *Node2VecConfig.flags()}
    )

    @property
    def reads(self) -> Reads:
        return Reads.GRAPH | self.settings.reads_of_edges

    def seconds(self, corpus: Corpus) -> float:
        graph, config = corpus.graph.among(self._users_to_walk(corpus)), self.settings.node2vec
        steps = np.count_nonzero(graph.degrees) * config.n2v_walks * config.n2v_length
        per_step = self.settings.user_dimensions * _SECONDS_PER_STEP_AND_DIMENSION
        return float(steps * config.epochs * per_step)

    def outline(self, corpus: Corpus) -> Lookup:
        has_vector = corpus.graph.among(self._users_to_walk(corpus)).degrees > 0
        marks = with_reserved_rows(has_vector[:, None])
        blank = np.broadcast_to(marks, (len(marks), self.settings.user_dimensions))
        return Lookup(corpus.graph.users, EmbeddingTable(blank))

    def vectors(self, corpus: Corpus, split: Split, context: Context) -> UserVectors:
        settings, config, kept = self.settings, self.settings.node2vec, self._users_to_walk(corpus)
        graph = corpus.graph.of_only(kept)
        if settings.n2v_near_authors:
            context.notes.add(
                f"node2vec walks among {np.count_nonzero(graph.degrees):,} of {len(kept):,} users: "
                "the authors, and those who link them."
            )
        if not graph.edge_count:
            return UserVectors(np.zeros(0, int), np.zeros((0, settings.user_dimensions)))
        context.notes.add(
            f"node2vec epochs: {config.epochs} (the paper: --n2v_epochs={PAPER_EPOCHS})."
        )
        progress, weights = context.runner.store.at("node2vec"), []
        if settings.reads_of_edges:
            is_kept_edge = kept[np.stack(corpus.graph.directed_edges())].all(axis=0)
            arc_weights = corpus.arc_weights_or_ones[is_kept_edge]
            weights = [
                transition_weights(graph, arc_weights, settings.edge_weights, settings.directed)
            ]
            progress = progress.at("weighted", *weights)
        arguments = graph, settings.user_dimensions, config, context.data_seed
        found = context.cached(
            self.title, lambda *_: node2vec(*arguments, progress, *weights), *arguments, *weights
        )
        progress.clear()
        return UserVectors(np.flatnonzero(kept)[found[0]], found[1])

    def _users_to_walk(self, corpus: Corpus) -> np.ndarray:
        if not self.settings.n2v_near_authors:
            return np.ones(len(corpus.graph.users), bool)
        return near(corpus.graph, corpus.authors[corpus.with_author(corpus.post_rows)])
