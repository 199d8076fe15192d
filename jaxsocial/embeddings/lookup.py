"""Word and user vectors in the form in which a classifier reads them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from jaxsocial.training.problem import EmbeddingTable

# The standard deviations to which vectors are scaled.
WORD_SCALE, USER_SCALE = 0.5, 0.15


class Scaling(NamedTuple):
    centre: np.ndarray
    factor: np.ndarray

    @classmethod
    def of(cls, reference: np.ndarray, scale: float) -> "Scaling":
        """Fits a scaling that gives `reference` mean 0 and standard deviation `scale`."""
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
    borrowed: int = 0  # the number of words at the end that a saved model leaves to the file


def standardised(vectors: np.ndarray, reference: np.ndarray, scale: float) -> np.ndarray:
    return Scaling.of(reference, scale).apply(vectors)


def half_whitened(words: np.ndarray) -> np.ndarray:
    """Standardises word vectors, after replacing their singular values by the square roots.

    Vectors learned from little text lie nearly on one line, and an LSTM cannot tell them apart.
    """
    left, singular_values, axes = np.linalg.svd(words - words.mean(axis=0), full_matrices=False)
    whitened = (left * singular_values**0.5) @ axes
    return standardised(whitened, whitened, WORD_SCALE)
