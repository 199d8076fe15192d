"""The base class of the models that sum over an author's contacts."""

import itertools
from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from jaxsocial.data.corpus import Corpus, Posts
from jaxsocial.estimators.ensemble.folds import FoldedSplit
from jaxsocial.estimators.model import Attention, Contents, Explains, Model
from jaxsocial.graph.removal import Rows, rows_of
from jaxsocial.graph.user_graph import UserGraph


@dataclass(frozen=True)
class LinkedModel(Model):
    """A model that scores an author from their edges, so a new author needs only to have some."""

    explains = Explains.INFLUENCE

    graph: UserGraph

    @abstractmethod
    def influences(self, nodes: np.ndarray, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """Returns the size of each user's own term in their score, and of each edge's term."""

    def rows(self, posts: Posts) -> tuple[np.ndarray, Rows, np.ndarray]:
        """Returns the authors' nodes, their edges, and each post's position among those nodes."""
        nodes, of_post = self.graph.nodes_of(posts.authors), np.arange(len(posts.authors))
        if posts.removals is None:
            nodes, of_post = np.unique(nodes, return_inverse=True)
        return nodes, rows_of(self.graph, nodes, posts.removals), of_post

    def covers(self, posts: Posts) -> np.ndarray:
        nodes, rows, of_post = self.rows(posts)
        return np.bincount(rows.owners, minlength=len(nodes))[of_post] > 0

    def attention(self, posts: Posts, most: int) -> list[Attention]:
        nodes, rows, of_post = self.rows(posts)
        own, of_edges = self.influences(nodes, rows)
        ends = np.searchsorted(rows.owners, np.arange(len(nodes) + 1))
        found = []
        for number, (start, end) in enumerate(itertools.pairwise(ends)):
            terms = np.append(own[number], of_edges[start:end])
            users = np.append(nodes[number], self.graph.neighbours[rows.entries[start:end]])
            ranked = partial(Attention.ranked, self.graph, users)
            found.append(ranked(terms / terms.sum(), most) if terms.any() else Attention())
        return [found[number] for number in of_post]

    @property
    def contents(self) -> Contents:
        return Contents(self.graph.users, self.graph, has_history=True)

    def count_placed(self, joined: UserGraph) -> int:
        """Counts the new users in the `joined` graph who have an edge to a known user."""
        is_known = np.zeros(len(joined.users), np.float32)
        is_known[joined.nodes_of(self.graph.users)] = 1
        return int(np.sum((joined.adjacency @ is_known > 0) & (is_known == 0)))


def matrix_of(graph: UserGraph, rows: Rows, count: int, values: Any = 1) -> sparse.csr_array:
    """Returns the `rows` as a sparse [count, users] adjacency matrix with these `values`."""
    data = np.broadcast_to(values, len(rows.owners)).astype(np.float32)
    places = rows.owners, graph.neighbours[rows.entries]
    matrix = sparse.csr_array((data, places), (count, len(graph.users)))
    matrix.eliminate_zeros()
    return matrix


def is_linked(corpus: Corpus, split: FoldedSplit) -> np.ndarray:
    """Marks the labelled posts whose author has an edge."""
    return corpus.graph.degrees_of(split.nodes) > 0
