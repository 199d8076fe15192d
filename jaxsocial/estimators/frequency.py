"""Paper A's weakest baseline: labels drawn by their frequency in training."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from jaxsocial.data.corpus import Corpus, Posts
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split
from jaxsocial.estimators.estimator import Estimator, Fit
from jaxsocial.estimators.model import Model
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.training.context import Context


@dataclass(frozen=True)
class FrequencyModel(Model):
    kind, reads = "frequency", Reads.NOTHING

    counts: np.ndarray

    def probabilities(self, posts: Posts) -> np.ndarray:
        """Draws a label for each seed and post, and gives it a probability of 1."""
        shares, count = self.counts / self.counts.sum(), len(posts.authors)
        return np.stack(
            [np.random.default_rng(s).multinomial(1, shares, count) for s in self.seeds]
        )

    def state(self) -> Checkpoint:
        return Checkpoint({}, {"counts": self.counts})

    @classmethod
    def restore(cls, state: Checkpoint) -> Self:
        return cls(state.description["seeds"], state.arrays["counts"])


class FrequencyEstimator(Estimator):
    reads = Reads.NOTHING

    def fit(self, corpus: Corpus, split: Split, context: Context) -> Fit:
        return Fit.validated(FrequencyModel(context.seeds, split.class_counts), corpus, split)
