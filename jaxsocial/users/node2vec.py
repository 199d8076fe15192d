"""Paper A's LING+N2V: node2vec, from the graph alone."""

import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split
from jaxsocial.embeddings.config import Node2VecConfig
from jaxsocial.embeddings.node2vec import PAPER_EPOCHS, node2vec, node2vec_epochs
from jaxsocial.graph.arcs import transition_weights
from jaxsocial.training.context import Context
from jaxsocial.users.source import UserSource, UserVectors

_SECONDS_PER_WALK_STEP = 3.5e-6


class Node2VecUsers(UserSource):
    title = "node2vec"
    flags = frozenset({"user_dimensions", "edge_weights", "directed", *Node2VecConfig.flags()})

    @property
    def reads(self) -> Reads:
        return Reads.GRAPH | self.settings.reads_of_edges

    def seconds(self, corpus: Corpus) -> float:
        graph, config = corpus.graph, self.settings.node2vec
        steps = np.count_nonzero(graph.degrees) * config.n2v_walks * config.n2v_length
        return float(steps * node2vec_epochs(graph, config) * _SECONDS_PER_WALK_STEP)

    def vectors(self, corpus: Corpus, split: Split, context: Context) -> UserVectors:
        graph, settings, config = corpus.graph, self.settings, self.settings.node2vec
        context.notes.add(
            f"node2vec epochs: {node2vec_epochs(graph, config)} "
            f"(the paper: --n2v_epochs={PAPER_EPOCHS})."
        )
        progress, weights = context.runner.store.at("node2vec"), []
        if settings.reads_of_edges:
            arc_weights = corpus.arc_weights_or_ones
            weights = [
                transition_weights(graph, arc_weights, settings.edge_weights, settings.directed)
            ]
            progress = progress.at("weighted", *weights)
        arguments = graph, settings.user_dimensions, config, context.data_seed
        found = context.cached(
            self.title, lambda *_: node2vec(*arguments, progress, *weights), *arguments, *weights
        )
        progress.clear()
        return UserVectors(*found)
