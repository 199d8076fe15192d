"""Posts as TF-IDF vectors of words, pairs of words and runs of characters."""

import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize

from jaxsocial.data.characters import folded, unescaped
from jaxsocial.data.corpus import Posts
from jaxsocial.data.reads import Reads
from jaxsocial.data.tokens import names_in

# These are stored. Names are the hashtags, handles and links' hosts.
WORDS, CHARACTERS, NAMES, WORDS_AND_NAMES = "words", "runs", "names", "words_and_names"
_UNFOLDED_CHARACTERS = "characters"  # of stored models
_KINDS = WORDS, _UNFOLDED_CHARACTERS, CHARACTERS, NAMES, WORDS_AND_NAMES
MOST_TERMS, CHARACTERS_READ = 200_000, 1000


@dataclass(frozen=True)
class Tfidf:
    """With topics, each term counts again within its post's topic (Daumé, 2007)."""

    terms: Mapping[str, Sequence[str]]  # for some of the kinds
    idf: Mapping[str, np.ndarray]
    topics: Sequence[str] = ()
    crossed: np.ndarray | None = None  # the pairs of topic and term that training had

    @classmethod
    def fit(
        cls,
        posts: Posts,
        writers: np.ndarray | None,
        kinds: Sequence[str],
        topics: bool,
        most: int = MOST_TERMS,
    ) -> tuple["Tfidf", sparse.csr_array]:
        """Also gives these posts' matrix. One writer's n-grams would chain back into their text."""
        terms, idf, parts = {}, {}, []
        for kind in kinds:
            counts, names = _counts(kind, posts)
            entries = counts.tocoo()
            kept = _shared(entries.col, entries.row, writers)
            commonest = np.argsort(-counts.sum(axis=0)[kept], kind="stable")
            if len(kept := np.sort(kept[commonest[:most]])):
                weighting = TfidfTransformer(sublinear_tf=True)
                parts.append(weighting.fit_transform(counts[:, kept]))
                terms[kind], idf[kind] = names[kept].tolist(), weighting.idf_
        matrix = _side_by_side(parts, posts)
        fitted = cls(terms, idf, sorted(shared_topics(posts, writers)) if topics else [])
        if fitted.topics:
            _, rows, pairs = fitted._pairs(matrix, posts)
            distinct, numbers, counted = np.unique(pairs, return_inverse=True, return_counts=True)
            kept = _shared(numbers, rows, writers)
            kept = np.sort(kept[np.argsort(-counted[kept], kind="stable")[: 2 * most]])
            fitted = replace(fitted, crossed=distinct[kept])
        return fitted, fitted._with_topics(matrix, posts)

    @property
    def reads(self) -> Reads:
        return reads_of(self.terms) | Reads.where(topic=self.topics)

    def matrix(self, posts: Posts) -> sparse.csr_array:
        parts = []
        for kind in filter(self.terms.__contains__, _KINDS):
            counts = _counts(kind, posts, self.terms[kind])[0]
            counts.data = (1 + np.log(counts.data)) * self.idf[kind][counts.indices]
            parts.append(normalize(counts))
        return self._with_topics(_side_by_side(parts, posts), posts)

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


def reads_of(kinds: Collection[str]) -> Reads:
    return Reads.TEXT | Reads.where(raw_text={*kinds} - {WORDS})


def shared_topics(posts: Posts, writers: np.ndarray | None) -> set[str]:
    topics = np.array([topic or "" for topic in posts.topics or ()], object)
    distinct, numbers = np.unique(topics, return_inverse=True)
    return {*distinct[_shared(numbers, np.arange(len(topics)), writers)]} - {""}


def _shared(items: np.ndarray, rows: np.ndarray, writers: np.ndarray | None) -> np.ndarray:
    """Of items that are numbered from 0, those that occur in the rows of two writers."""
    if writers is None:
        return np.flatnonzero(np.bincount(items))
    one_writer = np.zeros(items.max(initial=0) + 1, writers.dtype)
    one_writer[items] = writers[rows]
    return np.flatnonzero(np.bincount(items[writers[rows] != one_writer[items]]))


def _side_by_side(parts: Sequence[Any], posts: Posts) -> sparse.csr_array:
    return sparse.hstack([sparse.csr_array((len(posts.authors), 0)), *parts], "csr")


def _counts(
    kind: str, posts: Posts, terms: Sequence[str] | None = None
) -> tuple[sparse.csr_array, np.ndarray]:
    """[posts, terms], and the terms."""
    texts = posts.texts or ()
    if kind in (CHARACTERS, _UNFOLDED_CHARACTERS):
        plain = (lambda text: folded(unescaped(text))) if kind == CHARACTERS else str.lower
        # Runs stay within a word, so each distinct word is cut up once.
        words, spelled = _counted((plain(text[:CHARACTERS_READ]).split() for text in texts), None)
        cut = CountVectorizer(analyzer="char_wb", ngram_range=(2, 5)).build_analyzer()
        runs, names = _counted(map(cut, spelled), terms)
        return words @ runs, names
    parts: list[Iterable[list[str]]] = [] if kind == WORDS else [map(names_in, texts)]
    parts += [] if kind == NAMES else [map(_words_and_pairs, posts.documents.spelled())]
    return _counted((itertools.chain(*lists) for lists in zip(*parts, strict=True)), terms)


def _counted(
    rows: Iterable[Iterable[str]], terms: Sequence[str] | None
) -> tuple[sparse.csr_array, np.ndarray]:
    """A further row keeps scikit-learn from refusing texts that hold no term."""
    counter = CountVectorizer(analyzer=iter, vocabulary=terms, dtype=float)
    counts = counter.fit_transform(itertools.chain(rows, [[""]]))
    return sparse.csr_array(counts)[:-1], counter.get_feature_names_out()


def _words_and_pairs(words: list[str]) -> list[str]:
    return words + [" ".join(pair) for pair in itertools.pairwise(words)]
