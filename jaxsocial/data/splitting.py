"""Splits a corpus, or makes folds, so that no author and no text is in two parts."""

import hashlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from jaxsocial.data.config import DataConfig
from jaxsocial.data.copies import TextDigests
from jaxsocial.data.dataset import SPLITS, Post
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes

TRAIN, VALIDATION, TEST, LEFT_OUT = 0, 1, 2, -1
LEAST_AUTHORS = 10
# These limits are shares of all posts.
_MAX_MERGED_GROUP = 0.04  # authors who share a text are merged into groups up to this size
_MAX_HELD_OUT_GROUP, _MAX_HELD_OUT_COPIES = 0.2, 0.02  # larger ones are too large to hold out


def unit_of_split(posts: Sequence[Post], config: DataConfig) -> str:
    has_authors = any(post.author for post in posts)
    if config.split == "author" and not has_authors:
        raise InputError("--split=author needs authors, and no post has one.")
    return config.split or ("author" if has_authors else "post")


def split_posts(posts: Sequence[Post], config: DataConfig, notes: Notes) -> list[Post]:
    """Assigns new splits to the posts, and drops copies of a text that is in another split."""
    by_author = unit_of_split(posts, config) == "author"
    splitter = _Splitter(posts, by_author, config)
    too_few = InputError(
        f"{splitter.units.max() + 1:,} authors are too few to keep them apart in the splits. "
        "--split=post splits the posts instead, and lets a model recognise their authors."
    )
    min_authors = config.folds or (3 if config.split else LEAST_AUTHORS)
    if by_author and splitter.units.max() + 1 < min_authors:
        raise too_few
    parts, pinned = splitter.assign()
    if by_author and len({*splitter.parts(config.fold or 1, pinned).tolist()}) < len(SPLITS):
        raise too_few
    notes.add(
        f"The posts are split by {'author: no author is in two splits' if by_author else 'post'} "
        f"(--data_seed={config.data_seed})."
    )
    if config.folds and (untested := np.isin(splitter.groups, splitter.groups[pinned]).sum()):
        notes.add(f"{untested:,} posts always train, since a class would be missing without them.")
    return with_parts(posts, parts, notes)


def with_validation(posts: Sequence[Post], config: DataConfig, notes: Notes) -> list[Post]:
    """Takes a validation split out of training, by author if most test authors are new."""
    train = [post for post in posts if post.split == "train"]
    authors = {post.author for post in train} - {None}
    is_seen = [post.author in authors for post in posts if post.split == "test" and post.author]
    by_author = len(authors) >= LEAST_AUTHORS and 2 * sum(is_seen) <= len(is_seen)
    splitter = _Splitter(train, by_author, config)
    is_moved = np.isin(splitter.texts, splitter.texts[splitter.assign()[0] == VALIDATION])
    moved = {post.id for post in itertools.compress(train, is_moved)}
    notes.add(
        f"The corpus has no validation split, so {len(moved):,} training posts form one, drawn by "
        f"{'author' if by_author else 'post'} (--data_seed={config.data_seed})."
    )
    return [post._replace(split="validation") if post.id in moved else post for post in posts]


def with_parts(posts: Sequence[Post], parts: np.ndarray, notes: Notes) -> list[Post]:
    if left_out := int(np.sum(parts == LEFT_OUT)):
        notes.add(f"{left_out:,} posts are copies of a text in another split, and are left out.")
        if empty := [name for part, name in enumerate(SPLITS) if part not in parts]:
            raise InputError(
                f"the posts have too few distinct texts: without its copies of the others', the "
                f"{empty[0]} split is empty. A column named split gives a split of your own."
            )
    pairs = zip(posts, parts.tolist(), strict=True)
    return [post._replace(split=SPLITS[part]) for post, part in pairs if part != LEFT_OUT]


def numbered_texts(posts: Sequence[Post]) -> np.ndarray:
    """Numbers the distinct texts, so that the copies of a text share a number."""
    return np.unique(TextDigests.of(posts).fingerprints(), return_inverse=True)[1]


@dataclass(frozen=True)
class _Splitter:
    """Assigns groups of posts to splits in the order of a hash, so row order plays no part."""

    posts: Sequence[Post]
    by_author: bool
    config: DataConfig

    @cached_property
    def units(self) -> np.ndarray:
        """Each post's unit, which is its author or the post itself, numbered in hash order."""
        if not self.by_author:
            return self._hash_ranks([post.id for post in self.posts])
        return self._hash_ranks([str((p.author is None, p.author or p.id)) for p in self.posts])

    @cached_property
    def texts(self) -> np.ndarray:
        return numbered_texts(self.posts)

    @cached_property
    def groups(self) -> np.ndarray:
        """Each post's group. Units that share a text are merged, up to a limit on the size."""
        sizes, copies = np.bincount(self.units), np.bincount(self.texts)
        sharing: dict[int, set[int]] = {}
        for post in np.flatnonzero(copies[self.texts] > 1).tolist():
            sharing.setdefault(int(self.texts[post]), set()).add(int(self.units[post]))
        joined = DisjointSet(set().union(*sharing.values()))
        for text in sorted(sharing, key=lambda text: (len(sharing[text]), text)):
            first, *others = roots = {joined[unit] for unit in sharing[text]}
            if (size := sizes[list(roots)].sum()) <= _MAX_MERGED_GROUP * len(self.posts):
                for other in others:
                    joined.merge(first, other)
                sizes[joined[first]] = size
        leaders = np.arange(len(sizes))
        for members in joined.subsets():
            leaders[list(members)] = min(members)
        return np.unique(leaders, return_inverse=True)[1][self.units]

    def assign(self) -> tuple[np.ndarray, list[int]]:
        """Returns each post's split, and the posts pinned to training to give it every class."""
        labels = np.unique([str(post.label) for post in self.posts], return_inverse=True)[1]
        smallest_first = np.lexsort((self.units, np.bincount(self.groups)[self.groups]))
        pinned: list[int] = []
        while True:
            folds = [self._without_copies(n + 1, pinned) for n in range(self.config.folds or 1)]
            lacking = np.any([~np.isin(labels, labels[parts == TRAIN]) for parts in folds], axis=0)
            lacking[pinned] = False
            if not lacking.any():
                return folds[(self.config.fold or 1) - 1], pinned
            firsts = np.unique(labels[smallest_first][lacking[smallest_first]], True)[1]
            pinned += smallest_first[lacking[smallest_first]][firsts].tolist()

    def parts(self, fold: int, pinned: Sequence[int]) -> np.ndarray:
        sizes = np.bincount(self.groups)
        parts, free = np.full(len(sizes), TRAIN), np.ones(len(sizes), bool)
        free[self.groups[list(pinned)]] = False
        if self.config.folds:
            parts[free & (self._folds == fold - 1)] = TEST
        free &= (parts == TRAIN) & ~self._too_large(sizes, _MAX_HELD_OUT_GROUP)
        most = sizes[free].sum() / 3
        for part in (VALIDATION,) if self.config.folds else (TEST, VALIDATION):
            wanted = sizes[parts == TRAIN].sum() / (10 if part == TEST else 9)
            if not (self.by_author or self.config.folds):
                wanted = round(len(self.posts) / 10)
            offered = sizes * (free & (parts == TRAIN))
            parts[(offered > 0) & (np.cumsum(offered) - offered < min(wanted, most))] = part
        return parts[self.groups]

    def _without_copies(self, fold: int, pinned: Sequence[int]) -> np.ndarray:
        """Keeps each text only in the split of one random copy, so each split keeps its share."""
        parts, kept = self.parts(fold, pinned), self._kept_copies.copy()
        kept[self.texts[list(pinned)]] = pinned
        is_common = self._too_large(np.bincount(self.texts), _MAX_HELD_OUT_COPIES)
        kept_in = np.where(is_common, TRAIN, parts[kept])
        return np.where(parts == kept_in[self.texts], parts, LEFT_OUT)

    @cached_property
    def _kept_copies(self) -> np.ndarray:
        """For each text, the post whose split keeps it, drawn at random from its copies."""
        repeated = np.flatnonzero(np.bincount(self.texts)[self.texts] > 1)
        draws = np.zeros(len(self.posts), int)
        draws[repeated] = self._hash_ranks([f"copy {self.posts[i].id}" for i in repeated.tolist()])
        order = np.argsort(draws, kind="stable")
        return order[np.unique(self.texts[order], True)[1]]

    @cached_property
    def _folds(self) -> np.ndarray:
        """Each group's fold. The largest groups go first, each to the smallest fold so far."""
        sizes, totals = np.bincount(self.groups), [0] * (self.config.folds or 1)
        folds = np.zeros(len(sizes), int)
        for group in np.argsort(-sizes, kind="stable").tolist():
            folds[group] = fold = totals.index(min(totals))
            totals[fold] += int(sizes[group])
        return folds

    def _too_large(self, sizes: np.ndarray, share: float) -> np.ndarray:
        """Marks the sizes that would make up most of a validation or test split."""
        return sizes > max(share * len(self.posts), 5 * np.median(sizes))

    def _hash_ranks(self, keys: Sequence[str]) -> np.ndarray:
        seed = self.config.data_seed
        order = sorted(set(keys), key=lambda key: hashlib.sha256(f"{seed} {key}".encode()).digest())
        places = {key: place for place, key in enumerate(order)}
        return np.array([places[key] for key in keys], int)
