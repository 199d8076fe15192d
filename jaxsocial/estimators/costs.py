"""How long a fit takes, from counts and never from a clock, so that a plan repeats exactly."""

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

_OF_A_CORE = 60e9  # operations a second on real tokens, in a pass forward
# A BiLSTM's small products wait for each other, however large the accelerator.
_MOST_CORES, _MOST_CORES_IN_ACCELERATOR = 8, 50
_GAIN_OF_BFLOAT16 = 1.5
_SECONDS_TO_STORE = 1e-7  # a weight, as often as a job does
_POSTS_COUNTED = 500
COMPILATION = 15


class Cost(NamedTuple):
    """Rough seconds. Fits that read the same `vectors` or `encoding` pay for them once."""

    once: float = 0.0
    per_seed: float = 0.0
    vectors: float = 0.0  # of the users
    encoding: float = 0.0  # of all posts, by a frozen text encoder

    def training(self, seeds: int) -> float:
        return self.once + seeds * self.per_seed


def cores() -> float:
    """The devices' speed on a classifier, in cores of a CPU."""
    return min(_operations_per_second() / _OF_A_CORE, _MOST_CORES_IN_ACCELERATOR)


def _operations_per_second() -> float:
    if is_cpu():
        return _OF_A_CORE * min(jax.local_device_count(), os.cpu_count() or 1, _MOST_CORES)
    return operations_per_second(jax.devices()[0].device_kind)


class EncoderCost(NamedTuple):
    """Seconds, with the --text_encoder."""

    per_post: float  # on a CPU, in full precision
    to_store: float

    def frozen(self, posts: int) -> float:
        gain = _GAIN_OF_BFLOAT16 if is_cpu() and multiplies_bfloat16() else 1
        return COMPILATION / 2 + self.to_store + posts * self.per_post / gain


def cost_of_encoding(settings: ModelsConfig, corpus: Corpus, split: Split) -> EncoderCost:
    """It fetches no weights."""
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
