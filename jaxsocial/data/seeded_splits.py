"""The splits with which the published corpora are converted."""

import hashlib

import numpy as np


def hashed_share(key: str, parts: int, seed: int = 0) -> int:
    """Hashes a key to a bucket below `parts`, which does not depend on the rest of the corpus."""
    salted = f"{seed} {key}" if seed else key
    return int(hashlib.sha256(salted.encode()).hexdigest(), 16) % parts


def split_by_tenths(key: str, seed: int = 0) -> str:
    return {0: "test", 1: "validation"}.get(hashed_share(key, 10, seed), "train")


def split_within_authors(authors: np.ndarray, seed: int) -> np.ndarray:
    """Splits each author's posts 80/10/10, as paper B does, and returns positions in SPLITS.

    An author's shuffled posts are laid evenly over [0, 1) from a random start, so the shares hold
    overall even where most authors wrote one post.
    """
    rng = np.random.default_rng(seed)
    counts = np.bincount(authors)
    order = np.lexsort((rng.random(len(authors)), authors))
    rank = np.argsort(order) - (np.cumsum(counts) - counts)[authors]
    return np.digitize((rank + rng.random(len(counts))[authors]) / counts[authors], (0.8, 0.9))
