"""What skip-gram and CBOW share: the noise distribution, subsampling, and a safe batched update."""

import jax
import jax.numpy as jnp
import numpy as np

from jaxsocial.nn.rows import add_to_rows, take_rows
from jaxsocial.nn.uniform import uniform


def noise_distribution(counts: np.ndarray) -> np.ndarray:
    """Returns the cumulative distribution of unigram counts raised to the power 0.75."""
    cumulative = np.cumsum(counts**0.75)
    return (cumulative / cumulative[-1]).astype(np.float32)


def draw_noise(key: jax.Array, cumulative: jax.Array, shape: tuple[int, ...]) -> jax.Array:
    return jnp.searchsorted(cumulative, uniform(key, shape), side="right")


def keep_probability(counts: np.ndarray, threshold: float) -> np.ndarray:
    """Returns each item's chance to survive word2vec's subsampling. A threshold of 0 keeps all."""
    if threshold == 0:
        return np.ones(len(counts), np.float32)
    ratio = threshold * counts.sum() / np.maximum(counts, 1)
    return np.minimum(np.sqrt(ratio) + ratio, 1).astype(np.float32)


def sigmoid(x: jax.Array) -> jax.Array:
    """Computes the sigmoid from tanh, which is faster on a CPU than XLA's logistic function."""
    return 0.5 * jnp.tanh(0.5 * x) + 0.5


def damping(
    table: jax.Array, *updates: tuple[jax.Array, jax.Array], limit: float = 1
) -> list[jax.Array]:
    """Returns a damping factor [..., 1] for each of the `updates`, given as (rows, curvature).

    Sequential updates of a row each see the error that the last one left, and so never overshoot;
    summed updates can. `curvature` is the share of the error that an update corrects. Updates of
    total curvature s are scaled by 1 / max(1, s / limit). With a limit of 1 a row goes no further
    than its target. Rows that are seldom updated are not damped at all.
    """
    total = jnp.zeros((len(table), 1))
    for rows, curvature in updates:
        total = add_to_rows(total, rows, curvature)
    return [limit / jnp.maximum(take_rows(total, rows), limit) for rows, _ in updates]
