"""Paper A's linguistic module (§3.2): a BiLSTM that runs both directions in one scan."""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

_UNROLLED_STEPS = 4  # on a GPU, each turn of a loop costs kernels of its own


class Encoding(NamedTuple):
    final: Float[Array, "sequences 2*units"]  # each direction's last state
    states: Float[Array, "sequences steps 2*units"]  # 0 past a sequence's length


class LSTMState(NamedTuple):
    cell: Float[Array, "*batch units"]
    hidden: Float[Array, "*batch units"]


def lstm_update(gates: Float[Array, "*batch 4*units"], state: LSTMState) -> LSTMState:
    """Computes the LSTM update c′ = σ(f)·c + σ(i)·tanh(g) and h′ = σ(o)·tanh(c′)."""
    i, f, g, o = jnp.split(gates, 4, axis=-1)
    cell = nn.sigmoid(f) * state.cell + nn.sigmoid(i) * jnp.tanh(g)
    return LSTMState(cell, nn.sigmoid(o) * jnp.tanh(cell))


class BiLSTM(nn.Module):
    """A bidirectional LSTM with `units` hidden units in each direction."""

    units: int

    @nn.compact
    def __call__(
        self,
        inputs: Float[Array, "sequences steps features"],
        lengths: Int[Array, " sequences"] | None = None,
    ) -> Encoding:
        """Encodes sequences that are padded on the right. An empty sequence gives zeros."""
        sequences, steps, features = inputs.shape
        lengths = jnp.full(sequences, steps) if lengths is None else jnp.asarray(lengths)
        present = jnp.arange(steps)[:, None] < lengths
        kernel, bias = input_params(self, features, self.units)
        inputs = jnp.where(present.T[..., None], inputs, 0)
        forward, backward = jnp.einsum("stf,dfg->dtsg", inputs, kernel) + bias[:, None]
        by_step = jnp.stack([forward, backward[::-1]], 1), jnp.stack([present, present[::-1]], 1)
        zeros = jnp.zeros((2, sequences, self.units), forward.dtype)
        scan = nn.scan(
            _Step, variable_broadcast="params", split_rngs={"params": False}, unroll=_UNROLLED_STEPS
        )
        last, hidden = scan(name="recurrent")(LSTMState(zeros, zeros), *by_step)
        states = jnp.concatenate([hidden[:, 0], hidden[::-1, 1]], axis=-1) * present[..., None]
        return Encoding(jnp.concatenate(last.hidden, axis=-1), states.swapaxes(0, 1))


class _Step(nn.Module):
    @nn.compact
    def __call__(
        self,
        state: LSTMState,
        projected: Float[Array, "2 sequences 4*units"],
        present: Bool[Array, "2 sequences"],
    ) -> tuple[LSTMState, Float[Array, "2 sequences units"]]:
        kernel = recurrent_kernel(self, state.hidden.shape[-1])
        updated = lstm_update(projected + state.hidden @ kernel, state)
        state = jax.tree.map(
            lambda new, old: jnp.where(present[..., None], new, old), updated, state
        )
        return state, state.hidden


def input_params(module: nn.Module, features: int, units: int) -> tuple[jax.Array, jax.Array]:
    """Declares both directions' input kernel and bias. The gates are in the order i, f, g, o."""
    kernel = module.param("kernel", _uniform_init, (2, features, 4 * units))
    return kernel, module.param("bias", lambda _: jnp.tile(initial_gate_bias(units), (2, 1, 1)))


def recurrent_kernel(module: nn.Module, units: int) -> jax.Array:
    return module.param("kernel", _uniform_init, (2, units, 4 * units))


def _uniform_init(key: jax.Array, shape: tuple[int, ...]) -> jax.Array:
    bound = (shape[-1] // 4) ** -0.5
    return jax.random.uniform(key, shape, minval=-bound, maxval=bound)


def initial_gate_bias(units: int) -> np.ndarray:
    """Sets the gates for memories of 4 to 150 tokens, so the last state reflects the whole post.

    A unit with a longer memory has a smaller input gate, so that all cells have a similar variance.
    """
    forget = np.linspace(1, 5, units, dtype=np.float32)
    return np.concatenate([(1 - forget) / 2, forget, *[0 * forget] * 2])
