"""Attention over sampled contacts, which may depend on the post and on the kind of edge."""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp

from jaxsocial.graph.contacts import ABSENT, KINDS
from jaxsocial.nn.gat import LEAKY_SLOPE


class Links(NamedTuple):
    """Each field is [askers, places]. The first place is the asker's own."""

    positions: jax.Array  # among the nodes
    kinds: jax.Array
    log_weights: jax.Array


class ContactAttention(nn.Module):
    """h′_v = ReLU(Σ_u α_vu·W·h_u), where α_v is the softmax of a score plus log w_vu.

    The score is LeakyReLU(a·Q·h_v + b·W·h_u) or, if `dynamic`, GATv2's b·LeakyReLU(Q·h_v + W·h_u)
    (Brody et al., 2022). Each kind of edge adds a learned number, and a post t adds (P·t)·(W·h_u).
    """

    units: int
    heads: int
    dynamic: bool

    @nn.compact
    def __call__(
        self, nodes: jax.Array, links: Links, posts: jax.Array | None = None
    ) -> tuple[jax.Array, jax.Array]:
        """h′ as [askers, heads * units], and α as [askers, places, heads]."""
        shape, glorot = (self.heads, self.units), nn.initializers.glorot_uniform()
        values = nn.DenseGeneral(shape, name="values")(nodes)[links.positions]
        queries = nn.DenseGeneral(shape, name="queries")(nodes)[links.positions[:, :1]]
        answering = self.param("answering", glorot, shape)
        if self.dynamic:
            scores = jnp.sum(jax.nn.leaky_relu(queries + values, LEAKY_SLOPE) * answering, -1)
        else:
            asked = jnp.sum(queries * self.param("asking", glorot, shape), -1)
            scores = jax.nn.leaky_relu(asked + jnp.sum(values * answering, -1), LEAKY_SLOPE)
        if posts is not None:
            sought = nn.DenseGeneral(shape, name="post")(posts)
            scores += jnp.sum(values * sought[:, None], -1) * self.units**-0.5
        of_kinds = self.param("kinds", nn.initializers.zeros, (KINDS, self.heads))
        scores += jax.nn.one_hot(links.kinds, KINDS) @ of_kinds + links.log_weights[..., None]
        alpha = jax.nn.softmax(jnp.where(links.kinds[..., None] == ABSENT, -1e9, scores), axis=1)
        updated = jax.nn.relu(jnp.sum(alpha[..., None] * values, axis=1))
        return updated.reshape(len(updated), -1), alpha
