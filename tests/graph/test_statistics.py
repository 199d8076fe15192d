import numpy as np
import pytest

from jaxsocial.graph.statistics import graph_statistics, homophily
from jaxsocial.graph.user_graph import UNKNOWN_USER, UserGraph
from tests.helpers import graph_of


def test_repeats_directions_and_loops_count_once():
    graph = graph_of([(0, 1), (1, 0), (0, 1), (2, 2), (1, 2), (3, 4)], users=6)
    assert graph_statistics(graph) == {
        "nodes": 6,
        "edges": 3,
        "density": 0.2,
        "components": 3,
        "isolated": 1,
        "mean_degree": 1.0,
        "max_degree": 2,
        "types": {},
    }


def test_order_of_the_edge_list_changes_nothing():
    one = UserGraph.from_pairs(["b", "a", "c"], np.array([[0, 1], [0, 2]]))
    other = UserGraph.from_pairs(["c", "b", "a"], np.array([[0, 1], [2, 1]]))
    assert one.users == other.users
    assert one.neighbours.tolist() == other.neighbours.tolist() == [1, 0, 2, 1]


def test_homophily_uses_majority_labels_and_skips_silent_users():
    graph = graph_of([(0, 1), (1, 2), (2, 3), (3, 4)])
    authors = np.array([0, 0, 0, 1, 2, 3, UNKNOWN_USER])
    measured = homophily(graph, authors, np.array([1, 1, 0, 1, 1, 0, 0]))
    assert measured["labelled_edges"] == 3
    assert measured["homophily"] == pytest.approx(2 / 3)
    assert measured["chance_homophily"] == pytest.approx((5 / 6) ** 2 + (1 / 6) ** 2)
