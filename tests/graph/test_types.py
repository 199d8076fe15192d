import numpy as np
import pytest

from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.graph.vicinity import near
from tests.helpers import graph_of, read
from tests.jobs import POSTS


def arcs_of(graph):
    pairs, types = graph.arcs()
    return {(a, b, graph.types[one]) for (a, b), one in zip(pairs.tolist(), types, strict=True)}


@pytest.mark.parametrize("seed", range(3))
def test_a_graph_keeps_each_arcs_type_and_direction_and_is_their_union(seed):
    rng, names = np.random.default_rng(seed), list("abcde")
    pairs, types = rng.integers(40, size=(300, 2)), rng.integers(5, size=300)
    graph = UserGraph.from_pairs([f"{n:06}" for n in range(40)], pairs, names, types)
    given = {
        (a, b, names[one]) for (a, b), one in zip(pairs.tolist(), types, strict=True) if a != b
    }
    assert arcs_of(graph) == arcs_of(UserGraph.restore(graph.state())) == given
    assert np.array_equal(graph.neighbours, graph_of(pairs, 40).neighbours)


def test_types_are_read_in_any_spelling_and_the_rarest_count_as_one():
    written = ["Follow", " follow", "RETWEET", "", "NA", *(f"kind{n:02}" for n in range(20))]
    edges = [{"source": "u0", "target": f"u{n + 1}", "Type": one} for n, one in enumerate(written)]
    dataset, notes = read(POSTS, edges=edges + edges[2:3])
    found = [name for _, _, name in arcs_of(dataset.graph)]
    assert [found.count(name) for name in ("follow", "retweet", "other")] == [2, 1, 10]
    assert "22 types of edge, and the 8 rarest count as one" in notes


def test_near_the_authors_are_only_those_who_link_them():
    shared, leaf, beyond, chain = [(0, 2), (1, 2)], (0, 3), (3, 4), [(0, 5), (5, 6), (6, 1)]
    kept = near(graph_of([*shared, leaf, beyond, *chain]), np.array([0, 1]))
    assert np.flatnonzero(kept).tolist() == [0, 1, 2, 5, 6]
