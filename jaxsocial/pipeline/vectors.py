"""Brings word and user vectors into the form in which a classifier reads them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxsocial.errors import InputError
from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.pipeline.inputs import Inputs
from jaxsocial.training.batches import RESERVED_ROWS
from jaxsocial.training.problem import Table

# The standard deviations that vectors are brought to.
WORD_SCALE, USER_SCALE, _RANDOM_USER_SCALE = 0.5, 0.15, 0.1


class Scaling(NamedTuple):
    centre: np.ndarray
    factor: np.ndarray

    @classmethod
    def of(cls, reference: np.ndarray, scale: float) -> "Scaling":
        """Centres on the mean of `reference`, and brings its standard deviation to `scale`."""
        centre = reference.mean(axis=0)
        return cls(centre, np.asarray(scale / (np.std(reference - centre) or 1)))

    def apply(self, vectors: np.ndarray) -> np.ndarray:
        return (vectors - self.centre) * self.factor


class Vectors(NamedTuple):
    names: Sequence[str]  # the words or users, in the table's order
    table: Table
    scaling: Scaling | None = None  # from the vectors of a file to the table's


def standardised(vectors: np.ndarray, reference: np.ndarray, scale: float) -> np.ndarray:
    return Scaling.of(reference, scale).apply(vectors)


def half_whitened(words: np.ndarray) -> np.ndarray:
    """Standardises word vectors, after taking the square root of each principal axis's spread.

    Vectors learned from little text lie nearly on one line, and an LSTM cannot tell them apart.
    """
    left, spreads, axes = np.linalg.svd(words - words.mean(axis=0), full_matrices=False)
    evened = (left * spreads**0.5) @ axes
    return standardised(evened, evened, WORD_SCALE)


def with_reserved_rows(vectors: np.ndarray) -> np.ndarray:
    """After standardising, the zeros given to an unknown word or user are the centroid."""
    return np.pad(vectors.astype(np.float32), ((RESERVED_ROWS, 0), (0, 0)))


def random_users(inputs: Inputs, training_posts: np.ndarray, dimensions: int) -> Vectors:
    """Only training authors: another author's vector would never leave its random start."""
    corpus = inputs.corpus
    nodes = np.setdiff1d(corpus.authors[training_posts], [UNKNOWN_USER])
    zeros = with_reserved_rows(np.zeros((len(nodes), dimensions)))
    users = [corpus.graph.users[node] for node in nodes]
    return Vectors(users, Table(zeros, trains=True, noise_scale=_RANDOM_USER_SCALE))


def frozen_users(inputs: Inputs, method: str, nodes: np.ndarray, vectors: np.ndarray) -> Vectors:
    """A table of all the graph's users. Those not in `nodes` get the authors' centroid."""
    graph, authors = inputs.corpus.graph, inputs.corpus.authors
    if without := int(np.sum(~np.isin(authors, nodes))):
        inputs.notes.add(
            f"{method} has no vector for the author of {without:,} of {len(authors):,} posts. "
            "They get the authors' centroid."
        )
    of_authors = vectors[np.isin(nodes, authors)]
    table = np.zeros((len(graph.users), vectors.shape[1]), np.float32)
    table[nodes] = standardised(vectors, of_authors if len(of_authors) else vectors, USER_SCALE)
    return Vectors(graph.users, Table(with_reserved_rows(table)))


def socialized_users(inputs: Inputs, method: str, users: np.ndarray) -> Vectors:
    reached = np.flatnonzero(users.any(axis=1))
    if not len(reached):
        raise InputError(f"{method} gave no user a vector: the authors' posts have too few words.")
    return frozen_users(inputs, method, reached, users[reached])
