"""The encoder of the BERT and RoBERTa families (Devlin et al., 2019; Liu et al., 2019)."""

from functools import partial
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp

from jaxsocial.nn.dropout import dropout
from jaxsocial.nn.mixed_precision import mixed_product
from jaxsocial.runtime.cpu import multiplies_bfloat16

_DROPOUT = 0.1


class TransformerShape(NamedTuple):
    width: int
    layers: int
    heads: int
    inner_width: int
    positions: int
    segments: int
    epsilon: float
    approximate_gelu: bool

    @property
    def operations_per_token(self) -> int:
        """Of one pass forward, in the dense layers."""
        return 4 * self.layers * self.width * (2 * self.width + self.inner_width)


class Encoded(NamedTuple):
    states: jax.Array  # [posts, steps, width], of the last layer
    means: jax.Array  # [layers, posts, width], over each post's tokens

    @property
    def features(self) -> jax.Array:
        """The last layer is shaped by its pretraining task, so the mean of all layers joins it."""
        return jnp.concatenate([self.means[-1], self.means.mean(axis=0)], axis=-1)


class Transformer(nn.Module):
    """The layers' parameters are stacked and scanned over, so that only one layer is compiled."""

    shape: TransformerShape

    @nn.compact
    def __call__(
        self,
        embeddings: jax.Array,
        segments: jax.Array,
        lengths: jax.Array,
        key: jax.Array | None = None,
    ) -> Encoded:
        """The tokens' `embeddings` are [posts, steps, width]. A `key` turns dropout on."""
        shape, steps = self.shape, embeddings.shape[1]
        positions = self.param("positions", nn.initializers.zeros, (shape.positions, shape.width))
        segment_vectors = self.param(
            "segments", nn.initializers.zeros, (shape.segments, shape.width)
        )
        states = (
            embeddings
            + positions[:steps]
            + jax.nn.one_hot(segments, shape.segments) @ segment_vectors
        )
        states = nn.LayerNorm(shape.epsilon, name="norm")(states)
        layers = nn.scan(
            _Layer,
            variable_axes={"params": 0},
            split_rngs={"params": True},
            in_axes=(0, nn.broadcast),
            length=shape.layers,
        )
        keys = None if key is None else jax.random.split(key, (shape.layers, 2))
        is_token = jnp.arange(steps) < lengths[:, None]
        return Encoded(*layers(shape, name="layers")(states, keys, is_token))


class _Layer(nn.Module):
    shape: TransformerShape

    @nn.compact
    def __call__(
        self, states: jax.Array, keys: jax.Array | None, is_token: jax.Array
    ) -> tuple[jax.Array, jax.Array]:
        shape, (posts, steps, width) = self.shape, states.shape

        def added(rows: jax.Array, update: jax.Array, number: int, name: str) -> jax.Array:
            if keys is not None:
                update = dropout(keys[number], update, jnp.float32(_DROPOUT))
            return nn.LayerNorm(shape.epsilon, name=name)(rows + update)

        is_mixed = keys is not None and multiplies_bfloat16()
        dense = partial(nn.Dense, dot_general=_training_product if is_mixed else None)
        rows = states.reshape(-1, width)
        projected = dense(3 * width, name="heads")(rows)
        queries, head_keys, values = projected.reshape(posts, steps, 3, shape.heads, -1).transpose(
            2, 0, 3, 1, 4
        )
        scores = queries @ head_keys.swapaxes(2, 3) * (width // shape.heads) ** -0.5
        weights = jax.nn.softmax(jnp.where(is_token[:, None, None], scores, -1e9))
        attended = (weights @ values).swapaxes(1, 2).reshape(-1, width)
        rows = added(rows, dense(width, name="merge")(attended), 0, "attention_norm")
        inner = dense(shape.inner_width, name="inner")(rows)
        inner = jax.nn.gelu(inner, approximate=shape.approximate_gelu)
        rows = added(rows, dense(width, name="outer")(inner), 1, "outer_norm")
        states = rows.reshape(states.shape)
        shares = is_token / jnp.maximum(is_token.sum(axis=1, keepdims=True), 1)
        return states, jnp.sum(states * shares[..., None], axis=1)


def _training_product(rows: jax.Array, kernel: jax.Array, *_: Any, **__: Any) -> jax.Array:
    return mixed_product(rows, kernel)
