import itertools

import numpy as np
import pytest

from jaxsocial.graph.agreement import agreement_by_type
from jaxsocial.graph.arcs import Arcs, arc_weights_of, mutual_arcs
from jaxsocial.graph.permutation import permuted_nodes, share_of_edges_kept
from jaxsocial.graph.statistics import homophily
from jaxsocial.graph.user_graph import UserGraph
from tests.helpers import dense_adjacency, graph_of


@pytest.mark.parametrize("seed", range(3))
def test_every_author_moves_to_an_authors_node_of_like_degree(seed):
    rng = np.random.default_rng(seed)
    graph = graph_of(np.c_[rng.zipf(1.5, 600) % 200, rng.integers(200, size=600)], users=230)
    authors = np.arange(0, 230, 2)
    nodes = permuted_nodes(graph, authors, seed)
    assert sorted(nodes[authors]) == [*authors] and np.all(nodes[authors] != authors)
    assert np.array_equal(nodes[1::2], np.arange(1, 230, 2))
    before, after = graph.degrees[authors], graph.degrees[nodes[authors]]
    assert np.array_equal(before == 0, after == 0) and np.median(np.abs(before - after)) == 0
    dense = dense_adjacency(graph)
    kept = [
        dense[nodes[a], nodes[b]] for a, b in itertools.product(authors, range(230)) if dense[a, b]
    ]
    assert share_of_edges_kept(graph, authors, nodes) == pytest.approx(np.mean(kept))


def test_homophily_falls_to_chance():
    pairs = (
        2 * np.random.default_rng(0).integers(200, size=(3000, 2)) + np.arange(3000)[:, None] % 2
    )
    graph, users = graph_of(pairs, 400), np.arange(400)
    assert homophily(graph, users, users % 2)["homophily"] == 1
    moved = permuted_nodes(graph, users, 0)
    assert homophily(graph, moved, users % 2)["homophily"] == pytest.approx(0.5, abs=0.04)


def test_agreement_is_weighted_and_within_topics():
    graph = graph_of([(0, 1), (1, 2)])
    weights = arc_weights_of(graph, Arcs(np.array([0, 1]), np.array([1, 2]), np.array([3.0, 1.0])))
    # Users 0 and 1 agree on the first topic only. Users 1 and 2 share no other, and agree on it.
    authors, topics, labels = np.array([[0, 1, 2, 0, 1], [0, 0, 0, 1, 1], [1, 1, 1, 0, 1]])
    found = agreement_by_type(graph, weights, authors, topics, labels)["other"]
    assert (found["pairs"], found["agreement"]) == (3, pytest.approx(4 / 7))


def test_agreement_tells_allies_from_opponents_and_from_chance():
    rng, users = np.random.default_rng(0), np.arange(200)
    pairs, types = 2 * rng.integers(100, size=(900, 2)), np.arange(900) % 3
    pairs += np.where(types[:, None] == 2, rng.integers(2, size=(900, 2)), [0, 1] * types[:, None])
    graph = UserGraph.from_pairs([f"{n:03}" for n in users], pairs, "abc", types)
    found = agreement_by_type(graph, mutual_arcs(graph), users, 0 * users, users % 2)
    assert [found[name]["agreement"] for name in "ab"] == [1, 0]
    assert [found[name]["p"] < 0.05 for name in "abc"] == [True, True, False]
    assert found["a"]["chance"] == pytest.approx(0.5, abs=0.02)
