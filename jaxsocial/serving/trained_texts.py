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

    @classmethod
    def of(cls, digests: TextDigests) -> "TrainedTexts":
        texts = np.union1d(digests.whole, digests.beginning[digests.is_cut])
        return cls(texts, np.unique(digests.beginning))

    def salted(self, salt: str) -> "TrainedTexts":
        texts, beginnings = (np.sort(_salted(one, salt)) for one in (self.texts, self.beginnings))
        return TrainedTexts(texts, beginnings, salt)

    def holds(self, posts: Sequence[Post]) -> np.ndarray:
        digests = TextDigests.of(posts)
        whole, beginning = (_salted(one, self.salt) for one in (digests.whole, digests.beginning))
        is_cut_copy = digests.is_cut & np.isin(beginning, self.beginnings)
        return np.isin(whole, self.texts) | np.isin(beginning, self.texts) | is_cut_copy

    def checkpoint(self) -> Checkpoint:
        return Checkpoint({"salt": self.salt}, {"texts": self.texts, "beginnings": self.beginnings})

    @classmethod
    def restore(cls, checkpoint: Checkpoint) -> "TrainedTexts":
        description, arrays = checkpoint
        return cls(arrays["texts"], arrays["beginnings"], description["salt"])


def _salted(digests: np.ndarray, salt: str | None) -> np.ndarray:
    if salt is None:
        return digests
    hashes = (
        hashlib.blake2b(one.to_bytes(8, "little"), digest_size=8, key=salt.encode()).digest()
        for one in digests.tolist()
    )
    return np.frombuffer(b"".join(hashes), "<u8")
