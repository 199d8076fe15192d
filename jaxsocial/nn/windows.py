"""Sums over CBOW's windows, as a few shifted copies that XLA adds in one pass."""

from typing import NamedTuple

import jax
import jax.numpy as jnp


class Windows(NamedTuple):
    """CBOW's windows. A token's context is its document's tokens in its block, within `reach`."""

    documents: jax.Array
    reach: jax.Array
    widest: int

    def widened(self, per_token: jax.Array, fill: int = 0) -> jax.Array:
        margins = [(0, 0), (self.widest, self.widest)] + [(0, 0)] * (per_token.ndim - 2)
        return jnp.pad(per_token, margins, constant_values=fill)

    def over_contexts(self, widened: jax.Array) -> jax.Array:
        """Sums [blocks, widened length, ...] over each target's context."""
        return self._sum(widened, dict.fromkeys(self._offsets, self.reach))

    def over_targets(self, values: jax.Array) -> jax.Array:
        """Sums [blocks, length, ...], for each token, over the targets that have it as context."""
        reach = self.widened(self.reach)
        reaches = {offset: self._shifted(reach, offset) for offset in self._offsets}
        return self._sum(self.widened(values), reaches)

    @property
    def _offsets(self) -> list[int]:
        return [offset for offset in range(-self.widest, self.widest + 1) if offset]

    def _shifted(self, widened: jax.Array, offset: int) -> jax.Array:
        return widened[:, self.widest + offset :][:, : self.documents.shape[1]]

    def _sum(self, widened: jax.Array, reaches: dict[int, jax.Array]) -> jax.Array:
        documents, terms = self.widened(self.documents, -1), []
        for offset, reach in reaches.items():
            same = (self._shifted(documents, offset) == self.documents) & (self.documents >= 0)
            near = (same & (reach >= abs(offset))).astype(jnp.float32)
            terms.append(
                jnp.expand_dims(near, range(2, widened.ndim)) * self._shifted(widened, offset)
            )
        return sum(terms[1:], terms[0])
