"""What skip-gram and CBOW share: the noise distribution, subsampling, and a safe batched update."""

import jax
import jax.numpy as jnp
import numpy as np


def noise_distribution(counts: np.ndarray) -> np.ndarray:
    """The cumulative distribution of unigram^0.75."""
    cumulative = np.cumsum(counts**0.75)
    return (cumulative / cumulative[-1]).astype(np.float32)


def draw_noise(key: jax.Array, cumulative: jax.Array, shape: tuple[int, ...]) -> jax.Array:
    return jnp.searchsorted(cumulative, jax.random.uniform(key, shape), side="right")


def keep_probability(counts: np.ndarray, threshold: float) -> np.ndarray:
    """word2vec's subsampling of frequent items. A threshold of 0 keeps all."""
    if threshold == 0:
        return np.ones(len(counts), np.float32)
    ratio = threshold * counts.sum() / np.maximum(counts, 1)
    return np.minimum(np.sqrt(ratio) + ratio, 1).astype(np.float32)


def add_damped(
    table: jax.Array, rows: jax.Array, moves: jax.Array, stiffness: jax.Array, limit: float = 1
) -> jax.Array:
    """Adds `moves` [..., dimensions] to `rows` [...], damping rows that a batch moves too often.

    One after another, a row's moves would each see the error that the last one left, and so never
    overshoot; summed, they can. `stiffness` is the share of its error that a move corrects. Moves
    of total stiffness s are scaled by 1 / max(1, s / limit). With a limit of 1 a row goes no
    further than its target. Rows that are seldom moved get exactly the plain update.
    """
    total = jnp.zeros(len(table)).at[rows].add(stiffness)
    return table.at[rows].add(moves / jnp.maximum(total[rows] / limit, 1.0)[..., None])
