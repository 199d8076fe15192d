"""Several models joined by a log-linear pool. A stack of a single model calibrates it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from jaxsocial.data.corpus import Posts
from jaxsocial.data.documents import Documents
from jaxsocial.data.reads import Reads
from jaxsocial.embeddings.lexicon import Lexicon
from jaxsocial.estimators.beliefs import PREDICTED, Beliefs
from jaxsocial.estimators.ensemble.reach import Reach
from jaxsocial.estimators.model import Attention, Contents, Explains, Model
from jaxsocial.estimators.table import restore_model
from jaxsocial.evaluation.length_weighting import LengthWeighting
from jaxsocial.evaluation.pooling import Pool, log_probabilities
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.users.newcomers import NewEdges

_POSTS_FOR_HALF_A_SHIFT = 8


@dataclass(frozen=True)
class Member:
    name: str
    model: Model
    by_length: LengthWeighting | None = None
    digest: str | None = None  # names the model, so that stacks that share it apply it once
    averages_seeds: bool = False  # the stack reads its seeds' mean probabilities

    def log_probabilities(self, posts: Posts, seeds: Sequence[int]) -> np.ndarray:
        """Returns [seeds, posts, classes], or [1, posts, classes] if all seeds get the same."""
        compute = partial(self.model.probabilities, posts)
        is_shared = self.digest and Reads.AUTHOR not in self.model.reads
        key = self.digest, *self.model.seeds
        probabilities = posts.remember(key, compute) if is_shared else compute()
        if self.by_length:
            probabilities = self.by_length.apply(probabilities, posts.documents.lengths)
        if self.averages_seeds:
            probabilities = probabilities.mean(axis=0, dtype=float, keepdims=True)
        logs = log_probabilities(probabilities)
        return logs if self.follows(seeds) else logs.mean(axis=0, keepdims=True)

    def follows(self, seeds: Sequence[int]) -> bool:
        """Says whether each of a stack's seeds reads this member's run of the same seed."""
        return not self.averages_seeds and list(self.model.seeds) == list(seeds)

    def state(self) -> Checkpoint:
        described = {"name": self.name, "digest": self.digest, "averaged": self.averages_seeds}
        arrays = {"by_length": self.by_length.arrays()} if self.by_length else {}
        return self.model.checkpoint() | Checkpoint(described, arrays)

    @classmethod
    def restore(cls, state: Checkpoint) -> "Member":
        described, arrays = state
        by_length = LengthWeighting.restore(arrays["by_length"]) if "by_length" in arrays else None
        model = restore_model(state)
        return cls(described["name"], model, by_length, described["digest"], described["averaged"])


@dataclass(frozen=True)
class StackedModel(Model):
    kind = "pool"

    members: Sequence[Member]
    pool: Pool
    class_weights: np.ndarray
    # The first member is then a lower stack, which alone answers posts that no other covers.
    falls_back: bool = False
    # Each base model's share of the spread of the pooled logits, the largest first.
    member_weights: Mapping[str, float] = field(default_factory=dict)
    rungs: Sequence[str] = ()  # those that it is the model of
    shift: Pool | None = None  # what is added to the pool for an author with many unlabelled posts
    reach: Reach | None = None  # an author who is far from every label is not covered

    @property
    def reads(self) -> Reads:
        of_reach = Reads.where(author=self.reach, graph=self.reach)
        return Reads.union(model.reads for model in self._models) | of_reach

    def probabilities(self, posts: Posts) -> np.ndarray:
        of_members = (member.log_probabilities(posts, self.seeds) for member in self.members)
        logs = np.stack(np.broadcast_arrays(*of_members))
        pooled = self.pooled(logs, self.other_posts(posts)[:, PREDICTED])
        if self.falls_back:
            uncovered = ~self._adds_to(posts)
            pooled[:, uncovered] = softmax(logs[0][:, uncovered], axis=-1)
        return np.broadcast_to(pooled, (len(self.seeds), *pooled.shape[1:]))

    def pooled(self, logs: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Pools [members, ..., posts, classes], for posts with so many unlabelled `others`."""
        logits = self.pool.logits(logs)
        if self.shift:
            logits = logits + share_of_shift(others)[:, None] * self.shift.logits(logs)
        return softmax(logits, axis=-1)

    def covers(self, posts: Posts) -> np.ndarray:
        return _covered_by(self._models, posts)

    def other_posts(self, posts: Posts) -> np.ndarray:
        return np.max([model.other_posts(posts) for model in self._models], axis=0)

    def is_far(self, posts: Posts) -> np.ndarray:
        """Marks the posts whose author is too far from every label for the network's models."""
        return self.reach.is_far(posts) if self.reach else np.zeros(len(posts.authors), bool)

    def _adds_to(self, posts: Posts) -> np.ndarray:
        """Marks the posts that are not left to the stack below."""
        return _covered_by(self._models[1:], posts) & ~self.is_far(posts)

    def decision_weights(self, posts: Posts) -> np.ndarray:
        if not self.falls_back:
            return self.class_weights
        below = self._models[0].decision_weights(posts)
        return np.where(self._adds_to(posts)[:, None], self.class_weights, below)

    def of_seed(self, seed: int) -> Self:
        models = (
            member.model.of_seed(seed) if member.follows(self.seeds) else member.model
            for member in self.members
        )
        return replace(self._with(models), seeds=[seed])

    def with_words(self, documents: Documents, lexicon: Lexicon) -> Self:
        return self._with(model.with_words(documents, lexicon) for model in self._models)

    def with_edges(self, edges: NewEdges) -> tuple[Self, int]:
        models, placed = zip(*(model.with_edges(edges) for model in self._models), strict=True)
        reach = self.reach and self.reach.with_edges(edges)
        return replace(self._with(models), reach=reach), max(placed)

    def with_posts(self, beliefs: Beliefs) -> Self:
        return self._with(model.with_posts(beliefs) for model in self._models)

    def share_cut(self, posts: Posts) -> float:
        readers = (model for model in self._models if model.reads & (Reads.TEXT | Reads.RAW_TEXT))
        return min((model.share_cut(posts) for model in readers), default=0.0)

    @property
    def explains(self) -> Explains:
        return max(model.explains for model in self._models)

    def attention(self, posts: Posts, most: int) -> list[Attention]:
        return max(self._models, key=lambda model: model.explains).attention(posts, most)

    @property
    def user_vectors(self) -> np.ndarray | None:
        found = (model.user_vectors for model in self._models)
        return next((vectors for vectors in found if vectors is not None), None)

    @property
    def contents(self) -> Contents:
        parts = [model.contents for model in self._models]
        parts += [Contents(self.reach.graph.users, self.reach.graph)] if self.reach else []
        return Contents(
            users=max((part.users for part in parts), key=len),
            graph=next((part.graph for part in parts if part.graph), None),
            has_history=any(part.has_history for part in parts),
            has_ngrams=any(part.has_ngrams for part in parts),
            is_calibrated=True,
            encoders=sorted({name for part in parts for name in part.encoders}),
            needs_lexicon=any(part.needs_lexicon for part in parts),
        )

    def state(self) -> Checkpoint:
        states = {member.name: member.state() for member in self.members}
        described: dict[str, Any] = {
            "members": [state.description for state in states.values()],
            "leanings": self.class_weights.tolist(),
            "falls_back": self.falls_back,
            "member_weights": [*map(list, self.member_weights.items())],
            "rungs": list(self.rungs),
        }
        of_members = {name: state.arrays for name, state in states.items()}
        arrays: dict[str, Any] = {"pool": self.pool.arrays(), "members": of_members}
        if self.shift:
            arrays["shift"] = self.shift.arrays()
        if self.reach:
            described["reach"], arrays["reach"] = self.reach.state()
        return Checkpoint(described, arrays)

    @classmethod
    def restore(cls, state: Checkpoint) -> Self:
        described, arrays = state
        states = (Checkpoint(one, arrays["members"][one["name"]]) for one in described["members"])
        return cls(
            described["seeds"],
            list(map(Member.restore, states)),
            Pool.restore(arrays["pool"]),
            np.array(described["leanings"]),
            described["falls_back"],
            dict(described["member_weights"]),
            described["rungs"],
            Pool.restore(arrays["shift"]) if "shift" in arrays else None,
            Reach.restore(Checkpoint(described["reach"], arrays["reach"]))
            if "reach" in arrays
            else None,
        )

    @property
    def _models(self) -> list[Model]:
        return [member.model for member in self.members]

    def _with(self, models: Iterable[Model]) -> Self:
        pairs = zip(self.members, models, strict=True)
        return replace(self, members=[replace(member, model=model) for member, model in pairs])


def share_of_shift(others: np.ndarray) -> np.ndarray:
    """Rises from 0 towards 1 with the number of an author's other unlabelled posts."""
    return others / (others + _POSTS_FOR_HALF_A_SHIFT)


def rung_in(model: Model, rung: str) -> Model:
    """Finds a rung's model, which is this stack or one that it falls back on."""
    assert isinstance(model, StackedModel)
    if rung in model.rungs:
        return model
    return rung_in(replace(model.members[0].model, seeds=model.seeds), rung)


def _covered_by(models: Sequence[Model], posts: Posts) -> np.ndarray:
    return np.any([model.covers(posts) for model in models], axis=0)
