"""The interface of everything that can be fitted, and what a fit returns."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Set
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, logsumexp

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.obstacles import missing_input
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.estimators.model import Model
from jaxsocial.evaluation.pooling import log_probabilities
from jaxsocial.store.records import ModelRecord
from jaxsocial.training.context import Context


class HeldOut(NamedTuple):
    """A model's predictions for posts whose labels it had not learned.

    They are for the validation posts or, after cross-validation, for all posts of a `FoldedSplit`.
    """

    log_probabilities: np.ndarray  # [seeds, posts, classes]
    covered: np.ndarray  # for each post: whether the model had any input for it
    # Of a model that pools an author's unlabelled posts: how many it had beside each post, and
    # its [posts, classes] log-probabilities without them.
    unlabelled_others: np.ndarray | None = None
    alone: np.ndarray | None = None
    # Of a stack that is cut to validation: the arrays of all fair posts, as they are stored.
    out_of_fold: Mapping[str, np.ndarray] = {}

    @property
    def others(self) -> np.ndarray:
        counts = self.unlabelled_others
        return np.zeros(len(self.covered)) if counts is None else counts

    @property
    def when_alone(self) -> np.ndarray:
        return self.ensemble if self.alone is None else self.alone

    @property
    def ensemble(self) -> np.ndarray:
        """The logarithm of the seeds' mean probabilities, as [posts, classes]."""
        if len(self.log_probabilities) == 1:
            return self.log_probabilities[0]
        return logsumexp(self.log_probabilities, axis=0) - np.log(len(self.log_probabilities))


class Fit(NamedTuple):
    model: Model
    held_out: HeldOut
    record: ModelRecord

    @classmethod
    def validated(
        cls, model: Model, corpus: Corpus, split: Split, record: ModelRecord | None = None
    ) -> "Fit":
        """Applies a model to the validation posts, and scores it there unless it has a `record`."""
        posts = corpus.posts(split.validation.rows)
        probabilities = model.probabilities(posts)
        if not record:
            runs = np.argmax(probabilities * model.decision_weights(posts), axis=2)
            scores = [split.metric(split.validation.labels, run) for run in runs]
            record = ModelRecord(validation=[*scores], epochs=[0] * len(runs))
        return cls(model, HeldOut(log_probabilities(probabilities), model.covers(posts)), record)

    @classmethod
    def cross_validated(
        cls, model: Model, logits: np.ndarray, covered: np.ndarray | None = None
    ) -> "Fit":
        """Builds a fit from out-of-fold [posts, classes] logits, which need not be calibrated."""
        covered = np.ones(len(logits), bool) if covered is None else covered
        held_out = HeldOut(log_softmax(logits, axis=1)[None], covered)
        return cls(model, held_out, ModelRecord(out_of_fold=True))


class Estimator(ABC):
    # Such an estimator is fitted without each fold in turn, and then on all labelled posts.
    # Its model has a single seed.
    is_cross_validated = False

    def __init__(self, name: str, settings: ModelsConfig) -> None:
        self.name, self.settings = name, settings

    @property
    @abstractmethod
    def reads(self) -> Reads:
        """The parts of a corpus that this estimator reads. A subclass may simply assign it."""

    @property
    def flags(self) -> Set[str]:
        """The settings that this estimator reads. A job warns if it is given any other."""
        return frozenset()

    def obstacle(self, corpus: Corpus, split: Split) -> str | None:
        """Returns why this estimator cannot run on this corpus, or None if it can."""
        return missing_input(self.reads, corpus, split)

    def cost(self, corpus: Corpus, split: Split, seeds: int) -> float:
        """Estimates the seconds that `fit` takes, for an estimator that `best` may plan."""
        return 0.0

    @abstractmethod
    def fit(self, corpus: Corpus, split: Split, context: Context) -> Fit:
        """Fits a model for the context's seeds, from the split's labels and no others."""
