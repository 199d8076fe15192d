"""What is kept of each predicted post, for the score and the findings. It holds no text."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.data.dataset import BY_UNCERTAINTY, Post
from jaxsocial.evaluation.metrics import confusion_matrix
from jaxsocial.serving.predictor import Applied
from jaxsocial.serving.user_names import UserNames

NO_LABEL = NO_AUTHOR = -1


class Answers(NamedTuple):
    """Each field has an entry for each row of the input."""

    keys: np.ndarray  # the same for rows of one post
    texts: np.ndarray  # the same for rows of one text, and 0 for none
    probabilities: np.ndarray
    answers: np.ndarray
    is_seen: np.ndarray
    is_labelled: np.ndarray
    labels: np.ndarray  # but none of a post that was chosen by uncertainty
    authors: np.ndarray
    groups: np.ndarray

    @property
    def clusters(self) -> np.ndarray:
        """The authors, with each post that has none as another."""
        alone = self.authors.max() + 1 + np.arange(len(self.authors))
        units = np.where(self.authors == NO_AUTHOR, alone, self.authors)
        return np.unique(units, return_inverse=True)[1]

    def select(self, rows: np.ndarray) -> "Answers":
        return Answers(*(column[rows] for column in self))

    def distinct(self, in_each_group: bool = False) -> tuple[np.ndarray, "Answers"]:
        """Each post's first row, with its most frequent label, as in a study."""
        keys = self.keys + self.groups * in_each_group
        _, first, posts = np.unique(keys, return_index=True, return_inverse=True)
        classes, known = self.labels.max(initial=0) + 1, self.labels != NO_LABEL
        pairs, votes = np.unique((posts * classes + self.labels)[known], return_counts=True)
        (voted, labels), most = np.divmod(pairs, classes), np.zeros(len(first), int)
        np.maximum.at(most, voted, votes)
        wins = votes == most[voted]
        wins &= np.bincount(voted, wins)[voted] == 1
        winners = np.full(len(first), NO_LABEL)
        winners[voted[wins]] = labels[wins]
        own = self.select(first)._replace(
            labels=winners, is_labelled=np.bincount(posts, self.is_labelled) > 0
        )
        order = np.argsort(first)
        return first[order], own.select(order)

    def confusion(self, classes: int) -> np.ndarray:
        known = (self.labels != NO_LABEL) & ~self.is_seen
        return confusion_matrix(self.labels[known], self.answers[known], classes)


class Recorder:
    """Numbers the authors and the groups as they appear."""

    def __init__(self, classes: Sequence[str], names: UserNames, keeps_all: bool) -> None:
        self._labels: dict[str | None, int] = {label: n for n, label in enumerate(classes)}
        self._names, self._keeps_all = names, keeps_all
        self._parts: list[Answers] = []
        self._authors: dict[str, int] = {}
        self.authors: list[str] = []  # as first written
        self.groups: dict[str, int] = {}

    def add(self, posts: Sequence[Post], applied: Applied, groups: Sequence[Any] | None) -> None:
        labels = np.array([self._labels.get(post.label, NO_LABEL) for post in posts])
        is_unfair = [post.chosen_by == BY_UNCERTAINTY for post in posts]
        written = ("" if one is None else str(one).strip() for one in groups or [""] * len(posts))
        part = Answers(
            np.array(
                [hash((post.id, post.text, self._names.key_of(post.author))) for post in posts]
            ),
            np.array([hash(post.text) for post in posts]),
            applied.probabilities.astype(np.float32),
            applied.answers,
            applied.is_seen,
            labels != NO_LABEL,
            np.where(is_unfair, NO_LABEL, labels),
            np.array([self._number(post.author if self._keeps_all else None) for post in posts]),
            np.array([self.groups.setdefault(one, len(self.groups)) for one in written]),
        )
        self._parts.append(part if self._keeps_all else part.select(part.is_labelled))

    def answers(self) -> Answers:
        """Unless it keeps all, only of the posts that have a label."""
        return Answers(*map(np.concatenate, zip(*self._parts, strict=True)))

    def _number(self, author: str | None) -> int:
        if (key := self._names.key_of(author)) is None or author is None:
            return NO_AUTHOR
        if key not in self._authors:
            self._authors[key] = len(self.authors)
            self.authors.append(author)
        return self._authors[key]
