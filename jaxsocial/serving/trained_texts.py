"""Tells the posts that a study's models were fitted on, without holding their texts."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxsocial.data.copies import fingerprints_of
from jaxsocial.data.dataset import Post
from jaxsocial.store.checkpoints import Checkpoint


class TrainedTexts(NamedTuple):
    fingerprints: np.ndarray  # sorted, so that none can be matched with a label
    salt: str | None = None

    @classmethod
    def of(cls, fingerprints: np.ndarray, salt: str | None = None) -> "TrainedTexts":
        return cls(np.unique(_salted(fingerprints, salt)), salt)

    def holds(self, posts: Sequence[Post]) -> np.ndarray:
        return np.isin(_salted(fingerprints_of(posts), self.salt), self.fingerprints)

    def checkpoint(self) -> Checkpoint:
        return Checkpoint({"salt": self.salt}, {"fingerprints": self.fingerprints})

    @classmethod
    def restore(cls, checkpoint: Checkpoint) -> "TrainedTexts":
        return cls(checkpoint.arrays["fingerprints"], checkpoint.description["salt"])


def _salted(fingerprints: np.ndarray, salt: str | None) -> np.ndarray:
    if salt is None:
        return fingerprints
    hashes = (
        hashlib.blake2b(one.to_bytes(8, "little"), digest_size=8, key=salt.encode()).digest()
        for one in fingerprints.tolist()
    )
    return np.frombuffer(b"".join(hashes), "<u8")
