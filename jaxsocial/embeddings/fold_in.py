"""Fits a new user's vector by minimising paper B's objective with all other vectors frozen."""

import numpy as np
from scipy.special import expit

from jaxsocial.data.documents import UNKNOWN_WORD, Documents
from jaxsocial.embeddings.config import SocializedConfig
from jaxsocial.nn.negative_sampling import keep_probability, noise_distribution

_STEPS, _TOKENS = 200, 10_000


def fold_in(
    texts: Documents,
    friends: np.ndarray,
    words: np.ndarray,
    outputs: np.ndarray,
    counts: np.ndarray,
    settings: SocializedConfig,
    pull: float,
) -> np.ndarray:
    """Takes `texts` in the vocabulary of `words`, and `friends` as [friends, dimensions]."""
    contexts, targets, weight = _examples(texts, words, counts, settings)
    rng = np.random.default_rng(0)
    draws = rng.random((len(targets), settings.negatives))
    noise = noise_distribution(counts)
    negatives = np.searchsorted(noise, draws, side="right").clip(max=len(counts) - 1)
    predicted = np.column_stack([targets, negatives])
    weights = (weight * np.column_stack([targets >= 0, negatives != targets[:, None]])).ravel()
    is_target = np.broadcast_to(np.arange(predicted.shape[1]) == 0, predicted.shape).ravel()
    logits = np.einsum("ed,ekd->ek", contexts, outputs[predicted]).ravel()
    rows, pull = outputs[predicted.ravel()], pull if len(targets) else 1.0
    curvature = np.linalg.norm(rows.T * weights @ rows, 2) / 4 + pull * len(friends)
    user = np.zeros(words.shape[1], words.dtype)
    for _ in range(_STEPS):
        gradient = (weights * (expit(logits + rows @ user) - is_target)).astype(rows.dtype) @ rows
        user -= (gradient + pull * (len(friends) * user - friends.sum(axis=0))) / curvature
        user *= min(1, settings.r2 / max(float(np.linalg.norm(user)), 1e-12))
    return user * max(1, settings.lower_bound / max(float(np.linalg.norm(user)), 1e-12))


def _examples(
    texts: Documents, words: np.ndarray, counts: np.ndarray, settings: SocializedConfig
) -> tuple[np.ndarray, np.ndarray, float]:
    """Samples several epochs' mean contexts and targets, with a weight that scales to one epoch."""
    rng, known = np.random.default_rng(0), texts.tokens != UNKNOWN_WORD
    tokens, owners = texts.tokens[known], np.repeat(np.arange(len(texts)), texts.lengths)[known]
    keep = keep_probability(counts, settings.subsampling or 0)[tokens]
    epochs = int(np.clip(_TOKENS // max(keep.sum(), 1), 1, 100))
    epoch, kept = np.nonzero(rng.random((epochs, len(tokens))) < keep)
    tokens, owners = tokens[kept], epoch * len(texts) + owners[kept]
    chosen = np.sort(rng.permutation(len(tokens))[:_TOKENS])
    shifts = np.delete(np.arange(-settings.window, settings.window + 1), settings.window)
    places = chosen[:, None] + shifts
    inside = np.abs(shifts) <= rng.integers(1, settings.window + 1, (len(chosen), 1))
    inside &= (places >= 0) & (places < len(tokens))
    places = np.where(inside, places, chosen[:, None])
    inside &= owners[places] == owners[chosen, None]
    sums = np.einsum("ew,ewd->ed", inside.astype(words.dtype), words[tokens[places]])
    contexts = sums / np.maximum(inside.sum(axis=1, keepdims=True), 1)
    return contexts, tokens[chosen], len(tokens) / max(len(chosen), 1) / epochs
