import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score

from jaxsocial.errors import InputError
from jaxsocial.evaluation.metrics import Metric
from jaxsocial.evaluation.thresholds import (
    bound_over_authors,
    decide,
    lower_bound,
    threshold_for_f1,
    threshold_for_precision,
)
from jaxsocial.serving.config import ThresholdConfig
from jaxsocial.serving.decisions import HeldOutPosts, Scored, decision_of


def test_the_bound_is_clopper_and_pearsons():
    exact = stats.binomtest(45, 50, alternative="greater").proportion_ci(0.95).low
    assert lower_bound(0.9, 50, 0.05) == pytest.approx(exact)
    assert bound_over_authors(np.arange(50) < 45, np.arange(50), 0.05) == pytest.approx(exact)


def test_a_few_prolific_authors_who_are_all_right_promise_little():
    assert bound_over_authors(np.ones(1000), np.arange(1000) // 100, 0.05) < 0.75


@pytest.mark.parametrize("posts_each", [1, 10])
def test_a_precision_that_no_threshold_has_is_seldom_promised(posts_each):
    rng, authors = np.random.default_rng(0), np.arange(300) // posts_each
    promised = [
        threshold_for_precision(
            (rng.random(300) < 0.79)[authors], 0.5 + rng.random(300) / 2, authors, 0.8
        )
        for _ in range(300)
    ]
    assert np.mean([one is not None for one in promised]) < 0.06


def test_enough_posts_give_a_threshold_near_the_true_one_and_six_give_none():
    rng = np.random.default_rng(0)
    probabilities = rng.random(5000)
    truth = rng.random(5000) < probabilities
    assert 0.6 < threshold_for_precision(truth, probabilities, np.arange(5000), 0.8).value < 0.66
    assert not threshold_for_precision(np.arange(60) < 6, np.linspace(1, 0, 60), np.arange(60), 0.9)


def test_thresholds_against_trying_every_one():
    rng = np.random.default_rng(0)
    truth = rng.random(200) < 0.3
    probabilities = (rng.random(200) + 0.4 * truth).round(2) / 1.4
    tried = [
        (np.mean(truth[probabilities >= t]), np.mean(probabilities[truth] >= t))
        for t in probabilities
    ]
    best = threshold_for_f1(truth, probabilities)
    f1 = max(2 * precision * recall / (precision + recall) for precision, recall in tried)
    assert f1_score(truth, probabilities >= best.value) == pytest.approx(f1)
    assert decide(np.array([[0.3, 0.1, 0.6], [0.2, 0.1, 0.7]]), 2, 0.65).tolist() == [0, 2]


def test_the_test_posts_can_refuse_a_precision():
    probabilities = np.repeat([[0.9, 0.1], [0.1, 0.9]], 100, axis=0)
    right = HeldOutPosts(probabilities, np.repeat([0, 1], 100), np.arange(200), probabilities)
    asked = ThresholdConfig(precision=0.9), "hate", Metric("f1:hateful", ("normal", "hateful"))
    assert "have a precision of 1.000" in decision_of(*asked, Scored(right, None, right)).note
    with pytest.raises(InputError, match=r"have a precision of 0\.500"):
        decision_of(*asked, Scored(right, None, right._replace(labels=np.arange(200) % 2)))
