"""The social module (paper A §3.3): one hop of graph attention."""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph

LEAKY_SLOPE = 0.2
# For so few targets, a product with a matrix of mostly zeros beats a message along each edge.
_MOST_DENSE_TARGETS = 129


class GATParams(NamedTuple):
    attention: jax.Array  # Wᵃ: [2 * dimensions, heads], for h_v and then h_u
    kernel: jax.Array  # W: [heads, dimensions, units]
    bias: jax.Array  # b: [heads, units]


def attention_weights(attention: jax.Array, graph: jraph.GraphsTuple, targets: int) -> jax.Array:
    """Eq. 2: α_vu = softmax over u of LeakyReLU(Wᵃ·(h_v ‖ h_u)), as [edges, heads]."""
    as_receiver, as_sender = (graph.nodes @ half for half in jnp.split(attention, 2))
    scores = jax.nn.leaky_relu(as_receiver[graph.receivers] + as_sender[graph.senders], LEAKY_SLOPE)
    return jraph.segment_softmax(scores, graph.receivers, targets)


def gat(
    params: GATParams, graph: jraph.GraphsTuple, targets: int | None = None
) -> tuple[jax.Array, jax.Array]:
    """Eq. 3: h′_v = ReLU(Σ_u α_vu·(W·h_u + b)), with the heads concatenated.

    Returns h′ as [targets, heads * units], and α as [edges, heads]. `graph` brings its own
    self-loops, and its edges lead into the first `targets` nodes (by default, any node).
    Attention sums to one, so the neighbours are summed first and only the sum is projected.
    """
    targets = len(graph.nodes) if targets is None else targets
    alpha = attention_weights(params.attention, graph, targets)
    summed = _weighted_sums(alpha, graph, targets)
    updated = jax.nn.relu(jnp.einsum("vkd,kdu->vku", summed, params.kernel) + params.bias)
    return updated.reshape(targets, -1), alpha


def _weighted_sums(alpha: jax.Array, graph: jraph.GraphsTuple, targets: int) -> jax.Array:
    """Σ_u α_vu·h_u, as [targets, heads, dimensions]."""
    if targets > _MOST_DENSE_TARGETS:
        messages = alpha[:, :, None] * graph.nodes[graph.senders][:, None, :]
        return jraph.segment_sum(messages, graph.receivers, targets)
    dense = jnp.zeros((targets, alpha.shape[1], len(graph.nodes)))
    return dense.at[graph.receivers, :, graph.senders].add(alpha) @ graph.nodes


class GraphAttention(nn.Module):
    """Owns the parameters of `gat`."""

    units: int
    heads: int

    @nn.compact
    def __call__(self, graph: jraph.GraphsTuple, targets: int) -> tuple[jax.Array, jax.Array]:
        size, glorot = graph.nodes.shape[-1], nn.initializers.glorot_uniform
        params = GATParams(
            self.param("attention", glorot(), (2 * size, self.heads)),
            self.param("kernel", glorot(batch_axis=0), (self.heads, size, self.units)),
            self.param("bias", nn.initializers.zeros, (self.heads, self.units)),
        )
        return gat(params, graph, targets)
