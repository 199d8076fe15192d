"""The linguistic module (paper A §3.2): a BiLSTM whose two directions step together."""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from jaxsocial.nn.fused_lstm import fused_lstm, gate_scales


class Encoding(NamedTuple):
    final: jax.Array  # [sequences, 2 * units]: each direction's last state
    states: jax.Array  # [sequences, steps, 2 * units]; meaningless past a sequence's length


def _uniform(key: jax.Array, shape: tuple[int, ...]) -> jax.Array:
    bound = (shape[-1] // 4) ** -0.5
    return jax.random.uniform(key, shape, minval=-bound, maxval=bound)


def initial_gate_bias(units: int) -> np.ndarray:
    """Units start with memories of 4 to 150 tokens, so that the last state knows the whole post.

    A long memory takes less of each token, which keeps the cells' spread alike.
    """
    forget = np.linspace(1, 5, units, dtype=np.float32)
    return np.concatenate([(1 - forget) / 2, forget, *[0 * forget] * 2])


class _Recurrent(nn.Module):
    @nn.compact
    def __call__(self, units: int) -> jax.Array:
        return self.param("kernel", _uniform, (2, units, 4 * units))


class BiLSTM(nn.Module):
    units: int

    @nn.compact
    def __call__(self, vectors: jax.Array, tokens: jax.Array, lengths: jax.Array) -> Encoding:
        """Reads `vectors[tokens]`, where `tokens` is [sequences, steps] and padded on the right.

        Each distinct vector is projected once, outside the loop.
        """
        steps, gates, scales = tokens.shape[1], 4 * self.units, gate_scales(self.units)
        kernel = self.param("kernel", _uniform, (2, vectors.shape[-1], gates))
        bias = self.param("bias", lambda _: jnp.tile(initial_gate_bias(self.units), (2, 1, 1)))
        weights = (jnp.concatenate([kernel, bias], axis=1) * scales).swapaxes(0, 1)
        # A column of ones takes the bias. A last row of zeros is what padding reads.
        extended = jnp.pad(jnp.pad(vectors, ((0, 0), (0, 1)), constant_values=1), ((0, 1), (0, 0)))
        projected = (extended @ jax.lax.collapse(weights, 1)).reshape(-1, gates)

        tokens = jnp.where(jnp.arange(steps) < lengths[:, None], tokens, len(vectors))
        rows = jnp.stack([2 * _rolled(tokens, -lengths).T, 2 * tokens.T[::-1] + 1])
        # An accelerator is quicker with a loop whose length is known when it compiles.
        first = jax.lax.platform_dependent(
            steps - lengths.max(), cpu=lambda unused: unused, default=jnp.zeros_like
        )
        last, before = fused_lstm(
            projected, _Recurrent(name="recurrent")(self.units) * scales, rows, first
        )
        onward, back = jnp.concatenate([before[:, 1:], last[:, None]], axis=1).swapaxes(1, 2)
        return Encoding(
            final=jnp.concatenate([last[0], last[1]], axis=-1),
            states=jnp.concatenate([_rolled(onward, lengths), back[:, ::-1]], axis=-1),
        )


def _rolled(sequences: jax.Array, shifts: jax.Array) -> jax.Array:
    """Each of [sequences, steps, ...] moved right by its shift, and around."""
    count, steps = sequences.shape[:2]
    sources = (jnp.arange(steps) - shifts[:, None]) % steps
    return jnp.asarray(sequences)[jnp.arange(count)[:, None], sources]
