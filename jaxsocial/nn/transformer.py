"""The encoder of BERT, RoBERTa and MPNet (after Devlin et al., 2019)."""

from functools import partial
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from jaxsocial.nn.dropout import dropout
from jaxsocial.nn.mixed_precision import mixed_product
from jaxsocial.runtime.cpu import multiplies_bfloat16

_DROPOUT, _MAX_DISTANCE = 0.1, 128


class TransformerShape(NamedTuple):
    width: int
    layers: int
    heads: int
    inner_width: int
    positions: int
    segments: int
    epsilon: float
    approximate_gelu: bool
    distance_buckets: int = 0  # of MPNet's relative position bias
    pools_first: bool = False  # pools by the first token (CLS), and not by the mean

    @property
    def operations_per_token(self) -> int:
        """Counts the floating-point operations of the dense layers in one forward pass."""
        return 4 * self.layers * self.width * (2 * self.width + self.inner_width)


class Encoded(NamedTuple):
    states: jax.Array  # [posts, steps, width], of the last layer
    means: jax.Array  # [layers, posts, width], over each post's tokens
    pooled: jax.Array  # [posts, width]: the last layer, as the model itself pools it

    @property
    def features(self) -> jax.Array:
        """Joins the pooled last layer to the mean of all layers, which is less task-specific."""
        return jnp.concatenate([self.pooled, self.means.mean(axis=0)], axis=-1)


class Transformer(nn.Module):
    """A transformer encoder. It scans over stacked layers, so that only one is compiled."""

    shape: TransformerShape
    is_mixed: bool = False  # multiplies in bfloat16 where that is quicker, as training always does

    @nn.compact
    def __call__(
        self,
        embeddings: jax.Array,
        segments: jax.Array,
        lengths: jax.Array,
        key: jax.Array | None = None,
    ) -> Encoded:
        """Encodes token `embeddings` of shape [posts, steps, width]. A `key` turns dropout on."""
        shape, steps = self.shape, embeddings.shape[1]
        positions = self.param("positions", nn.initializers.zeros, (shape.positions, shape.width))
        segment_vectors = self.param(
            "segments", nn.initializers.zeros, (shape.segments, shape.width)
        )
        states = embeddings + positions[:steps] + segment_vectors[segments]
        states = nn.LayerNorm(shape.epsilon, name="norm")(states)
        layers = nn.scan(
            _Layer,
            variable_axes={"params": 0},
            split_rngs={"params": True},
            in_axes=(0, nn.broadcast, nn.broadcast),
            length=shape.layers,
        )
        keys = None if key is None else jax.random.split(key, shape.layers)
        is_token = jnp.arange(steps) < lengths[:, None]
        bias = jnp.where(is_token[:, None, None], 0.0, -1e9)
        if buckets := shape.distance_buckets:
            by_distance = self.param("distances", nn.initializers.zeros, (buckets, shape.heads))
            bias += by_distance[distance_buckets(steps, buckets)].transpose(2, 0, 1)
        is_mixed = (self.is_mixed or key is not None) and multiplies_bfloat16()
        states, means = layers(shape, is_mixed, name="layers")(states, keys, is_token, bias)
        return Encoded(states, means, states[:, 0] if shape.pools_first else means[-1])


def distance_buckets(steps: int, buckets: int) -> np.ndarray:
    """Buckets relative positions, as [queries, keys]: near ones exactly, far ones by logarithm."""
    ahead, exact = np.arange(steps) - np.arange(steps)[:, None], buckets // 4
    octaves = np.log2(np.maximum(np.abs(ahead), exact) / exact) / np.log2(_MAX_DISTANCE / exact)
    far = np.minimum(exact + (octaves * exact).astype(int), 2 * exact - 1)
    return 2 * exact * (ahead > 0) + np.minimum(np.abs(ahead), far)


class _Layer(nn.Module):
    shape: TransformerShape
    is_mixed: bool

    @nn.compact
    def __call__(
        self, states: jax.Array, key: jax.Array | None, is_token: jax.Array, bias: jax.Array
    ) -> tuple[jax.Array, jax.Array]:
        shape, (posts, steps, width) = self.shape, states.shape

        def add_and_norm(rows: jax.Array, update: jax.Array, number: int, name: str) -> jax.Array:
            if key is not None:
                update = dropout(key, update, jnp.float32(_DROPOUT), stream=number)
            return nn.LayerNorm(shape.epsilon, name=name)(rows + update)

        dense = partial(nn.Dense, dot_general=_mixed_dot_general if self.is_mixed else None)
        rows = states.reshape(-1, width)
        projected = dense(3 * width, name="heads")(rows).reshape(posts, steps, 3, shape.heads, -1)
        queries, head_keys, values = projected.transpose(2, 0, 3, 1, 4)
        scores = queries @ head_keys.swapaxes(2, 3) * (width // shape.heads) ** -0.5
        weights = jax.nn.softmax(scores + bias)
        attended = (weights @ values).swapaxes(1, 2).reshape(-1, width)
        rows = add_and_norm(rows, dense(width, name="merge")(attended), 0, "attention_norm")
        inner = dense(shape.inner_width, name="inner")(rows)
        inner = jax.nn.gelu(inner, approximate=shape.approximate_gelu)
        rows = add_and_norm(rows, dense(width, name="outer")(inner), 1, "outer_norm")
        states = rows.reshape(states.shape)
        shares = is_token / jnp.maximum(is_token.sum(axis=1, keepdims=True), 1)
        return states, jnp.sum(states * shares[..., None], axis=1)


def _mixed_dot_general(rows: jax.Array, kernel: jax.Array, *_: Any, **__: Any) -> jax.Array:
    return mixed_product(rows, kernel)
