"""Class shares by prediction-powered inference, from labels drawn with known chances.

A labelled post counts by its label. The others count by their predictions, corrected by the
sample's weighted mean error. Nothing is assumed of the predictions, except that a post's own label
had no part in its prediction. The intervals are about the given posts, and no wider population.
"""

from typing import NamedTuple

import numpy as np
from scipy import stats

from jaxsocial.evaluation.significance import LEVEL


class Shares(NamedTuple):
    """Each class's estimated share, and the ends of its 95% interval."""

    share: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def minus(self, other: "Shares") -> "Shares":
        """Returns the difference from an independent estimate, by Newcombe's (1998) method."""
        difference = self.share - other.share
        below = np.hypot(self.share - self.low, other.high - other.share)
        above = np.hypot(self.high - self.share, other.share - other.low)
        return Shares(difference, difference - below, difference + above)


class Sample(NamedTuple):
    """Some posts, with a row for each, of which some were drawn and labelled."""

    predictions: np.ndarray  # [posts, classes]
    instability: np.ndarray  # the predictions' variance, if they were learned from the sample
    labels: np.ndarray  # [posts, classes]. A tie is split between classes, and no label is all 0
    chances: np.ndarray  # of being drawn. It is 0 for a post that was not, and has no label
    sizes: np.ndarray  # how much each post counts

    def select(self, posts: np.ndarray) -> "Sample":
        return Sample(*(column[posts] for column in self))

    @property
    def is_blank(self) -> np.ndarray:
        """Marks the posts that were drawn, and given no label."""
        return (self.chances > 0) & ~self.labels.any(axis=1)

    def without_blanks(self) -> "Sample":
        return self._replace(chances=np.where(self.is_blank, 0, self.chances))

    def at_extreme(self, end: int) -> "Sample":
        """Settles every blank and every tie against each class (0), or in its favour (1)."""
        settled = np.ceil(self.labels) if end else np.floor(self.labels)
        return self._replace(labels=np.where(self.is_blank[:, None], end, settled))

    def without_model(self) -> "Sample":
        return self._replace(predictions=0 * self.predictions, instability=0 * self.instability)

    @property
    def weights(self) -> np.ndarray:
        """How much of the undrawn posts' size each post stands for (Hájek's weights)."""
        is_drawn = self.chances > 0
        weights = self.sizes * (1 / np.where(is_drawn, self.chances, 1) - 1)
        return weights * self.sizes[~is_drawn].sum() / max(weights.sum(), 1e-12)

    @property
    def outcomes(self) -> np.ndarray:
        """Each post's corrected outcome (Egami et al., 2023). Their mean is the estimate."""
        factors = (self.chances > 0) + self.weights / self.sizes
        return self.predictions + factors[:, None] * (self.labels - self.predictions)

    @property
    def mean(self) -> np.ndarray:
        return np.average(self.outcomes, axis=0, weights=self.sizes)

    @property
    def variance(self) -> np.ndarray:
        moments = _moments(self.labels - self.predictions, self.weights, self.sizes, self.noise)
        return moments[1] / self.sizes.sum() ** 2

    @property
    def noise(self) -> np.ndarray:
        """What each error's variance gains because the labelled posts predict each other.

        Their errors are then correlated, by at most the predictions' own variance.
        """
        undrawn = self.sizes * (self.chances == 0)
        return undrawn @ self.instability / max(undrawn.sum(), 1e-12)


def estimate_shares(sample: Sample) -> Shares | None:
    """Returns None if no label stands for the undrawn posts. Blanks and ties widen the interval."""
    answered = sample.without_blanks()
    if not (answered.weights.any() or answered.chances.all() or sample.chances.all()):
        return None
    share = answered.mean.clip(min=0)
    share /= share.sum()
    low, high = (_bound(sample.at_extreme(end), end) for end in (0, 1))
    return Shares(share, np.clip(low, 0, share), np.clip(high, share, 1))


def _bound(sample: Sample, end: int) -> np.ndarray:
    """Returns the interval's lower end (0) or its upper one (1).

    A normal interval is too narrow if the sample happens to miss the model's rare large errors. So
    one more post is imagined, with the worst error possible, and the mean error is given a beta
    distribution. With no model and equal chances, this is Clopper and Pearson's interval.
    """
    is_drawn, weights = sample.chances > 0, sample.weights
    known = sample.sizes @ np.where(is_drawn[:, None], sample.labels, sample.predictions)
    if is_drawn.all():
        return known / sample.sizes.sum()
    least = -sample.predictions.max(axis=0)
    span = 1 - sample.predictions.min(axis=0) - least
    errors = (sample.labels - sample.predictions - least) / span
    undrawn = sample.sizes[~is_drawn]
    size = undrawn @ undrawn / undrawn.sum()
    weights = np.append(weights, size * np.average(weights / sample.sizes, weights=weights))
    weights *= undrawn.sum() / weights.sum()
    errors = np.vstack([errors, np.full(len(span), end)])
    mean, variance = _moments(
        errors, weights, np.append(sample.sizes, size), sample.noise / span**2
    )
    mean = mean.clip(1e-9, 1 - 1e-9)
    count = mean * (1 - mean) * undrawn.sum() ** 2 / np.maximum(variance, 1e-15)
    quantile = stats.beta.ppf(abs(end - LEVEL / 2), mean * count, (1 - mean) * count)
    return (known + undrawn.sum() * (least + span * quantile)) / sample.sizes.sum()


def _moments(
    errors: np.ndarray, weights: np.ndarray, sizes: np.ndarray, noise: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the errors' weighted mean, and the variance of the total that it implies."""
    mean = weights @ errors / max(weights.sum(), 1e-12)
    return mean, (weights * (weights + sizes)) @ ((errors - mean) ** 2 + noise)
