"""Posts, their authors and the graph, with no label and no split."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.data.documents import Documents, in_parts
from jaxsocial.graph.arcs import or_mutual
from jaxsocial.graph.removal import Removal
from jaxsocial.graph.user_graph import UNKNOWN_USER, UserGraph


class Posts(NamedTuple):
    """All that a model may see of the posts that it classifies."""

    documents: Documents
    authors: Sequence[str | None]
    texts: Sequence[str] | None = None
    topics: Sequence[str | None] | None = None
    memo: dict[Any, np.ndarray] | None = None
    removals: Sequence[Removal] | None = None  # what each post's author is to be read without
    rows: np.ndarray | None = None  # in their corpus, which new posts lack
    fingerprints: np.ndarray | None = None  # a number that a text's copies share
    # Whether the authors' labelled posts are read, and their unlabelled ones.
    reads_others: tuple[bool, bool] = True, True

    def remember(self, key: Any, compute: Callable[[], np.ndarray]) -> np.ndarray:
        """Computes once what is costly, depends on the texts alone, and several models read."""
        memo = {} if self.memo is None else self.memo
        if key not in memo:
            memo[key] = compute()
        return memo[key]


@dataclass(frozen=True)
class Corpus:
    """A row is a position among the posts, which the timelines' unlabelled posts follow."""

    documents: Documents  # for each row
    authors: np.ndarray  # for each row: a node of `graph`, or UNKNOWN_USER
    graph: UserGraph  # has every author, with or without edges
    post_count: int
    keep_hashtags: bool = False
    texts: Sequence[str] | None = None  # for each row, on request
    topics: Sequence[str | None] | None = None  # for each row, on request
    arc_weights: np.ndarray | None = None  # on request; see graph/arcs.py
    writers: np.ndarray | None = None  # for each row: who worded it. See `shared_words`
    fingerprints: np.ndarray | None = None  # for each row: a number that its copies share
    _memos: dict[bytes, dict] = field(default_factory=dict)

    @property
    def post_rows(self) -> np.ndarray:
        return np.arange(self.post_count)

    @property
    def timeline_rows(self) -> np.ndarray:
        return np.arange(self.post_count, len(self.documents))

    @property
    def arc_weights_or_ones(self) -> np.ndarray:
        return or_mutual(self.arc_weights, self.graph)

    def with_authors_at(self, nodes: np.ndarray) -> "Corpus":
        """Returns a copy in which each user's posts are by the user that `nodes` gives for them."""
        return replace(self, authors=np.append(nodes, np.int32(UNKNOWN_USER))[self.authors])

    def posts(self, rows: np.ndarray) -> Posts:
        chosen = rows.tolist()
        return Posts(
            self.documents.select(rows),
            self.author_ids(rows),
            None if self.texts is None else [self.texts[row] for row in chosen],
            None if self.topics is None else [self.topics[row] for row in chosen],
            self._memos.setdefault(rows.tobytes(), {}),
            rows=rows,
            fingerprints=self.fingerprints_of(rows),
        )

    def author_ids(self, rows: np.ndarray) -> list[str | None]:
        users, nodes = self.graph.users, self.authors[rows].tolist()
        return [None if node == UNKNOWN_USER else users[node] for node in nodes]

    def fingerprints_of(self, rows: np.ndarray) -> np.ndarray:
        return rows.astype(np.uint64) if self.fingerprints is None else self.fingerprints[rows]

    def with_author(self, rows: np.ndarray) -> np.ndarray:
        return rows[self.authors[rows] != UNKNOWN_USER]

    def writers_of(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.writers is None else self.writers[rows]

    def shared_words(self, rows: np.ndarray) -> set[str]:
        """Returns the words that two writers use in these rows. A model may keep no others."""
        words = self.documents.words
        if self.writers is None:
            return set(words)
        nobody = np.iinfo(np.int32).min
        one_writer, is_shared = np.full(len(words), nobody, np.int32), np.zeros(len(words), bool)
        for part in in_parts(rows):
            texts = self.documents.select(part)
            writers = np.repeat(self.writers[part], texts.lengths)
            is_new = one_writer[texts.tokens] == nobody
            one_writer[texts.tokens[is_new]] = writers[is_new]
            is_shared[texts.tokens[one_writer[texts.tokens] != writers]] = True
        return set(itertools.compress(words, is_shared))
