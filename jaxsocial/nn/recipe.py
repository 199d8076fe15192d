"""How a model's training departs from paper A's."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

ENCODER = "encoder"  # the name of a pretrained part among a model's layers
_WARM_UP = 0.1


class Recipe(NamedTuple):
    class_weights: tuple[float, ...] = ()
    encoder_rate: float = 0.0
    steps: int = 0  # of fine-tuning

    def schedule(self, step: jax.Array) -> jax.Array:
        """Rises to 1 over the first tenth of the steps, and falls to 0 at their end."""
        done = (step + 0.5) / self.steps
        return jnp.clip(jnp.minimum(done / _WARM_UP, (1 - done) / (1 - _WARM_UP)), 0, 1)
