import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score

from jaxsocial.evaluation.bootstrap import clusters_of, gain_between, holm, resampled_scores
from jaxsocial.evaluation.metrics import Metric
from jaxsocial.evaluation.thresholds import decide, threshold_for_f1

ACCURACY = Metric("accuracy", "ab")


def gain(labels, clusters, predictions, baseline, metric=ACCURACY):
    return gain_between(
        resampled_scores(metric, labels, clusters, predictions, 0),
        resampled_scores(metric, labels, clusters, baseline, 1),
    )


def test_the_interval_is_scipys_bootstrap_over_authors():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=(60, 4))
    first, second = (labels ^ (rng.random((60, 1)) < share) for share in (0.2, 0.4))

    def difference(authors):
        def f1(predictions):
            hits = np.sum(predictions[authors] & labels[authors])
            return 2 * hits / (predictions[authors].sum() + labels[authors].sum())

        return f1(first) - f1(second)

    expected = stats.bootstrap([np.arange(60)], difference, method="percentile", rng=rng)
    predictions = first.reshape(1, -1), second.reshape(1, -1)
    found = gain(labels.ravel(), np.repeat(np.arange(60), 4), *predictions, Metric("f1:b", "ab"))
    scores = [f1_score(labels.ravel(), one.ravel()) for one in predictions]
    assert found.gain == pytest.approx(scores[0] - scores[1])
    assert (found.low, found.high) == pytest.approx(tuple(expected.confidence_interval), abs=0.02)


def test_a_gain_on_one_prolific_author_is_no_evidence():
    labels, baseline = np.zeros(200, int), (np.arange(200) < 50).astype(int)[None]
    assert gain(labels, np.arange(200), labels[None], baseline).p < 0.001
    assert gain(labels, clusters_of(["one"] * 50 + [None] * 150), labels[None], baseline).p > 0.5


def test_a_gain_of_one_lucky_seed_is_no_evidence():
    labels, baseline = np.zeros(400, int), np.tile(np.arange(400) % 2, (4, 1))
    assert gain(labels, np.arange(400), np.vstack([baseline[1:], labels]), baseline).p > 0.5


def test_equal_models_differ_by_chance_about_as_often_as_the_level_says():
    rng, labels, authors = np.random.default_rng(0), np.zeros(120, int), np.arange(120) // 3
    draws = (rng.random((60, 2, 1, 40)) < 0.3).astype(int).repeat(3, axis=3)
    assert sum(gain(labels, authors, *pair).p < 0.05 for pair in draws) <= 7


def test_holm():
    adjusted = holm({"a": 0.04, "b": 0.01, "c": 0.03, "d": 0.9})
    assert adjusted == pytest.approx({"a": 0.09, "b": 0.04, "c": 0.09, "d": 0.9})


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
