"""Cuts posts into batches of a few static shapes, and batches into chunks for one scan each.

A batch lists the table rows that it needs, and its inputs are indices into that list. Position 0
and table row 0 are kept for padding, so every array is padded with zeros.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxsocial.runtime.sizes import sizes

# Table row 0 pads, row 1 stands for an unknown word or user (-1), and item i is row i + 2.
RESERVED_ROWS = 2
_MOST_STEPS_IN_CHUNK = 32
# A further shape must save this much work in an epoch to be worth compiling.
_LEAST_TOKENS_SAVED = 12_000
_LEAST_EDGE_BUDGET = 2048


class Collated(NamedTuple):
    """A model's inputs for some posts, before padding."""

    rows: dict[str, np.ndarray]  # for each table, the distinct rows used
    inputs: Any
    edges: int = 0


class Batch(NamedTuple):
    """One step's padded arrays. With a leading axis of steps, it is called a chunk."""

    posts: np.ndarray  # positions among the posts that were batched
    present: np.ndarray  # 1 for a post, 0 for padding
    rows: dict[str, np.ndarray]
    inputs: Any


Collate = Callable[[np.ndarray], Collated]


def table_rows(items: np.ndarray) -> np.ndarray:
    """Returns the padding row, followed by the table rows of these words or users."""
    return np.concatenate([[0], items + RESERVED_ROWS])


def with_reserved_rows(vectors: np.ndarray) -> np.ndarray:
    """Prepends zero rows for padding and unknowns. In standardised vectors, zero is the mean."""
    return np.pad(vectors.astype(np.float32), ((RESERVED_ROWS, 0), (0, 0)))


def plan_chunks(
    lengths: np.ndarray,
    collate: Collate,
    batch_size: int,
    seed: int,
    most_lengths: int = 3,
    cost: int = 1,
) -> list[Batch]:
    """Batches every post once, in chunks that all have the same number of batches.

    Posts are grouped by length. Within a group, batches over the edge budget get a shape of their
    own, so that a hub does not widen every batch. `cost` is a token's cost relative to the BiLSTM.
    A batch has posts of nearly one length, so that the BiLSTM steps through little padding.
    """
    rng = np.random.default_rng(seed)
    needed = math.ceil(len(lengths) / batch_size)
    steps = int(np.clip(needed // sizes().least_chunks, 1, _MOST_STEPS_IN_CHUNK))
    shuffled = rng.permutation(len(lengths))
    by_length = shuffled[np.argsort(lengths[shuffled], kind="stable")]
    shares = np.array_split(by_length, math.ceil(needed / steps))
    widths = np.array([lengths[share].max() for share in shares]) * steps * batch_size * cost

    chunks: list[Batch] = []
    for group in np.split(np.arange(len(shares)), _length_cuts(widths, most_lengths - 1)):
        posts = np.concatenate([shares[share] for share in group])
        batches = [(part, collate(part)) for part in np.array_split(posts, len(group) * steps)]
        batches.sort(key=lambda batch: batch[1].edges)
        edges = np.array([collated.edges for _, collated in batches])
        budget = max(2 * np.median(edges), _LEAST_EDGE_BUDGET)
        light = int(np.sum(edges <= budget)) // steps * steps
        for bucket in filter(None, (batches[:light], batches[light:])):
            chunks += _stack([bucket[i] for i in rng.permutation(len(bucket))], steps)
    return chunks


def _length_cuts(widths: np.ndarray, most: int) -> list[int]:
    """Chooses up to `most` cuts of ascending `widths` that save the most padding."""

    def padded(cuts: Sequence[int]) -> int:
        ends = np.array([*sorted(cuts), len(widths)])
        return int(np.sum(np.diff(ends, prepend=0) * widths[ends - 1]))

    cuts: list[int] = []
    candidates = (np.flatnonzero(np.diff(widths)) + 1).tolist()
    for _ in range(most if candidates else 0):
        best = min(([*cuts, cut] for cut in candidates), key=padded)
        if padded(cuts) - padded(best) < max(_LEAST_TOKENS_SAVED, padded(cuts) // 20):
            break
        cuts = best
    return sorted(cuts)


def _stack(bucket: Sequence[tuple[np.ndarray, Collated]], steps: int) -> list[Batch]:
    def pad_and_stack(*arrays: np.ndarray) -> np.ndarray:
        shape = np.max([array.shape for array in arrays], axis=0).clip(min=1)
        kind = np.float32 if arrays[0].dtype.kind == "f" else np.int32
        stacked = np.zeros((len(arrays), *shape), kind)
        for target, array in zip(stacked, arrays, strict=True):
            target[tuple(map(slice, array.shape))] = array
        return stacked

    batches = [Batch(posts, np.ones_like(posts), part.rows, part.inputs) for posts, part in bucket]
    stacked = jax.tree.map(pad_and_stack, *batches)
    return [
        jax.tree.map(lambda array, start=start: array[start : start + steps], stacked)
        for start in range(0, len(bucket), steps)
    ]
