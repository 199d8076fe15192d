"""Class shares without new labels, for those who assume that a model's errors are stable.

Throughout, `authors` are numbered from 0, and variances are clustered by author.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse

from jaxsocial.evaluation.shares import Shares
from jaxsocial.evaluation.significance import LEVEL

_DRAWS, _DRAWS_AT_ONCE = 2000, 100
_SUM_WEIGHT = 1e3  # of the equation that makes the shares sum to 1


@dataclass(frozen=True)
class AdjustedCount:
    """Finds the mix of classes that explains the posts' mean probabilities (Bella et al., 2010).

    It assumes label shift: the model treats each class's posts as it did the reference posts.
    """

    prior: np.ndarray  # the reference posts' mean probabilities
    means: np.ndarray  # [classes, true classes]
    inverses: np.ndarray  # [draws, true classes, classes], for resamples of the reference authors
    scatter: np.ndarray  # [classes, classes]: the covariance of one post's features

    @classmethod
    def of(
        cls, probabilities: np.ndarray, labels: np.ndarray, authors: np.ndarray
    ) -> "AdjustedCount":
        """Fits to labelled reference posts on which the model has not trained."""
        classes, rng = probabilities.shape[1], np.random.default_rng(0)
        prior = np.maximum(probabilities.mean(axis=0), 1e-9)
        features = _balanced(probabilities, prior)
        # Features summed by author and true class. As a post's features sum to 1, this counts too.
        columns = (labels[:, None] + classes * np.arange(classes)).ravel()
        places = np.repeat(authors, classes), columns
        sums = sparse.csr_array((features.ravel(), places), (authors.max() + 1, classes**2))

        def means(weights: np.ndarray, pseudo_post: np.ndarray) -> np.ndarray:
            totals = (weights @ sums).reshape(-1, classes, classes) + pseudo_post
            return totals / totals.sum(axis=1, keepdims=True)

        def resampled() -> np.ndarray:
            """Draws from the Bayesian bootstrap. A pseudo-post keeps a rare class uncertain."""
            weights = rng.exponential(size=(_DRAWS_AT_ONCE, sums.shape[0]))
            pseudo_post = rng.dirichlet(np.full(classes, 1 / classes), (_DRAWS_AT_ONCE, classes))
            return means(weights, pseudo_post.swapaxes(1, 2))

        draws = np.concatenate([resampled() for _ in range(_DRAWS // _DRAWS_AT_ONCE)])
        observed = means(np.ones((1, sums.shape[0])), 1e-9 * np.eye(classes))[0]
        return cls(prior, observed, np.linalg.pinv(draws), np.cov(features.T, bias=True))

    def shares(self, probabilities: np.ndarray, authors: np.ndarray) -> Shares:
        features, rng = _balanced(probabilities, self.prior), np.random.default_rng(1)
        mean, count = features.mean(axis=0), len(np.unique(authors))
        system = np.vstack([self.means, np.full(len(mean), _SUM_WEIGHT)])
        share = optimize.nnls(system, np.concatenate([mean, [_SUM_WEIGHT]]))[0]
        share /= share.sum()
        if count < 2:
            return Shares(share, np.zeros_like(share), np.ones_like(share))
        deviations = _sum_by_author(features - mean, authors)
        covariance = (deviations.T @ deviations + self.scatter) / len(features) ** 2
        noise = rng.multivariate_normal(0 * mean, covariance, _DRAWS, check_valid="ignore")
        noise *= np.sqrt(count / rng.chisquare(count - 1, (_DRAWS, 1)))  # Student's t
        draws = np.einsum("dyc,dc->dy", self.inverses, mean + noise)
        # Where a share is held at 0, its interval must still be as wide as the noise.
        moved = draws + share - np.median(draws, axis=0)
        ends = np.quantile([draws, moved], [LEVEL / 2, 1 - LEVEL / 2], axis=1).clip(0, 1)
        return Shares(share, ends[0].min(axis=0), ends[1].max(axis=0))


def _balanced(probabilities: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Reweights to a uniform prior, so that a rare class is told apart as well as a common one."""
    weighted = probabilities / prior
    return weighted / weighted.sum(axis=1, keepdims=True)


def _sum_by_author(values: np.ndarray, authors: np.ndarray) -> np.ndarray:
    distinct, rows = np.unique(authors, return_inverse=True)
    sums = np.zeros((len(distinct), values.shape[1]))
    np.add.at(sums, rows, values)
    return sums
