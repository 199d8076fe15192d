"""Which pretrained text encoder a corpus gets, and its frozen features of some posts."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jaxsocial.embeddings.encoder_features import Subwords, features_of, subwords_of
from jaxsocial.embeddings.pretrained import Pretrained
from jaxsocial.nn.transformer import TransformerShape
from jaxsocial.pipeline.inputs import Inputs, Posts

AUTO = "auto"
# The cheapest first.
_ENGLISH = (
    "sentence-transformers/all-MiniLM-L6-v2",
    "intfloat/e5-small-v2",
    "intfloat/e5-base-v2",
)
_MULTILINGUAL = (
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "FacebookAI/xlm-roberta-base",
)
# Common in English, and hardly words in any other language.
_ENGLISH_WORDS = ("the", "and", "you", "that", "this", "with", "have", "they", "it", "what", "from")
_LEAST_ENGLISH_SHARE = 0.06


def _english_share(inputs: Inputs) -> float:
    """The share of those among the training posts' words."""
    documents = inputs.posts("train").documents
    counts = {w: n for w, n in zip(documents.words, documents.counts(), strict=True) if w.isalpha()}
    return sum(counts.get(word, 0) for word in _ENGLISH_WORDS) / max(sum(counts.values()), 1)


def suitable_encoders(inputs: Inputs) -> tuple[str, ...]:
    return _ENGLISH if _english_share(inputs) >= _LEAST_ENGLISH_SHARE else _MULTILINGUAL


def pieces_of(reader: dict[str, Any], posts: Posts) -> Subwords:
    """`reader` is the entry `transformer` of a model's description."""
    assert posts.texts is not None
    topics = posts.topics if reader["topic"] else None
    shape = TransformerShape(*reader["shape"])
    return subwords_of(reader["tokenizer"], shape, posts.texts, topics, reader["max_tokens"])


def frozen_features(
    reader: dict[str, Any],
    weights: dict[str, Any],
    posts: Posts,
    compute: Callable[[Pretrained, Subwords], np.ndarray] = features_of,
) -> np.ndarray:
    pretrained = Pretrained(
        TransformerShape(*reader["shape"]),
        reader["tokenizer"],
        weights["pieces"],
        weights["params"],
    )
    return posts.remember(
        (reader["digest"], reader["topic"], reader["max_tokens"]),
        lambda: compute(pretrained, pieces_of(reader, posts)),
    )
