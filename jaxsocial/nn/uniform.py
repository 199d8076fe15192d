"""Uniform numbers for the inner loops of sampling.

On a CPU, each call of JAX's generator is a loop of its own, which costs more than a move of a walk.
A keyed hash of a counter fuses with whatever uses it.
"""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

_NOT_ZERO = np.uint32(0x9E3779B9)  # mixing leaves 0 as it is


def uniform(key: jax.Array, shape: tuple[int, ...], *stream: ArrayLike) -> jax.Array:
    """In [0, 1). One key gives unrelated numbers for different whole numbers in `stream`."""
    inner, outer = jax.random.key_data(key)[:2]
    for number in stream:
        inner = _mixed(inner + jnp.asarray(number, jnp.uint32) + _NOT_ZERO)
        outer = _mixed(outer ^ inner)
    counter = jnp.arange(math.prod(shape), dtype=jnp.uint32).reshape(shape)
    return (_mixed(_mixed(counter + inner) ^ outer) >> 8).astype(jnp.float32) * 2.0**-24


def _mixed(bits: jax.Array) -> jax.Array:
    """A permutation of 32 bits, with the shifts and factors of Chris Wellons's lowbias32."""
    for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B)):
        bits = (bits ^ (bits >> shift)) * jnp.uint32(factor)
    return bits ^ (bits >> 16)
