"""Posts as TF-IDF vectors of words, pairs of words and runs of characters."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer

from jaxsocial.data.corpus import Posts
from jaxsocial.errors import InputError

WORDS, CHARACTERS = "words", "characters"
CHARACTER_RUNS: dict[str, Any] = {"analyzer": "char_wb", "ngram_range": (2, 5)}
_MOST_TERMS, _CHARACTERS_READ = 200_000, 1000


@dataclass(frozen=True)
class Tfidf:
    """With topics, each term counts again within its post's topic (Daumé, 2007)."""

    terms: Mapping[str, Sequence[str]]  # for WORDS, and perhaps for CHARACTERS
    idf: Mapping[str, np.ndarray]
    topics: Sequence[str] = ()
    crossed: np.ndarray | None = None  # the pairs of topic and term that training had

    @classmethod
    def fit(
        cls, posts: Posts, writers: np.ndarray | None, characters: bool, topics: bool
    ) -> tuple["Tfidf", sparse.csr_array]:
        """Also gives these posts' matrix. One writer's n-grams would chain back into their text."""
        terms, idf, parts = {}, {}, []
        for kind in (WORDS, *[CHARACTERS] * characters):
            counter = CountVectorizer(**_ANALYSIS[kind])
            counts = counter.fit_transform(_read(kind, posts)).tocoo()
            kept = _shared(counts.col, counts.row, writers)
            if not len(kept):
                raise InputError("No word is in two authors' training posts.")
            commonest = np.argsort(-np.bincount(counts.col, counts.data)[kept], kind="stable")
            kept, weighting = (
                np.sort(kept[commonest[:_MOST_TERMS]]),
                TfidfTransformer(sublinear_tf=True),
            )
            parts.append(weighting.fit_transform(counts.tocsr()[:, kept]))
            terms[kind], idf[kind] = counter.get_feature_names_out()[kept].tolist(), weighting.idf_
        matrix = sparse.hstack(parts)
        fitted = cls(terms, idf, sorted(shared_topics(posts, writers)) if topics else [])
        if fitted.topics:
            _, rows, pairs = fitted._pairs(matrix, posts)
            fitted = replace(fitted, crossed=_shared(pairs, rows, writers))
        return fitted, fitted._with_topics(matrix, posts)

    def matrix(self, posts: Posts) -> sparse.csr_array:
        parts = []
        for kind in filter(self.terms.__contains__, (WORDS, CHARACTERS)):
            vectorizer = TfidfVectorizer(
                **_ANALYSIS[kind], sublinear_tf=True, vocabulary=self.terms[kind]
            )
            vectorizer.idf_ = self.idf[kind]
            parts.append(vectorizer.transform(_read(kind, posts)))
        return self._with_topics(sparse.hstack(parts), posts)

    def _with_topics(self, terms: Any, posts: Posts) -> sparse.csr_array:
        if self.crossed is None:
            return sparse.csr_array(terms)
        values, rows, pairs = self._pairs(terms, posts)
        columns = np.searchsorted(self.crossed, pairs).clip(max=len(self.crossed) - 1)
        kept, shape = self.crossed[columns] == pairs, (terms.shape[0], len(self.crossed))
        within = sparse.csr_array((values[kept], (rows[kept], columns[kept])), shape)
        return sparse.hstack([terms, within], "csr")

    def _pairs(self, terms: Any, posts: Posts) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Values, rows, and a number for each pair of topic and term. One term is in every post."""
        numbers = {topic: number for number, topic in enumerate(self.topics)}
        topics = np.array(
            [numbers.get(one or "", -1) for one in posts.topics or [""] * terms.shape[0]]
        )
        entries = sparse.hstack([terms, np.ones((terms.shape[0], 1))], "coo")
        kept = topics[entries.row] >= 0
        pairs = topics[entries.row] * entries.shape[1] + entries.col
        return entries.data[kept], entries.row[kept], pairs[kept]


def shared_topics(posts: Posts, writers: np.ndarray | None) -> set[str]:
    topics = np.array([topic or "" for topic in posts.topics or ()], object)
    return {*_shared(topics, np.arange(len(topics)), writers)} - {""}


def _shared(items: np.ndarray, rows: np.ndarray, writers: np.ndarray | None) -> np.ndarray:
    """The distinct items that occur in the rows of two writers."""
    distinct, first, numbers = np.unique(items, return_index=True, return_inverse=True)
    if writers is None:
        return distinct
    is_anothers = writers[rows] != writers[rows[first]][numbers]
    return distinct[np.bincount(numbers, is_anothers, len(distinct)) > 0]


def _read(kind: str, posts: Posts) -> Iterable:
    if kind == WORDS:
        return posts.documents.spelled()
    return beginnings(posts)


def beginnings(posts: Posts) -> Iterator[str]:
    return (text[:_CHARACTERS_READ] for text in posts.texts or ())


def words_and_pairs(words: list[str]) -> list[str]:
    return words + [" ".join(pair) for pair in itertools.pairwise(words)]


_ANALYSIS: dict[str, dict[str, Any]] = {
    WORDS: {"analyzer": words_and_pairs},
    CHARACTERS: CHARACTER_RUNS,
}
