"""Turns posts into TF-IDF vectors of word unigrams and bigrams, and of character n-grams."""

import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.utils.sparsefuncs_fast import inplace_csr_row_normalize_l2

from jaxsocial.data.characters import folded, unescaped
from jaxsocial.data.corpus import Posts
from jaxsocial.data.reads import Reads
from jaxsocial.data.tokens import names_in
from jaxsocial.data.user_ids import salted_hash

# The kinds of term, as models store them. Names are hashtags, handles and link hosts.
WORDS, CHARACTERS, NAMES, WORDS_AND_NAMES = "words", "runs", "names", "words_and_names"
_UNFOLDED_CHARACTERS = "characters"  # in models of release 0.2.0
_KINDS = WORDS, _UNFOLDED_CHARACTERS, CHARACTERS, NAMES, WORDS_AND_NAMES
MOST_TERMS, CHARACTERS_READ = 200_000, 1000


@dataclass(frozen=True)
class Tfidf:
    """A fitted vectoriser. With topics, each term also counts within its topic (Daumé, 2007)."""

    terms: Mapping[str, Sequence[str]]  # the vocabulary of each kind that is used
    idf: Mapping[str, np.ndarray]
    topics: Sequence[str] = ()
    crossed: np.ndarray | None = None  # the pairs of topic and term that training had
    salt: str | None = None  # of the hashes that stand for mentioned handles in an export

    @classmethod
    def fit(
        cls,
        posts: Posts,
        writers: np.ndarray | None,
        kinds: Sequence[str],
        topics: bool,
        most: int = MOST_TERMS,
    ) -> tuple["Tfidf", sparse.csr_array]:
        """Fits a vectoriser, and returns it with these posts' matrix.

        It keeps no term that only one writer used, since such n-grams chain back into the text.
        """
        terms, idf, parts = {}, {}, []
        for kind in kinds:
            counts = _counts(kind, posts, counter := _counter())
            entries = counts.tocoo()
            kept = _shared(entries.col, entries.row, writers)
            commonest = np.argsort(-counts.sum(axis=0)[kept], kind="stable")
            if len(kept := np.sort(kept[commonest[:most]])):
                weighting = TfidfTransformer(sublinear_tf=True)
                parts.append(weighting.fit_transform(counts[:, kept]))
                terms[kind] = counter.get_feature_names_out()[kept].tolist()
                idf[kind] = weighting.idf_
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
            counts = _counts(kind, posts, self._counters[kind], self.salt)
            counts.data = (1 + np.log(counts.data)) * self.idf[kind][counts.indices]
            inplace_csr_row_normalize_l2(counts)
            parts.append(counts)
        return self._with_topics(_side_by_side(parts, posts), posts)

    @cached_property
    def _counters(self) -> dict[str, CountVectorizer]:
        return {kind: _counter(terms).fit([]) for kind, terms in self.terms.items()}

    def _with_topics(self, terms: Any, posts: Posts) -> sparse.csr_array:
        if self.crossed is None:
            return sparse.csr_array(terms)
        values, rows, pairs = self._pairs(terms, posts)
        columns = np.searchsorted(self.crossed, pairs).clip(max=len(self.crossed) - 1)
        kept, shape = self.crossed[columns] == pairs, (terms.shape[0], len(self.crossed))
        within = sparse.csr_array((values[kept], (rows[kept], columns[kept])), shape)
        return sparse.hstack([terms, within], "csr")

    def _pairs(self, terms: Any, posts: Posts) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Lists each entry's value, row and (topic, term) number. A constant term is added."""
        numbers = {topic: number for number, topic in enumerate(self.topics)}
        names = posts.topics or [""] * terms.shape[0]
        topics = np.array([numbers.get(name or "", -1) for name in names])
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
    """Returns the items, which are numbered from 0, that occur in the rows of two writers."""
    if writers is None:
        return np.flatnonzero(np.bincount(items))
    one_writer = np.zeros(items.max(initial=0) + 1, writers.dtype)
    one_writer[items] = writers[rows]
    return np.flatnonzero(np.bincount(items[writers[rows] != one_writer[items]]))


def _side_by_side(parts: Sequence[Any], posts: Posts) -> sparse.csr_array:
    return sparse.hstack([sparse.csr_array((len(posts.authors), 0)), *parts], "csr")


def with_handles_hashed(kind: str, terms: Iterable[str], salt: str | None) -> Iterable[str]:
    if not salt or kind not in (NAMES, WORDS_AND_NAMES):
        return terms
    return [salted_hash(term, salt) if term.startswith("@") else term for term in terms]


def _counts(
    kind: str, posts: Posts, counter: CountVectorizer, salt: str | None = None
) -> sparse.csr_array:
    """Counts one kind of term, as [posts, terms]."""
    texts = posts.texts or ()
    if kind in (CHARACTERS, _UNFOLDED_CHARACTERS):
        plain = (lambda text: folded(unescaped(text))) if kind == CHARACTERS else str.lower
        # An n-gram stays within a word, so each distinct word is cut up once.
        of_words = _counter()
        words = _counted((plain(text[:CHARACTERS_READ]).split() for text in texts), of_words)
        return words @ character_ngrams(of_words.get_feature_names_out(), counter)
    parts: list[Iterable[list[str]]] = [] if kind == WORDS else [map(names_in, texts)]
    parts += [] if kind == NAMES else [map(_words_and_pairs, posts.documents.spelled())]
    rows = (itertools.chain(*lists) for lists in zip(*parts, strict=True))
    return _counted((with_handles_hashed(kind, terms, salt) for terms in rows), counter)


def character_ngrams(
    words: Iterable[str], counter: CountVectorizer | None = None
) -> sparse.csr_array:
    """Counts each word's runs of two to five characters, as [words, n-grams]."""
    cut = CountVectorizer(analyzer="char_wb", ngram_range=(2, 5)).build_analyzer()
    return _counted(map(cut, words), counter or _counter())


def _counter(terms: Sequence[str] | None = None) -> CountVectorizer:
    return CountVectorizer(analyzer=iter, vocabulary=terms, dtype=float)


def _counted(rows: Iterable[Iterable[str]], counter: CountVectorizer) -> sparse.csr_array:
    count = counter.transform if counter.vocabulary else counter.fit_transform
    # A further row keeps scikit-learn from refusing texts that hold no term.
    return sparse.csr_array(count(itertools.chain(rows, [[""]])))[:-1]


def _words_and_pairs(words: list[str]) -> list[str]:
    return words + [" ".join(pair) for pair in itertools.pairwise(words)]
