"""What is known of each author's posts: their labels, or else the text models' probabilities."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from jaxsocial.data.corpus import Posts
from jaxsocial.data.documents import positions_of
from jaxsocial.store.checkpoints import Checkpoint

LABELLED, PREDICTED = 0, 1
_ODD_FACTOR = np.uint64(0x9E3779B97F4A7C15)


class _Distinct(NamedTuple):
    """The posts with their copies merged, in an order that does not depend on the rows'."""

    users: dict[str, int]
    topics: dict[str, int]
    keys: np.ndarray  # ascending
    groups: np.ndarray  # a number for the pair of author and topic
    values: np.ndarray


@dataclass(frozen=True)
class Beliefs:
    """Each field has an entry for each post. An author's copies of a text count once."""

    authors: Sequence[str]
    topics: Sequence[str]  # "" for a post that has none
    fingerprints: np.ndarray
    values: np.ndarray  # [posts, 2, classes]: a one-hot label or else probabilities, and zeros

    @classmethod
    def of(cls, posts: Posts, probabilities: np.ndarray, kind: int = PREDICTED) -> "Beliefs":
        """Leaves out the posts that have no author, and predictions for those without a word."""
        values = np.zeros((len(probabilities), 2, probabilities.shape[1]))
        values[:, kind] = probabilities
        is_kept = np.array([author is not None for author in posts.authors], bool)
        is_kept &= (posts.documents.lengths > 0) | (kind == LABELLED)
        kept = np.flatnonzero(is_kept)
        topics = _topics_of(posts)
        assert posts.fingerprints is not None
        return cls(
            [str(posts.authors[post]) for post in kept.tolist()],
            [topics[post] for post in kept.tolist()],
            posts.fingerprints[kept],
            values[kept],
        )

    @classmethod
    def joined(cls, parts: Sequence["Beliefs"]) -> "Beliefs":
        return cls(
            [author for part in parts for author in part.authors],
            [topic for part in parts for topic in part.topics],
            np.concatenate([part.fingerprints for part in parts]),
            np.concatenate([part.values for part in parts]),
        )

    def only(self, *kinds: int) -> "Beliefs":
        """Keeps the labelled posts, the predicted ones, both or neither."""
        kept = np.flatnonzero(self.values[:, list(kinds)].any(axis=(1, 2))).tolist()
        authors = [self.authors[post] for post in kept]
        topics = [self.topics[post] for post in kept]
        return Beliefs(authors, topics, self.fingerprints[kept], self.values[kept])

    def renamed(self, names: Mapping[str, str]) -> "Beliefs":
        return replace(self, authors=[names.get(author, author) for author in self.authors])

    @property
    def users(self) -> list[str]:
        return list(self._distinct.users)

    def of_other_posts(self, posts: Posts) -> np.ndarray:
        """Sums the values of the other posts that each post's author has on its topic."""
        distinct = self._distinct
        authors = np.array([distinct.users.get(author or "", -1) for author in posts.authors], int)
        topics = np.array([distinct.topics.get(topic, -1) for topic in _topics_of(posts)], int)
        groups = np.where((authors < 0) | (topics < 0), -1, authors * len(distinct.topics) + topics)
        sums = _looked_up(groups, *self._by_group)
        if posts.fingerprints is not None:
            sums -= _looked_up(_keys(groups, posts.fingerprints), distinct.keys, distinct.values)
        return sums * np.array(posts.reads_others)[:, None]

    def of_all_other_posts(self, posts: Posts) -> np.ndarray:
        """Sums the values of all other posts that each post's author has."""
        return self._without_topics.of_other_posts(posts._replace(topics=None))

    def by_user(self, topics: Sequence[str]) -> np.ndarray:
        """Sums the values of each of `users` over all posts and then over each of these topics."""
        sums = [self._without_topics._by_group[1]]
        for topic in topics:
            users, numbers = self._distinct[:2]
            groups = np.arange(len(users)) * len(numbers) + numbers.get(topic, 0)
            sums.append(_looked_up(groups, *self._by_group) * (topic in numbers))
        return np.stack(sums, axis=1)

    def state(self) -> Checkpoint:
        users, topics = self._distinct[:2]
        places = [[users[a], topics[t]] for a, t in zip(self.authors, self.topics, strict=True)]
        arrays = {"places": np.array(places), "texts": self.fingerprints, "values": self.values}
        described = {"users": list(users), "topics": list(topics), "classes": self.values.shape[2]}
        return Checkpoint({"beliefs": described}, {"beliefs": arrays} if places else {})

    @classmethod
    def restore(cls, state: Checkpoint) -> "Beliefs":
        described = state.description["beliefs"]
        if not (arrays := state.arrays.get("beliefs")):  # orbax stores no empty array
            return cls([], [], np.zeros(0, np.uint64), np.zeros((0, 2, described["classes"])))
        authors, topics = arrays["places"].T.tolist()
        return cls(
            [described["users"][author] for author in authors],
            [described["topics"][topic] for topic in topics],
            arrays["texts"],
            arrays["values"],
        )

    @cached_property
    def _distinct(self) -> _Distinct:
        users = positions_of(sorted(set(self.authors)))
        topics = positions_of(sorted(set(self.topics)))
        authors = np.array([users[author] for author in self.authors], int)
        groups = authors * len(topics) + np.array([topics[topic] for topic in self.topics], int)
        of_posts = _keys(groups, self.fingerprints)
        keys, sums = _sums_by(of_posts, self.values)
        first = np.unique(of_posts, return_index=True)[1]
        sums[sums[:, LABELLED].any(axis=1), PREDICTED] = 0  # a label outranks a guess
        means = sums / sums.sum(axis=(1, 2), keepdims=True)
        return _Distinct(users, topics, keys, groups[first], means)

    @cached_property
    def _without_topics(self) -> "Beliefs":
        return replace(self, topics=[""] * len(self.topics)) if any(self.topics) else self

    @cached_property
    def _by_group(self) -> tuple[np.ndarray, np.ndarray]:
        return _sums_by(self._distinct.groups, self._distinct.values)


def _topics_of(posts: Posts) -> list[str]:
    return [topic or "" for topic in posts.topics or [None] * len(posts.authors)]


def _keys(groups: np.ndarray, fingerprints: np.ndarray) -> np.ndarray:
    return groups.astype(np.uint64) * _ODD_FACTOR + fingerprints.astype(np.uint64)


def _sums_by(keys: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the distinct keys in ascending order, and the sum of each one's values."""
    distinct, numbers = np.unique(keys, return_inverse=True)
    sums = np.zeros((len(distinct), *values.shape[1:]))
    np.add.at(sums, numbers, values)
    return distinct, sums


def _looked_up(wanted: np.ndarray, keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Returns the value of each wanted key among the ascending `keys`, or zeros if it has none."""
    found = np.zeros((len(wanted), *values.shape[1:]))
    if len(keys):
        places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        is_there = keys[places] == wanted
        found[is_there] = values[places[is_there]]
    return found
