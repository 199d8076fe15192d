"""À la carte embeddings (Khodak et al., 2018): a word's vector from its contexts in a corpus."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from jaxsocial.data.documents import UNKNOWN_WORD, Documents

_WINDOW, _USES_AT_ONCE = 6, 200_000
_LEAST_USES, _RIDGE = 10, 1e-3  # for fitting the transform


@dataclass(frozen=True)
class Contexts:
    """Embeds a word's uses from the words around them, so the word itself needs no vector."""

    documents: Documents
    rows: np.ndarray  # each word's row in `vectors`, or UNKNOWN_WORD
    vectors: np.ndarray

    def uses_of(self, word: int) -> np.ndarray:
        """Returns the word's positions among the tokens."""
        order, starts = self._by_word
        return order[starts[word] : starts[word + 1]]

    def documents_of(self, uses: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.documents.offsets, uses, side="right") - 1

    def embedded(self, uses: np.ndarray, owners: np.ndarray, count: int) -> np.ndarray:
        """Returns a word vector for each owner's `uses`, as [count, dimensions]."""
        return self._mean_contexts(uses, owners, count) @ self._transform

    @cached_property
    def _by_word(self) -> tuple[np.ndarray, np.ndarray]:
        sizes = np.bincount(self.documents.tokens, minlength=len(self.documents.words))
        return np.argsort(self.documents.tokens, kind="stable"), np.append(0, np.cumsum(sizes))

    @cached_property
    def _transform(self) -> np.ndarray:
        """Fits the linear map from mean context to word vector, which discounts common words."""
        counts, tokens = np.diff(self._by_word[1]), self.documents.tokens
        means = self._mean_contexts(np.arange(len(tokens)), tokens, len(counts))
        known = (self.rows != UNKNOWN_WORD) & (counts >= min(_LEAST_USES, np.median(counts)))
        weighted = means[known].T * np.log1p(counts[known])
        gram = weighted @ means[known]
        gram += (_RIDGE * np.trace(gram) / len(gram) + 1e-12) * np.eye(len(gram))
        return np.linalg.solve(gram, weighted @ self.vectors[self.rows[known]]).astype(np.float32)

    def _mean_contexts(self, uses: np.ndarray, owners: np.ndarray, count: int) -> np.ndarray:
        offsets = self.documents.offsets
        shifts = np.delete(np.arange(-_WINDOW, _WINDOW + 1), _WINDOW)
        sums, sizes = np.zeros((count, self.vectors.shape[1]), np.float32), np.zeros(count)
        for first in range(0, len(uses), _USES_AT_ONCE):
            part = slice(first, first + _USES_AT_ONCE)
            posts, places = self.documents_of(uses[part])[:, None], uses[part, None] + shifts
            inside = (places >= offsets[posts]) & (places < offsets[posts + 1])
            rows = self.rows[self.documents.tokens[places[inside]]]
            whose = np.broadcast_to(owners[part, None], places.shape)[inside][rows != UNKNOWN_WORD]
            pairs = np.ones(len(whose), np.float32), (whose, rows[rows != UNKNOWN_WORD])
            sums += sparse.coo_array(pairs, (count, len(self.vectors))) @ self.vectors
            sizes += np.bincount(whose, minlength=count)
        return sums / np.maximum(sizes, 1).astype(np.float32)[:, None]


def pooled_vectors(by_seed: np.ndarray) -> np.ndarray:
    """Merges the seeds' word vectors by PCA, which keeps what their spaces agree on."""
    joined = np.hstack(list(by_seed - by_seed.mean(axis=1, keepdims=True)))
    return joined @ np.linalg.eigh(joined.T @ joined)[1][:, -by_seed.shape[2] :]
