import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import accuracy_score, f1_score, recall_score

import jaxsocial
from jaxsocial.evaluation.comparison import holm

SCORES = {
    "accuracy": accuracy_score,
    "macro_f1": lambda *both: f1_score(*both, average="macro"),
    "mean_recall": lambda *both: recall_score(*both, average="macro"),
    "f1:1": lambda *both: f1_score(*both, labels=[1], average="macro"),
}


def drawn(seed, authors, posts=90, errors=(0.5, 0.3)):
    rng = np.random.default_rng(seed)
    labels = rng.integers(3, size=posts)
    wrong = (np.where(rng.random(posts) < e, rng.integers(3, size=posts), labels) for e in errors)
    return labels, *wrong, np.arange(posts) % authors


@pytest.mark.parametrize("metric", SCORES)
def test_gain_and_p_are_those_of_trying_every_swap_with_scikit_learn(metric):
    labels, first, second, authors = drawn(0, authors=6)

    def gain(swapped):
        is_swapped = (swapped >> authors & 1) == 1
        one, other = np.where(is_swapped, (second, first), (first, second))
        return SCORES[metric](labels, other) - SCORES[metric](labels, one)

    gains = np.array([gain(swapped) for swapped in range(64)])
    found = jaxsocial.compare(labels, first, second, authors, metric)
    assert (found.gain, found.p) == pytest.approx(
        (gains[0], np.mean(abs(gains) > abs(gains[0]) - 1e-9))
    )


def test_the_interval_is_close_to_students_for_many_equal_authors():
    labels, first, second, authors = drawn(1, authors=100, posts=1000)
    by_author = np.bincount(authors, (second == labels) * 1.0 - (first == labels)) / 10
    found = jaxsocial.compare(labels, first, second, authors, "accuracy")
    assert found[1:3] == pytest.approx(
        tuple(stats.ttest_1samp(by_author, 0).confidence_interval()), abs=0.003
    )


@pytest.mark.parametrize("metric", SCORES)
def test_the_interval_and_p_agree_and_the_order_only_turns_the_sign(metric):
    for seed in range(25):
        labels, first, second, authors = drawn(seed, authors=4 + seed)
        gain, low, high, p = jaxsocial.compare(labels, first, second, authors, metric)
        assert (p < 0.05) == (low > 0 or high < 0) and low <= gain <= high
        turned = jaxsocial.compare(labels, second, first, authors, metric)
        assert turned == pytest.approx((-gain, -high, -low, p))


def test_a_gain_on_one_prolific_author_or_on_unsigned_posts_is_no_evidence():
    labels, first = ["a", "b"] * 100, ["b"] * 80 + ["a", "b"] * 60
    assert jaxsocial.compare(labels, first, labels).p < 0.001
    for one in ("busy", None, np.nan, pd.NA, ""):
        assert jaxsocial.compare(labels, first, labels, [one] * 80 + [*range(120)]).p == 1


def test_any_sequence_serves_and_a_mistake_is_named():
    assert (
        jaxsocial.compare(
            pd.Series([1.0, 0.0], [5, 3]), ("1", "1"), iter([1, 0]), metric="accuracy"
        ).gain
        == 0.5
    )
    for arguments, message in (
        (([0, 1], [0], [0, 1]), "sizes"),
        (([0, 1], [0, None], [0, 1]), "position 1"),
        (([0, 1], [0.3, 0.8], [0, 1]), "predicted labels"),
        (([0, 1], [0, 1], [0, 1], None, "f1:2"), "is not accuracy"),
    ):
        with pytest.raises(jaxsocial.InputError, match=message):
            jaxsocial.compare(*arguments)


def test_holm():
    adjusted = holm({"a": 0.04, "b": 0.01, "c": 0.03, "d": 0.9})
    assert adjusted == pytest.approx({"a": 0.09, "b": 0.04, "c": 0.09, "d": 0.9})


def test_the_interval_covers_a_gain_that_few_authors_bring():
    rng, labels, authors = np.random.default_rng(0), np.zeros(60, int), np.arange(60) // 3
    draws = (rng.random((100, 20)) < 0.05).repeat(3, axis=1) * 1
    found = [
        jaxsocial.compare(labels, one, labels, authors, "accuracy") for one in draws if one.any()
    ]
    assert all(one.low <= 0.05 <= one.high for one in found) and len(found) > 50
