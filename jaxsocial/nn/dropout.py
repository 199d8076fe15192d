"""Dropout whose rate is an array, so that a sweep can vary it without compiling again."""

from typing import NamedTuple

import jax
import jax.numpy as jnp


class Noise(NamedTuple):
    """A training step's random key and dropout rates. A model called without it is in eval mode."""

    key: jax.Array
    dropout: jax.Array
    word_dropout: jax.Array


def drop_words(words: jax.Array, noise: Noise | None) -> jax.Array:
    """Applies dropout to the vectors of a batch's distinct words."""
    if noise is None:
        return words
    return dropout(jax.random.fold_in(noise.key, 0), words, noise.word_dropout)


def drop_features(features: jax.Array, noise: Noise | None) -> jax.Array:
    """Applies dropout to the classifier's input."""
    if noise is None:
        return features
    return dropout(jax.random.fold_in(noise.key, 1), features, noise.dropout)


def dropout(key: jax.Array, values: jax.Array, rate: jax.Array) -> jax.Array:
    """Applies dropout at a rate rounded to 256ths, so that 32 random bits serve four values."""
    words = jax.random.bits(key, ((values.size + 3) // 4,), jnp.uint32)
    draws = jax.lax.bitcast_convert_type(words, jnp.uint8).ravel()[: values.size]
    dropped = jnp.round(rate * 256)
    return values * (draws.reshape(values.shape) >= dropped) * (256 / (256 - dropped))
