"""A word's meaning in some texts, from its contexts there (à la carte: Khodak et al., 2018)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from jaxsocial.data.documents import UNKNOWN_WORD, Documents

_WINDOW, _USES_AT_ONCE, _LEAST_USES, _RIDGE = 6, 200_000, 10, 1e-3


@dataclass(frozen=True)
class Contexts:
    """A word needs no vector of its own: only the words around it do."""

    documents: Documents
    rows: np.ndarray  # of each of the documents' words in `vectors`, or UNKNOWN_WORD
    vectors: np.ndarray

    def uses_of(self, word: int) -> np.ndarray:
        """Its positions among the tokens."""
        order, starts = self._by_word
        return order[starts[word] : starts[word + 1]]

    def documents_of(self, uses: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.documents.offsets, uses, side="right") - 1

    def embedded(self, uses: np.ndarray, owners: np.ndarray, count: int) -> np.ndarray:
        """[count, dimensions]: for each owner of some `uses`, a vector among the words'."""
        return self._means(uses, owners, count) @ self._transform

    @cached_property
    def _by_word(self) -> tuple[np.ndarray, np.ndarray]:
        sizes = np.bincount(self.documents.tokens, minlength=len(self.documents.words))
        return np.argsort(self.documents.tokens, kind="stable"), np.append(0, np.cumsum(sizes))

    @cached_property
    def _transform(self) -> np.ndarray:
        """From a word's mean context to its vector. It discounts what all contexts share."""
        counts, tokens = np.diff(self._by_word[1]), self.documents.tokens
        means = self._means(np.arange(len(tokens)), tokens, len(counts))
        known = (self.rows != UNKNOWN_WORD) & (counts >= min(_LEAST_USES, np.median(counts)))
        weighted = means[known].T * np.log1p(counts[known])
        gram = weighted @ means[known]
        gram += (_RIDGE * np.trace(gram) / len(gram) + 1e-12) * np.eye(len(gram))
        return np.linalg.solve(gram, weighted @ self.vectors[self.rows[known]]).astype(np.float32)

    def _means(self, uses: np.ndarray, owners: np.ndarray, count: int) -> np.ndarray:
        offsets, shifts = (
            self.documents.offsets,
            np.delete(np.arange(-_WINDOW, _WINDOW + 1), _WINDOW),
        )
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
    """One centred space of a seed's size, which keeps what the seeds' spaces agree on."""
    joined = np.hstack(list(by_seed - by_seed.mean(axis=1, keepdims=True)))
    return joined @ np.linalg.eigh(joined.T @ joined)[1][:, -by_seed.shape[2] :]
