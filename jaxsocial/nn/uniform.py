"""Uniform numbers for the inner loops of sampling.

On a CPU, each call of JAX's generator is a loop of its own, which costs more than a move of a walk.
A keyed hash of a counter fuses with whatever uses it.
"""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

_NOT_ZERO = np.uint32(0x9E3779B9)  # the hash maps 0 to 0


def uniform(key: jax.Array, shape: tuple[int, ...], *stream: ArrayLike) -> jax.Array:
    """Draws from [0, 1). Different integers in `stream` give unrelated draws from one key."""
    inner, outer = jax.random.key_data(key)[:2]
    for number in stream:
        inner = _hash(inner + jnp.asarray(number, jnp.uint32) + _NOT_ZERO)
        outer = _hash(outer ^ inner)
    counter = jnp.arange(math.prod(shape), dtype=jnp.uint32).reshape(shape)
    return (_hash(_hash(counter + inner) ^ outer) >> 8).astype(jnp.float32) * 2.0**-24


def _hash(bits: jax.Array) -> jax.Array:
    """Hashes 32 bits one-to-one, with the shifts and factors of Chris Wellons's lowbias32."""
    for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B)):
        bits = (bits ^ (bits >> shift)) * jnp.uint32(factor)
    return bits ^ (bits >> 16)
