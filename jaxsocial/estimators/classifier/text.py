"""A classifier's input from the text: words for a BiLSTM, a transformer's input, or nothing."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from jaxsocial.data.corpus import Posts
from jaxsocial.data.documents import Documents, positions_of, renumbering, share_cut
from jaxsocial.data.reads import Reads
from jaxsocial.data.user_ids import salted_hash
from jaxsocial.embeddings.lookup import Scaling
from jaxsocial.embeddings.pretrained import Pretrained
from jaxsocial.estimators.model import Contents
from jaxsocial.estimators.text_encoders import FrozenEncoder, TextEncoder
from jaxsocial.nn.classifier import SUBWORDS
from jaxsocial.nn.transformer import TransformerShape
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.training.batches import Collate, Collated
from jaxsocial.training.collate import collate_tokens, distinct_rows


class TextInput(ABC):
    key: ClassVar[str]  # stored with the model

    @property
    @abstractmethod
    def reads(self) -> Reads: ...

    @property
    def contents(self) -> Contents:
        return Contents()

    @property
    def transformer(self) -> TransformerShape | None:
        """The shape of the transformer that trains with the classifier, if one does."""
        return None

    def share_cut(self, posts: Posts) -> float:
        return 0.0

    @abstractmethod
    def collator(self, posts: Posts) -> tuple[np.ndarray, Collate]:
        """Returns the lengths, and a function that gathers a batch's text fields of PostInputs."""

    @abstractmethod
    def state(self) -> Checkpoint: ...

    @classmethod
    @abstractmethod
    def restore(cls, state: Checkpoint) -> Self: ...


@dataclass(frozen=True)
class Words(TextInput):
    key, reads = "words", Reads.TEXT

    vocabulary: Sequence[str]
    max_tokens: int
    scaling: Scaling | None  # from the --word_vectors to the table
    borrowed: int = 0  # how many of the last words come from --word_vectors, and are not stored
    salt: str | None = None  # with which an export has hashed the vocabulary

    @property
    def contents(self) -> Contents:
        return Contents(needs_lexicon=bool(self.scaling))

    @cached_property
    def positions(self) -> dict[str, int]:
        return positions_of(dict.fromkeys(self.vocabulary))

    def entries(self, words: Sequence[str]) -> Sequence[str]:
        """Returns the words as the vocabulary holds them, which in an export may be hashed."""
        return words if self.salt is None else [salted_hash(word, self.salt) for word in words]

    def share_cut(self, posts: Posts) -> float:
        return share_cut(posts.documents.lengths, self.max_tokens)

    def collator(self, posts: Posts) -> tuple[np.ndarray, Collate]:
        documents = posts.documents.select(np.arange(len(posts.authors)), self.max_tokens)
        numbers = renumbering(self.entries(documents.words), self.positions)
        documents = Documents(self.vocabulary, numbers[documents.tokens], documents.offsets)

        def collate(batch: np.ndarray) -> Collated:
            rows, tokens = collate_tokens(documents.select(batch))
            return Collated({"words": rows}, {"tokens": tokens})

        return documents.lengths, collate

    def state(self) -> Checkpoint:
        arrays = {"word_scaling": self.scaling.arrays()} if self.scaling else {}
        described = {
            "vocabulary": [*self.vocabulary],
            "max_tokens": self.max_tokens,
            "word_salt": self.salt,
        }
        return Checkpoint(described, arrays)

    @classmethod
    def restore(cls, state: Checkpoint) -> Self:
        described, arrays = state
        scaling = Scaling.restore(arrays["word_scaling"]) if "word_scaling" in arrays else None
        salt = described.get("word_salt")
        return cls(described["vocabulary"], described["max_tokens"], scaling, salt=salt)


@dataclass(frozen=True)
class _TransformerInput(TextInput):
    encoder: TextEncoder

    @property
    def reads(self) -> Reads:
        return self.encoder.reads

    @property
    def contents(self) -> Contents:
        return Contents(encoders=[self.encoder.name])

    def share_cut(self, posts: Posts) -> float:
        return self.encoder.share_cut(posts)


class TunedTransformer(_TransformerInput):
    key = "pieces"

    @property
    def transformer(self) -> TransformerShape:
        return self.encoder.shape

    def collator(self, posts: Posts) -> tuple[np.ndarray, Collate]:
        tokens, segments, lengths = self.encoder.subwords(posts)

        def collate(batch: np.ndarray) -> Collated:
            width = lengths[batch].max()
            rows, positions = distinct_rows(tokens[batch, :width].ravel())
            fields = {"tokens": positions.reshape(-1, width), "segments": segments[batch, :width]}
            return Collated({SUBWORDS: rows}, fields)

        return lengths, collate

    def state(self) -> Checkpoint:
        return Checkpoint({"transformer": self.encoder.description()}, {})

    @classmethod
    def restore(cls, state: Checkpoint) -> Self:
        return cls(TextEncoder.restore(state.description["transformer"]))


@dataclass(frozen=True)
class FrozenTransformer(_TransformerInput):
    key = "features"

    weights: Pretrained
    scaling: Scaling

    @property
    def frozen(self) -> FrozenEncoder:
        return FrozenEncoder(self.encoder, self.weights)

    def collator(self, posts: Posts) -> tuple[np.ndarray, Collate]:
        return _of_features(self.scaling.apply(self.frozen.features(posts)).astype(np.float32))

    def state(self) -> Checkpoint:
        return self.frozen.state() | Checkpoint({}, {"feature_scaling": self.scaling.arrays()})

    @classmethod
    def restore(cls, state: Checkpoint) -> Self:
        frozen = FrozenEncoder.restore(state)
        return cls(frozen.encoder, frozen.weights, Scaling.restore(state.arrays["feature_scaling"]))


class NoText(TextInput):
    key, reads = "nothing", Reads.NOTHING

    def collator(self, posts: Posts) -> tuple[np.ndarray, Collate]:
        return _of_features(np.zeros((len(posts.authors), 1), np.float32))

    def state(self) -> Checkpoint:
        return Checkpoint({}, {})

    @classmethod
    def restore(cls, state: Checkpoint) -> Self:
        return cls()


TEXT_INPUTS: dict[str, type[TextInput]] = {
    kind.key: kind for kind in (Words, TunedTransformer, FrozenTransformer, NoText)
}


def _of_features(features: np.ndarray) -> tuple[np.ndarray, Collate]:
    def collate(batch: np.ndarray) -> Collated:
        return Collated({}, {"tokens": np.zeros((len(batch), 1), int), "features": features[batch]})

    return np.ones(len(features), int), collate
