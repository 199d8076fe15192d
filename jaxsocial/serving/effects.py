"""Explains any model's answer by what it loses without a word, a contact or a type of edge."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from jaxsocial.data.characters import normalized, unescaped
from jaxsocial.data.corpus import Posts
from jaxsocial.data.documents import Documents
from jaxsocial.data.reads import Reads
from jaxsocial.data.tokens import Tokenizer, word_spans
from jaxsocial.estimators.model import Model
from jaxsocial.graph.removal import Removal

WORD, CONTACT, EDGE_TYPE = KINDS = "word", "contact", "edge_type"
SHOWN = 3
_MOST_TRIED, _GROUPS = 32, 16
_POSTS_AT_ONCE, _EDGES_AT_ONCE = 500, 100_000
_LEAST_EFFECT = 5e-7

# What was removed, and how far the answer's probability fell. The largest change is first.
Effects = list[tuple[str, float]]


@dataclass(frozen=True)
class Explainer:
    model: Model
    apply: Callable[[Posts], np.ndarray]  # the model's probabilities, as [posts, classes]
    tokenizer: Tokenizer

    @property
    def kinds(self) -> list[str]:
        contents = self.model.contents
        has = (
            self.model.reads & (Reads.TEXT | Reads.RAW_TEXT),
            contents.graph,
            contents.edge_types[1:],
        )
        return list(itertools.compress(KINDS, has))

    def effects(self, kind: str, posts: Posts, answers: np.ndarray) -> Iterator[Effects]:
        """For each post."""
        count = len(answers)
        for rows in np.split(np.arange(count), range(_POSTS_AT_ONCE, count, _POSTS_AT_ONCE)):
            part = self._copies(posts, rows)
            if kind == WORD:
                yield from self._of_words(part, answers[rows])
            else:
                yield from self._of_edges(kind, part, answers[rows])

    def _of_words(self, posts: Posts, answers: np.ndarray) -> list[Effects]:
        """In a long post, groups of words go first, and only the most telling are taken apart."""
        texts = [normalized("NFC", unescaped(text)) for text in posts.texts or ()]
        spans = list(map(word_spans, texts))

        def measured(groups: Sequence[Sequence[Sequence[str]]]) -> list[np.ndarray]:
            rows = np.repeat(np.arange(len(texts)), [1 + len(own) for own in groups])
            changed = [
                _without(text, [span for word in group for span in places[word]])
                for text, places, own in zip(texts, spans, groups, strict=True)
                for group in ((), *own)
            ]
            return self._falls(self._copies(posts, rows, changed), rows, answers)

        words = [list(one) for one in spans]
        while max(map(len, words)) > _MOST_TRIED:
            groups = [
                [w[n::_GROUPS] for n in range(_GROUPS)] * (len(w) > _MOST_TRIED) for w in words
            ]
            for post, (own, falls) in enumerate(zip(groups, measured(groups), strict=True)):
                if own:
                    words[post] = [
                        w for n in np.argsort(-np.abs(falls))[: SHOWN + 1] for w in own[n]
                    ]
        return list(map(_largest, words, measured([[[word] for word in own] for own in words])))

    def _of_edges(self, kind: str, posts: Posts, answers: np.ndarray) -> list[Effects]:
        """Of very many contacts, those are tried that the model listens to most."""
        attention = self.model.attention(posts, _MOST_TRIED)
        types = self.model.contents.edge_types
        names = [
            one.neighbours if kind == CONTACT else types * bool(one.neighbours) for one in attention
        ]
        falls, edges = [], np.cumsum([one.degree for one in attention])
        for part in np.split(
            np.arange(len(names)), 1 + np.flatnonzero(np.diff(edges // _EDGES_AT_ONCE))
        ):
            rows = np.repeat(part, [1 + len(names[post]) for post in part])
            removals = [Removal(**{kind: name}) for post in part for name in (None, *names[post])]
            falls += self._falls(
                self._copies(posts, rows)._replace(removals=removals), rows, answers
            )
        return list(map(_largest, names, falls))

    def _falls(self, posts: Posts, rows: np.ndarray, answers: np.ndarray) -> list[np.ndarray]:
        """Each post's first copy is whole."""
        found = self.apply(posts)[np.arange(len(rows)), answers[rows]]
        return [own[0] - own[1:] for own in np.split(found, 1 + np.flatnonzero(np.diff(rows)))]

    def _copies(self, posts: Posts, rows: np.ndarray, texts: list[str] | None = None) -> Posts:
        def of(column: Any) -> Any:
            return column and [column[row] for row in rows.tolist()]

        documents = (
            Documents.from_texts(texts, self.tokenizer) if texts else posts.documents.select(rows)
        )
        return Posts(documents, of(posts.authors), texts or of(posts.texts), of(posts.topics))


def _without(text: str, spans: Sequence[tuple[int, int]]) -> str:
    ends = [0, *itertools.chain(*sorted(spans)), len(text)]
    return "".join(text[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True))


def _largest(names: Sequence[str], falls: np.ndarray) -> Effects:
    order = np.argsort(-np.abs(falls), kind="stable")[:SHOWN]
    return [(names[one], float(falls[one])) for one in order if abs(falls[one]) > _LEAST_EFFECT]
