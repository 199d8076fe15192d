"""Which pretrained text encoder a corpus gets, and what a model keeps of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from jaxsocial.data.corpus import Corpus, Posts
from jaxsocial.data.documents import Documents, tokens_to_read
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split
from jaxsocial.embeddings.encoder_features import (
    Subwords,
    features_of,
    share_of_subwords_cut,
    subwords_of,
)
from jaxsocial.embeddings.pretrained import Pretrained, load_pretrained
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.nn.transformer import TransformerShape
from jaxsocial.runtime.progress import Notes
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.steps import digest_of
from jaxsocial.training.context import Context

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


def suitable_encoders(named: str | None, documents: Documents) -> tuple[str, ...]:
    """The one that --text_encoder names, or else those for the language of the `documents`."""
    if named and named.lower() != AUTO:
        return (named,)
    counts = {w: n for w, n in zip(documents.words, documents.counts(), strict=True) if w.isalpha()}
    english = sum(counts.get(word, 0) for word in _ENGLISH_WORDS) / max(sum(counts.values()), 1)
    return _ENGLISH if english >= _LEAST_ENGLISH_SHARE else _MULTILINGUAL


@dataclass(frozen=True)
class TextEncoder:
    """How a pretrained transformer reads posts. Its weights are apart, since they may train."""

    name: str
    shape: TransformerShape
    tokenizer: str
    digest: str  # of the pretrained weights
    reads_topic: bool
    max_tokens: int

    @property
    def reads(self) -> Reads:
        return Reads.RAW_TEXT | Reads.where(topic=self.reads_topic)

    def subwords(self, posts: Posts) -> Subwords:
        assert posts.texts is not None
        topics = posts.topics if self.reads_topic else None
        return subwords_of(self.tokenizer, self.shape, posts.texts, topics, self.max_tokens)

    def share_cut(self, posts: Posts) -> float:
        most = min(self.max_tokens, self.shape.positions)
        return share_of_subwords_cut(self.tokenizer, posts.texts or [], most)

    def note_use(self, manner: str, train: Posts, notes: Notes) -> None:
        notes.add(
            f"{self.name} reads the text, {manner}. It reads up to "
            f"{min(self.max_tokens, self.shape.positions):,} tokens of a post, which cuts "
            f"{self.share_cut(train):.1%} of the training text."
        )

    def description(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "shape": list(self.shape),
            "tokenizer": self.tokenizer,
            "digest": self.digest,
            "topic": self.reads_topic,
            "max_tokens": self.max_tokens,
        }

    @classmethod
    def restore(cls, description: Mapping[str, Any]) -> "TextEncoder":
        rest = (description[key] for key in ("tokenizer", "digest", "topic", "max_tokens"))
        return cls(description["name"], TransformerShape(*description["shape"]), *rest)


@dataclass(frozen=True)
class FrozenEncoder:
    encoder: TextEncoder
    weights: Pretrained

    def features(self, posts: Posts, compute: Callable = features_of) -> np.ndarray:
        key = self.encoder.digest, self.encoder.reads_topic, self.encoder.max_tokens
        return posts.remember(key, lambda: compute(self.weights, self.encoder.subwords(posts)))

    def encode(self, corpus: Corpus, split: Split, context: Context) -> np.ndarray:
        """The training posts' features. Those of all other posts are cached for later too."""

        def cached(*arguments: Any) -> np.ndarray:
            return context.cached("the text encoder", features_of, *arguments)[0]

        parts = [split.train.rows, split.validation.rows]
        parts.append(np.setdiff1d(corpus.post_rows, np.concatenate(parts)))
        self.encoder.note_use("frozen", corpus.posts(parts[0]), context.notes)
        train, *_ = (self.features(corpus.posts(rows), cached) for rows in parts if len(rows))
        return train

    def state(self) -> Checkpoint:
        weights = {"pieces": self.weights.embeddings, "params": self.weights.params}
        return Checkpoint({"transformer": self.encoder.description()}, {"pretrained": weights})

    @classmethod
    def restore(cls, state: Checkpoint) -> "FrozenEncoder":
        encoder = TextEncoder.restore(state.description["transformer"])
        weights = (state.arrays["pretrained"][key] for key in ("pieces", "params"))
        return cls(encoder, Pretrained(encoder.shape, encoder.tokenizer, *weights))


def load_encoder(settings: ModelsConfig, train: Posts) -> tuple[TextEncoder, Pretrained]:
    name = suitable_encoders(settings.extensions.text_encoder, train.documents)[0]
    weights = load_pretrained(name)
    name = Path(name).resolve().name if Path(name).expanduser().is_dir() else name
    max_tokens = tokens_to_read(train.documents.lengths, settings.classifier.max_tokens)
    reading = settings.extensions.topic, max_tokens
    return TextEncoder(
        name, weights.shape, weights.tokenizer, digest_of(weights), *reading
    ), weights
