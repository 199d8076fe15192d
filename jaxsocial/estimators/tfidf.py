"""Posts as TF-IDF vectors of words, pairs of words and runs of characters."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from jaxsocial.data.corpus import Posts

WORDS, CHARACTERS = "words", "characters"
_MOST_TERMS, _CHARACTERS_READ = 200_000, 1000


@dataclass(frozen=True)
class Tfidf:
    """With topics, each term counts again within its post's topic (Daumé, 2007)."""

    terms: Mapping[str, Sequence[str]]  # for WORDS, and perhaps for CHARACTERS
    idf: Mapping[str, np.ndarray]
    topics: Sequence[str] = ()
    crossed: np.ndarray | None = None  # the pairs of topic and term that training had

    @classmethod
    def fit(cls, posts: Posts, characters: bool, topics: bool) -> tuple["Tfidf", sparse.csr_array]:
        """Also gives these posts' matrix."""
        kinds = [WORDS, *[CHARACTERS] * characters]
        vectorizers = {kind: _vectorizer(kind, max_features=_MOST_TERMS) for kind in kinds}
        matrix = sparse.hstack([v.fit_transform(_read(k, posts)) for k, v in vectorizers.items()])
        fitted = cls(
            {kind: one.get_feature_names_out().tolist() for kind, one in vectorizers.items()},
            {kind: one.idf_ for kind, one in vectorizers.items()},
            sorted(set(filter(None, posts.topics or ()))) if topics else [],
        )
        if fitted.topics:
            fitted = replace(fitted, crossed=np.unique(fitted._pairs(matrix, posts)[2]))
        return fitted, fitted._with_topics(matrix, posts)

    def matrix(self, posts: Posts) -> sparse.csr_array:
        parts = []
        for kind in filter(self.terms.__contains__, (WORDS, CHARACTERS)):
            vectorizer = _vectorizer(kind, vocabulary=self.terms[kind])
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


def _vectorizer(kind: str, **vocabulary: object) -> TfidfVectorizer:
    if kind == WORDS:
        return TfidfVectorizer(analyzer=_words_and_pairs, sublinear_tf=True, **vocabulary)
    return TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, **vocabulary)


def _read(kind: str, posts: Posts) -> Iterable:
    if kind == WORDS:
        return posts.documents.spelled()
    return (text[:_CHARACTERS_READ] for text in posts.texts or ())


def _words_and_pairs(words: list[str]) -> list[str]:
    return words + [" ".join(pair) for pair in itertools.pairwise(words)]
