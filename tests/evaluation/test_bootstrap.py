import numpy as np
import pytest
from scipy import stats

from jaxsocial.evaluation.bootstrap import rate_interval, score_interval
from jaxsocial.evaluation.metrics import Metric


def test_a_scores_interval_is_scipys_bootstrap_over_authors():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=(60, 4))
    guesses = labels ^ (rng.random((60, 1)) < 0.3)

    def f1(authors):
        return (
            2
            * np.sum(guesses[authors] & labels[authors])
            / np.sum(guesses[authors] + labels[authors])
        )

    expected = stats.bootstrap(
        [np.arange(60)], f1, method="percentile", random_state=rng
    ).confidence_interval
    found = score_interval(
        Metric("f1:b", "ab"), labels.ravel(), np.arange(240) // 4, guesses.ravel()
    )
    assert found == pytest.approx(tuple(expected), abs=0.02)


def test_a_rate_of_one_author_is_worth_one_post():
    happens, exact = np.arange(20) < 5, tuple(stats.binomtest(5, 20).proportion_ci())
    assert rate_interval(happens, np.arange(20)) == pytest.approx(exact)
    assert rate_interval(happens.repeat(7), np.arange(140) // 7) == pytest.approx(exact)
