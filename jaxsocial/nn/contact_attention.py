"""Attention over sampled contacts, which may depend on the post and on the kind of edge."""

from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp

from jaxsocial.graph.sampling import ABSENT, KINDS
from jaxsocial.nn.gat import LEAKY_SLOPE


class ContactEdges(NamedTuple):
    """Each receiver's sampled edges, as [receivers, slots]. Slot 0 is the receiver's self-loop."""

    positions: jax.Array  # the senders' indices among the nodes
    kinds: jax.Array
    log_weights: jax.Array
    types: Any = None  # a bit mask of the edge's types


class ContactAttention(nn.Module):
    """Computes h′_v = ReLU(Σ_u α_vu·W·h_u), where α_v is the softmax of a score plus log w_vu.

    The score is LeakyReLU(a·Q·h_v + b·W·h_u) or, if `dynamic`, GATv2's b·LeakyReLU(Q·h_v + W·h_u)
    (Brody et al., 2022). Each kind of edge adds a learned bias, and a post t adds (P·t)·(W·h_u).
    Each of the `types` adds a bias too, and rescales W·h_u, since a reply may mean the opposite
    of a retweet.
    """

    units: int
    heads: int
    dynamic: bool
    types: int = 0

    @nn.compact
    def __call__(
        self, nodes: jax.Array, edges: ContactEdges, posts: jax.Array | None = None
    ) -> tuple[jax.Array, jax.Array]:
        """Returns h′ as [receivers, heads * units], and α as [receivers, slots, heads]."""
        shape, glorot = (self.heads, self.units), nn.initializers.glorot_uniform()
        values = nn.DenseGeneral(shape, name="values")(nodes)[edges.positions]
        queries = nn.DenseGeneral(shape, name="queries")(nodes)[edges.positions[:, :1]]
        value_vector = self.param("answering", glorot, shape)
        if self.dynamic:
            scores = jnp.sum(jax.nn.leaky_relu(queries + values, LEAKY_SLOPE) * value_vector, -1)
        else:
            query_scores = jnp.sum(queries * self.param("asking", glorot, shape), -1)
            scores = jax.nn.leaky_relu(
                query_scores + jnp.sum(values * value_vector, -1), LEAKY_SLOPE
            )
        if posts is not None:
            post_queries = nn.DenseGeneral(shape, name="post")(posts)
            scores += jnp.sum(values * post_queries[:, None], -1) * self.units**-0.5
        kind_scores = self.param("kinds", nn.initializers.zeros, (KINDS, self.heads))
        scores += jax.nn.one_hot(edges.kinds, KINDS) @ kind_scores + edges.log_weights[..., None]
        if self.types:
            has_type = (edges.types[..., None] >> jnp.arange(self.types) & 1).astype(float)
            zeros = nn.initializers.zeros
            scores += has_type @ self.param("type_scores", zeros, (self.types, self.heads))
            gains = self.param("type_gains", zeros, (self.types, *shape))
            values *= 1 + jnp.tensordot(has_type, gains, 1)
        alpha = jax.nn.softmax(jnp.where(edges.kinds[..., None] == ABSENT, -1e9, scores), axis=1)
        updated = jax.nn.relu(jnp.sum(alpha[..., None] * values, axis=1))
        return updated.reshape(len(updated), -1), alpha
