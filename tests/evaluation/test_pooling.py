import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from jaxsocial.evaluation.logistic import penalty
from jaxsocial.evaluation.metrics import Metric
from jaxsocial.evaluation.pooling import (
    calibration_error,
    fit_pool,
    log_probabilities,
    tune_class_weights,
)


def as_logs(log_odds):
    return log_probabilities(softmax(np.stack([0 * log_odds, log_odds], axis=-1), axis=-1))


def drawn(log_odds, rng):
    return (rng.logistic(size=log_odds.shape) < log_odds) * 1


def test_two_classes_pool_as_logistic_regression_does():
    rng = np.random.default_rng(0)
    evidence = rng.normal(size=(2, 3000))
    labels = drawn([0.5, 2] @ evidence - 1, rng)
    pool = fit_pool(as_logs(evidence), labels, np.ones(3000), penalty=np.zeros((2, 2)))
    expected = (
        LogisticRegression(**penalty(1e9), tol=1e-8)
        .fit(evidence.T, labels)
        .predict_proba(evidence.T)
    )
    np.testing.assert_allclose(pool.probabilities(as_logs(evidence)), expected, atol=1e-3)


def test_a_class_that_the_posts_lack_is_not_suppressed():
    rng = np.random.default_rng(0)
    probabilities = rng.dirichlet([1, 1, 1], 2000)
    labels = rng.multinomial(1, probabilities).argmax(axis=1)
    logs, kept = log_probabilities(probabilities)[None], labels < 2
    pool = fit_pool(logs[:, kept], labels[kept], np.ones(kept.sum()), np.zeros((1, 1)))
    np.testing.assert_allclose(pool.probabilities(logs), probabilities, atol=0.05)


def test_leanings_are_the_known_optimal_decisions():
    rng = np.random.default_rng(0)
    odds = rng.normal(-3, 2, 20_000)
    probabilities, labels = np.exp(as_logs(odds)), drawn(odds, rng)
    accuracy, recall, f1 = (Metric(n, "ab") for n in ("accuracy", "mean_recall", "f1:b"))
    assert tune_class_weights(accuracy, probabilities).tolist() == [1, 1]
    by_prior = tune_class_weights(recall, probabilities) * np.bincount(labels)
    assert by_prior[0] == pytest.approx(by_prior[1], rel=0.05)
    # Lipton et al. (2014): the best threshold is half of the best F1.
    decision_weights = tune_class_weights(f1, probabilities)
    best = f1(labels, np.argmax(probabilities * decision_weights, axis=1))
    assert decision_weights[0] / decision_weights.sum() == pytest.approx(best / 2, abs=0.03)


def test_calibration_error():
    probabilities = np.array([[0.75, 0.25]] * 4 + [[0.05, 0.95]] * 4)
    assert calibration_error(probabilities, np.array([0, 0, 0, 1, 1, 1, 0, 0])) == pytest.approx(
        0.225
    )
