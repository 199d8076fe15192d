"""The whole input: posts with their labels and splits, timelines and the graph.

Only a study holds a Dataset. Estimators get a Corpus and a Split, which lack the test labels.
"""

import hashlib
import itertools
import json
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from jaxsocial.data.copies import TextDigests
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.runtime.allocator import release_freed_memory

SPLITS = ("train", "validation", "test")
AT_RANDOM, BY_UNCERTAINTY = "random", "uncertainty"
_TEXTS_BETWEEN_RELEASES, _MAX_TEXTS_KEPT = 500_000, 50_000


class Post(NamedTuple):
    id: str
    text: str
    author: str | None = None
    label: str | None = None
    split: str | None = None
    time: str | None = None  # unparsed, and read only for --split=time
    topic: str | None = None
    chosen_by: str | None = None  # how it was drawn, if it was on a sheet to label


class Arrival(NamedTuple):
    """Under --split=time, the edges made after training but before a group of test posts."""

    posts: np.ndarray  # positions among the test posts
    graph: UserGraph  # also has all users of the training graph
    arc_weights: np.ndarray | None


class Network(NamedTuple):
    graph: UserGraph
    arc_weights: np.ndarray | None = None  # only if a job reads the edges' direction or weight
    arrivals: Sequence[Arrival] = ()
    undated_rows: int = 0  # under --split=time, the number of edge rows that have no time
    column_kinds: Mapping[str, str] = {}  # whether each of --edge_columns holds users or posts

    def of_types(self, types: Set[str]) -> "Network":
        """Returns the network with only the edges of the given types."""

        def filtered(part: "Network | Arrival") -> tuple[UserGraph, np.ndarray | None]:
            graph, weights = part.graph, part.arc_weights
            relations = graph.relations & sum(map(graph.bits_of, types), np.uint32(0))
            subgraph = graph.with_relations(relations.astype(graph.relations.dtype))
            return subgraph, None if weights is None else weights[relations != 0]

        arrivals = [Arrival(arrival.posts, *filtered(arrival)) for arrival in self.arrivals]
        return Network(*filtered(self), arrivals)


@dataclass(frozen=True)
class Dataset:
    name: str
    classes: tuple[str, ...]
    posts: list[Post]  # each with a label and a split
    timelines: list[Post]  # unlabelled, and free of validation and test posts
    network: Network
    simulated: bool = False
    posts_file: str | None = None
    split: str = "own"  # the corpus's own splits, or else the unit that it was split by
    # Under --split=time, the positions of the test posts, in groups from the earliest on.
    stages: Sequence[np.ndarray] = ()
    accounts: Sequence[tuple[int, int]] = ()  # node and class of labelled users who wrote no post

    @property
    def graph(self) -> UserGraph:
        """The user graph, which includes every author, with or without edges."""
        return self.network.graph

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

    @cached_property
    def row_authors(self) -> np.ndarray:
        """The author's node for each post, followed by those for the timeline posts."""
        return np.append(self.authors, self.graph.nodes_of(post.author for post in self.timelines))

    @cached_property
    def text_digests(self) -> TextDigests:
        """Digests of the texts of the posts and then of the timeline posts, for finding copies."""
        return TextDigests.of(itertools.chain(self.posts, self.timelines))

    @cached_property
    def writers(self) -> np.ndarray | None:
        """The original author of each post and timeline post, to tell who uses a word.

        It is None if one person wrote all training posts. Models must then keep every word.
        """
        writers = self.text_digests.writers(self.row_authors)
        trained = writers[self.splits["train"]] if self.posts else writers
        return writers if np.any(trained != trained[:1]) else None

    def give_up_texts(self) -> Iterator[str]:
        """Yields the texts of the posts and then the timelines, and blanks them to save memory.

        Test posts keep their texts, for the report.
        """
        _ = self.digest, self.text_digests
        shown = set(self.splits["test"][:_MAX_TEXTS_KEPT].tolist())
        for posts in (self.posts, self.timelines):
            for position, post in enumerate(posts):
                if post.split != "test" or position not in shown:
                    posts[position] = post._replace(text="")
                yield post.text
                if position % _TEXTS_BETWEEN_RELEASES == _TEXTS_BETWEEN_RELEASES - 1:
                    release_freed_memory()

    @cached_property
    def digest(self) -> str:
        """A hash of the content, whatever files it came from."""
        digest = hashlib.sha256()
        for part in (self.posts, self.timelines, self.graph.users):
            for item in itertools.chain([len(part)], part):
                digest.update(json.dumps(item[:5] if isinstance(item, Post) else item).encode())
        for graph in (self.graph, *(arrival.graph for arrival in self.network.arrivals)):
            for array in (graph.offsets, graph.neighbours):
                digest.update(array.astype("<i4").tobytes())
        return digest.hexdigest()
