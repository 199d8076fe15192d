"""The splits with which the published corpora are converted."""

import hashlib

import numpy as np


def hashed_share(key: str, parts: int, seed: int = 0) -> int:
    """One of `parts`, whatever else the corpus holds. The public corpora are split by it."""
    salted = f"{seed} {key}" if seed else key
    return int(hashlib.sha256(salted.encode()).hexdigest(), 16) % parts


def split_by_tenths(key: str, seed: int = 0) -> str:
    return {0: "test", 1: "validation"}.get(hashed_share(key, 10, seed), "train")


def split_within_authors(authors: np.ndarray, seed: int) -> np.ndarray:
    """Each post's position in SPLITS: 80/10/10 within each author, as paper B does.

    An author's shuffled posts are laid evenly over [0, 1) from a random start, so the shares hold
    overall even where most authors wrote one post.
    """
    rng = np.random.default_rng(seed)
    written = np.bincount(authors)
    order = np.lexsort((rng.random(len(authors)), authors))
    rank = np.argsort(order) - (np.cumsum(written) - written)[authors]
    return np.digitize((rank + rng.random(len(written))[authors]) / written[authors], (0.8, 0.9))
