import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

from jaxsocial.evaluation.adjusted_count import AdjustedCount
from jaxsocial.evaluation.group_difference import group_difference
from jaxsocial.evaluation.sampling import chances_for, systematic_sample, uncertainty
from jaxsocial.evaluation.shares import Sample, Shares, estimate_shares


def sample(rng, shares, authors, posts_each=1):
    """A miscalibrated model's probabilities. An author has one label, and a bias of their own."""
    own = np.repeat(np.arange(authors), posts_each)
    labels, classes = rng.choice(len(shares), authors, p=shares)[own], len(shares)
    noise = rng.normal(size=(len(own), classes)) + rng.normal(0, 0.5, (authors, classes))[own]
    return softmax(2 * (2 * np.eye(classes)[labels] + noise) + np.arange(classes), 1), labels, own


def covers(found, truth):
    return (found.low <= truth) & (truth <= found.high)


def test_with_hard_answers_the_adjusted_count_is_rogan_and_gladens():
    labels = np.repeat([0, 1], 100)
    answers = np.repeat([0, 1, 0, 1], [90, 10, 20, 80])
    adjusted = AdjustedCount.of(np.eye(2)[answers], labels, np.arange(200))
    found = adjusted.shares(np.eye(2)[np.repeat([0, 1], [69, 31])], np.arange(100))
    assert found.share[1] == pytest.approx((0.31 - 0.1) / (0.8 - 0.1))


@pytest.mark.parametrize("posts_each", [1, 8])
def test_intervals_cover_shifted_shares_although_authors_repeat(posts_each):
    rng, truth, hits = np.random.default_rng(0), np.array([0.7, 0.28, 0.02]), []
    for _ in range(50):
        adjusted = AdjustedCount.of(*sample(rng, [0.2, 0.3, 0.5], 200, posts_each))
        probabilities, _, authors = sample(rng, truth, 150, posts_each)
        found = adjusted.shares(probabilities, authors)
        assert found.share.sum() == pytest.approx(1) and covers(found, found.share).all()
        hits.append(covers(found, truth))
    assert np.mean(hits) > 0.92 and np.mean(found.high - found.low) < 0.35


def test_one_author_or_a_useless_model_tells_nothing():
    rng = np.random.default_rng(0)
    probabilities, labels, authors = sample(rng, [0.5, 0.5], 300)
    one = AdjustedCount.of(probabilities, labels, authors).shares(probabilities, 0 * authors)
    useless = AdjustedCount.of(probabilities, rng.permutation(labels), authors)
    other = useless.shares(probabilities, authors)
    assert max(*one.low, *other.low) < 0.05 and min(*one.high, *other.high) > 0.95


def drawn(probabilities, labels, chances, posts, sizes=None):
    is_drawn = np.isin(np.arange(len(labels)), posts)
    known = np.eye(probabilities.shape[1])[labels] * is_drawn[:, None]
    sizes = np.ones(len(labels)) if sizes is None else sizes
    return Sample(probabilities, 0 * probabilities, known, chances * is_drawn, sizes)


@pytest.mark.parametrize("leans", [False, True])
def test_prediction_powered_shares_cover_and_beat_the_labels_alone(leans):
    rng, hits, errors = np.random.default_rng(0), [], []
    probabilities, labels, _ = sample(rng, [0.7, 0.3], 1000, 2)
    truth = np.bincount(labels) / 2000
    chances = chances_for(uncertainty(probabilities) if leans else np.ones(2000), 100)
    for _ in range(300):
        own = drawn(probabilities, labels, chances, systematic_sample(chances, 0 * labels, rng))
        hits.append(covers(found := estimate_shares(own), truth))
        errors.append([found.share[1] - truth[1], own.without_model().mean[1] - truth[1]])
    own, of_labels = np.mean(np.abs(errors), axis=0)
    assert 0.94 < np.mean(hits) < 0.995 and own < 0.85 * of_labels
    assert abs(np.mean(errors, axis=0)[0]) < 0.005


def test_a_model_whose_rare_errors_the_sample_misses_is_not_trusted():
    labels = np.repeat([0, 1, 1], [500, 460, 40])
    answers = np.eye(2)[np.repeat([0, 1, 0], [500, 460, 40])]
    found = estimate_shares(drawn(answers, labels, np.full(1000, 0.05), np.arange(475, 525)))
    assert found.share[1] == pytest.approx(0.46) and covers(found, 0.5).all()


@pytest.mark.parametrize("positives", [0, 3, 40])
def test_without_a_model_the_interval_is_clopper_and_pearsons(positives):
    labels = 1 * (np.arange(200_000) < positives)
    own = drawn(np.full((200_000, 2), 0.5), labels, np.full(200_000, 5e-4), np.arange(100))
    exact = stats.binomtest(positives, 100).proportion_ci()
    found = np.array(estimate_shares(own))[:, 1]
    np.testing.assert_allclose(found, [positives / 100, *exact], atol=2e-4)


def test_blanks_and_ties_may_fall_either_way():
    labels = np.array([[1, 0]] * 5 + [[0, 1]] * 2 + [[0.5, 0.5]] * 2 + [[0, 0]])
    found = estimate_shares(Sample(0 * labels + 0.5, 0 * labels, labels, np.ones(10), np.ones(10)))
    np.testing.assert_allclose(np.array(found)[:, 0], [0.65, 0.5, 0.8])


def test_a_difference_is_newcombes():
    # His example (a), 56/70 less 48/80, from Wilson's intervals.
    first, second = (
        Shares(hits / n, *stats.binomtest(hits, n).proportion_ci(method="wilson"))
        for hits, n in ((56, 70), (48, 80))
    )
    np.testing.assert_allclose(first.minus(second), [0.2, 0.0524, 0.3339], atol=1e-4)


def test_posts_are_drawn_as_often_as_their_chances_say():
    rng, strata = np.random.default_rng(0), np.array([0, 1, 0, 1, 0, 1])
    chances = chances_for(np.array([100.0, 2, 1, 2, 3, 0.0001]), 3)
    np.testing.assert_allclose(chances, [1, 0.5, 0.25, 0.5, 0.75, 0], atol=1e-4)
    draws = np.array([systematic_sample(chances, strata, rng) for _ in range(3000)])
    np.testing.assert_allclose(np.bincount(draws.ravel(), minlength=6) / 3000, chances, atol=0.03)
    assert (strata[draws].sum(axis=1) == 1).all()


def test_a_group_difference_agrees_with_scipys_permutation_test():
    rng, groups = np.random.default_rng(0), np.repeat([0, 1], [20, 30])
    values = rng.normal(size=50) + 0.5 * groups
    expected = stats.permutation_test(
        (values[:20], values[20:]),
        lambda a, b: abs(a.mean() - b.mean()),
        alternative="greater",
        random_state=0,
    )
    found = group_difference(values[:, None], groups, np.ones(50))
    assert found.p == pytest.approx(expected.pvalue, abs=0.02)
    assert found.explained == pytest.approx(
        np.corrcoef(values, groups)[0, 1] ** 2 - 1 / 49, abs=0.004
    )
    nulls = [
        group_difference(rng.normal(size=(50, 4)), groups, rng.random(50)).p for _ in range(400)
    ]
    assert 0.02 < np.mean(np.array(nulls) <= 0.05) < 0.08
