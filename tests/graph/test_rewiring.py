import numpy as np
import pytest

from jaxsocial.graph.rewiring import rewired, share_of_edges_kept
from jaxsocial.graph.statistics import homophily
from tests.helpers import dense_adjacency, graph_of


@pytest.mark.parametrize("edges", [1, 2, 7, 60, 400])
def test_every_user_keeps_their_degree(edges):
    rng = np.random.default_rng(edges)
    graph = graph_of(np.c_[rng.zipf(1.5, edges) % 15, rng.integers(15, 30, edges)], users=31)
    other = rewired(graph, 0)
    np.testing.assert_array_equal(other.degrees, graph.degrees)
    both = dense_adjacency(graph) & dense_adjacency(other)
    assert share_of_edges_kept(graph, other) == both.sum() / dense_adjacency(graph).sum()


def test_homophily_falls_to_chance():
    pairs = (
        2 * np.random.default_rng(0).integers(200, size=(3000, 2)) + np.arange(3000)[:, None] % 2
    )
    graph, users = graph_of(pairs, 400), np.arange(400)
    assert homophily(graph, users, users % 2)["homophily"] == 1
    assert homophily(rewired(graph, 0), users, users % 2)["homophily"] == pytest.approx(
        0.5, abs=0.03
    )
