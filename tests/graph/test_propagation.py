import numpy as np
import pytest

from jaxsocial.graph.propagation import influences, propagated_labels, scores_with
from jaxsocial.graph.user_graph import UserGraph


def random_case(seed, users=30):
    rng = np.random.default_rng(seed)
    graph = UserGraph.from_pairs([f"{n:02}" for n in range(users)], rng.integers(28, size=(50, 2)))
    return graph, rng.poisson(1.5, (users, 3)) * (rng.random((users, 1)) < 0.5)


@pytest.mark.parametrize("seed", range(3))
def test_tendencies_are_the_posterior_mean_of_a_gaussian_process(seed):
    graph, counts = random_case(seed)
    degrees, posts = np.maximum(graph.degrees, 1), counts.sum(axis=1)
    links = graph.adjacency.toarray() / np.sqrt(np.outer(degrees, degrees))
    prior = np.linalg.inv(np.eye(30) - 0.9 * links) + 0.3 * np.eye(30)
    known = posts > 0
    shares, noise = counts[known] / posts[known, None], 1.5 / posts[known]
    observed = shares - np.average(shares, axis=0, weights=1 / (0.3 + noise))
    expected = prior[:, known] @ np.linalg.solve(prior[known][:, known] + np.diag(noise), observed)
    np.testing.assert_allclose(propagated_labels(graph, counts), expected, atol=1e-5)


def test_a_user_without_posts_owes_most_to_the_neighbour_who_leans_most():
    graph = UserGraph.from_pairs(list("abcd"), np.array([[0, 1], [0, 2]]))
    counts = np.array([[0, 0], [9, 0], [3, 2], [0, 9]])
    found = propagated_labels(graph, counts)
    (own, *_), passed, heard = influences(graph, counts, found)
    strong, weak = heard[0] * passed[1:3]
    assert found[0, 0] > 0 and own == 0 and strong > 2 * weak
    assert strong + weak == pytest.approx(np.linalg.norm(found[0]), rel=1e-4)


def test_with_all_their_contacts_users_have_the_scores_that_they_had():
    graph, counts = random_case(0)
    found, nodes = propagated_labels(graph, counts), np.arange(30)
    again = scores_with(graph, counts, found, nodes, graph.adjacency.astype(float))
    np.testing.assert_allclose(again, found, atol=1e-4)
