"""Paper A's classifier (§3.1): a text vector and an author vector, fused late."""

from collections.abc import Mapping
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph
from jax.typing import ArrayLike

from jaxsocial.nn.dropout import Noise, drop_features, drop_words
from jaxsocial.nn.fused_bilstm import encode_tokens
from jaxsocial.nn.gat import GraphAttention


class PostInputs(NamedTuple):
    tokens: ArrayLike  # [posts, steps]: positions among the batch's word vectors
    lengths: ArrayLike  # [posts]
    authors: ArrayLike | None = None  # [posts]: positions among the batch's user vectors
    graph: jraph.GraphsTuple | None = None  # edges between those positions; no nodes


class Output(NamedTuple):
    logits: jax.Array
    attention: jax.Array | None = None


class SocialClassifier(nn.Module):
    """Eq. 1: ŷ = softmax(W₂·ReLU(W₁·(l ‖ s))).

    s is absent without authors, the author's vector without a graph, and the GAT's with one.
    """

    classes: int
    lstm_units: int
    hidden_units: int
    gat_units: int
    gat_heads: int

    @nn.compact
    def __call__(
        self, vectors: Mapping[str, jax.Array], inputs: PostInputs, noise: Noise | None = None
    ) -> Output:
        tokens, lengths = jnp.asarray(inputs.tokens), jnp.asarray(inputs.lengths)
        words = drop_words(vectors["words"], noise)
        features = encode_tokens(self.lstm_units, "bilstm", words, tokens, lengths).final
        attention = None
        if inputs.authors is not None:
            users = vectors["users"]
            if inputs.graph is not None:
                # The padding node and at most one author for each post come first.
                targets = min(len(tokens) + 1, len(users))
                layer = GraphAttention(self.gat_units, self.gat_heads, name="gat")
                users, attention = layer(inputs.graph._replace(nodes=users), targets)
            features = jnp.concatenate([features, users[inputs.authors]], axis=-1)
        hidden = nn.Dense(self.hidden_units, name="hidden")(drop_features(features, noise))
        return Output(nn.Dense(self.classes, name="output")(jax.nn.relu(hidden)), attention)
