"""Explains any model's prediction by leaving out a word, a contact or a type of edge."""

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

# What was removed, and the drop in the predicted class's probability. The largest change is first.
Effects = list[tuple[str, float]]


@dataclass(frozen=True)
class Explainer:
    model: Model
    apply: Callable[[Posts], np.ndarray]  # the model's probabilities, as [posts, classes]
    tokenizer: Tokenizer

    @property
    def kinds(self) -> list[str]:
        contents = self.model.contents
        text = self.model.reads & (Reads.TEXT | Reads.RAW_TEXT)
        return list(itertools.compress(KINDS, (text, contents.graph, contents.edge_types[1:])))

    def effects(self, kind: str, posts: Posts, answers: np.ndarray) -> Iterator[Effects]:
        """Yields each post's largest effects of one kind on its predicted class in `answers`."""
        count = len(answers)
        for rows in np.split(np.arange(count), range(_POSTS_AT_ONCE, count, _POSTS_AT_ONCE)):
            part = self._repeat_posts(posts, rows)
            if kind == WORD:
                yield from self._word_effects(part, answers[rows])
            else:
                yield from self._edge_effects(kind, part, answers[rows])

    def _word_effects(self, posts: Posts, answers: np.ndarray) -> list[Effects]:
        """Removes each word in turn. A long post is first narrowed down by removing groups."""
        texts = [normalized("NFC", unescaped(text)) for text in posts.texts or ()]
        spans = list(map(word_spans, texts))

        def drops_without(groups: Sequence[Sequence[Sequence[str]]]) -> list[np.ndarray]:
            rows = np.repeat(np.arange(len(texts)), [1 + len(tried) for tried in groups])
            changed = [
                _without_spans(text, [span for word in group for span in places[word]])
                for text, places, tried in zip(texts, spans, groups, strict=True)
                for group in ((), *tried)
            ]
            return self._probability_drops(self._repeat_posts(posts, rows, changed), rows, answers)

        words = [list(places) for places in spans]
        while max(map(len, words)) > _MOST_TRIED:
            groups = [_word_groups(candidates) for candidates in words]
            for post, drops in enumerate(drops_without(groups)):
                if groups[post]:
                    strongest = np.argsort(-np.abs(drops))[: SHOWN + 1]
                    words[post] = [word for group in strongest for word in groups[post][group]]
        singles = [[[word] for word in candidates] for candidates in words]
        return list(map(_largest_effects, words, drops_without(singles)))

    def _edge_effects(self, kind: str, posts: Posts, answers: np.ndarray) -> list[Effects]:
        """Removes each edge type, or each of the contacts with most attention, in turn."""
        attention = self.model.attention(posts, _MOST_TRIED)
        types = self.model.contents.edge_types
        contacts = [author.neighbours for author in attention]
        names = contacts if kind == CONTACT else [types if some else [] for some in contacts]
        batch_of = np.cumsum([author.degree for author in attention]) // _EDGES_AT_ONCE
        drops = []
        for part in np.split(np.arange(len(names)), 1 + np.flatnonzero(np.diff(batch_of))):
            rows = np.repeat(part, [1 + len(names[post]) for post in part])
            removals = [Removal(**{kind: name}) for post in part for name in (None, *names[post])]
            copies = self._repeat_posts(posts, rows)._replace(removals=removals)
            drops += self._probability_drops(copies, rows, answers)
        return list(map(_largest_effects, names, drops))

    def _probability_drops(
        self, posts: Posts, rows: np.ndarray, answers: np.ndarray
    ) -> list[np.ndarray]:
        """Compares each post's altered copies with its first copy, which must be unaltered."""
        found = self.apply(posts)[np.arange(len(rows)), answers[rows]]
        by_post = np.split(found, 1 + np.flatnonzero(np.diff(rows)))
        return [copies[0] - copies[1:] for copies in by_post]

    def _repeat_posts(
        self, posts: Posts, rows: np.ndarray, texts: list[str] | None = None
    ) -> Posts:
        def of(column: Any) -> Any:
            return column and [column[row] for row in rows.tolist()]

        documents = (
            Documents.from_texts(texts, self.tokenizer) if texts else posts.documents.select(rows)
        )
        copies = Posts(documents, of(posts.authors), texts or of(posts.texts), of(posts.topics))
        # An altered copy stands for its post, which is therefore not among its author's others.
        return copies._replace(
            fingerprints=None if posts.fingerprints is None else posts.fingerprints[rows]
        )


def _word_groups(words: list[str]) -> list[list[str]]:
    """Splits the words into groups, or returns none if there are few enough to try singly."""
    return [words[start::_GROUPS] for start in range(_GROUPS)] if len(words) > _MOST_TRIED else []


def _without_spans(text: str, spans: Sequence[tuple[int, int]]) -> str:
    ends = [0, *itertools.chain(*sorted(spans)), len(text)]
    return "".join(text[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True))


def _largest_effects(names: Sequence[str], drops: np.ndarray) -> Effects:
    order = np.argsort(-np.abs(drops), kind="stable")[:SHOWN]
    return [(names[i], float(drops[i])) for i in order if abs(drops[i]) > _LEAST_EFFECT]
