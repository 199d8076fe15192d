"""Paper B's HCNN and HLSTM (§4.5): words to sentences to a document, with user attention."""

from collections.abc import Mapping
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from jaxsocial.nn.classifier import Output
from jaxsocial.nn.dropout import Noise, drop_features
from jaxsocial.nn.fused_bilstm import encode_tokens

UNITS = 50


class DocumentInputs(NamedTuple):
    tokens: ArrayLike  # [sentences, words]: positions among the batch's word vectors
    lengths: ArrayLike  # [sentences]
    sentences: ArrayLike  # [posts, sentences]: rows of `tokens`
    sentence_counts: ArrayLike  # [posts]
    owners: ArrayLike  # [sentences]: the post of each sentence
    authors: ArrayLike | None = None  # [posts]: positions among the batch's user vectors


class Convolution(nn.Module):
    """Computes tanh(W₀·x_t + W₁·x_{t+1} + b), with zeros after a sequence's end."""

    @nn.compact
    def __call__(self, vectors: jax.Array, tokens: jax.Array, present: jax.Array) -> jax.Array:
        own = nn.Dense(UNITS, name="own")(vectors)[tokens]
        ahead = nn.Dense(UNITS, use_bias=False, name="ahead")(vectors)[tokens] * present[..., None]
        return jnp.tanh(own + jnp.pad(ahead[:, 1:], ((0, 0), (0, 1), (0, 0))))


class Level(nn.Module):
    """Encodes each sequence, then pools it by the mean or by attention v·tanh(V·h + W·u + b)."""

    architecture: str
    attends: bool

    @nn.compact
    def __call__(
        self, vectors: jax.Array, tokens: jax.Array, lengths: jax.Array, users: jax.Array | None
    ) -> tuple[jax.Array, jax.Array]:
        present = jnp.arange(tokens.shape[1]) < lengths[:, None]
        if self.architecture == "hlstm":
            states = encode_tokens(UNITS // 2, "layer", vectors, tokens, lengths).states
        else:
            states = Convolution(name="layer")(vectors, tokens, present)
        scores = jnp.zeros(tokens.shape)
        if self.attends:
            assert users is not None
            hidden = nn.Dense(UNITS, name="V")(states)
            hidden += nn.Dense(UNITS, use_bias=False, name="W")(users)[:, None]
            scores = nn.Dense(1, use_bias=False, name="v")(jnp.tanh(hidden))[..., 0]
        weights = jax.nn.softmax(jnp.where(present, scores, -1e9)) * present
        return (weights[..., None] * states).sum(axis=1), weights


class HierarchicalClassifier(nn.Module):
    """Classifies a document. Attention's u is the author's vector, or else one learned for all."""

    classes: int
    architecture: str
    attends: bool

    @nn.compact
    def __call__(
        self, vectors: Mapping[str, jax.Array], inputs: DocumentInputs, noise: Noise | None = None
    ) -> Output:
        tokens, lengths, sentences, counts, owners = map(jnp.asarray, inputs[:5])
        by_post = by_sentence = None
        if inputs.authors is not None:
            by_post = vectors["users"][inputs.authors]
            by_sentence = by_post[owners]
        elif self.attends:
            shape = (1, vectors["words"].shape[1])
            by_post = by_sentence = self.param("u", nn.initializers.normal(0.1), shape)
        words = Level(self.architecture, self.attends, name="words")
        document = Level(self.architecture, self.attends, name="post")
        sentence_vectors, _ = words(vectors["words"], tokens, lengths, by_sentence)
        pooled, weights = document(sentence_vectors, sentences, counts, by_post)
        return Output(nn.Dense(self.classes, name="output")(drop_features(pooled, noise)), weights)
