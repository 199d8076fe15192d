"""Paper A's classifier (§3.1): late fusion of a text vector and an author vector."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph

from jaxsocial.nn.contact_attention import ContactAttention, ContactEdges
from jaxsocial.nn.dropout import Noise, drop_features, drop_words, dropout
from jaxsocial.nn.fused_bilstm import encode_tokens
from jaxsocial.nn.gat import GraphAttention
from jaxsocial.nn.transformer import Transformer, TransformerShape
from jaxsocial.nn.uniform import uniform

ENCODER = "encoder"  # the name of a pretrained transformer among the layers
SUBWORDS = "pieces"  # the stored name of its table of subword vectors
_SHARE_WITHOUT_AUTHOR = 0.25


class PostInputs(NamedTuple):
    """A batch of posts. The fields that are set decide the layers; the paper uses the first 4."""

    tokens: Any  # [posts, steps]: positions among the batch's word or subword vectors
    lengths: Any  # [posts]
    authors: Any = None  # [posts]: positions among the batch's user vectors
    graph: jraph.GraphsTuple | None = None  # edges between those positions; no nodes
    segments: Any = None  # [posts, steps], for a transformer that trains
    features: Any = None  # [posts, width], from a frozen one
    topics: Any = None  # [posts]: counted from 1; 0 is a topic that training did not have
    near: ContactEdges | None = None  # from each post to its author's contacts, in place of `graph`
    far: ContactEdges | None = None  # the second hop. With it, `near` indexes this field's rows
    own_labels: Any = None  # [posts, classes + 1]
    informed: Any = None  # [posts]: 0 where nothing is known of the author


class Output(NamedTuple):
    logits: jax.Array
    attention: jax.Array | None = None  # [edges, heads], or [posts, contacts, heads]
    hidden_author_logits: jax.Array | None = None  # as if nothing were known of the authors


class SocialClassifier(nn.Module):
    """Classifies a post by Eq. 1: ŷ = softmax(W₂·ReLU(W₁·(l ‖ s))).

    l is the text's vector. s is the author's vector, or the GAT's output if there is a graph.
    Without authors there is no s. The options that have a default go beyond the paper.
    """

    classes: int
    lstm_units: int
    hidden_units: int
    gat_units: int
    gat_heads: int
    transformer: TransformerShape | None = None  # is fine-tuned, in place of the BiLSTM
    topics: int = 0
    dynamic: bool = False  # GATv2's score
    post_query: bool = False  # attention depends on the post
    fallback: bool = False  # adds a text-only head, whose logits s corrects through a gate
    edge_types: int = 0
    hides_authors: bool = False  # also predicts with s = 0, which an unknown author then gets
    user_dropout: float = 0.0

    @nn.compact
    def __call__(
        self, vectors: Mapping[str, jax.Array], inputs: PostInputs, noise: Noise | None = None
    ) -> Output:
        text = self._text(vectors, inputs, noise)
        within_topic = self._topic_layer(inputs, width := text.shape[1])
        if inputs.authors is None:
            return Output(self._head(within_topic(drop_features(text, noise)))[0])
        query = within_topic(drop_features(text, noise, stream=2)) if self.post_query else None
        social, attention = self._social(vectors, inputs, query, noise)
        features = drop_features(jnp.hstack([text, social]), noise)
        text, social = within_topic(features[:, :width]), features[:, width:]
        if self.fallback:
            logits, hidden = self._head(jnp.hstack([text, social]))
            alone = self._head(text, "text_")[0]
            logits = alone + self._gate(hidden, inputs, noise) * logits
        elif self.hides_authors:
            versions = social * inputs.informed[:, None], jnp.zeros_like(social)
            logits, alone = self._head(jnp.stack([jnp.hstack([text, s]) for s in versions]))[0]
        else:
            logits = self._head(jnp.hstack([text, social]))[0]
        return Output(logits, attention, alone if self.hides_authors else None)

    def _head(self, features: jax.Array, prefix: str = "") -> tuple[jax.Array, jax.Array]:
        hidden = jax.nn.relu(nn.Dense(self.hidden_units, name=f"{prefix}hidden")(features))
        return nn.Dense(self.classes, name=f"{prefix}output")(hidden), hidden

    def _text(
        self, vectors: Mapping[str, jax.Array], inputs: PostInputs, noise: Noise | None
    ) -> jax.Array:
        if inputs.features is not None:
            return inputs.features
        if self.transformer:
            encoder = Transformer(self.transformer, name=ENCODER)
            key = jax.random.fold_in(noise.key, 4) if noise else None
            subwords = vectors[SUBWORDS][inputs.tokens]
            return encoder(subwords, inputs.segments, inputs.lengths, key).features
        words = drop_words(vectors["words"], noise)
        tokens, lengths = jnp.asarray(inputs.tokens), jnp.asarray(inputs.lengths)
        return encode_tokens(self.lstm_units, "bilstm", words, tokens, lengths).final

    def _topic_layer(self, inputs: PostInputs, width: int) -> Callable[[jax.Array], jax.Array]:
        """Returns a layer that rescales text features by topic, which may change word meanings."""
        if not self.topics:
            return lambda text: text
        topic = jax.nn.one_hot(inputs.topics - 1, self.topics)
        gains = 1 + _zero_dense(width, "topic")(topic)
        return lambda text: jnp.hstack([text * gains, topic])

    def _social(
        self,
        vectors: Mapping[str, jax.Array],
        inputs: PostInputs,
        query: jax.Array | None,
        noise: Noise | None,
    ) -> tuple[jax.Array, Any]:
        users, attention = vectors["users"], None
        if noise and self.user_dropout:
            users = dropout(noise.key, users, jnp.float32(self.user_dropout), stream=5)
        if inputs.near is None:
            if inputs.graph is not None:
                layer = GraphAttention(self.gat_units, self.gat_heads, name="gat")
                # The padding node and at most one author for each post come first.
                targets = min(len(inputs.lengths) + 1, len(users))
                users, attention = layer(inputs.graph._replace(nodes=users), targets)
            return users[inputs.authors], attention

        def attention_layer(name: str) -> ContactAttention:
            return ContactAttention(
                self.gat_units, self.gat_heads, self.dynamic, self.edge_types, name=name
            )

        nodes = jnp.hstack([users, vectors["history"]]) if "history" in vectors else users
        if inputs.far is not None:
            own = nn.Dense(self.gat_units, name="own")(nodes)[inputs.far.positions[:, 0]]
            nodes = jnp.hstack([own, attention_layer("far")(nodes, inputs.far)[0]])
        social, attention = attention_layer("near")(nodes, inputs.near, query)
        if inputs.own_labels is not None:
            social += _zero_dense(social.shape[1], "own_labels")(inputs.own_labels)
        return social, attention

    def _gate(self, hidden: jax.Array, inputs: PostInputs, noise: Noise | None) -> jax.Array:
        gate = inputs.informed[:, None] * nn.sigmoid(nn.Dense(1, name="gate")(hidden))
        if noise:
            # Some posts lose their author, so that the text-only head learns to stand alone.
            gate *= uniform(noise.key, gate.shape, 3) >= _SHARE_WITHOUT_AUTHOR
        return gate


def _zero_dense(units: int, name: str) -> nn.Dense:
    """Returns a zero-initialised layer, so an input that training never shows adds nothing."""
    return nn.Dense(units, use_bias=False, kernel_init=nn.initializers.zeros, name=name)
