"""`jaxsocial.nn` as a researcher would use it."""

import subprocess
import sys
from functools import partial

import jax
import jax.numpy as jnp
import jraph
import numpy as np
import pytest
from scipy.special import log_expit

from jaxsocial import nn
from jaxsocial.nn.fused_cbow import Blocks, fused_cbow_step
from jaxsocial.nn.fused_regulariser import pull_together
from jaxsocial.nn.windows import Windows
from tests.helpers import dense_adjacency, graph_of
from tests.nn.test_gat import dense_gat, random_params

RNG = np.random.default_rng(0)
TABLES = nn.CBOWTables(*(RNG.normal(0, 0.3, (rows, 8)).astype("f") for rows in (12, 12, 4)))
BATCH = nn.CBOWBatch(
    contexts=np.array([[1, 2, 2, -1], [5, 6, 7, 8]]),
    targets=np.array([3, 4]),
    negatives=np.array([[7, 8, 3, 9, 1], [0, 1, 2, 3, 5]]),
    authors=np.array([2, -1]),
)
close = partial(np.testing.assert_allclose, atol=1e-5)


def with_loops(pairs, nodes):
    adjacency = dense_adjacency(graph_of(pairs, nodes))
    receivers, senders = np.nonzero(adjacency | np.eye(nodes, dtype=bool))
    sizes = np.array([nodes]), np.array([len(senders)])
    features = RNG.normal(size=(nodes, 5)).astype("f")
    return jraph.GraphsTuple(features, None, receivers, senders, None, *sizes), adjacency


def test_importing_it_loads_no_heavy_library():
    program = "import sys, jaxsocial; jaxsocial.nn.gat; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], encoding="utf-8").split()
    assert "jraph" in loaded and not {"gensim", "matplotlib", "sklearn"} & set(loaded)


@pytest.mark.parametrize("padded_nodes", [9, 200])  # either way of summing
def test_the_gat_takes_batched_and_padded_graphs_under_jit_vmap_and_grad(padded_nodes):
    graphs = with_loops([(0, 1), (1, 2)], 4), with_loops([(0, 2)], 3)
    batch = jraph.pad_with_graphs(
        jraph.batch_np([graph for graph, _ in graphs]), padded_nodes, 20, 3
    )
    runs = [random_params(RNG) for _ in range(2)]

    def loss(params):
        nodes, _ = nn.gat(params, batch)
        return nodes[:7].sum(), nodes[:7]

    stacked = jax.tree.map(lambda *arrays: np.stack(arrays), *runs)
    gradients, found = jax.jit(jax.vmap(jax.grad(loss, has_aux=True)))(stacked)

    def reference(params):
        return np.vstack([dense_gat(params, one.nodes, edges)[0] for one, edges in graphs])

    close(found, [reference(params) for params in runs])
    move = 1e-6 * RNG.normal(size=runs[0].attention.shape)
    up, down = (reference(runs[0]._replace(attention=runs[0].attention + m)) for m in (move, -move))
    assert np.sum(gradients.attention[0] * move) == pytest.approx((up - down).sum() / 2, rel=1e-3)


def test_the_module_owns_the_functions_parameters():
    graph, adjacency = with_loops([(0, 1), (1, 2)], 4)
    (nodes, weights), variables = jax.jit(nn.GraphAttention(4, 3).init_with_output)(
        jax.random.key(0), graph
    )
    params = nn.GATParams(**jax.tree.map(np.asarray, variables["params"]))
    close(nodes, dense_gat(params, graph.nodes, adjacency)[0])
    assert weights.shape == (8, 3)
    with pytest.raises(ValueError, match=r"must be \[nodes, 5\]"):
        nn.gat(params, graph._replace(nodes=graph.nodes[:, :2]))


def test_the_cbow_loss_is_eq_1_and_its_step_lowers_it():
    words, outputs, users = TABLES
    first, second = words[[1, 2, 2]].mean(0) + users[2], words[5:9].mean(0)
    expected = -sum(
        log_expit(h @ outputs[target]) + log_expit(-outputs[negatives] @ h).sum()
        for h, target, negatives in ((first, 3, [7, 8, 9, 1]), (second, 4, [0, 1, 2, 3, 5]))
    )
    steps = jax.jit(jax.vmap(nn.cbow_step, (None, None, 0)))(TABLES, BATCH, jnp.array([0, 0.1]))
    close(steps[1], [expected] * 2)
    same, lower = jax.jit(jax.vmap(nn.cbow_loss, (0, None)))(steps[0], BATCH)
    assert lower < same == pytest.approx(expected)


def test_the_fused_cbow_step_is_the_plain_one():
    """Apart from word2vec's habit of giving each of the three context words the whole move."""
    blocks = Blocks(*jnp.array([[[0, 1, 2, 3, 2, 5]], [[0, 0, 0, 0, 0, 1]], [[2, 2, 2, 2, 2, 1]]]))
    reach, one = jnp.array([[0, 0, 0, 2, 0, 0]]), jax.tree.map(lambda array: array[:1], BATCH)
    fused, (loss, _) = jax.jit(
        lambda t: fused_cbow_step(
            t, blocks, Windows(blocks.documents, reach, 3), one.negatives, 5, 0.05
        )
    )(TABLES)
    plain, expected_loss = jax.jit(nn.cbow_step)(TABLES, one, 0.05)
    close(loss, expected_loss)
    jax.tree.map(
        close, fused, plain._replace(words=TABLES.words + 3 * (plain.words - TABLES.words))
    )


def test_the_regulariser_is_eq_2_and_the_fused_step_follows_its_gradient():
    users = jnp.array([[0.0, 0.0], [3.0, 4.0], [3.0, 0.0]])
    assert nn.social_regulariser(users, np.array([[0, 1], [1, 2]])) == (25 + 16) / 2
    walks = np.array([[0, 1, 2, 2], [2, 0, 1, 0]])
    gradient = jax.jit(jax.grad(nn.social_regulariser))(users, walks)
    moved = jax.jit(pull_together, static_argnums=3)(users, walks, 1e-4, 1)
    np.testing.assert_allclose(moved - users, -1e-4 * gradient, rtol=0.01)
    bounded = jax.jit(jax.vmap(nn.bound_norms, (0, None, None)))(users, 3.5, 4.0)
    close(bounded, [[0, 0], [2.4, 3.2], [3.5, 0]])
    assert np.isfinite(jax.jit(jax.grad(lambda u: nn.bound_norms(u, 1, 2).sum()))(users)).all()


def test_the_three_walks_under_jit_and_vmap():
    """On the path 0–1–2, with 3 and 4 also at 2, a walk from 0 goes to 1, and then to 0 or 2."""
    graph = nn.WalkGraph.from_edges([0, 1, 2, 2, 1], [1, 2, 3, 4, 0], nodes=5)
    starts, bias = np.zeros(10_000, int), nn.Bias.by_degree(graph, beta=0.5)
    end, middle = 4 / 3.4, 4 / 5.4  # Eq. 8, for degrees 1 and 3 about a mean of 1.6
    for walk, goes_back in (
        (nn.first_order_walks, 1 / 2),
        (partial(nn.second_order_walks, p=0.25, q=2), 4 / 4.5),
        (partial(nn.biased_walks, bias=bias, p=0.5, alpha=0), 2 * end / (2 * end + middle)),
    ):
        draw = jax.jit(jax.vmap(partial(walk, length=3), (0, None, None)))
        walks = np.asarray(draw(jax.random.split(jax.random.key(0)), graph, starts))
        assert (walks[..., :2] == [0, 1]).all() and np.any(walks[0] != walks[1])
        assert np.mean(walks[..., 2] == 0) == pytest.approx(goes_back, abs=0.012)
    with pytest.raises(ValueError, match="between 0 and 4"):
        nn.WalkGraph.from_edges([0], [5], nodes=5)
