"""The BiLSTM as the classifiers run it: on a CPU, a tuned loop on the same parameters."""

import flax.linen as nn
import jax
import jax.numpy as jnp

from jaxsocial.nn.bilstm import BiLSTM, Encoding, input_params, recurrent_kernel
from jaxsocial.nn.fused_lstm import fused_lstm, gate_scales
from jaxsocial.runtime.cpu import is_cpu


def encode_tokens(
    units: int, name: str, vectors: jax.Array, tokens: jax.Array, lengths: jax.Array
) -> Encoding:
    """Runs a BiLSTM called `name` over `vectors[tokens]`. Call it inside a flax module."""
    if is_cpu():
        return FusedBiLSTM(units, name=name)(vectors, tokens, lengths)
    return BiLSTM(units, name=name)(vectors[tokens], lengths)


class FusedBiLSTM(nn.Module):
    units: int

    @nn.compact
    def __call__(self, vectors: jax.Array, tokens: jax.Array, lengths: jax.Array) -> Encoding:
        """Equals `BiLSTM` on `vectors[tokens]`, except that states past a length are undefined.

        Each distinct vector is projected once, outside the loop.
        """
        steps, gates, scales = tokens.shape[1], 4 * self.units, gate_scales(self.units)
        kernel, bias = input_params(self, vectors.shape[-1], self.units)
        weights = (jnp.concatenate([kernel, bias], axis=1) * scales).swapaxes(0, 1)
        # An added column of ones multiplies the bias. Padding reads an added row of zeros.
        extended = jnp.pad(jnp.pad(vectors, ((0, 0), (0, 1)), constant_values=1), ((0, 1), (0, 0)))
        projected = (extended @ jax.lax.collapse(weights, 1)).reshape(-1, gates)

        tokens = jnp.where(jnp.arange(steps) < lengths[:, None], tokens, len(vectors))
        rows = jnp.stack([2 * _rolled(tokens, -lengths).T, 2 * tokens.T[::-1] + 1])
        recurrent = _Recurrent(name="recurrent")(self.units) * scales
        last, before = fused_lstm(projected, recurrent, rows, steps - lengths.max())
        forward, backward = jnp.concatenate([before[:, 1:], last[:, None]], axis=1).swapaxes(1, 2)
        return Encoding(
            final=jnp.concatenate([last[0], last[1]], axis=-1),
            states=jnp.concatenate([_rolled(forward, lengths), backward[:, ::-1]], axis=-1),
        )


class _Recurrent(nn.Module):
    @nn.compact
    def __call__(self, units: int) -> jax.Array:
        return recurrent_kernel(self, units)


def _rolled(sequences: jax.Array, shifts: jax.Array) -> jax.Array:
    """Rolls each of [sequences, steps, ...] to the right by its own shift, as `jnp.roll` does."""
    count, steps = sequences.shape[:2]
    sources = (jnp.arange(steps) - shifts[:, None]) % steps
    return jnp.asarray(sequences)[jnp.arange(count)[:, None], sources]
