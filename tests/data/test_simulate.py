import numpy as np
import pytest

from jaxsocial.data.simulate import simulate_community
from jaxsocial.data.simulate_reviews import simulate_reviewers
from jaxsocial.graph.statistics import homophily


def excess_homophily(corpus):
    measured = homophily(corpus.graph, corpus.authors, corpus.labels)
    chance = measured["chance_homophily"]
    return (measured["homophily"] - chance) / (1 - chance)


@pytest.mark.parametrize(
    ("task", "shares", "has_signal"),
    [
        ("hate", [0.934, 0.066], True),
        ("stance", [0.506, 0.239, 0.255], True),
        ("sentiment", [0.188, 0.456, 0.356], False),
    ],
)
def test_community_has_the_tasks_shape(task, shares, has_signal):
    corpus = simulate_community(task, None, seed=0)
    degrees, written = corpus.graph.degrees, np.bincount(corpus.authors[corpus.authors >= 0])
    assert corpus.simulated and len(corpus.posts) >= 4000 and len(degrees) >= 2000
    assert degrees.mean() >= 10 and degrees.max() > 15 * np.median(degrees)
    assert np.mean(written == 1) > 0.8 and 0 < np.mean(corpus.authors < 0) < 0.5
    np.testing.assert_allclose(np.bincount(corpus.labels) / len(corpus.posts), shares, atol=0.01)
    assert excess_homophily(corpus) > 0.4 if has_signal else abs(excess_homophily(corpus)) < 0.03


def test_homophily_of_zero_is_chance_and_leaves_the_posts_alone():
    null = simulate_community("hate", 0.0, seed=0)
    assert abs(excess_homophily(null)) < 0.03
    assert null.posts == simulate_community("hate", None, seed=0).posts


def test_reviewers_write_little_have_hubs_and_rate_like_their_friends():
    corpus = simulate_reviewers(None, seed=0)
    degrees = corpus.graph.degrees
    assert corpus.simulated and np.median(np.bincount(corpus.authors)) <= 2
    assert degrees.max() > 15 * np.median(degrees)
    assert excess_homophily(corpus) > excess_homophily(simulate_reviewers(0.0, seed=0)) + 0.03
