import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

from jaxsocial.nn.walks import Bias, WalkGraph, random_walks
from tests.helpers import dense_adjacency, graph_of

# A triangle, a hub, a dead end (6) and an isolated user (7).
GRAPH = graph_of([(0, 1), (1, 2), (0, 2), (2, 3), (2, 4), (3, 4), (2, 5), (5, 6)], users=8)
ADJACENT = dense_adjacency(GRAPH)
WEIGHTS = np.array([1.0, 2.0, 0.3, 1.5, 0.7, 3.0, 1.0, 1.0])
walk = jax.jit(random_walks, static_argnames=("length", "rejects"))


def sample(p=1.0, q=1.0, bias=None, restart=0.0):
    starts = jnp.tile(jnp.arange(8), 4000)
    return np.asarray(walk(jax.random.key(0), WalkGraph.of(GRAPH), starts, 5, p, q, bias, restart))


def assert_drawn_from(drawn, weights):
    counts = np.bincount(drawn, minlength=len(weights))
    assert not counts[weights == 0].any()
    if np.count_nonzero(weights) > 1:
        expected = weights[weights > 0] / weights.sum() * len(drawn)
        assert stats.chisquare(counts[weights > 0], expected).pvalue > 1e-4


@pytest.mark.parametrize("biased", [False, True])
@pytest.mark.parametrize(("p", "q"), [(1.0, 1.0), (0.25, 1.0), (4.0, 0.5), (0.1, 3.0), (0.3, 0.5)])
def test_transitions_have_their_exact_probabilities(p, q, biased):
    phi = WEIGHTS if biased else np.ones(8)
    walks = sample(p, q, Bias.of(GRAPH, phi) if biased else None)
    for start in range(7):
        assert_drawn_from(walks[walks[:, 0] == start, 1], ADJACENT[start] * phi)
    triples = np.concatenate([walks[:, i : i + 3] for i in range(3)])
    for t, v in zip(*GRAPH.directed_edges(), strict=True):
        pi = np.where(np.arange(8) == t, 1 / p, np.where(ADJACENT[t], 1, 1 / q))
        following = triples[(triples[:, 0] == t) & (triples[:, 1] == v), 2]
        assert_drawn_from(following, ADJACENT[v] * pi * phi)


@pytest.mark.parametrize("biased", [False, True])
@pytest.mark.parametrize("p", [0.25, 1.0])
def test_walks_that_need_no_rejection_are_the_same_without_its_loop(p, biased):
    bias = Bias.of(GRAPH, WEIGHTS) if biased else None
    walking = jax.random.key(0), WalkGraph.of(GRAPH), jnp.tile(jnp.arange(8), 4000), 5
    without = walk(*walking, p, 1.0, bias, 0.1, rejects=False)
    np.testing.assert_array_equal(without, sample(p, 1.0, bias, 0.1))


def test_isolated_user_stays_put_and_nobody_reaches_them():
    walks = sample()
    assert np.array_equal(walks == 7, np.repeat(walks[:, :1] == 7, 5, axis=1))


def test_graph_without_edges():
    walks = walk(jax.random.key(0), WalkGraph.of(graph_of([], users=3)), jnp.arange(3), 4)
    assert walks.tolist() == [[0] * 4, [1] * 4, [2] * 4]


def test_walk_memory_is_linear_in_the_edges_of_a_hub():
    star = graph_of([(0, leaf) for leaf in range(1, 30_001)])
    graph = WalkGraph.of(star)
    assert sum(array.size for array in jax.tree.leaves(graph)) < 4 * star.edge_count
    walks = np.asarray(walk(jax.random.key(0), graph, jnp.zeros(50, jnp.int32), 6, 0.5, 2.0))
    assert (walks[:, ::2] == 0).all() and (walks[:, 1::2] > 0).all()


@pytest.mark.parametrize(("p", "q"), [(1.0, 1.0), (0.25, 2.0)])
def test_walks_follow_the_weights_of_edges(p, q):
    weights = ADJACENT * np.random.default_rng(0).uniform(0.2, 3, (8, 8))
    weights[2, 0] = weights[3, 2] = 0
    bias = Bias.of_edges(GRAPH, weights[GRAPH.directed_edges()], weights.sum(axis=1))
    walks = sample(p, q, bias)
    for t, v in zip(*np.nonzero(weights), strict=True):
        pi = np.where(np.arange(8) == t, 1 / p, np.where(ADJACENT[t], 1, 1 / q))
        assert_drawn_from(walks[(walks[:, 0] == t) & (walks[:, 1] == v), 2], weights[v] * pi)
