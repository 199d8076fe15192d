import jax
import numpy as np
import pytest
from scipy.special import softmax

from jaxsocial.graph.neighbourhoods import neighbourhoods
from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.nn.gat import GATParams, gat
from tests.helpers import dense_adjacency, graph_of


def dense_gat(params, h, adjacency):
    """Eq. 2 and 3 as printed: concatenate, score, normalise, project each neighbour, sum."""
    count = len(h)
    pairs = np.concatenate(np.broadcast_arrays(h[:, None], h[None]), axis=2)
    heads, weights = [], []
    for a, w, b in zip(params.attention.T, params.kernel, params.bias, strict=True):
        scores = pairs @ a
        scores = np.where(scores > 0, scores, 0.2 * scores)
        alpha = softmax(np.where(adjacency | np.eye(count, dtype=bool), scores, -np.inf), axis=1)
        heads.append(np.maximum(alpha @ (h @ w + b), 0))
        weights.append(alpha)
    return np.concatenate(heads, axis=1), np.stack(weights, axis=2)


def random_params(rng, size=5, heads=3, units=4):
    shapes = (2 * size, heads), (heads, size, units), (heads, units)
    return GATParams(*(rng.normal(size=shape) for shape in shapes))


@pytest.mark.parametrize(("seed", "users"), [(0, 12), (1, 12), (2, 500)])  # either way of summing
def test_equals_dense_equations_on_a_batchs_neighbourhoods(seed, users):
    rng = np.random.default_rng(seed)
    # Repeats, loops, and an isolated user.
    graph = graph_of(rng.integers(users - 1, size=(2 * users, 2)), users=users)
    h, params = rng.normal(size=(users, 5)), random_params(rng)
    authors = np.append(np.arange(0, users - 1, 3), users - 1)
    around = neighbourhoods(graph, authors)

    updated, alpha = jax.jit(gat, static_argnums=2)(
        params, around._replace(nodes=h[around.nodes]), len(authors)
    )

    expected, expected_alpha = dense_gat(params, h, dense_adjacency(graph))
    np.testing.assert_allclose(updated, expected[authors], atol=1e-5)
    edges = around.nodes[around.receivers], around.nodes[around.senders]
    np.testing.assert_allclose(alpha, expected_alpha[edges], atol=1e-6)
    assert len(alpha) == graph.degrees[authors].sum() + len(authors)


def test_unknown_author_has_only_a_self_loop():
    around = neighbourhoods(graph_of([(0, 1), (1, 2)]), np.array([UNKNOWN_USER, 1]))
    assert around.nodes.tolist() == [UNKNOWN_USER, 1, 0, 2]
    assert sorted(zip(around.receivers, around.senders, strict=True)) == [
        (0, 0),
        (1, 1),
        (1, 2),
        (1, 3),
    ]
