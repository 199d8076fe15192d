"""Several models joined by a log-linear pool. A stack of a single model calibrates it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np
from scipy.special import softmax

from jaxsocial.data.corpus import Posts
from jaxsocial.data.documents import Documents
from jaxsocial.data.reads import Reads
from jaxsocial.embeddings.lexicon import Lexicon
from jaxsocial.estimators.model import Attention, Contents, Explains, Model
from jaxsocial.estimators.table import restore_model
from jaxsocial.evaluation.length_weighting import LengthWeighting
from jaxsocial.evaluation.pooling import Pool, log_probabilities
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.users.newcomers import NewEdges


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

    @property
    def reads(self) -> Reads:
        return Reads.union(model.reads for model in self._models)

    def probabilities(self, posts: Posts) -> np.ndarray:
        of_members = (member.log_probabilities(posts, self.seeds) for member in self.members)
        logs = np.stack(np.broadcast_arrays(*of_members))
        pooled = self.pool.probabilities(logs)
        if self.falls_back:
            uncovered = ~_covered_by(self._models[1:], posts)
            pooled[:, uncovered] = softmax(logs[0][:, uncovered], axis=-1)
        return np.broadcast_to(pooled, (len(self.seeds), *pooled.shape[1:]))

    def covers(self, posts: Posts) -> np.ndarray:
        return _covered_by(self._models, posts)

    def decision_weights(self, posts: Posts) -> np.ndarray:
        if not self.falls_back:
            return self.class_weights
        below, *added = self._models
        covered = _covered_by(added, posts)[:, None]
        return np.where(covered, self.class_weights, below.decision_weights(posts))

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
        return self._with(models), max(placed)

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
        described = {
            "members": [state.description for state in states.values()],
            "leanings": self.class_weights.tolist(),
            "falls_back": self.falls_back,
            "member_weights": [*map(list, self.member_weights.items())],
            "rungs": list(self.rungs),
        }
        of_members = {name: state.arrays for name, state in states.items()}
        return Checkpoint(described, {"pool": self.pool.arrays(), "members": of_members})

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
        )

    @property
    def _models(self) -> list[Model]:
        return [member.model for member in self.members]

    def _with(self, models: Iterable[Model]) -> Self:
        pairs = zip(self.members, models, strict=True)
        return replace(self, members=[replace(member, model=model) for member, model in pairs])


def rung_in(model: Model, rung: str) -> Model:
    """Finds a rung's model, which is this stack or one that it falls back on."""
    assert isinstance(model, StackedModel)
    if rung in model.rungs:
        return model
    return rung_in(replace(model.members[0].model, seeds=model.seeds), rung)


def _covered_by(models: Sequence[Model], posts: Posts) -> np.ndarray:
    return np.any([model.covers(posts) for model in models], axis=0)
