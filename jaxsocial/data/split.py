"""The rows to fit on and the rows to stop on. No other label is within a fit's reach."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.evaluation.metrics import Metric


@dataclass(frozen=True)
class Subset:
    """Some rows of a corpus, with the number of each one's class."""

    rows: np.ndarray
    _labels: np.ndarray | None

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def labels(self) -> np.ndarray:
        if self._labels is None:
            raise LookupError("a user source gets labels only if its `reads` has Reads.LABELS.")
        return self._labels


@dataclass(frozen=True)
class Split:
    train: Subset
    validation: Subset
    metric: Metric
    digest: str  # names the corpus and this split of it, for the cache
    unscored: Sequence[int] = ()  # training rows that are no fair sample, even out of fold
    # The node and the class of each labelled account that wrote no post.
    accounts: Sequence[tuple[int, int]] = ()

    @property
    def classes(self) -> Sequence[str]:
        return self.metric.classes

    @property
    def class_counts(self) -> np.ndarray:
        """The number of training posts of each class."""
        return np.bincount(self.train.labels, minlength=len(self.classes))

    @property
    def class_shares(self) -> np.ndarray:
        """Each class's share of the training and validation posts."""
        known = np.append(self.train.labels, self.validation.labels)
        return np.bincount(known, minlength=len(self.classes)) / len(known)

    def without_labels(self) -> "Split":
        train, validation = (Subset(part.rows, None) for part in (self.train, self.validation))
        return Split(train, validation, self.metric, self.digest, self.unscored)

    def learnable_rows(self, corpus: Corpus) -> np.ndarray:
        """Returns the rows whose texts unsupervised vectors may learn from."""
        return np.append(self.train.rows, corpus.timeline_rows)

    def has_familiar_topics(self, corpus: Corpus) -> bool:
        """Says whether most validation posts have a topic that a training post has."""
        if corpus.topics is None:
            return False
        known = {corpus.topics[row] for row in self.train.rows} - {None}
        familiar = sum(corpus.topics[row] in known for row in self.validation.rows)
        return familiar > len(self.validation) / 2
