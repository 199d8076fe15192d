"""Streams an epoch of subsampled documents as blocks of tokens, all of one static shape."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jaxsocial.data.documents import Documents, Excerpt
from jaxsocial.nn.negative_sampling import keep_probability
from jaxsocial.runtime.sizes import sizes

_BLOCK_LENGTH, _STEPS_IN_CHUNK = 64, 16
# Short training gets smaller steps, to stay near the word-by-word algorithm.
_LEAST_STEPS = 2048
_SPARE_ROOM = 1.02  # so that an epoch which keeps more tokens than expected needs no further chunk
_DOCUMENTS_AT_ONCE = 512


@dataclass(frozen=True)
class TokenStream:
    documents: Documents | Excerpt
    counts: np.ndarray  # of each of their words
    subsampling: float
    epochs: int = 1
    blocks: int | None = None  # in a step. By default, as many as suit the text and the device

    @cached_property
    def keep(self) -> np.ndarray:
        return keep_probability(self.counts, self.subsampling)

    @cached_property
    def shape(self) -> tuple[int, int, int]:
        """The shape of a chunk: [steps, blocks, length]."""
        in_epoch = max(_SPARE_ROOM * self.expected_tokens / _BLOCK_LENGTH, 1)
        widest = np.clip(in_epoch * self.epochs // _LEAST_STEPS, 1, sizes().cbow_blocks)
        steps = _STEPS_IN_CHUNK * math.ceil(in_epoch / (widest * _STEPS_IN_CHUNK))
        return _STEPS_IN_CHUNK, self.blocks or math.ceil(in_epoch / steps), _BLOCK_LENGTH

    @property
    def expected_tokens(self) -> float:
        return float(self.keep @ self.counts)

    @property
    def expected_chunks(self) -> float:
        return self.expected_tokens / math.prod(self.shape)

    def chunks(self, order: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Yields arrays [2, *shape] of the kept words and their documents. -1 pads the last."""
        size, waiting = math.prod(self.shape), np.zeros((2, 0), np.int32)
        keep = np.append(self.keep, np.float32(0))  # the last is for unknown words
        for start in range(0, len(order), _DOCUMENTS_AT_ONCE):
            chosen = order[start : start + _DOCUMENTS_AT_ONCE]
            texts = self.documents.select(chosen)
            kept = np.flatnonzero(
                rng.random(len(texts.tokens), np.float32) < keep.take(texts.tokens)
            )
            owners = np.repeat(chosen.astype(np.int32), texts.lengths)
            waiting = np.hstack([waiting, [texts.tokens.take(kept), owners.take(kept)]])
            while waiting.shape[1] >= size:
                yield waiting[:, :size].reshape(2, *self.shape)
                waiting = waiting[:, size:]
        if waiting.size:
            padding = ((0, 0), (0, size - waiting.shape[1]))
            yield np.pad(waiting, padding, constant_values=-1).reshape(2, *self.shape)
