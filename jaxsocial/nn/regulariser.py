"""Paper B's social regulariser (Eq. 2), its norm bounds (Eq. 3) and its bias (Eq. 8 to 10)."""

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike
from jaxtyping import Array, Float, Int


def social_regulariser(
    users: Float[Array, "users dimensions"], pairs: Int[Array, "*pairs length"]
) -> Float[Array, ""]:
    """Eq. 2: J₂ = Σ ½‖u_i − u_j‖², over the adjacent users in each row of `pairs`.

    Rows of two friends give plain SWE's regulariser, and walks give those of SR-FRW to SR-BRW.
    """
    return 0.5 * jnp.sum(jnp.diff(jnp.asarray(users)[pairs], axis=-2) ** 2)


def bound_norms(
    users: Float[Array, "*users dimensions"], r1: ArrayLike, r2: ArrayLike
) -> Float[Array, "*users dimensions"]:
    """Eq. 3's constraint: scales each norm into [r1, r2]. A vector of zeros stays as it is."""
    squares = jnp.sum(users * users, axis=-1, keepdims=True)
    norms = jnp.sqrt(jnp.where(squares > 0, squares, 1))
    return users * (jnp.clip(norms, r1, r2) / norms)


def bias_coefficient(degrees: np.ndarray, mean: float, beta: float) -> np.ndarray:
    """Eq. 8: φ(x) = (2 + β)·d̄ / (d_x + (1 + β)·d̄)."""
    return (2 + beta) * mean / (degrees + (1 + beta) * mean)


def walk_counts(n: int, phi: np.ndarray) -> np.ndarray:
    """Eq. 9: each document of user s starts ⌊n·φ(s)⌋ walks."""
    return np.floor(n * phi + 1e-9).astype(np.int64)  # an exact product must not round down


def restart_probability(alpha: ArrayLike, phi: ArrayLike) -> jax.Array:
    """Eq. 10: a walk from s restarts with probability α·φ(s), capped at 1."""
    return jnp.minimum(jnp.multiply(alpha, phi), 1)
