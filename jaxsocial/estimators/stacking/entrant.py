"""A model together with its predictions for labelled posts whose labels it had not seen."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from jaxsocial.estimators.model import Model
from jaxsocial.estimators.pool import Member
from jaxsocial.estimators.table import restore_model
from jaxsocial.store.checkpoints import Checkpoint


class Entrant(NamedTuple):
    """Its arrays cover the last labelled posts. If it trained once, those are validation's."""

    model: Model
    logs: np.ndarray  # [posts, classes] log-probabilities
    is_heard: np.ndarray  # whether the model knew anything of the post or its author
    digest: str | None = None
    seconds: float = 0.0
    weights: Mapping[str, float] = {}  # of a pool: each member's share of the spread of its scores

    @classmethod
    def of_scores(
        cls, model: Model, scores: np.ndarray, is_heard: np.ndarray | None = None
    ) -> "Entrant":
        heard = np.ones(len(scores), bool) if is_heard is None else is_heard
        return cls(model, log_softmax(scores, axis=1), heard)

    def member(self, name: str) -> Member:
        return Member(name, self.model, digest=self.digest)

    def checkpoint(self) -> Checkpoint:
        described, arrays = self.model.checkpoint()
        own = {"model": arrays, "logs": self.logs, "heard": self.is_heard}
        return Checkpoint({"model": described, "seconds": self.seconds}, own)

    @classmethod
    def restore(cls, state: Checkpoint, digest: str) -> "Entrant":
        described, arrays = state
        model = restore_model(Checkpoint(described["model"], arrays["model"]))
        return cls(model, arrays["logs"], arrays["heard"], digest, described["seconds"])
