"""Tells the posts that a study's models were fitted on, without holding their texts."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxsocial.data.copies import TextDigests
from jaxsocial.data.dataset import Post
from jaxsocial.store.checkpoints import Checkpoint


class TrainedTexts(NamedTuple):
    """Its digests are sorted, so that none can be matched with a label."""

    texts: np.ndarray  # whole ones, and the beginnings of retweets that were cut short
    beginnings: np.ndarray  # of all
    salt: str | None = None
    held_out_authors: Sequence[str] = ()  # whose labels could not train. An export has none

    @classmethod
    def of(cls, digests: TextDigests, held_out_authors: Sequence[str]) -> "TrainedTexts":
        texts = np.union1d(digests.whole, digests.beginning[digests.is_cut])
        return cls(texts, np.unique(digests.beginning), None, held_out_authors)

    def salted(self, salt: str) -> "TrainedTexts":
        texts, beginnings = (np.sort(_salted(one, salt)) for one in (self.texts, self.beginnings))
        return TrainedTexts(texts, beginnings, salt)

    def holds(self, posts: Sequence[Post]) -> np.ndarray:
        digests = TextDigests.of(posts)
        whole, beginning = (_salted(one, self.salt) for one in (digests.whole, digests.beginning))
        is_cut_copy = digests.is_cut & _among(beginning, self.beginnings)
        return _among(whole, self.texts) | _among(beginning, self.texts) | is_cut_copy

    def checkpoint(self) -> Checkpoint:
        description = {"salt": self.salt, "held_out_authors": list(self.held_out_authors)}
        return Checkpoint(description, {"texts": self.texts, "beginnings": self.beginnings})

    @classmethod
    def restore(cls, checkpoint: Checkpoint) -> "TrainedTexts":
        description, arrays = checkpoint
        authors = description.get("held_out_authors", ())
        return cls(arrays["texts"], arrays["beginnings"], description["salt"], authors)


def _among(digests: np.ndarray, ascending: np.ndarray) -> np.ndarray:
    return ascending.take(np.searchsorted(ascending, digests), mode="clip") == digests


def _salted(digests: np.ndarray, salt: str | None) -> np.ndarray:
    if salt is None:
        return digests
    hashes = (
        hashlib.blake2b(one.to_bytes(8, "little"), digest_size=8, key=salt.encode()).digest()
        for one in digests.tolist()
    )
    return np.frombuffer(b"".join(hashes), "<u8")
