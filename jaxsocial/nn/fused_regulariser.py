"""The regulariser's step as `embed` runs it: it touches only the users who move."""

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from jaxsocial.nn.regulariser import bound_norms
from jaxsocial.nn.rows import add_to_rows, set_rows, take_rows

# At ηλ = ½ a pair meets in the middle. Beyond that it would overshoot, and past 1 diverge.
_STRONGEST_PULL = 0.499999


def pull_together(users: jax.Array, paths: jax.Array, pull: jax.Array, times: float) -> jax.Array:
    """Moves each adjacent pair of `paths` [paths, length] by ∓pull·(u_i − u_j), `times` over.

    Repeated moves shrink a pair's difference geometrically, which is diffusion for a time of
    −½·log(1 − 2·pull) each. A user who diffuses for a total time t goes ½·(1 − e^(−2t)) of the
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
    users: jax.Array, moved: jax.Array, r1: ArrayLike, r2: ArrayLike
) -> jax.Array:
    """Applies `bound_norms`, given that only the `moved` users can be out of bounds."""
    if len(users) <= moved.size:
        return bound_norms(users, r1, r2)
    moved = jnp.maximum(moved, 0)
    return set_rows(users, moved, bound_norms(take_rows(users, moved), r1, r2))
