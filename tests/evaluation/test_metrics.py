import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from jaxsocial.evaluation.metrics import Metric, class_scores, confusion_matrix
from jaxsocial.evaluation.significance import Comparison, earned_marks, welch_test

CLASSES = ("against", "neutral", "favor")


@pytest.mark.parametrize("seed", range(12))
def test_metrics_equal_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    labels = np.append([0, 1, 2], rng.integers(3, size=20))
    predictions = rng.integers(1 + seed % 3, size=23)  # some classes are never predicted
    f1 = metrics.f1_score(labels, predictions, average=None, zero_division=0)
    expected = {
        "accuracy": metrics.accuracy_score(labels, predictions),
        "mean_recall": metrics.balanced_accuracy_score(labels, predictions),
        "macro_f1": metrics.f1_score(labels, predictions, average="macro", zero_division=0),
        "f1:favor": f1[2],
        "f1:favor,against": (f1[0] + f1[2]) / 2,
    }
    for name, value in expected.items():
        assert Metric(name, CLASSES)(labels, predictions) == pytest.approx(value)
    np.testing.assert_allclose(
        class_scores(confusion_matrix(labels, predictions, 3)),
        metrics.precision_recall_fscore_support(labels, predictions, zero_division=0, average=None)[
            :3
        ],
    )


@pytest.mark.parametrize("seed", range(8))
def test_welch_equals_scipys(seed):
    rng = np.random.default_rng(seed)
    scores, baseline = rng.normal(0.6, 0.05, 2 + seed), rng.normal(0.58, 0.01, 10)
    test = welch_test(scores, baseline)
    assert test.p == pytest.approx(stats.ttest_ind(scores, baseline, equal_var=False).pvalue)
    assert test.difference == pytest.approx(scores.mean() - baseline.mean())


@pytest.mark.parametrize(("scores", "baseline"), [([0.9], [0.1]), ([0.9, 0.9], [0.1, 0.1])])
def test_no_p_value_without_a_spread(scores, baseline):
    assert welch_test(scores, baseline).p is None


def test_marks_need_a_significant_gain_over_each_of_their_baselines():
    better, unsure, worse = Comparison(0.1, 0.01), Comparison(0.1, 0.2), Comparison(-0.1, 0.01)
    names = ("ling", "random", "pv", "n2v")
    assert earned_marks("gat", dict.fromkeys(names, better)) == "*⋄†"
    assert (
        earned_marks("gat", dict(zip(names, (better, unsure, better, worse), strict=True))) == "⋄"
    )
    assert earned_marks("gat", {"ling": better}) == "*"
    assert earned_marks("gat", {}) == ""
