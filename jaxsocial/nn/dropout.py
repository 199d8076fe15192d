"""Dropout whose rate is an array, so that a sweep can vary it without compiling again."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from jaxsocial.nn.uniform import uniform


class Noise(NamedTuple):
    """A training step's random key and dropout rates. A model called without it is in eval mode."""

    key: jax.Array
    dropout: jax.Array
    word_dropout: jax.Array


def drop_words(words: jax.Array, noise: Noise | None) -> jax.Array:
    """Applies dropout to the vectors of a batch's distinct words."""
    if noise is None:
        return words
    return dropout(noise.key, words, noise.word_dropout, stream=0)


def drop_features(features: jax.Array, noise: Noise | None, stream: int = 1) -> jax.Array:
    """Applies dropout to the classifier's input. Another `stream` drops other features."""
    if noise is None:
        return features
    return dropout(noise.key, features, noise.dropout, stream)


def dropout(key: jax.Array, values: jax.Array, rate: jax.Array, stream: int) -> jax.Array:
    return jnp.where(uniform(key, values.shape, stream) >= rate, values / (1 - rate), 0)
