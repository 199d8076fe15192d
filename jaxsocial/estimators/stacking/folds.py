"""Folds of the labelled posts that stand to the rest as the test posts stand to them all."""

from typing import NamedTuple

import numpy as np

FOLDS = 5


class Folds(NamedTuple):
    """As in our splits, a text counts only in the fold of one copy, and then no copy trains."""

    own: np.ndarray  # of each post
    of_text: np.ndarray

    @classmethod
    def like_the_test(
        cls, authors: np.ndarray, texts: np.ndarray, seen: float, seed: int
    ) -> "Folds":
        """By author, apart from the share of authors that the test has `seen` in training."""
        rng, count = np.random.default_rng(seed), authors.max() + 1
        is_scattered = (rng.random(count) < seen)[authors] | (count < 2 * FOLDS)
        order = rng.permutation(len(authors))
        own = np.where(is_scattered, np.argsort(order), rng.permutation(count)[authors]) % FOLDS
        _, first, text = np.unique(texts[order], return_index=True, return_inverse=True)
        return cls(own, own[order][first][text][np.argsort(order)])
