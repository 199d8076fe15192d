"""Chooses a pretrained text encoder for a corpus, loads it, and computes its features."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from jaxsocial.data.characters import unescaped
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
from jaxsocial.embeddings.model_files import ModelFiles
from jaxsocial.embeddings.pretrained import Pretrained, load_pretrained
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.nn.transformer import TransformerShape
from jaxsocial.runtime.progress import Notes
from jaxsocial.store.checkpoints import Checkpoint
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
_POSTS_CACHED_AT_ONCE = 10_000


def suitable_encoders(named: str | None, documents: Documents) -> tuple[str, ...]:
    """Returns the encoder that --text_encoder names, or else those for the documents' language."""
    if named and named.lower() != AUTO:
        return (named,)
    counts = {w: n for w, n in zip(documents.words, documents.counts(), strict=True) if w.isalpha()}
    english = sum(counts.get(word, 0) for word in _ENGLISH_WORDS) / max(sum(counts.values()), 1)
    return _ENGLISH if english >= _LEAST_ENGLISH_SHARE else _MULTILINGUAL


@dataclass(frozen=True)
class TextEncoder:
    """A pretrained transformer's shape and tokenizer, without its weights, which may train."""

    name: str
    shape: TransformerShape
    tokenizer: str
    digest: str  # of the pretrained weights
    reads_topic: bool
    max_tokens: int
    prefix: str = ""
    decodes_entities: bool = False
    is_mixed: bool = False  # when frozen, it uses mixed precision where that is quicker

    @property
    def reads(self) -> Reads:
        return Reads.RAW_TEXT | Reads.where(topic=self.reads_topic)

    def subwords(self, posts: Posts) -> Subwords:
        assert posts.texts is not None
        topics = posts.topics if self.reads_topic else None
        texts = list(map(unescaped, posts.texts)) if self.decodes_entities else posts.texts
        return subwords_of(self.tokenizer, self.shape, texts, topics, self.max_tokens, self.prefix)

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
            "prefix": self.prefix,
            "entities": self.decodes_entities,
            "mixed": self.is_mixed,
        }

    @classmethod
    def restore(cls, description: Mapping[str, Any]) -> "TextEncoder":
        keys = "tokenizer", "digest", "topic", "max_tokens", "prefix", "entities", "mixed"
        rest = (description[key] for key in keys if key in description)
        return cls(description["name"], TransformerShape(*description["shape"]), *rest)


@dataclass(frozen=True)
class FrozenEncoder:
    encoder: TextEncoder
    weights: Pretrained

    def features(self, posts: Posts) -> np.ndarray:
        return posts.remember(self._key, lambda: self._run_encoder(self.encoder.subwords(posts)))

    def encode(
        self, corpus: Corpus, split: Split, context: Context, sample: np.ndarray | None = None
    ) -> np.ndarray:
        """Returns all posts' features, with zeros for training posts outside the `sample` of rows.

        They are cached a part at a time, so that a stop loses little.
        """
        self.encoder.note_use("frozen", corpus.posts(split.train.rows), context.notes)
        train, validation, every = split.train.rows, split.validation.rows, corpus.post_rows
        skipped = np.setdiff1d(train, train if sample is None else sample)
        features = np.zeros((len(every), 2 * self.encoder.shape.width), np.float32)
        rows = np.setdiff1d(every, skipped)
        for part in np.array_split(rows, -(-len(rows) // _POSTS_CACHED_AT_ONCE)):
            key = self._key, self.encoder.subwords(corpus.posts(part))
            (features[part],) = context.cached(
                "the text encoder", lambda _, subwords: self._run_encoder(subwords), *key
            )
        later = np.setdiff1d(every, np.append(train, validation))
        for part in (validation, later, *[train] * (not len(skipped))):
            corpus.posts(part).remember(self._key, partial(np.take, features, part, 0))
        return features

    @property
    def _key(self) -> tuple:
        own = self.encoder
        return own.digest, own.shape, own.reads_topic, own.max_tokens, own.prefix, own.is_mixed

    def _run_encoder(self, subwords: Subwords) -> np.ndarray:
        """Encodes each distinct text only once, since retweets and explanations repeat texts."""
        whole = np.column_stack(subwords)
        rows = whole.view(f"V{whole.strides[0]}").ravel()
        _, first, of_post = np.unique(rows, return_index=True, return_inverse=True)
        distinct = Subwords(*(array[first] for array in subwords))
        return features_of(self.weights, distinct, self.encoder.is_mixed)[of_post]

    def state(self) -> Checkpoint:
        weights = {"pieces": self.weights.embeddings, "params": self.weights.params}
        return Checkpoint({"transformer": self.encoder.description()}, {"pretrained": weights})

    @classmethod
    def restore(cls, state: Checkpoint) -> "FrozenEncoder":
        encoder = TextEncoder.restore(state.description["transformer"])
        weights = (state.arrays["pretrained"][key] for key in ("pieces", "params"))
        return cls(encoder, Pretrained(encoder.shape, encoder.tokenizer, *weights))


def load_encoder(
    settings: ModelsConfig, corpus: Corpus, split: Split
) -> tuple[TextEncoder, Pretrained]:
    documents = corpus.documents.select(split.train.rows)
    source = suitable_encoders(settings.extensions.text_encoder, documents)[0]
    files, weights = ModelFiles(source), load_pretrained(source)
    name = Path(source).resolve().name if Path(source).expanduser().is_dir() else source
    shape = weights.shape._replace(pools_first=files.pools_first())
    wanted = tokens_to_read(documents.lengths, settings.classifier.max_tokens)
    encoder = TextEncoder(
        name,
        shape,
        weights.tokenizer,
        weights.digest,
        reads_topic=settings.extensions.topic,
        max_tokens=min(wanted, files.longest_input()),
        prefix=files.prefix(),
        decodes_entities=True,
        is_mixed=True,
    )
    return encoder, weights._replace(shape=shape)
