"""Scales logits by post length, since TF-IDF hides that a long post may be better evidence."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from jaxsocial.evaluation.pooling import fit_pool, log_probabilities

# A power above 0 must raise the log-likelihood by _LEAST_GAIN, which chance seldom does.
_POWERS, _LEAST_GAIN = (0.0, 0.25, 0.5), 2.0
_PENALTY = np.full((1, 1), 0.01)


class LengthWeighting(NamedTuple):
    """Scales centred logits by a power of the length, capped at the longest labelled post's."""

    centre: np.ndarray
    power: float
    median: float
    longest: float

    @classmethod
    def fit(cls, probabilities: np.ndarray, labels: np.ndarray, lengths: np.ndarray) -> Self:
        """Chooses the power from held-out `probabilities` of shape [posts, classes]."""
        centre, posts = log_probabilities(probabilities).mean(axis=0), np.arange(len(labels))

        def penalised_likelihood(weighting: Self) -> float:
            logs = log_probabilities(weighting.apply(probabilities, lengths))[None]
            pooled = fit_pool(logs, labels, np.ones(len(labels)), _PENALTY).probabilities(logs)
            likelihood = log_probabilities(pooled)[posts, labels].sum()
            return likelihood - _LEAST_GAIN * (weighting.power > 0)

        sizes = float(np.median(lengths)), float(lengths.max())
        return max((cls(centre, power, *sizes) for power in _POWERS), key=penalised_likelihood)

    def apply(self, probabilities: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        factors = ((np.minimum(lengths, self.longest) + 1) / (self.median + 1)) ** self.power
        centred = log_probabilities(probabilities) - self.centre
        return softmax(self.centre + centred * factors[:, None], axis=-1)

    def arrays(self) -> dict[str, np.ndarray]:
        return {"centre": self.centre, "sizes": np.array([self.power, self.median, self.longest])}

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(arrays["centre"], *arrays["sizes"].tolist())
