"""Skip-gram with negative sampling on walks, as matrix products."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxsocial.nn.negative_sampling import damping, sigmoid
from jaxsocial.nn.rows import add_to_rows, dots, take_rows

NEGATIVES_PER_PAIR = 5


class SkipGramTables(NamedTuple):
    inputs: Any
    outputs: Any


def window_weights(length: int, window: int) -> np.ndarray:
    """Returns the chance that word2vec's random window pairs two positions, as [length, length]."""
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
    """Takes one ascent step on Σ weight·(log σ(x·y) + Σ_negatives log σ(−x·n)) over walks' pairs.

    `walks` and `present` are [walks, length]. All pairs of a walk share its row of `negatives`,
    weighted to count as NEGATIVES_PER_PAIR each.
    """
    x = take_rows(tables.inputs, walks)
    y, noise = take_rows(tables.outputs, walks), take_rows(tables.outputs, negatives)
    band, present = window_weights(walks.shape[1], window), present.astype(jnp.float32)
    pairs = rate * band * present[:, :, None] * present[:, None, :]
    # A user's total pair weight sets how hard each negative pushes it away.
    against = rate * present * (present @ band) * (NEGATIVES_PER_PAIR / negatives.shape[1])
    positive_error = sigmoid(-jnp.einsum("wid,wjd->wij", x, y))
    pull = pairs * positive_error
    push = against[..., None] * sigmoid(jnp.einsum("wid,wkd->wik", x, noise))
    # `pairs` is symmetric. XLA would fold a plain transposition into a far slower product.
    pulled = pairs * positive_error.swapaxes(1, 2)

    # The error bounds the logistic loss's curvature along a vector.
    x_squared = dots(x, x)
    x_curvature = jnp.matvec(pull, dots(y, y)) + jnp.matvec(push, dots(noise, noise))
    (of_x,) = damping(tables.inputs, (walks, x_curvature))
    of_y, of_noise = damping(
        tables.outputs,
        (walks, jnp.matvec(pulled, x_squared)),
        (negatives, jnp.vecmat(x_squared, push)),
    )
    outputs = add_to_rows(tables.outputs, walks, of_y * (pulled @ x))
    return SkipGramTables(
        add_to_rows(tables.inputs, walks, of_x * (pull @ y - push @ noise)),
        add_to_rows(outputs, negatives, -of_noise * (push.swapaxes(1, 2) @ x)),
    )


def merged_moves(moves: jax.Array) -> jax.Array:
    """Joins the moves [copies, rows, dimensions] of copies of a table, by Adasum for each row.

    Moves at right angles add up, as they would in sequence. Equal ones correct the same error, and
    count once (Maleki et al., 2021).
    """
    own = jnp.sum(moves * moves, axis=-1, keepdims=True)
    shared = jnp.sum(moves * moves.sum(axis=0), axis=-1, keepdims=True) - own
    return jnp.sum(moves * (1 - shared / (len(moves) * jnp.where(own > 0, own, 1))), axis=0)
