"""Paper B's social regulariser (Eq. 2), its norm bounds (Eq. 3) and its bias (Eq. 8 to 10)."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from jaxsocial.nn.rows import add_to_rows, dots, set_rows, take_rows

# At ηλ = ½ a pair meets in the middle. Beyond that it would overshoot, and past 1 diverge.
_STRONGEST_PULL = 0.499999


def bias_coefficient(degrees: np.ndarray, mean: float, beta: float) -> np.ndarray:
    """Eq. 8: φ(x) = (2 + β)·d̄ / (d_x + (1 + β)·d̄)."""
    return (2 + beta) * mean / (degrees + (1 + beta) * mean)


def walk_counts(n: int, phi: np.ndarray) -> np.ndarray:
    """Eq. 9: ⌊n·φ(s)⌋ walks for each document of s."""
    return np.floor(n * phi + 1e-9).astype(np.int64)  # an exact product must not round down


def restart_probability(alpha: ArrayLike, phi: ArrayLike) -> jax.Array:
    """Eq. 10: α·φ(s), capped at 1."""
    return jnp.minimum(jnp.multiply(alpha, phi), 1)


def pull_together(users: jax.Array, paths: jax.Array, pull: jax.Array, times: int) -> jax.Array:
    """Moves each adjacent pair of `paths` [paths, length] by ∓pull·(u_i − u_j), `times` over.

    Repeated moves shrink a pair's difference geometrically, which is diffusion for a time of
    −½·log(1 − 2·pull) each. A user who diffuses for a time t in all goes ½·(1 − e^(−2t)) of the
    way to their partners' mean. For a lone pair that is exactly the moves one by one, and a hub
    that occurs a thousand times cannot overshoot. A pair of one user with itself is skipped.
    """
    time = -0.5 * times * jnp.log1p(-2 * jnp.minimum(pull, _STRONGEST_PULL))
    paths = jnp.maximum(paths, 0)
    widened = jnp.concatenate([paths[:, :1], paths, paths[:, -1:]], axis=1)
    partners = (widened[:, :-2] != paths).astype(jnp.float32) + (widened[:, 2:] != paths)
    met = add_to_rows(jnp.zeros((len(users), 1)), paths, partners)
    count, vectors = jnp.maximum(take_rows(met, paths), 1), take_rows(users, widened)
    towards = vectors[:, :-2] + vectors[:, 2:] - 2 * vectors[:, 1:-1]
    return add_to_rows(users, paths, -0.5 * jnp.expm1(-2 * time * count) / count * towards)


def bound_moved_norms(
    users: jax.Array, moved: jax.Array, r1: jax.Array, r2: jax.Array
) -> jax.Array:
    """Brings the `moved` users' norms into [r1, r2]. A vector that nothing has reached stays 0."""

    def bounded(vectors: jax.Array) -> jax.Array:
        norm = jnp.sqrt(dots(vectors, vectors))[..., None]
        return vectors * jnp.where(norm > 0, jnp.clip(norm, r1, r2) / norm, 0)

    if len(users) <= moved.size:
        return bounded(users)
    moved = jnp.maximum(moved, 0)
    return set_rows(users, moved, bounded(take_rows(users, moved)))
