"""Skip-gram with negative sampling on walks, as matrix products."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxsocial.embeddings.negative_sampling import add_damped

NEGATIVES_PER_PAIR = 5


class SkipGramTables(NamedTuple):
    inputs: jax.Array
    outputs: jax.Array


def window_weights(length: int, window: int) -> np.ndarray:
    """[length, length]: the chance that word2vec's shrunken window pairs two positions."""
    distance = np.abs(np.subtract.outer(np.arange(length), np.arange(length)))
    return (np.maximum(window + 1 - distance, 0) / window * (distance > 0)).astype(np.float32)


def skipgram_update(
    tables: SkipGramTables,
    walks: jax.Array,
    present: jax.Array,
    negatives: jax.Array,
    window: int,
    rate: jax.Array,
) -> SkipGramTables:
    """One step up Σ weight·(log σ(x·y) + Σ_negatives log σ(−x·n)) over each walk's pairs.

    `walks` and `present` are [walks, length]. All pairs of a walk share its row of `negatives`,
    weighted to count as NEGATIVES_PER_PAIR each.
    """
    length, shared = walks.shape[1], negatives.shape[1]
    targets = jnp.concatenate([walks, negatives], axis=1)
    x, y = tables.inputs[walks], tables.outputs[targets]
    pairs = window_weights(length, window) * present[:, :, None] * present[:, None, :]
    noise = pairs.sum(axis=2, keepdims=True) * (NEGATIVES_PER_PAIR / shared)
    weights = jnp.concatenate([pairs, jnp.repeat(noise, shared, axis=2)], axis=2)
    is_pair = jnp.arange(length + shared) < length
    error = rate * weights * (is_pair - jax.nn.sigmoid(jnp.einsum("wid,wjd->wij", x, y)))

    # |error| bounds the logistic loss's curvature along a vector.
    size = jnp.abs(error)
    x_stiffness = (size * (y * y).sum(axis=2)[:, None, :]).sum(axis=2)
    y_stiffness = (size * (x * x).sum(axis=2)[:, :, None]).sum(axis=1)
    return SkipGramTables(
        add_damped(tables.inputs, walks, jnp.einsum("wij,wjd->wid", error, y), x_stiffness),
        add_damped(tables.outputs, targets, jnp.einsum("wij,wid->wjd", error, x), y_stiffness),
    )
