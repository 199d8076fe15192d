"""Word and user vectors in the form in which a classifier reads them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from jaxsocial.training.problem import EmbeddingTable

# The standard deviations that vectors are brought to.
WORD_SCALE, USER_SCALE = 0.5, 0.15


class Scaling(NamedTuple):
    centre: np.ndarray
    factor: np.ndarray

    @classmethod
    def of(cls, reference: np.ndarray, scale: float) -> "Scaling":
        """Centres on the mean of `reference`, and brings its standard deviation to `scale`."""
        centre = reference.mean(axis=0)
        return cls(centre, np.asarray(scale / (np.std(reference - centre) or 1)))

    def apply(self, vectors: np.ndarray) -> np.ndarray:
        return (vectors - self.centre) * self.factor

    def arrays(self) -> dict[str, np.ndarray]:
        return {"centre": self.centre, "factor": self.factor}

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray]) -> "Scaling":
        return cls(arrays["centre"], arrays["factor"])


class Lookup(NamedTuple):
    names: Sequence[str]  # the words or users, in the table's order
    table: EmbeddingTable
    scaling: Scaling | None = None  # from the vectors of a file to the table's
    borrowed: int = 0  # so many of the last words are not stored with a model


def standardised(vectors: np.ndarray, reference: np.ndarray, scale: float) -> np.ndarray:
    return Scaling.of(reference, scale).apply(vectors)


def half_whitened(words: np.ndarray) -> np.ndarray:
    """Standardises word vectors, after taking the square root of each principal axis's spread.

    Vectors learned from little text lie nearly on one line, and an LSTM cannot tell them apart.
    """
    left, spreads, axes = np.linalg.svd(words - words.mean(axis=0), full_matrices=False)
    evened = (left * spreads**0.5) @ axes
    return standardised(evened, evened, WORD_SCALE)
