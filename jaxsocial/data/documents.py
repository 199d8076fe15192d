"""Tokenised texts, held as one array of word numbers."""

from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from jaxsocial.data.tokens import Tokenizer
from jaxsocial.graph.user_graph import concatenated_ranges

UNKNOWN_WORD = -1
_MOST_PIECES_KEPT, _LONGEST_PIECE_KEPT = 1_000_000, 30
_DOCUMENTS_AT_ONCE = 20_000
_SHARE_READ_WHOLE, FEWEST_TOKENS_READ, _MOST_TOKENS_READ = 0.97, 100, 1000


class _Numbering(dict[str, bytes]):
    """From a piece of text to the numbers of its words, which are given out as words appear."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.positions: dict[str, int] = {}

    def __missing__(self, piece: str) -> bytes:
        positions, words = self.positions, self.tokenizer.tokens_of(piece)
        numbers = array("i", [positions.setdefault(w, len(positions)) for w in words]).tobytes()
        if len(self) < _MOST_PIECES_KEPT and len(piece) <= _LONGEST_PIECE_KEPT:
            self[piece] = numbers
        return numbers


@dataclass(frozen=True)
class Documents:
    words: Sequence[str]
    tokens: np.ndarray  # positions in `words`, or UNKNOWN_WORD
    offsets: np.ndarray  # [documents + 1]

    @classmethod
    def from_texts(cls, texts: Iterable[str], tokenizer: Tokenizer) -> "Documents":
        numbering, tokens, offsets = _Numbering(tokenizer), array("i"), array("q", [0])
        for text in texts:
            tokens.frombytes(b"".join(map(numbering.__getitem__, tokenizer.pieces(text))))
            offsets.append(len(tokens))
        return cls(list(numbering.positions), np.asarray(tokens), np.asarray(offsets))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, document: int) -> np.ndarray:
        return self.tokens[self.offsets[document] : self.offsets[document + 1]]

    @property
    def stored_key(self) -> dict[str, Any]:
        return {"words": self.words, "tokens": self.tokens, "offsets": self.offsets}

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def spelled(self) -> Iterator[list[str]]:
        """Each document's known words."""
        for document in range(len(self)):
            yield [self.words[token] for token in self[document].tolist() if token != UNKNOWN_WORD]

    def counts(self, among: np.ndarray | None = None) -> np.ndarray:
        """How often each of `words` occurs, in all documents or in some."""
        counts, chosen = np.zeros(len(self.words) + 1, np.int64), np.zeros(len(self), bool)
        chosen[slice(None) if among is None else among] = True
        for first in range(0, len(self), _DOCUMENTS_AT_ONCE):
            last = min(first + _DOCUMENTS_AT_ONCE, len(self))
            tokens = self.tokens[self.offsets[first] : self.offsets[last]]
            np.add.at(counts, tokens[np.repeat(chosen[first:last], self.lengths[first:last])], 1)
        return counts[:UNKNOWN_WORD]

    def frequent_words(self, min_count: int) -> list[str]:
        return self.vocabulary(min_count)[0]

    def vocabulary(
        self, min_count: int, among: np.ndarray | None = None
    ) -> tuple[list[str], np.ndarray]:
        """The words that occur so often, the most frequent first, and their counts."""
        counts = self.counts(among)
        frequent = np.flatnonzero(counts >= min_count).tolist()
        kept = np.array(sorted(frequent, key=self.words.__getitem__), int)
        kept = kept[np.argsort(-counts[kept], kind="stable")]
        return [self.words[i] for i in kept.tolist()], counts[kept]

    def select(self, documents: np.ndarray, max_tokens: int | None = None) -> "Documents":
        starts, lengths = self.offsets[documents], self.lengths[documents].clip(max=max_tokens)
        parts = map(concatenated_ranges, in_parts(starts), in_parts(lengths))
        tokens = np.concatenate([self.tokens[places] for places in parts])
        return Documents(self.words, tokens, np.append(0, np.cumsum(lengths)))

    def in_vocabulary(self, vocabulary: Iterable[str]) -> "Documents":
        """The same documents, with their tokens numbered by `vocabulary`."""
        words = list(dict.fromkeys(vocabulary))
        return Documents(
            words, renumbering(self.words, positions_of(words))[self.tokens], self.offsets
        )


@dataclass(frozen=True)
class Excerpt:
    """Some documents in a vocabulary of their own, without a copy of all their tokens."""

    source: Documents
    chosen: np.ndarray
    words: Sequence[str]

    def __len__(self) -> int:
        return len(self.chosen)

    def select(self, documents: np.ndarray) -> Documents:
        texts = self.source.select(self.chosen[documents])
        return Documents(self.words, self._numbers[texts.tokens], texts.offsets)

    @cached_property
    def _numbers(self) -> np.ndarray:
        return renumbering(self.source.words, positions_of(self.words))


def tokens_to_read(lengths: np.ndarray, max_tokens: int | None) -> int:
    """--max_tokens or, by default, enough to read nearly all posts of these lengths whole."""
    usual = 50 * np.ceil(np.quantile(lengths, _SHARE_READ_WHOLE) / 50)
    return max_tokens or int(np.clip(usual, FEWEST_TOKENS_READ, _MOST_TOKENS_READ))


def share_cut(lengths: np.ndarray, max_tokens: int) -> float:
    """Of all tokens."""
    return float(np.maximum(lengths - max_tokens, 0).sum() / max(lengths.sum(), 1))


def in_parts(documents: np.ndarray) -> list[np.ndarray]:
    """So few at a time that what is computed for each of their tokens stays small."""
    return np.split(documents, range(_DOCUMENTS_AT_ONCE, len(documents), _DOCUMENTS_AT_ONCE))


def renumbering(old: Sequence[str], positions: Mapping[str, int]) -> np.ndarray:
    """Its last entry keeps an unknown word unknown."""
    return np.array([*(positions.get(word, UNKNOWN_WORD) for word in old), UNKNOWN_WORD], np.int32)


def positions_of(words: Iterable[str]) -> dict[str, int]:
    return {word: position for position, word in enumerate(words)}
