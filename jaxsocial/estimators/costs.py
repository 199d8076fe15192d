"""How long a fit takes, from counts and never from a clock, so that a plan repeats exactly."""

import os
from typing import NamedTuple

import jax

from jaxsocial.data.corpus import Posts
from jaxsocial.data.documents import tokens_to_read
from jaxsocial.embeddings.encoder_features import subwords_of
from jaxsocial.embeddings.pretrained import outline_of
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.estimators.text_encoders import suitable_encoders

# Operations a second on real tokens, in a pass forward. An accelerator's is a cautious guess.
_OF_A_CORE, _OF_AN_ACCELERATOR, _MOST_CORES = 50e9, 3e12, 8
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
    """The devices' speed, in cores of a CPU."""
    if jax.default_backend() != "cpu":
        return _OF_AN_ACCELERATOR / _OF_A_CORE
    return min(jax.local_device_count(), os.cpu_count() or 1, _MOST_CORES)


def seconds_to_encode(settings: ModelsConfig, train: Posts) -> float:
    """One post, with the --text_encoder. It fetches no weights."""
    asked, counted = (
        settings.extensions,
        slice(None, None, len(train.authors) // _POSTS_COUNTED + 1),
    )
    shape, tokenizer = outline_of(suitable_encoders(asked.text_encoder, train.documents)[0])
    texts, topics = (
        (train.texts or [])[counted],
        (train.topics or [])[counted] if asked.topic else None,
    )
    max_tokens = tokens_to_read(train.documents.lengths, settings.classifier.max_tokens)
    subwords = subwords_of(tokenizer, shape, texts, topics, max_tokens)
    return float(subwords.lengths.mean()) * shape.operations_per_token / (_OF_A_CORE * cores())
