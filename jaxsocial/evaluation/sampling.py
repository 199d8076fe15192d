"""Draws a sample of a fixed size, in which each post's chance of being drawn is known."""

import numpy as np

# This much of a sample that leans towards uncertain posts is spread evenly, in case the model errs.
EVEN_PART = 0.3


def chances_for(merits: np.ndarray, size: float) -> np.ndarray:
    """Returns chances in proportion to the `merits`. They add up to `size`, and none exceeds 1."""
    chances, is_open = np.ones(len(merits)), np.ones(len(merits), bool)
    while is_open.any():
        chances[is_open] = merits[is_open] * (size - np.sum(~is_open)) / merits[is_open].sum()
        if not np.any(chances > 1):
            break
        is_open &= chances < 1
        chances = chances.clip(max=1)
    return chances


def systematic_sample(
    chances: np.ndarray, strata: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Returns the positions drawn, shuffled. Each stratum gets its expected number, rounded."""
    order = rng.permutation(len(chances))
    order = order[np.argsort(strata[order], kind="stable")]
    marks = rng.random() + np.arange(round(chances.sum()))
    places = np.searchsorted(np.cumsum(chances[order]), marks).clip(max=len(order) - 1)
    return rng.permutation(order[places])


def uncertainty(probabilities: np.ndarray) -> np.ndarray:
    """Returns merits for active inference (Zrnic and Candès, 2024), with a mean of 1.

    Beside the even part, they follow the error that a calibrated model expects of itself.
    """
    errors = np.sqrt(np.maximum(1 - np.sum(probabilities**2, axis=1), 1e-9))
    return EVEN_PART + (1 - EVEN_PART) * errors / errors.mean()
