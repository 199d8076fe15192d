"""Recognises the posts that a study's models were fitted on, without storing their texts."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxsocial.data.copies import TextDigests
from jaxsocial.data.dataset import Post
from jaxsocial.store.checkpoints import Checkpoint


class TrainedTexts(NamedTuple):
    """Digests of the training texts. They are sorted, so none can be matched with a label."""

    texts: np.ndarray  # of whole texts, and of the beginnings of truncated retweets
    beginnings: np.ndarray  # of every text's beginning
    salt: str | None = None
    held_out_authors: Sequence[str] = ()  # who were kept out of training. An export has none

    @classmethod
    def of(cls, digests: TextDigests, held_out_authors: Sequence[str]) -> "TrainedTexts":
        texts = np.union1d(digests.whole, digests.beginning[digests.is_cut])
        return cls(texts, np.unique(digests.beginning), None, held_out_authors)

    def salted(self, salt: str) -> "TrainedTexts":
        texts, beginnings = _salted(self.texts, salt), _salted(self.beginnings, salt)
        return TrainedTexts(np.sort(texts), np.sort(beginnings), salt)

    def holds(self, posts: Sequence[Post]) -> np.ndarray:
        digests = TextDigests.of(posts)
        whole, beginning = _salted(digests.whole, self.salt), _salted(digests.beginning, self.salt)
        is_cut_copy = digests.is_cut & _isin_sorted(beginning, self.beginnings)
        return _isin_sorted(whole, self.texts) | _isin_sorted(beginning, self.texts) | is_cut_copy

    def checkpoint(self) -> Checkpoint:
        description = {"salt": self.salt, "held_out_authors": list(self.held_out_authors)}
        return Checkpoint(description, {"texts": self.texts, "beginnings": self.beginnings})

    @classmethod
    def restore(cls, checkpoint: Checkpoint) -> "TrainedTexts":
        description, arrays = checkpoint
        authors = description.get("held_out_authors", ())
        return cls(arrays["texts"], arrays["beginnings"], description["salt"], authors)


def _isin_sorted(digests: np.ndarray, ascending: np.ndarray) -> np.ndarray:
    return ascending.take(np.searchsorted(ascending, digests), mode="clip") == digests


def _salted(digests: np.ndarray, salt: str | None) -> np.ndarray:
    if salt is None:
        return digests
    hashes = (
        hashlib.blake2b(digest.to_bytes(8, "little"), digest_size=8, key=salt.encode()).digest()
        for digest in digests.tolist()
    )
    return np.frombuffer(b"".join(hashes), "<u8")
