"""A linear model of TF-IDF vectors."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from jaxsocial.data.corpus import Posts
from jaxsocial.data.reads import Reads
from jaxsocial.estimators.model import Contents, Model
from jaxsocial.estimators.tfidf import Tfidf
from jaxsocial.store.checkpoints import Checkpoint


@dataclass(frozen=True)
class NgramModel(Model):
    kind = "ngrams"

    tfidf: Tfidf
    weights: np.ndarray  # [terms, classes]
    bias: np.ndarray

    @property
    def reads(self) -> Reads:
        return self.tfidf.reads

    def probabilities(self, posts: Posts) -> np.ndarray:
        logits = self.tfidf.matrix(posts) @ self.weights + self.bias
        return self.for_each_seed(softmax(logits, axis=1))

    @property
    def contents(self) -> Contents:
        return Contents(has_ngrams=True)

    def state(self) -> Checkpoint:
        tfidf = self.tfidf
        arrays: dict[str, Any] = {"bias": self.bias}
        arrays |= {"weights": self.weights} if len(self.weights) else {}
        arrays |= {"idf": tfidf.idf} if tfidf.idf else {}
        arrays |= {} if tfidf.crossed is None else {"crossed": tfidf.crossed}
        described = {"ngrams": tfidf.terms, "topics": tfidf.topics, "handle_salt": tfidf.salt}
        return Checkpoint(described, arrays)

    @classmethod
    def restore(cls, state: Checkpoint) -> Self:
        described, arrays = state
        terms = described["ngrams"], arrays.get("idf", {})
        topics = described["topics"], arrays.get("crossed")
        tfidf = Tfidf(*terms, *topics, described.get("handle_salt"))
        weights = arrays.get("weights", np.zeros((0, len(arrays["bias"]))))
        return cls(described["seeds"], tfidf, weights, arrays["bias"])
