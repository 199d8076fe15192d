"""The interface of a user representation, which computes a vector for each user."""

from abc import ABC, abstractmethod
from collections.abc import Set
from typing import NamedTuple

import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.obstacles import missing_input
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split
from jaxsocial.embeddings.lookup import USER_SCALE, Lookup, standardised
from jaxsocial.runtime.progress import Notes
from jaxsocial.training.batches import with_reserved_rows
from jaxsocial.training.context import Context
from jaxsocial.training.problem import EmbeddingTable
from jaxsocial.users.config import UsersConfig


class UserVectors(NamedTuple):
    nodes: np.ndarray  # of the corpus's graph. Other users get the authors' centroid
    values: np.ndarray  # [nodes, dimensions], on any scale


class UserSource(ABC):
    title: str  # for messages
    flags: Set[str] = frozenset()  # the flags of UsersConfig that it reads
    # If set, the classifier fine-tunes the vectors, after each seed adds noise of this scale.
    noise_scale = 0.0

    def __init__(self, settings: UsersConfig) -> None:
        self.settings = settings

    @property
    @abstractmethod
    def reads(self) -> Reads:
        """Which of GRAPH, TIMELINES and LABELS it reads. A subclass may simply assign it."""

    @abstractmethod
    def vectors(self, corpus: Corpus, split: Split, context: Context) -> UserVectors:
        """Computes the vectors. The split has labels only if `reads` includes LABELS."""

    def obstacle(self, corpus: Corpus, split: Split) -> str | None:
        """Returns why it cannot run on this corpus, or None if it can."""
        return missing_input(self.reads | Reads.AUTHOR, corpus, split)

    def seconds(self, corpus: Corpus) -> float:
        """Estimates how long `vectors` takes, from the size of the corpus."""
        return 0.0

    def outline(self, corpus: Corpus) -> Lookup | None:
        """Returns a lookup to batch and compile against, if `vectors` leaves cores idle for that.

        Its rows are 1 for the users who will have a vector, and 0 for the others.
        """
        return None

    def lookup(self, corpus: Corpus, split: Split, context: Context) -> Lookup:
        """Computes the vectors, and returns them as a classifier's embedding table."""
        split = split if Reads.LABELS in self.reads else split.without_labels()
        found = self.vectors(corpus, split, context)
        if self.noise_scale:
            # Only the users found get a row, since each row costs memory for every seed.
            table = EmbeddingTable(with_reserved_rows(found.values), True, self.noise_scale)
            return Lookup([corpus.graph.users[node] for node in found.nodes], table)
        return frozen_lookup(corpus, found, self.title, context.notes)


def frozen_lookup(corpus: Corpus, found: UserVectors, title: str, notes: Notes) -> Lookup:
    """Builds a frozen table of all the graph's users, standardised by the authors' vectors."""
    (nodes, values), authors = found, corpus.authors[: corpus.post_count]
    if missing := int(np.sum(~np.isin(authors, nodes))):
        notes.add(
            f"{title} has no vector for the author of {missing:,} of {len(authors):,} posts. "
            "They get the authors' centroid."
        )
    author_vectors = values[np.isin(nodes, authors)]
    table = np.zeros((len(corpus.graph.users), values.shape[1]), np.float32)
    if len(nodes):
        reference = author_vectors if len(author_vectors) else values
        table[nodes] = standardised(values, reference, USER_SCALE)
    return Lookup(corpus.graph.users, EmbeddingTable(with_reserved_rows(table)))
