import numpy as np
import pytest
from scipy import sparse, stats
from scipy.special import softmax

from jaxsocial.evaluation.active_learning import spread_choice, uncertainty
from jaxsocial.evaluation.group_difference import group_difference
from jaxsocial.evaluation.shares import AdjustedCount, chance_of_a_random_sample, prediction_powered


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


def test_prediction_powered_shares_cover_and_beat_the_labels_alone():
    rng, truth, hits, errors = np.random.default_rng(0), np.array([0.85, 0.15]), [], []
    for _ in range(300):
        probabilities, labels, authors = sample(rng, truth, 1000, 2)
        known = np.where(rng.random(2000) < 0.05, labels, -1)
        found = prediction_powered(probabilities, known, authors)
        hits.append(covers(found, truth))
        errors.append([found.share[1] - 0.15, known[known >= 0].mean() - 0.15])
    own, of_labels = np.mean(np.abs(errors), axis=0)
    assert 0.93 < np.mean(hits) < 0.995 and own < 0.85 * of_labels


def test_with_every_label_the_interval_is_clopper_and_pearsons():
    probabilities, labels, authors = sample(np.random.default_rng(0), [0.8, 0.2], 2000)
    found, exact = (
        prediction_powered(probabilities, labels, authors),
        stats.binomtest(int(labels.sum()), 2000).proportion_ci(),
    )
    np.testing.assert_allclose(np.array(found)[:, 1], [labels.mean(), *exact], atol=1e-4)


def test_labels_of_flagged_posts_are_no_random_sample():
    rng = np.random.default_rng(0)
    probabilities, _, authors = sample(rng, [0.8, 0.2], 1000)
    draws = rng.random((400, 1000)) < 0.1
    chances = [chance_of_a_random_sample(probabilities, drawn, authors) for drawn in draws]
    drawn = draws[0]
    assert np.mean(np.array(chances) < 0.05) < 0.05
    assert (
        chance_of_a_random_sample(probabilities, drawn & (probabilities[:, 1] > 0.5), authors)
        < 1e-4
    )


def test_uncertainty_is_greatest_where_the_decision_turns():
    found = uncertainty(np.array([[0.5, 0.5], [0.8, 0.2], [1, 0]]), np.array([1, 4]))
    np.testing.assert_allclose(found, [0.4, 1, 0])


def test_a_choice_spreads_over_authors_and_over_the_graph():
    merits, authors = np.array([1, 0.95, 0.9, 0.7]), np.array([0, 0, 1, 2])
    apart = sparse.csr_array(np.eye(3))
    friends = sparse.csr_array(np.array([[1, 1, 0], [1, 1, 0], [0, 0, 1]]))
    assert spread_choice(merits, authors, apart, 2).tolist() == [0, 2]
    assert spread_choice(merits, authors, friends, 9).tolist() == [0, 3, 2, 1]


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
