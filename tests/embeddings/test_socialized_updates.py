"""Single updates against the sequential algorithm, and Eq. 8 to 10."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxsocial.embeddings.config import SocializedConfig
from jaxsocial.embeddings.social_pairs import METHODS, SocialPairs
from jaxsocial.embeddings.socialized_step import Fixed, Program, Trial, draw_walks
from jaxsocial.nn.cbow import CBOWTables
from jaxsocial.nn.fused_cbow import Blocks, fused_cbow_step
from jaxsocial.nn.fused_regulariser import bound_moved_norms, pull_together
from jaxsocial.nn.regulariser import bias_coefficient
from jaxsocial.nn.walks import Bias, WalkGraph
from jaxsocial.nn.windows import Windows
from tests.embeddings.sequential import Sequential
from tests.helpers import dense_adjacency, graph_of

# Degrees 4, 2, 2, 2, 1, 1 and 0: the mean is 12/7.
GRAPH = graph_of([(0, 1), (0, 2), (0, 3), (0, 4), (1, 2), (3, 5)], users=7)


def random_tables(seed):
    rng = np.random.default_rng(seed)
    return [rng.normal(0, 0.3, (rows, 8)).astype(np.float32) for rows in (12, 12, 4)]


def pairs_of(method, authors, **settings):
    config = SocializedConfig(**settings)
    return SocialPairs(METHODS[method], config, GRAPH, np.ones(7, bool), np.array(authors))


@pytest.mark.parametrize("seed", range(3))
def test_one_word_update_is_the_sequential_one(seed):
    tables, negatives = random_tables(seed), [7, 8, 3, 9, 1]
    reference = Sequential(*tables, r1=0.1, r2=0.25)
    expected_loss = reference.word_update([1, 2, 2], 3, negatives, author=2, rate=0.05)

    # Only the word 3 has a window. It reaches the word 5 too, which is another document's.
    blocks = Blocks(*jnp.array([[[0, 1, 2, 3, 2, 5]], [[0, 0, 0, 0, 0, 1]], [[2, 2, 2, 2, 2, 1]]]))
    windows = Windows(blocks.documents, jnp.array([[0, 0, 0, 2, 0, 0]]), widest=3)
    (words, outputs, users), (loss, targets) = fused_cbow_step(
        CBOWTables(*map(jnp.asarray, tables)), blocks, windows, jnp.array([negatives]), 5, 0.05
    )
    users = bound_moved_norms(users, jnp.array([2]), 0.1, 0.25)
    np.testing.assert_allclose(words, reference.words, atol=1e-7)
    np.testing.assert_allclose(outputs, reference.outputs, atol=1e-7)
    np.testing.assert_allclose(users, reference.users, atol=1e-7)
    assert (loss, targets) == (pytest.approx(expected_loss), 1)


@pytest.mark.parametrize("times", [1, 2])
@pytest.mark.parametrize("pull", [0.0, 0.003, 0.4])
def test_one_pair_update_is_the_sequential_one(pull, times):
    tables = random_tables(0)
    reference = Sequential(*tables, r1=0, r2=np.inf)
    for _ in range(times):
        reference.pair_update(1, 3, pull)
    # Padding, and a user paired with itself, move nothing.
    paths = jnp.array([[1, 3], [-1, -1], [1, 1]])
    moved = pull_together(jnp.asarray(tables[2]), paths, jnp.float32(pull), times)
    np.testing.assert_allclose(moved, reference.users, atol=1e-7)


def test_a_gently_pulled_walk_moves_as_its_pairs_do_in_turn():
    tables, walk = random_tables(1), [0, 1, 0, 0, 2, 3, 2, 1]
    reference = Sequential(*tables, r1=0, r2=np.inf)
    for step in np.repeat(range(len(walk) - 1), 2):
        reference.pair_update(walk[step], walk[step + 1], 0.001)
    moved = pull_together(jnp.asarray(tables[2]), jnp.array([walk]), jnp.float32(0.001), 2)
    np.testing.assert_allclose(moved - tables[2], reference.users - tables[2], atol=5e-5)


@pytest.mark.parametrize("moved", [[0, 1, 2], [0, 1, 2, 3, 3]])
def test_norms_are_brought_within_bounds(moved):
    users = jnp.array([[3.0, 4.0], [0.03, 0.04], [0.0, 0.0], [0.0, 0.2]])
    bounded = bound_moved_norms(users, jnp.array(moved), 0.1, 0.25)
    np.testing.assert_allclose(bounded, [[0.15, 0.2], [0.06, 0.08], [0, 0], [0, 0.2]], rtol=1e-6)


@pytest.mark.parametrize("widest", [1, 5, 32])
def test_windows_stay_in_their_document_and_padding_is_in_none(widest):
    rng = np.random.default_rng(widest)
    documents = np.array([[4] * 9 + [2] * 3 + [7], [7] * 10 + [-1] * 3])
    reach, values = rng.integers(1, widest + 1, (2, 13)), rng.normal(size=(2, 13, 3))
    in_context = np.zeros((2, 13, 13))
    for block, target, other in np.ndindex(2, 13, 13):
        together = documents[block, target] == documents[block, other] >= 0
        in_context[block, target, other] = (
            together and 0 < abs(target - other) <= reach[block, target]
        )

    @jax.jit
    def sums(documents, reach, values):
        windows = Windows(documents, reach, widest)
        return windows.over_contexts(windows.widened(values)), windows.over_targets(values)

    expected = in_context @ values, in_context.swapaxes(1, 2) @ values
    np.testing.assert_allclose(sums(documents, reach, values), expected, atol=1e-5)


def test_bias_coefficient():
    np.testing.assert_allclose(bias_coefficient(np.array([0, 10, 35]), 10, 0.5), [5 / 3, 1, 0.5])


@pytest.mark.parametrize(
    ("method", "counts"),
    [
        ("w2v", [0, 0, 0, 0, 0]),
        ("swe", [4, 2, 1, 0, 0]),
        ("srw", [10, 10, 10, 0, 0]),
        ("brw", [6, 9, 12, 0, 0]),  # ⌊10 · 30 / (7·degree + 18)⌋
    ],
)
def test_each_document_brings_its_walks_or_pairs(method, counts):
    authors, order = [0, 1, 5, 6, -1], np.array([2, 4, 0, 3, 1])
    taken = pairs_of(method, authors).schedule(order).take(np.arange(40))
    expected = np.repeat(np.take(authors, order), np.take(counts, order))
    assert taken[:, 0].tolist() == [*expected, *[-1] * (40 - len(expected))]
    if method == "swe":
        assert taken[:7, 1].tolist() == [3, 1, 2, 3, 4, 0, 2]


@pytest.mark.parametrize("alpha", [0.12, 0.9])
def test_brw_restarts_and_steps_as_eq_7_and_10_say(alpha):
    phi, draws = pairs_of("brw", []).phi, 20_000
    fixed = Fixed(None, WalkGraph.of(GRAPH), Bias.of(GRAPH, phi))
    trial = Trial(0, 0, p=0.5, q=1, alpha=alpha, r1=0, r2=1)
    starts = jnp.repeat(jnp.array([[0], [5], [-1]]), draws, axis=1)
    walks = np.asarray(
        draw_walks(jax.random.key(0), Program(5, 5, 3, 1.0, True), trial, fixed, starts)
    )
    assert (walks[2] == -1).all()
    for start, own in zip((0, 5), walks, strict=False):
        restart = min(alpha * 30 / (7 * GRAPH.degrees[start] + 18), 1)
        onward = dense_adjacency(GRAPH)[start] / (7 * GRAPH.degrees + 18)
        expected = restart * (np.arange(7) == start) + (1 - restart) * onward / onward.sum()
        np.testing.assert_allclose(np.bincount(own[:, 1], minlength=7) / draws, expected, atol=0.01)
        # After a restart a walk begins anew.
        anew = own[own[:, 1] == start, 2]
        np.testing.assert_allclose(np.bincount(anew, minlength=7) / len(anew), expected, atol=0.04)
