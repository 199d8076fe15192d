"""Cross-validation folds of the labelled posts, grouped by author if the test authors are new."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.split import Split, Subset
from jaxsocial.evaluation.bootstrap import clusters_of
from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.store.steps import digest_of
from jaxsocial.training.context import Context

FOLDS = 5
_MOST_POSTS = 200_000  # of each split
_NEARLY = 0.8
POSTS_PER_ACCOUNT = 10  # what the label of an account that wrote nothing counts as


class Folds(NamedTuple):
    """Each post's fold. Copies of a text are scored in one fold, in which none of them trains."""

    own: np.ndarray
    of_text: np.ndarray  # the fold in which the post's text is scored

    @classmethod
    def grouped(
        cls, groups: np.ndarray, texts: np.ndarray, share_seen: float, trained: int, seed: int
    ) -> "Folds":
        """Keeps each group (an author or a topic) in one fold, apart from a `share_seen` of them.

        Those are scattered in runs of consecutive posts, such as a thread's. If too few groups have
        two runs among the first `trained` posts, they are scattered post by post.
        """
        rng, count = np.random.default_rng(seed), groups.max() + 1
        are_few = count < 2 * FOLDS
        runs = np.cumsum(np.append(False, np.diff(groups) != 0))
        if are_few or _share_recurring(groups[:trained], runs[:trained]) < _NEARLY * share_seen:
            runs = np.arange(len(groups))
        is_scattered = (rng.random(count) * _share_recurring(groups, runs) < share_seen) | are_few
        by_run, by_group = rng.permutation(runs[-1] + 1)[runs], rng.permutation(count)[groups]
        own = np.where(is_scattered[groups], by_run, by_group) % FOLDS
        order = rng.permutation(len(groups))
        _, first, text = np.unique(texts[order], return_index=True, return_inverse=True)
        return cls(own, own[order][first][text][np.argsort(order)])

    @property
    def trains(self) -> np.ndarray:
        """Says which posts train in which fit, as [posts, fits]. The last fit has all posts."""
        fits = np.arange(FOLDS + 1)
        return (self.own[:, None] != fits) & (self.of_text[:, None] != fits)

    @property
    def is_counted(self) -> np.ndarray:
        """Says for each post whether its out-of-fold prediction has seen no copy of it."""
        return self.own == self.of_text


@dataclass(frozen=True, kw_only=True)
class FoldedSplit(Split):
    """A split with folds of its shuffled training posts and, after those, its validation posts."""

    rows: np.ndarray
    labels: np.ndarray
    nodes: np.ndarray  # of their authors
    authors: np.ndarray  # numbered from 0, with a new number for each post that has none
    folds: Folds
    share_seen: float  # of the test posts with an author, those whose author has a labelled post

    @classmethod
    def of(cls, corpus: Corpus, split: Split, context: Context) -> "FoldedSplit":
        """Deals a split into folds, unless it has some already."""
        if isinstance(split, FoldedSplit):
            return split
        train, validation, seed = split.train, split.validation, context.data_seed
        sample = np.sort(np.random.default_rng(seed).permutation(len(train))[:_MOST_POSTS])
        if len(sample) < len(train):
            context.notes.add(
                f"The quick models learn from {len(sample):,} training posts, drawn at random."
            )
        rows = np.append(train.rows[sample], validation.rows[:_MOST_POSTS])
        before, later = rows, np.setdiff1d(corpus.post_rows, np.append(train.rows, validation.rows))
        if not len(later):  # with no test, validation shows what later posts will be like
            before, later = train.rows, validation.rows
        signed = corpus.authors[corpus.with_author(later)]
        seen = float(np.isin(signed, corpus.authors[before]).sum() / max(len(signed), 1))
        authors = clusters_of(corpus.author_ids(rows))
        groups, scattered = authors, seen
        if seen > 0.5 and (topics := _new_topics(corpus, before, later)) is not None:
            groups, scattered = np.unique(topics[rows], return_inverse=True)[1], 0
        texts = corpus.fingerprints_of(rows)
        in_order = cls(
            **vars(split),
            rows=rows,
            labels=np.append(train.labels[sample], validation.labels[:_MOST_POSTS]),
            nodes=corpus.authors[rows],
            authors=authors,
            folds=Folds.grouped(groups, texts, scattered, len(sample), seed),
            share_seen=seen,
        )
        order = np.random.default_rng(seed).permutation(len(sample))
        return in_order._select(np.append(order, np.arange(len(sample), len(rows))))

    def sample(self, training_posts: int | None) -> "FoldedSplit":
        """Keeps so many of the training posts in the folds, or all of them."""
        if not training_posts:
            return self
        return self._select(np.arange(len(self.rows))[-training_posts - self.validation_count :])

    def among(self, is_kept: np.ndarray) -> "FoldedSplit":
        """Returns the split as it would be if only these of its posts had been labelled."""

        def kept(part: Subset) -> Subset:
            own = np.isin(part.rows, self.rows[is_kept])
            return Subset(part.rows[own], part.labels[own])

        return replace(
            self._select(np.flatnonzero(is_kept)),
            train=kept(self.train),
            validation=kept(self.validation),
            digest=digest_of(self.digest, is_kept),
        )

    def _select(self, posts: np.ndarray) -> "FoldedSplit":
        return replace(
            self,
            rows=self.rows[posts],
            labels=self.labels[posts],
            nodes=self.nodes[posts],
            authors=self.authors[posts],
            folds=Folds(self.folds.own[posts], self.folds.of_text[posts]),
        )

    @property
    def validation_count(self) -> int:
        """How many of the folds' last posts are validation posts."""
        return min(len(self.validation), _MOST_POSTS)

    @property
    def class_shares(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=len(self.classes)) / len(self.labels)

    @property
    def stored_key(self) -> dict[str, Any]:
        key = {"rows": self.rows, "labels": self.labels, "folds": list(self.folds)}
        return key | ({"accounts": self.accounts} if self.accounts else {})

    def label_counts(self, users: int, fit: int) -> np.ndarray:
        """Counts the labels of each user's posts that train in a fit, as [users, classes]."""
        posts = self.folds.trains[:, fit] & (self.nodes != UNKNOWN_USER)
        entries = np.ones(posts.sum(), np.float32), (self.nodes[posts], self.labels[posts])
        counts = sparse.coo_array(entries, (users, len(self.classes))).toarray()
        for node, label in self.accounts:
            counts[node, label] += POSTS_PER_ACCOUNT
        return counts

    def out_of_fold(self, table_of_fit: Callable[[int], np.ndarray]) -> np.ndarray:
        """Looks each post's author up in the [users, classes] of the fit that left the post out."""
        scores = np.zeros((len(self.rows), len(self.classes)))
        for fold in range(FOLDS):
            inside = (self.nodes != UNKNOWN_USER) & (self.folds.own == fold)
            scores[inside] = table_of_fit(fold)[self.nodes[inside]]
        return scores


def _share_recurring(groups: np.ndarray, runs: np.ndarray) -> float:
    """Returns the share of posts whose group has more than one run."""
    firsts = np.unique(runs, return_index=True)[1]
    return float(np.mean(np.bincount(groups[firsts])[groups] > 1))


def _new_topics(corpus: Corpus, before: np.ndarray, later: np.ndarray) -> np.ndarray | None:
    """Returns each post's topic, if most of the `later` posts have one that none had `before`."""
    topics = np.array([topic or "" for topic in corpus.topics or ()], object)
    if not len(topics) or len(known := {*topics[before]}) < 2 * FOLDS:
        return None
    return topics if np.mean([topic not in known for topic in topics[later]]) > 0.5 else None
