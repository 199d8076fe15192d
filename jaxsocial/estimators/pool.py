"""Several models as one. A pool of a single model calibrates it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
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

# A stored pool may hold, once, the weights of a frozen encoder that several members read.
_SHARED = "pretrained"


@dataclass(frozen=True)
class Member:
    name: str
    model: Model
    by_length: LengthWeighting | None = None
    digest: str | None = None  # names its state, so that pools that share it apply it once

    def logs(self, posts: Posts, seeds: Sequence[int]) -> np.ndarray:
        """[seeds, posts, classes]. Without a run for each seed, all get the mean of its runs."""
        compute = partial(self.model.probabilities, posts)
        is_shared = self.digest and Reads.AUTHOR not in self.model.reads
        found = (
            posts.remember((self.digest, *self.model.seeds), compute) if is_shared else compute()
        )
        if self.by_length:
            found = self.by_length.apply(found, posts.documents.lengths)
        logs = log_probabilities(found)
        return logs if self.has_runs_of(seeds) else np.stack([logs.mean(axis=0)] * len(seeds))

    def has_runs_of(self, seeds: Sequence[int]) -> bool:
        return list(self.model.seeds) == list(seeds)

    def state(self) -> Checkpoint:
        arrays = {"by_length": self.by_length.arrays()} if self.by_length else {}
        return self.model.checkpoint() | Checkpoint({"digest": self.digest}, arrays)

    @classmethod
    def restore(cls, name: str, state: Checkpoint) -> "Member":
        by_length = state.arrays.get("by_length")
        weighting = LengthWeighting.restore(by_length) if by_length else None
        return cls(name, restore_model(state), weighting, state.description.get("digest"))


@dataclass(frozen=True)
class PoolModel(Model):
    kind = "pool"

    members: Sequence[Member]  # the weightiest first
    pool: Pool
    class_factors: np.ndarray  # its decision weights
    falls_back: bool = False  # its first member alone answers where the others know nothing
    out_of_fold: np.ndarray | None = None  # of the first validation posts; it is not stored

    @property
    def reads(self) -> Reads:
        return Reads.union(model.reads for model in self._models)

    def probabilities(self, posts: Posts) -> np.ndarray:
        logs = [member.logs(posts, self.seeds) for member in self.members]
        pooled = self.pool.probabilities(np.stack(logs))
        if self.falls_back:
            is_unknown = ~np.any([model.knows(posts) for model in self._models[1:]], axis=0)
            pooled[:, is_unknown] = softmax(logs[0][:, is_unknown], axis=-1)
        return pooled

    def validation_probabilities(self, posts: Posts) -> np.ndarray:
        if self.out_of_fold is not None and len(self.out_of_fold) == len(posts.authors):
            return self.for_each_seed(self.out_of_fold)
        found = self.probabilities(posts)
        if self.out_of_fold is not None:
            found[:, : len(self.out_of_fold)] = self.out_of_fold
        return found

    @property
    def decision_weights(self) -> np.ndarray:
        return self.class_factors

    def of_seed(self, seed: int) -> Self:
        models = (
            one.model.of_seed(seed) if one.has_runs_of(self.seeds) else one.model
            for one in self.members
        )
        return replace(self._with(models), seeds=[seed])

    def with_words(self, documents: Documents, lexicon: Lexicon) -> Self:
        return self._with(model.with_words(documents, lexicon) for model in self._models)

    def with_edges(self, edges: NewEdges) -> tuple[Self, int]:
        models, placed = zip(*(model.with_edges(edges) for model in self._models), strict=True)
        return self._with(models), max(placed)

    def share_cut(self, posts: Posts) -> float:
        readers = (one for one in self._models if one.reads & (Reads.TEXT | Reads.RAW_TEXT))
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
        of_members = {name: state.arrays for name, state in states.items()}
        members = [state.description | {"name": name} for name, state in states.items()]
        own = {"leanings": self.class_factors.tolist(), "falls_back": self.falls_back}
        arrays = {"pool": self.pool.arrays(), "members": of_members}
        return Checkpoint({"members": members, **own}, arrays)

    @classmethod
    def restore(cls, state: Checkpoint) -> Self:
        described, arrays = state
        shared = {_SHARED: arrays[_SHARED]} if _SHARED in arrays else {}
        members = [
            Member.restore(one["name"], Checkpoint(one, shared | arrays["members"][one["name"]]))
            for one in described["members"]
        ]
        pool, factors = Pool.restore(arrays["pool"]), np.array(described["leanings"])
        return cls(described["seeds"], members, pool, factors, described.get("falls_back", False))

    @property
    def _models(self) -> list[Model]:
        return [member.model for member in self.members]

    def _with(self, models: Iterable[Model]) -> Self:
        pairs = zip(self.members, models, strict=True)
        return replace(self, members=[replace(member, model=model) for member, model in pairs])
