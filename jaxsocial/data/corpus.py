"""Posts, their authors and the graph, with no label and no split."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.data.documents import Documents
from jaxsocial.graph.arcs import or_mutual
from jaxsocial.graph.user_graph import UNKNOWN_USER, UserGraph
from jaxsocial.runtime.progress import Notes


class Posts(NamedTuple):
    """All that a model may see of the posts that it classifies."""

    documents: Documents
    authors: Sequence[str | None]
    texts: Sequence[str] | None = None
    topics: Sequence[str | None] | None = None
    memo: dict[Any, np.ndarray] | None = None

    def remember(self, key: Any, compute: Callable[[], np.ndarray]) -> np.ndarray:
        """For what is costly, depends on the texts alone, and is read by several models."""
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
    texts: Sequence[str] | None = None  # for each post, on request
    topics: Sequence[str | None] | None = None  # likewise
    arc_weights: np.ndarray | None = None  # likewise; see graph/arcs.py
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

    def posts(self, rows: np.ndarray) -> Posts:
        chosen = rows.tolist()
        return Posts(
            self.documents.select(rows),
            self.author_ids(rows),
            None if self.texts is None else [self.texts[row] for row in chosen],
            None if self.topics is None else [self.topics[row] for row in chosen],
            self._memos.setdefault(rows.tobytes(), {}),
        )

    def author_ids(self, rows: np.ndarray) -> list[str | None]:
        users, nodes = self.graph.users, self.authors[rows].tolist()
        return [None if node == UNKNOWN_USER else users[node] for node in nodes]

    def with_author(self, rows: np.ndarray) -> np.ndarray:
        return rows[self.authors[rows] != UNKNOWN_USER]

    def note_truncation(self, max_tokens: int, notes: Notes) -> None:
        lengths = self.documents.lengths[: self.post_count]
        if cut := int(np.sum(lengths > max_tokens)):
            lost = np.sum(np.maximum(lengths - max_tokens, 0)) / lengths.sum()
            notes.add(
                f"{cut:,} of {len(lengths):,} posts are truncated at --max_tokens={max_tokens}: "
                f"the neural models do not read {lost:.1%} of all tokens."
            )
