"""Estimates a text encoder's running time from counts, not a clock, so that a plan repeats."""

import os
from typing import NamedTuple

import jax

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.documents import tokens_to_read
from jaxsocial.data.split import Split
from jaxsocial.embeddings.encoder_features import parsed_tokenizer, subwords_of
from jaxsocial.embeddings.pretrained import outline_of
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.estimators.text_encoders import suitable_encoders
from jaxsocial.runtime.cpu import is_cpu, multiplies_bfloat16
from jaxsocial.runtime.sizes import operations_per_second

_CORE_SPEED = 60e9  # operations a second on real tokens, in a forward pass
_MOST_CORES = 8
_BFLOAT16_SPEEDUP = 1.5
_SECONDS_TO_STORE = 2e-7  # per weight, for a quick download and all the times that a job stores it
_POSTS_COUNTED = 500
_SECONDS_TO_COMPILE = 15
_FORWARD_PASSES_PER_STEP = 4.3  # what a training step costs


def _operations_per_second() -> float:
    if is_cpu():
        return _CORE_SPEED * min(jax.local_device_count(), os.cpu_count() or 1, _MOST_CORES)
    return operations_per_second(jax.devices()[0].device_kind)


class EncoderCost(NamedTuple):
    """The seconds that the --text_encoder takes."""

    per_post: float  # in full precision
    to_store: float

    def frozen(self, posts: int) -> float:
        speedup = _BFLOAT16_SPEEDUP if is_cpu() and multiplies_bfloat16() else 1
        return _SECONDS_TO_COMPILE / 2 + self.to_store + posts * self.per_post / speedup

    def fine_tuned(self, corpus: Corpus, split: Split, epochs: int, seeds: int) -> float:
        epoch = _FORWARD_PASSES_PER_STEP * len(split.train) + len(split.validation)
        passes = epochs * epoch + corpus.post_count - len(split.train)
        return 4 * _SECONDS_TO_COMPILE + seeds * passes * self.per_post


def cost_of_encoding(settings: ModelsConfig, corpus: Corpus, split: Split) -> EncoderCost:
    """Estimates the encoder's cost from its shape and tokenizer, without fetching its weights."""
    asked, train = settings.extensions, split.train.rows
    name = suitable_encoders(asked.text_encoder, corpus.documents.select(train))[0]
    shape, tokenizer = outline_of(name)
    posts = corpus.posts(train[:: len(train) // _POSTS_COUNTED + 1])
    max_tokens = tokens_to_read(corpus.documents.lengths[train], settings.classifier.max_tokens)
    topics = posts.topics if asked.topic else None
    read = subwords_of(tokenizer, shape, posts.texts or [], topics, max_tokens)
    words = parsed_tokenizer(tokenizer, read.tokens.shape[1]).get_vocab_size()
    return EncoderCost(
        float(read.lengths.mean()) * shape.operations_per_token / _operations_per_second(),
        (words * shape.width + shape.operations_per_token / 2) * _SECONDS_TO_STORE,
    )
