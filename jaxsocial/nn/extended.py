"""Paper A's classifier with other text encoders, topics, richer attention and a fallback."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp

from jaxsocial.nn.classifier import Output
from jaxsocial.nn.contact_attention import ContactAttention, ContactEdges
from jaxsocial.nn.dropout import Noise, drop_features, drop_words
from jaxsocial.nn.fused_bilstm import encode_tokens
from jaxsocial.nn.gat import GraphAttention
from jaxsocial.nn.recipe import ENCODER, Recipe
from jaxsocial.nn.transformer import Transformer, TransformerShape

_SHARE_WITHOUT_AUTHOR = 0.25


class ExtendedInputs(NamedTuple):
    """A model has the parts whose inputs are there. As far as `graph`, these are PostInputs."""

    tokens: Any
    lengths: Any
    authors: Any = None
    graph: Any = None
    segments: Any = None  # [posts, steps], for a transformer that trains
    features: Any = None  # [posts, width], from a frozen one
    topics: Any = None  # [posts]: counted from 1, with 0 for one that training did not have
    near: ContactEdges | None = None  # from each post to its author's contacts
    far: ContactEdges | None = None  # from those to theirs. `near` then points at the rows of this
    own_labels: Any = None  # [posts, classes + 1]
    informed: Any = None  # [posts]: 0 where nothing is known of the author


class ExtendedClassifier(nn.Module):
    classes: int
    lstm_units: int
    hidden_units: int
    gat_units: int
    gat_heads: int
    transformer: TransformerShape | None = None
    topics: int = 0
    dynamic: bool = False
    post_query: bool = False
    fallback: bool = False
    recipe: Recipe = Recipe()
    explained_places: int = 0  # if set, the logits are those of the attention on so many places

    @nn.compact
    def __call__(
        self, vectors: Mapping[str, jax.Array], inputs: ExtendedInputs, noise: Noise | None = None
    ) -> Output:
        text = drop_features(self._text(vectors, inputs, noise), noise)
        if self.topics and inputs.topics is not None:
            topic = jax.nn.one_hot(inputs.topics - 1, self.topics)
            gains = nn.Dense(text.shape[1], False, kernel_init=nn.initializers.zeros, name="topic")
            text = jnp.concatenate([text * (1 + gains(topic)), topic], axis=1)
        if inputs.authors is None:
            return Output(self._head("text", text)[0])
        social, attention = self._social(vectors, inputs, text if self.post_query else None)
        if self.explained_places:
            spare = self.explained_places - attention.shape[1]
            return Output(jnp.log(jnp.pad(attention.mean(axis=2), ((0, 0), (0, spare))) + 1e-30))
        both = jnp.concatenate([text, drop_features(social, _other(noise, 2))], axis=1)
        logits, hidden = self._head("both", both)
        if not self.fallback:
            return Output(logits, attention)
        trust = inputs.informed[:, None] * nn.sigmoid(nn.Dense(1, name="gate")(hidden))
        if noise:
            # So that the text's own answer is trained to stand alone.
            key = jax.random.fold_in(noise.key, 3)
            trust *= jax.random.uniform(key, trust.shape) >= _SHARE_WITHOUT_AUTHOR
        return Output(self._head("text", text)[0] + trust * logits, attention)

    def _head(self, name: str, features: jax.Array) -> tuple[jax.Array, jax.Array]:
        hidden = jax.nn.relu(nn.Dense(self.hidden_units, name=f"{name}_hidden")(features))
        return nn.Dense(self.classes, name=f"{name}_output")(hidden), hidden

    def _text(
        self, vectors: Mapping[str, jax.Array], inputs: ExtendedInputs, noise: Noise | None
    ) -> jax.Array:
        if inputs.features is not None:
            return inputs.features
        if self.transformer:
            encoder = Transformer(self.transformer, name=ENCODER)
            key = jax.random.fold_in(noise.key, 4) if noise else None
            pieces = vectors["pieces"][inputs.tokens]
            return encoder(pieces, inputs.segments, inputs.lengths, key).features
        words = drop_words(vectors["words"], noise)
        return encode_tokens(self.lstm_units, "bilstm", words, inputs.tokens, inputs.lengths).final

    def _social(
        self, vectors: Mapping[str, jax.Array], inputs: ExtendedInputs, text: jax.Array | None
    ) -> tuple[jax.Array, Any]:
        users, attention = vectors["users"], None
        if inputs.near is None:
            if inputs.graph is not None:
                layer = GraphAttention(self.gat_units, self.gat_heads, name="gat")
                targets = min(len(inputs.lengths) + 1, len(users))
                users, attention = layer(inputs.graph._replace(nodes=users), targets)
            return users[inputs.authors], attention

        def attending(name: str) -> ContactAttention:
            return ContactAttention(self.gat_units, self.gat_heads, self.dynamic, name=name)

        nodes = jnp.hstack([users, vectors["history"]]) if "history" in vectors else users
        if inputs.far is not None:
            own = nn.Dense(self.gat_units, name="own")(nodes)[inputs.far.positions[:, 0]]
            nodes = jnp.hstack([own, attending("far")(nodes, inputs.far)[0]])
        social, attention = attending("near")(nodes, inputs.near, text)
        if inputs.own_labels is not None:
            # From zero, so that it stays silent if training never shows an author's own labels.
            recalled = nn.Dense(social.shape[1], False, kernel_init=nn.initializers.zeros)
            social += recalled(inputs.own_labels)
        return social, attention


def _other(noise: Noise | None, number: int) -> Noise | None:
    return noise and noise._replace(key=jax.random.fold_in(noise.key, number))
