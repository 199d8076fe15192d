"""What can be fitted: it says what it reads, why it cannot run and what it costs, and then fits."""

from abc import ABC, abstractmethod
from collections.abc import Set
from typing import Any, NamedTuple

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.obstacles import missing_input
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.estimators.model import Model
from jaxsocial.training.context import Context

# In a record: the next command fits the model again.
FAILED_DOWNLOAD = "failed_download"
# In a record: the model has learned from the validation posts too.
OUT_OF_FOLD = "out_of_fold"
# In a record: a command with another budget fits the model again, from what is stored.
BUDGET = "budget_minutes"


class Fit(NamedTuple):
    model: Model
    record: dict[str, Any]  # for results.json; has `validation` and `epochs` of each seed

    @classmethod
    def validated(cls, model: Model, corpus: Corpus, split: Split, **more: Any) -> "Fit":
        """For a model that took no epochs, with its scores on validation."""
        runs = model.probabilities(corpus.posts(split.validation.rows)) * model.decision_weights
        scores = [split.metric(split.validation.labels, run) for run in runs.argmax(axis=2)]
        return cls(model, {"validation": scores, "epochs": [0] * len(scores), **more})


class Estimator(ABC):
    def __init__(self, name: str, settings: ModelsConfig) -> None:
        self.name, self.settings = name, settings

    @property
    @abstractmethod
    def reads(self) -> Reads:
        """With these settings. A subclass may simply assign it."""

    @property
    def flags(self) -> Set[str]:
        """The settings that it reads. A job names any other that it is given."""
        return frozenset()

    def obstacle(self, corpus: Corpus, split: Split) -> str | None:
        """Why it cannot run on this corpus."""
        return missing_input(self.reads, corpus, split)

    def cost(self, corpus: Corpus, split: Split, seeds: int) -> float:
        """Estimates the seconds that `fit` takes, for an estimator that `best` may plan."""
        return 0.0

    @abstractmethod
    def fit(self, corpus: Corpus, split: Split, context: Context) -> Fit:
        """A model for each of the context's seeds, from the split's labels and no others."""
