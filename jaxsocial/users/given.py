"""--user_vectors: a representation that was computed elsewhere."""

from pathlib import Path

import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split
from jaxsocial.errors import InputError
from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.training.context import Context
from jaxsocial.users.source import UserSource, UserVectors
from jaxsocial.users.vector_files import read_user_vectors


class GivenUsers(UserSource):
    title, reads, flags = "--user_vectors", Reads.NOTHING, frozenset({"user_vectors"})

    def obstacle(self, corpus: Corpus, split: Split) -> str | None:
        if not self.settings.user_vectors:
            return "it needs --user_vectors"
        return super().obstacle(corpus, split)

    def vectors(self, corpus: Corpus, split: Split, context: Context) -> UserVectors:
        path, graph = Path(self.settings.user_vectors or "").expanduser(), corpus.graph
        found: dict[int, np.ndarray] = {}
        rows, example = 0, ""
        for user, vector, place in read_user_vectors(path, context.encoding, context.notes):
            rows, example = rows + 1, example or user
            node = graph.node_of(user)
            if node != UNKNOWN_USER and not np.array_equal(found.setdefault(node, vector), vector):
                raise InputError(f"{place}: {user!r} has another vector above. Keep one.")
        if not rows:
            raise InputError(f"--user_vectors={path} holds no vectors.")
        authors = corpus.authors[corpus.with_author(split.train.rows)]
        if len(authors) and not np.isin(authors, list(found)).any():
            raise InputError(
                f"--user_vectors={path}: no training author (such as {graph.users[authors[0]]!r}) "
                f"is among its ids (such as {example!r})."
            )
        nodes = np.array(sorted(found), np.int32)
        values = np.array([found[node] for node in nodes.tolist()], np.float32)
        context.notes.add(
            f"{path.name} has {rows:,} vectors of {values.shape[-1]:,} dimensions, which cover "
            f"{len(nodes):,} of the corpus's {len(graph.users):,} users."
        )
        return UserVectors(nodes, values)
