"""Paper A's social module (§3.3): one hop of graph attention."""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph
from jaxtyping import Array, Float

LEAKY_SLOPE = 0.2
# Up to this many targets, a dense matrix product is faster than a message along each edge.
_MOST_DENSE_TARGETS = 129


class GATParams(NamedTuple):
    attention: Float[Array, "2*features heads"]  # Wᵃ, for the receiver h_v and then the sender h_u
    kernel: Float[Array, "heads features units"]  # W
    bias: Float[Array, "heads units"]  # b


def attention_weights(
    attention: Float[Array, "2*features heads"], graph: jraph.GraphsTuple, targets: int
) -> Float[Array, "edges heads"]:
    """Eq. 2: α_vu = softmax over u of LeakyReLU(Wᵃ·(h_v ‖ h_u))."""
    for_receiver, for_sender = jnp.split(attention, 2)
    as_receiver, as_sender = graph.nodes[:targets] @ for_receiver, graph.nodes @ for_sender
    scores = jax.nn.leaky_relu(as_receiver[graph.receivers] + as_sender[graph.senders], LEAKY_SLOPE)
    return jraph.segment_softmax(scores, graph.receivers, targets)


def gat(
    params: GATParams, graph: jraph.GraphsTuple, targets: int | None = None
) -> tuple[Float[Array, "targets heads*units"], Float[Array, "edges heads"]]:
    """Applies graph attention (Eq. 3): h′_v = ReLU(Σ_u α_vu·(W·h_u + b)), heads concatenated.

    Returns h′ and α. `graph.nodes` is [nodes, features], and a node attends to the senders of its
    incoming edges, so add self-loops yourself. The graph may be batched or padded. If all
    edges lead into the first `targets` nodes, passing that number saves the work for the others.
    """
    graph = graph._replace(nodes=jnp.asarray(graph.nodes))
    if graph.nodes.ndim != 2 or 2 * graph.nodes.shape[1] != len(params.attention):
        raise ValueError(
            f"graph.nodes must be [nodes, {len(params.attention) // 2}], not {graph.nodes.shape}."
        )
    targets = len(graph.nodes) if targets is None else targets
    alpha = attention_weights(params.attention, graph, targets)
    # Attention sums to one, so the neighbours are summed first and only the sum is projected.
    summed = _weighted_sums(alpha, graph, targets)
    updated = jax.nn.relu(jnp.einsum("vkd,kdu->vku", summed, params.kernel) + params.bias)
    return updated.reshape(targets, -1), alpha


def _weighted_sums(alpha: jax.Array, graph: jraph.GraphsTuple, targets: int) -> jax.Array:
    """Returns Σ_u α_vu·h_u, as [targets, heads, features]."""
    if targets > _MOST_DENSE_TARGETS:
        messages = alpha[:, :, None] * graph.nodes[graph.senders][:, None, :]
        return jraph.segment_sum(messages, graph.receivers, targets)
    dense = jnp.zeros((targets, alpha.shape[1], len(graph.nodes)), alpha.dtype)
    return dense.at[graph.receivers, :, graph.senders].add(alpha) @ graph.nodes


class GraphAttention(nn.Module):
    """Wraps `gat` as a flax module with `heads` attention heads of `units` units each."""

    units: int
    heads: int

    @nn.compact
    def __call__(
        self, graph: jraph.GraphsTuple, targets: int | None = None
    ) -> tuple[Float[Array, "targets heads*units"], Float[Array, "edges heads"]]:
        size, glorot = graph.nodes.shape[-1], nn.initializers.glorot_uniform
        params = GATParams(
            self.param("attention", glorot(), (2 * size, self.heads)),
            self.param("kernel", glorot(batch_axis=0), (self.heads, size, self.units)),
            self.param("bias", nn.initializers.zeros, (self.heads, self.units)),
        )
        return gat(params, graph, targets)
