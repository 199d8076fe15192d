"""The interface of every fitted model. Testing, predicting and exporting use nothing else."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy.special import entr

from jaxsocial.data.corpus import Posts
from jaxsocial.data.documents import Documents
from jaxsocial.data.reads import Reads
from jaxsocial.embeddings.lexicon import Lexicon
from jaxsocial.estimators.beliefs import Beliefs
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.users.newcomers import NewEdges


class Attention(NamedTuple):
    """The attention weights of one post's author, averaged over seeds and heads."""

    own: float = 1.0
    neighbours: Sequence[str] = ()  # the most attended first
    weights: Sequence[float] = ()
    entropy: float = np.nan  # as a share of the uniform distribution's
    degree: int = 0  # how many neighbours there were to rank

    @classmethod
    def ranked(
        cls, graph: UserGraph, nodes: np.ndarray, weights: np.ndarray, most: int
    ) -> "Attention":
        """Ranks the `nodes` by their weights. The first of them is the author's own."""
        if len(nodes) < 2:
            return cls()
        best = 1 + np.argsort(-weights[1:], kind="stable")[:most]
        neighbours = [graph.users[node] for node in nodes[best].tolist()]
        evenness = entr(weights).sum() / np.log(len(weights))
        return cls(float(weights[0]), neighbours, weights[best].tolist(), evenness, len(nodes) - 1)


class Explains(IntEnum):
    """What a model's `attention` shows. A stack prefers the later ones."""

    NOTHING = 0
    INFLUENCE = 1  # the size of each neighbour's term in a fixed formula
    ATTENTION = 2  # learned weights


class Contents(NamedTuple):
    """The personal or licensed data in a model, for its export and its model card."""

    users: Sequence[str] = ()  # their ids
    graph: UserGraph | None = None
    has_history: bool = False  # each user's training labels
    has_ngrams: bool = False  # these overlap, so they can be chained back into a text
    is_calibrated: bool = False
    encoders: Sequence[str] = ()  # pretrained ones, whose licences apply
    needs_lexicon: bool = False  # it looks unseen words up in --word_vectors

    @property
    def edge_types(self) -> tuple[str, ...]:
        return tuple(self.graph.types) if self.graph else ()


@dataclass(frozen=True)
class Model(ABC):
    """A fitted model, with all its seeds. The defaults suit one with no words, users or edges."""

    kind: ClassVar[str]  # its entry in the table of models
    seeds: Sequence[int]

    @property
    @abstractmethod
    def reads(self) -> Reads:
        """The parts of a post that this model reads. A subclass may simply assign it."""

    @abstractmethod
    def probabilities(self, posts: Posts) -> np.ndarray:
        """Returns the classes' probabilities, as [seeds, posts, classes]."""

    def covers(self, posts: Posts) -> np.ndarray:
        """Marks the posts for which this model has any input. A stack ignores it for the rest."""
        return np.ones(len(posts.authors), bool)

    def decision_weights(self, posts: Posts) -> np.ndarray:
        """Returns [posts, classes] factors. The prediction maximises factor times probability."""
        return np.ones(1)

    def of_seed(self, seed: int) -> Self:
        return replace(self, seeds=[seed])

    def with_words(self, documents: Documents, lexicon: Lexicon) -> Self:
        """Returns a model for these documents that takes their unseen words from the `lexicon`."""
        return self

    def with_edges(self, edges: NewEdges) -> tuple[Self, int]:
        """Returns a model that knows these edges too, and how many newcomers they place."""
        return self, 0

    def with_posts(self, beliefs: Beliefs) -> Self:
        """Returns a model that knows these posts too, as other posts of their authors."""
        return self

    def other_posts(self, posts: Posts) -> np.ndarray:
        """Counts the authors' other posts that this model pools, as [posts, labelled or not]."""
        return np.zeros((len(posts.authors), 2))

    def share_cut(self, posts: Posts) -> float:
        """Returns the share of the posts' tokens that truncation leaves unread."""
        return 0.0

    @property
    def explains(self) -> Explains:
        return Explains.NOTHING

    def attention(self, posts: Posts, most: int) -> list[Attention]:
        """Returns the weights of each post's author and of up to `most` of their neighbours."""
        return [Attention()] * len(posts.authors)

    @property
    def user_vectors(self) -> np.ndarray | None:
        """The vectors of `contents.users`, if all seeds share them."""
        return None

    @property
    def contents(self) -> Contents:
        return Contents()

    @abstractmethod
    def state(self) -> Checkpoint:
        """Returns all fields except `seeds`, under literal keys so that renaming one is safe.

        Users' ids go under `users`, where an export finds and hashes them.
        """

    @classmethod
    @abstractmethod
    def restore(cls, state: Checkpoint) -> Self:
        """Rebuilds a model from its `state`, whose description also has its `seeds`."""

    def checkpoint(self) -> Checkpoint:
        return self.state() | Checkpoint({"kind": self.kind, "seeds": list(self.seeds)}, {})

    def for_each_seed(self, probabilities: np.ndarray) -> np.ndarray:
        """Repeats the probabilities of a model that is the same for every seed."""
        return np.broadcast_to(probabilities, (len(self.seeds), *probabilities.shape))
