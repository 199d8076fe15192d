from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.special import expit

from jaxsocial.nn.bilstm import BiLSTM
from jaxsocial.nn.dropout import dropout
from jaxsocial.nn.fused_bilstm import FusedBiLSTM

UNITS = 4
LENGTHS = np.array([6, 1, 3, 0])


def unrolled(params, direction, sequence):
    cell = hidden = np.zeros(UNITS)
    states = []
    for x in sequence:
        gates = x @ params["kernel"][direction] + params["bias"][direction, 0]
        i, f, g, o = np.split(gates + hidden @ params["recurrent"]["kernel"][direction], 4)
        cell = expit(f) * cell + expit(i) * np.tanh(g)
        hidden = expit(o) * np.tanh(cell)
        states.append(hidden)
    return hidden, np.reshape(states, (-1, UNITS))


def scanned(variables, vectors, tokens):
    return BiLSTM(UNITS).apply(variables, vectors[tokens], LENGTHS)


def fused(variables, vectors, tokens):
    return FusedBiLSTM(UNITS).apply(variables, vectors, tokens, LENGTHS)


both = pytest.mark.parametrize("encode", [scanned, fused])


@pytest.fixture(scope="module")
def case():
    rng = np.random.default_rng(0)
    vectors, tokens = rng.normal(size=(9, 5)), rng.integers(9, size=(4, 6))
    variables = jax.jit(BiLSTM(UNITS).init)(jax.random.key(0), vectors[tokens], LENGTHS)
    return jax.tree.map(np.asarray, variables), vectors, tokens


@both
def test_equals_an_unrolled_lstm_in_each_direction(case, encode):
    variables, vectors, tokens = case
    final, states = jax.jit(encode)(variables, vectors, tokens)
    for post, length in enumerate(LENGTHS):
        words = vectors[tokens[post, :length]]
        last, forward = unrolled(variables["params"], 0, words)
        first, backward = unrolled(variables["params"], 1, words[::-1])
        np.testing.assert_allclose(final[post], np.append(last, first), atol=1e-6)
        expected = np.hstack([forward, backward[::-1]])
        np.testing.assert_allclose(states[post, :length], expected, atol=1e-6)


@both
def test_padding_changes_neither_output_nor_gradient(case, encode):
    variables, vectors, tokens = case

    @jax.jit
    @jax.value_and_grad
    def squared(variables, tokens):
        return (encode(variables, jnp.asarray(vectors), tokens).final ** 2).sum()

    wider = np.pad(tokens, ((0, 0), (0, 5)))
    wider[np.arange(11) >= LENGTHS[:, None]] = 8
    plain, padded = (jax.tree.leaves(squared(variables, t)) for t in (tokens, wider))
    for a, b in zip(plain, padded, strict=True):
        np.testing.assert_allclose(a, b, atol=1e-6)


@both
def test_gradient_equals_finite_differences_of_the_unrolled_lstm(case, encode):
    variables, vectors, tokens = case
    rng, real = np.random.default_rng(1), np.arange(6) < LENGTHS[:, None]
    of_final, of_states = rng.normal(size=(4, 2 * UNITS)), rng.normal(size=(4, 6, 2 * UNITS))

    def loss(variables, vectors):
        final, states = encode(variables, vectors, tokens)
        return (final * of_final).sum() + (states * of_states * real[..., None]).sum()

    def reference(variables, vectors):
        total = 0
        for post, length in enumerate(LENGTHS):
            words = vectors[tokens[post, :length]]
            last, forward = unrolled(variables["params"], 0, words)
            first, backward = unrolled(variables["params"], 1, words[::-1])
            total += np.append(last, first) @ of_final[post]
            total += np.sum(np.hstack([forward, backward[::-1]]) * of_states[post, :length])
        return total

    gradients = jax.tree.leaves(jax.jit(jax.grad(loss, (0, 1)))(variables, vectors))
    leaves, tree = jax.tree.flatten((variables, vectors))
    for number, gradient in enumerate(gradients):
        move = 1e-6 * rng.normal(size=gradient.shape)
        up, down = (
            reference(
                *tree.unflatten(x + s * move if n == number else x for n, x in enumerate(leaves))
            )
            for s in (1, -1)
        )
        assert np.sum(np.asarray(gradient) * move) == pytest.approx((up - down) / 2, rel=1e-3)


def test_the_tuned_loop_has_the_scans_parameters_values_and_gradients_under_vmap(case):
    variables, vectors, tokens = case
    own = jax.jit(FusedBiLSTM(UNITS).init)(jax.random.key(0), vectors, tokens, LENGTHS)
    jax.tree.map(np.testing.assert_array_equal, own, variables)
    runs = jax.tree.map(lambda array: np.stack([array, -2 * array]), variables)
    real = (np.arange(6) < LENGTHS[:, None])[..., None]

    def loss(encode, variables, vectors):
        final, states = encode(variables, vectors, tokens)
        return jnp.sin(final).sum() + jnp.cos(states * real).sum(), (final, states * real)

    found, expected = (
        jax.jit(jax.vmap(jax.grad(partial(loss, encode), (0, 1), True), (0, None)))(runs, vectors)
        for encode in (fused, scanned)
    )
    jax.tree.map(partial(np.testing.assert_allclose, atol=1e-5), found, expected)


@pytest.mark.parametrize("rate", [0.0, 0.3, 0.9])
def test_dropout_drops_its_share_and_keeps_the_mean(rate):
    kept = np.asarray(dropout(jax.random.key(0), np.ones((301, 333)), rate, 0))
    assert np.mean(kept == 0) == pytest.approx(rate, abs=0.008)
    assert kept.mean() == pytest.approx(1, abs=0.03)
