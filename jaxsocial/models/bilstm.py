"""The linguistic module (paper A §3.2): a BiLSTM whose two directions step together."""

from functools import partial
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp


class LSTMState(NamedTuple):
    cell: jax.Array
    hidden: jax.Array


class Encoding(NamedTuple):
    final: jax.Array  # [sequences, 2 * units]: each direction's last state
    states: jax.Array  # [sequences, steps, 2 * units]; meaningless past a sequence's length


# Recomputing the gates in the backward pass is quicker than storing them for every step.
@partial(jax.checkpoint, prevent_cse=False)
def lstm_update(gates: jax.Array, state: LSTMState, active: jax.Array) -> LSTMState:
    """c′ = σ(f)·c + σ(i)·tanh(g) and h′ = σ(o)·tanh(c′). Padding leaves the state as it is."""
    i, f, g, o = jnp.split(gates, 4, axis=-1)
    cell = _sigmoid(f) * state.cell + _sigmoid(i) * jnp.tanh(g)
    hidden = _sigmoid(o) * jnp.tanh(cell)
    return LSTMState(jnp.where(active, cell, state.cell), jnp.where(active, hidden, state.hidden))


def _sigmoid(x: jax.Array) -> jax.Array:
    """XLA's tanh is quicker on a CPU than its logistic function."""
    return 0.5 * jnp.tanh(0.5 * x) + 0.5


def _uniform(key: jax.Array, shape: tuple[int, ...]) -> jax.Array:
    bound = (shape[-1] // 4) ** -0.5
    return jax.random.uniform(key, shape, minval=-bound, maxval=bound)


def _gate_bias(_: jax.Array, shape: tuple[int, ...]) -> jax.Array:
    """Units start with memories of 4 to 150 tokens, so that the last state knows the whole post.

    A long memory takes less of each token, which keeps the cells' spread alike.
    """
    forget = jnp.linspace(1, 5, shape[-1] // 4)
    return jnp.broadcast_to(jnp.concatenate([(1 - forget) / 2, forget, *[0 * forget] * 2]), shape)


class _Step(nn.Module):
    @nn.compact
    def __call__(
        self, state: LSTMState, step: tuple[jax.Array, jax.Array]
    ) -> tuple[LSTMState, jax.Array]:
        projected, active = step
        units = state.hidden.shape[-1]
        kernel = self.param("kernel", _uniform, (2, units, 4 * units))
        gates = projected + jnp.einsum("dbh,dhg->dbg", state.hidden, kernel)
        state = lstm_update(gates, state, active)
        return state, state.hidden


class BiLSTM(nn.Module):
    units: int

    @nn.compact
    def __call__(self, vectors: jax.Array, tokens: jax.Array, lengths: jax.Array) -> Encoding:
        """Reads `vectors[tokens]`, where `tokens` is [sequences, steps] and padded on the right.

        Each distinct vector is projected once, outside the scan.
        """
        sequences, steps = tokens.shape
        kernel = self.param("kernel", _uniform, (2, vectors.shape[-1], 4 * self.units))
        bias = self.param("bias", _gate_bias, (2, 1, 4 * self.units))
        projected = jnp.einsum("ve,deg->dvg", vectors, kernel) + bias

        def both_ways(per_token: jax.Array) -> jax.Array:
            return jnp.stack([per_token.T, per_token.T[::-1]], axis=1)

        inputs = projected[jnp.arange(2)[:, None], both_ways(tokens)]
        active = both_ways(jnp.arange(steps) < lengths[:, None])[..., None]
        zeros = jnp.zeros((2, sequences, self.units))
        scan = nn.scan(_Step, variable_broadcast="params", split_rngs={"params": False})
        last, hidden = scan(name="recurrent")(LSTMState(zeros, zeros), (inputs, active))
        return Encoding(
            final=jnp.concatenate([last.hidden[0], last.hidden[1]], axis=-1),
            states=jnp.concatenate([hidden[:, 0], hidden[::-1, 1]], axis=-1).swapaxes(0, 1),
        )
