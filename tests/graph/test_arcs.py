import numpy as np
import pytest

from jaxsocial.data.config import DataConfig
from jaxsocial.data.reads import Reads
from jaxsocial.errors import InputError
from jaxsocial.graph.arcs import Arcs, arc_weights_of, transition_weights
from jaxsocial.study.data import StudyData
from tests.helpers import data_of, graph_of, two_camps, write_corpus


def read_arc_weights(folder, edges):
    (write_corpus(folder, two_camps()[0]) / "edges.csv").write_text(edges)
    corpus = StudyData.load(DataConfig(data=str(folder)), reads=Reads.WEIGHTS).dataset
    users = np.array(corpus.graph.users)[np.stack(corpus.graph.directed_edges(), axis=1)]
    return {
        tuple(pair): out
        for pair, (out, _) in zip(users.tolist(), corpus.network.arc_weights, strict=True)
        if out
    }


def test_weights_as_people_write_them(tmp_path):
    rows = "Source;Target; WEIGHT\nu1;u2;0,5\nu1;u2;0.5\n\nu2;u1;2\nu2;u1;1e1\nu3;u1;\nu3;u3;7\n"
    assert read_arc_weights(tmp_path, rows) == {
        ("u1", "u2"): 0.5,
        ("u2", "u1"): 12,
        ("u3", "u1"): 1,
    }


def test_rows_without_a_weight_count_as_interactions(tmp_path):
    rows = "source,target\nu1,u2\nu1,u2\nu2,u1\nu1,u2\n"
    assert read_arc_weights(tmp_path, rows) == {("u1", "u2"): 3, ("u2", "u1"): 1}


def test_each_posts_link_counts_but_a_post_that_is_listed_again_does_not():
    posts = [post | {"to": "u1" * (post["author"] == "u0")} for post in two_camps(posts=360)[0]]
    data = data_of([*posts, posts[0]], None, Reads.WEIGHTS, edge_columns="to")
    assert data.corpus.arc_weights.tolist() == [[3, 0], [0, 3]]


@pytest.mark.parametrize("weight", ["1,000", "-1", "inf", "high"])
def test_a_doubtful_weight_is_refused_with_its_line(tmp_path, weight):
    with pytest.raises(InputError, match="line 3: the weight"):
        read_arc_weights(tmp_path, f"source;target;weight\nu1;u2;1\nu2;u3;{weight}\n")


def test_a_directed_walk_follows_arcs_and_turns_back_only_at_a_dead_end():
    pairs = np.array([(0, 1), (1, 2), (3, 2)])
    graph = graph_of(pairs)
    arc_weights = arc_weights_of(graph, Arcs(*pairs.T, np.array([2.0, 3.0, 5.0])))
    assert transition_weights(graph, arc_weights, True, True).tolist() == [2, 0, 3, 3, 5, 5]
    assert transition_weights(graph, arc_weights, True, False).tolist() == [2, 2, 3, 3, 5, 5]
    assert transition_weights(graph, arc_weights, False, True).tolist() == [1, 0, 1, 1, 1, 1]
