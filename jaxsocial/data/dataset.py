"""All that was read: posts with their labels and splits, timelines and the graph.

Only a study holds this. What it fits sees a Corpus and a Split, which lack the test labels.
"""

import hashlib
import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.runtime.allocator import release_freed_memory

SPLITS = ("train", "validation", "test")
_TEXTS_BETWEEN_RELEASES, _MOST_TEXTS_KEPT = 500_000, 50_000


class Post(NamedTuple):
    id: str
    text: str
    author: str | None = None
    label: str | None = None
    split: str | None = None
    time: str | None = None  # as written, and read only to split by it
    topic: str | None = None


@dataclass(frozen=True)
class Dataset:
    name: str
    classes: tuple[str, ...]
    posts: list[Post]  # each with a label and a split
    timelines: list[Post]  # unlabelled, and free of validation and test posts
    graph: UserGraph  # has every author, with or without edges
    simulated: bool = False
    posts_file: str | None = None
    arc_weights: np.ndarray | None = None  # only if a job reads the edges' direction or weight

    @cached_property
    def labels(self) -> np.ndarray:
        """Each post's position in `classes`."""
        positions: dict[str | None, int] = {name: i for i, name in enumerate(self.classes)}
        return np.array([positions[post.label] for post in self.posts], dtype=np.int32)

    @cached_property
    def authors(self) -> np.ndarray:
        """Each post's node in `graph`, or UNKNOWN_USER."""
        return self.graph.nodes_of(post.author for post in self.posts)

    @cached_property
    def splits(self) -> dict[str, np.ndarray]:
        """The positions of each split's posts."""
        return {
            split: np.flatnonzero([post.split == split for post in self.posts]) for split in SPLITS
        }

    def give_up_texts(self) -> Iterator[str]:
        """The posts' texts, then the timelines'. They are most of its size, and so are blanked.

        Test posts keep theirs, for the report.
        """
        _ = self.digest
        shown = set(self.splits["test"][:_MOST_TEXTS_KEPT].tolist())
        for posts in (self.posts, self.timelines):
            for position, post in enumerate(posts):
                if post.split != "test" or position not in shown:
                    posts[position] = post._replace(text="")
                yield post.text
                if position % _TEXTS_BETWEEN_RELEASES == _TEXTS_BETWEEN_RELEASES - 1:
                    release_freed_memory()

    @cached_property
    def digest(self) -> str:
        """Names the content, whatever files it came from."""
        digest = hashlib.sha256()
        for part in (self.posts, self.timelines, self.graph.users):
            for item in itertools.chain([len(part)], part):
                digest.update(json.dumps(item[:5] if isinstance(item, Post) else item).encode())
        for array in (self.graph.offsets, self.graph.neighbours):
            digest.update(array.astype("<i4").tobytes())
        return digest.hexdigest()
