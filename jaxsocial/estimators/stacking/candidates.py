"""The models that join a pool, and the quick ones that every verdict and every best has."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.reads import Reads
from jaxsocial.embeddings.config import Node2VecConfig
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.estimators.estimator import Estimator
from jaxsocial.estimators.stacking.cross_fitting import entrant_of
from jaxsocial.estimators.stacking.entrant import Entrant
from jaxsocial.estimators.stacking.folds import Labelled
from jaxsocial.estimators.table import AUTHOR, NETWORK, TEXT, estimator_of
from jaxsocial.graph.arcs import edge_weights_of
from jaxsocial.training.config import TrainingConfig
from jaxsocial.training.context import Context

LEAST_SHARE_SEEN = 0.02
# A candidate has the job's own values of these. Its other settings are its own, or the defaults.
INHERITED_FLAGS = frozenset(
    {"max_tokens", "classifier_units"} | TrainingConfig.flags() | Node2VecConfig.flags()
)


@dataclass(frozen=True)
class Candidate:
    name: str
    model: str  # in the table of estimators
    # They may also lower the numbers of `seeds` and of `training_posts`.
    flags: Mapping[str, Any] = field(default_factory=dict)

    @property
    def rung(self) -> str:
        reads = self.estimator(ModelsConfig()).reads
        return NETWORK if Reads.GRAPH in reads else AUTHOR if Reads.AUTHOR in reads else TEXT

    def estimator(self, job: ModelsConfig) -> Estimator:
        inherited = {flag: value for flag, value in job.items() if flag in INHERITED_FLAGS}
        values = {**inherited, **self.flags, "calibrate": False}
        return estimator_of(self.model, ModelsConfig().replacing(values))

    def entrant(
        self, job: ModelsConfig, corpus: Corpus, labelled: Labelled, context: Context
    ) -> Entrant:
        own = replace(context, seeds=context.seeds[: self.flags.get("seeds")])
        sample = labelled.sample(self.flags.get("training_posts"))
        return entrant_of(self.estimator(job), corpus, sample, own)

    def description(self) -> dict[str, Any]:
        return {"model": self.model, "flags": dict(self.flags)}

    @classmethod
    def restore(cls, name: str, description: Mapping[str, Any]) -> "Candidate":
        return cls(name, description["model"], description["flags"])


def quick_candidates(corpus: Corpus, labelled: Labelled) -> list[Candidate]:
    """Those that can run on this corpus, in the order of their rungs."""
    topic = {"topic": True} if labelled.split.has_familiar_topics(corpus) else {}
    flags: dict[str, dict[str, Any]] = {"words": topic, "characters": topic, "names": {}}
    if labelled.share_seen >= LEAST_SHARE_SEEN:
        flags["author"] = {}
    if corpus.graph.edge_count:
        is_weighted = np.ptp(edge_weights_of(corpus.arc_weights_or_ones)) > 0
        flags["contacts"] = {"edge_weights": True} if is_weighted else {}
        flags |= {"spectrum": {}, "neighbours": {}, "propagation": {}}
    every = (Candidate(name, name, own) for name, own in flags.items())
    return [
        one for one in every if not one.estimator(ModelsConfig()).obstacle(corpus, labelled.split)
    ]
