import numpy as np
import pytest
from scipy import stats

from jaxsocial.evaluation.meta_analysis import Estimate, mean_difference, mean_over_studies


@pytest.mark.parametrize("seed", range(3))
def test_a_difference_has_scipys_interval(seed):
    rng = np.random.default_rng(seed)
    scores, baseline = rng.normal(1, 2, 10), rng.normal(size=3)
    welch = stats.ttest_ind(scores, baseline, equal_var=False).confidence_interval()
    assert mean_difference(scores, baseline)[1:] == pytest.approx(welch)
    exact = stats.ttest_1samp(scores - 0.5, 0).confidence_interval()
    assert mean_difference(scores, [0.5])[1:] == pytest.approx(exact)


def test_studies_that_agree_by_luck_keep_their_own_uncertainty():
    assert mean_over_studies([Estimate(1, -1, 5)] * 4) == pytest.approx((1, 0, 3))
    assert mean_over_studies([Estimate(1, -1, 5)]) == pytest.approx((1, -1, 5))


def test_precise_studies_that_disagree_get_the_t_interval():
    studies = [Estimate(gain, gain - 0.01, gain + 0.01) for gain in (1, 2, 3)]
    assert mean_over_studies(studies) == pytest.approx((2, -0.4841, 4.4841), abs=1e-4)
