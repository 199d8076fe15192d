"""What the models that add up an author's contacts have in common."""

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
    """An author counts by their own edges, so a newcomer needs only to bring some."""

    explains = Explains.INFLUENCE

    graph: UserGraph

    @abstractmethod
    def influences(self, nodes: np.ndarray, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """The size of each of these users' own term, and of each of their edges'."""

    def rows(self, posts: Posts) -> tuple[np.ndarray, Rows, np.ndarray]:
        """Some users with their edges, and each post's position among them."""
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
        ends, found = np.searchsorted(rows.owners, np.arange(len(nodes) + 1)), []
        for number, (start, end) in enumerate(itertools.pairwise(ends)):
            terms = np.append(own[number], of_edges[start:end])
            users = np.append(nodes[number], self.graph.neighbours[rows.entries[start:end]])
            ranked = partial(Attention.ranked, self.graph, users)
            found.append(ranked(terms / terms.sum(), most) if terms.any() else Attention())
        return [found[number] for number in of_post]

    @property
    def contents(self) -> Contents:
        return Contents(self.graph.users, self.graph, has_history=True)

    def placed_in(self, joined: UserGraph) -> int:
        """The newcomers who have an edge to a user whom it knows."""
        is_known = np.zeros(len(joined.users), np.float32)
        is_known[joined.nodes_of(self.graph.users)] = 1
        return int(np.sum((joined.adjacency @ is_known > 0) & (is_known == 0)))


def matrix_of(graph: UserGraph, rows: Rows, count: int, values: Any = 1) -> sparse.csr_array:
    """[count, users], with `values` beside the rows' edges."""
    data = np.broadcast_to(values, len(rows.owners)).astype(np.float32)
    places = rows.owners, graph.neighbours[rows.entries]
    matrix = sparse.csr_array((data, places), (count, len(graph.users)))
    matrix.eliminate_zeros()
    return matrix


def is_linked(corpus: Corpus, split: FoldedSplit) -> np.ndarray:
    """For each labelled post: whether its author has an edge."""
    return corpus.graph.degrees_of(split.nodes) > 0
