"""What is kept of each predicted post, for the score and the findings. It holds no text."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxsocial.data.copies import TextDigests
from jaxsocial.data.dataset import BY_UNCERTAINTY, Post
from jaxsocial.data.pile import NO_AUTHOR
from jaxsocial.evaluation.metrics import confusion_matrix
from jaxsocial.serving.predictor import Applied
from jaxsocial.serving.user_names import UserNames

NO_LABEL = -1


class Answers(NamedTuple):
    """Predictions and what is known of their posts. Each field has an entry for each input row."""

    keys: np.ndarray  # a hash of the post's id, text and author
    texts: np.ndarray  # a number that a text's copies share, if the model was fitted on it
    probabilities: np.ndarray
    alone: np.ndarray  # the probabilities without the authors' other unlabelled posts
    of_text: np.ndarray  # those from the text alone, if authors are asked for
    answers: np.ndarray  # the predicted classes
    is_seen: np.ndarray  # whether the model was fitted on the post
    is_labelled: np.ndarray
    labels: np.ndarray  # NO_LABEL also for a post that was chosen by uncertainty
    authors: np.ndarray

    @property
    def clusters(self) -> np.ndarray:
        """Cluster numbers: one for each author, and one for each post with no author."""
        alone = self.authors.max() + 1 + np.arange(len(self.authors))
        units = np.where(self.authors == NO_AUTHOR, alone, self.authors)
        return np.unique(units, return_inverse=True)[1]

    def select(self, rows: np.ndarray) -> "Answers":
        return Answers(*(column[rows] for column in self))

    def distinct(self) -> "Answers":
        """Returns each distinct post's answer, with its majority label."""
        _, first, posts = np.unique(self.keys, return_index=True, return_inverse=True)
        classes, known = self.labels.max(initial=0) + 1, self.labels != NO_LABEL
        pairs, votes = np.unique((posts * classes + self.labels)[known], return_counts=True)
        (voted, labels), most = np.divmod(pairs, classes), np.zeros(len(first), int)
        np.maximum.at(most, voted, votes)
        wins = votes == most[voted]
        wins &= np.bincount(voted, wins)[voted] == 1
        winners = np.full(len(first), NO_LABEL)
        winners[voted[wins]] = labels[wins]
        merged = self.select(first)._replace(
            labels=winners, is_labelled=np.bincount(posts, self.is_labelled) > 0
        )
        return merged.select(np.argsort(first))

    def confusion(self, classes: int) -> np.ndarray:
        known = (self.labels != NO_LABEL) & ~self.is_seen
        return confusion_matrix(self.labels[known], self.answers[known], classes)


class Recorder:
    """Collects `Answers` batch by batch, and numbers authors as they appear."""

    def __init__(self, classes: Sequence[str], names: UserNames, keeps_all: bool) -> None:
        self._labels: dict[str | None, int] = {label: n for n, label in enumerate(classes)}
        self._names, self._keeps_all = names, keeps_all
        self._parts: list[Answers] = []
        self._authors: dict[str, int] = {}
        self.authors: list[str] = []  # as first written

    def add(self, posts: Sequence[Post], applied: Applied) -> None:
        labels = np.array([self._labels.get(post.label, NO_LABEL) for post in posts])
        is_biased = [post.chosen_by == BY_UNCERTAINTY for post in posts]
        texts = np.zeros(len(posts), np.uint64)
        if self._keeps_all:
            seen = itertools.compress(posts, applied.is_seen)
            texts[applied.is_seen] = TextDigests.of(seen).beginning
        keys = [hash((post.id, post.text, self._names.key_of(post.author))) for post in posts]
        authors = [self._author_number(post.author if self._keeps_all else None) for post in posts]
        part = Answers(
            np.array(keys),
            texts,
            applied.probabilities.astype(np.float32),
            applied.alone.astype(np.float32),
            applied.of_text.astype(np.float32),
            applied.answers,
            applied.is_seen,
            labels != NO_LABEL,
            np.where(is_biased, NO_LABEL, labels),
            np.array(authors),
        )
        self._parts.append(part if self._keeps_all else part.select(part.is_labelled))

    def answers(self) -> Answers:
        """Returns the answers so far: all with `keeps_all`, and else those of labelled posts."""
        return Answers(*map(np.concatenate, zip(*self._parts, strict=True)))

    def _author_number(self, author: str | None) -> int:
        if (key := self._names.key_of(author)) is None or author is None:
            return NO_AUTHOR
        if key not in self._authors:
            self._authors[key] = len(self.authors)
            self.authors.append(author)
        return self._authors[key]
