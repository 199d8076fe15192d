"""The labelled posts, in folds that stand to the rest as the test posts stand to them all."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.split import Split, Subset
from jaxsocial.evaluation.bootstrap import clusters_of
from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.runtime.progress import Notes
from jaxsocial.store.steps import digest_of

FOLDS = 5
_MOST_POSTS, _NEARLY = 200_000, 0.8


class Folds(NamedTuple):
    """As in our splits, a text counts only in the fold of one copy, and then no copy trains."""

    own: np.ndarray  # of each post
    of_text: np.ndarray

    @classmethod
    def like_the_test(
        cls, units: np.ndarray, texts: np.ndarray, seen: float, trained: int, seed: int
    ) -> "Folds":
        """By author or topic, apart from the share of those `units` that the test has `seen`.

        Their consecutive posts, such as a thread's, stay together too, unless that would leave too
        few seen. The first so many posts, which are `trained` on, tell.
        """
        rng, count = np.random.default_rng(seed), units.max() + 1
        pieces = np.cumsum(np.append(False, np.diff(units) != 0))
        if _recurring(units[:trained], pieces[:trained]) < _NEARLY * seen or count < 2 * FOLDS:
            pieces = np.arange(len(units))
        is_scattered = (rng.random(count) * _recurring(units, pieces) < seen) | (count < 2 * FOLDS)
        by_piece, by_unit = rng.permutation(pieces[-1] + 1)[pieces], rng.permutation(count)[units]
        own = np.where(is_scattered[units], by_piece, by_unit) % FOLDS
        order = rng.permutation(len(units))
        _, first, text = np.unique(texts[order], return_index=True, return_inverse=True)
        return cls(own, own[order][first][text][np.argsort(order)])

    @property
    def trains(self) -> np.ndarray:
        """[posts, fits]. The last fit leaves no fold out."""
        fits = np.arange(FOLDS + 1)
        return (self.own[:, None] != fits) & (self.of_text[:, None] != fits)

    @property
    def is_counted(self) -> np.ndarray:
        """Whether a post's out-of-fold scores are free of its copies."""
        return self.own == self.of_text


@dataclass(frozen=True)
class Labelled:
    """The training posts, shuffled, and then the validation posts; or a sample of very many."""

    split: Split
    rows: np.ndarray
    labels: np.ndarray
    nodes: np.ndarray  # of their authors
    authors: np.ndarray  # numbered from 0, and each post with none as another
    folds: Folds
    share_seen: float  # of the test posts with an author, those whose author is here too

    @classmethod
    def of(cls, corpus: Corpus, split: Split, seed: int, notes: Notes) -> "Labelled":
        """If no post is left for a test, validation shows what later posts will be like."""
        train, validation = split.train, split.validation
        sample = np.sort(np.random.default_rng(seed).permutation(len(train))[:_MOST_POSTS])
        if len(sample) < len(train):
            notes.add(
                f"The quick models learn from {len(sample):,} training posts, drawn at random."
            )
        rows = np.append(train.rows[sample], validation.rows[:_MOST_POSTS])
        labels = np.append(train.labels[sample], validation.labels[:_MOST_POSTS])
        before, later = rows, np.setdiff1d(corpus.post_rows, np.append(train.rows, validation.rows))
        if not len(later):
            before, later = train.rows, validation.rows
        signed = corpus.authors[corpus.with_author(later)]
        seen = float(np.isin(signed, corpus.authors[before]).sum() / max(len(signed), 1))
        units, scattered = (authors := clusters_of(corpus.author_ids(rows))), seen
        if seen > 0.5 and (topics := _new_topics(corpus, before, later)) is not None:
            units, scattered = np.unique(topics[rows], return_inverse=True)[1], 0
        texts = rows if corpus.fingerprints is None else corpus.fingerprints[rows]
        folds = Folds.like_the_test(units, texts, scattered, len(sample), seed)
        whole = cls(split, rows, labels, corpus.authors[rows], authors, folds, seen)
        order = np.random.default_rng(seed).permutation(len(sample))
        return whole._at(np.append(order, np.arange(len(sample), len(rows))))

    def sample(self, training_posts: int | None) -> "Labelled":
        """With only the last so many of those."""
        if not training_posts:
            return self
        return self._at(np.arange(len(self.rows))[-training_posts - self.validation :])

    def among(self, is_kept: np.ndarray) -> "Labelled":
        """As if only these of its posts had been labelled."""

        def kept(part: Subset) -> Subset:
            own = np.isin(part.rows, self.rows[is_kept])
            return Subset(part.rows[own], part.labels[own])

        train, validation = kept(self.split.train), kept(self.split.validation)
        digest = digest_of(self.split.digest, is_kept)
        split = replace(self.split, train=train, validation=validation, digest=digest)
        return replace(self._at(np.flatnonzero(is_kept)), split=split)

    def _at(self, posts: np.ndarray) -> "Labelled":
        columns = (one[posts] for one in (self.rows, self.labels, self.nodes, self.authors))
        rows, labels, nodes, authors = columns
        folds = Folds(*(one[posts] for one in self.folds))
        return Labelled(self.split, rows, labels, nodes, authors, folds, self.share_seen)

    @property
    def classes(self) -> int:
        return len(self.split.classes)

    @property
    def validation(self) -> int:
        """How many of the last posts are validation's."""
        return min(len(self.split.validation), _MOST_POSTS)

    @property
    def class_shares(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=self.classes) / len(self.labels)

    @property
    def stored_key(self) -> dict[str, Any]:
        return {"rows": self.rows, "labels": self.labels, "folds": list(self.folds)}

    def totals(self, values: np.ndarray, users: int, fit: int) -> np.ndarray:
        """[users, classes]: the sum of `values` over each user's posts that train in that fit."""
        posts = np.flatnonzero(self.folds.trains[:, fit] & (self.nodes != UNKNOWN_USER))
        wrote = (np.ones(len(posts), np.float32), (self.nodes[posts], posts))
        return sparse.csr_array(wrote, (users, len(values))) @ values

    def out_of_fold(self, of_fit: Callable[[int], np.ndarray]) -> np.ndarray:
        """Each post's author's row of the [users, ...] table of the fit that left the post out."""
        folds, is_signed = self.folds.own, self.nodes != UNKNOWN_USER
        found = np.zeros((len(folds), self.classes))
        for fold in range(FOLDS):
            inside = is_signed & (folds == fold)
            found[inside] = of_fit(fold)[self.nodes[inside]]
        return found


def _recurring(units: np.ndarray, pieces: np.ndarray) -> float:
    """The share of posts whose unit has another piece."""
    firsts = np.unique(pieces, return_index=True)[1]
    return float(np.mean(np.bincount(units[firsts])[units] > 1))


def _new_topics(corpus: Corpus, before: np.ndarray, later: np.ndarray) -> np.ndarray | None:
    """Each post's topic, if most of the `later` posts have one that none had `before`."""
    topics = np.array([topic or "" for topic in corpus.topics or ()], object)
    if not len(topics) or len(known := {*topics[before]}) < 2 * FOLDS:
        return None
    return topics if np.mean([one not in known for one in topics[later]]) > 0.5 else None
