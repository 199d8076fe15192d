"""Tokenised texts, held as one array of word indices."""

from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from jaxsocial.data.tokens import Tokenizer
from jaxsocial.graph.user_graph import concatenated_ranges

UNKNOWN_WORD = -1
_MAX_CACHED_PIECES, _MAX_CACHED_LENGTH = 1_000_000, 30
_DOCUMENTS_AT_ONCE = 20_000
_SHARE_READ_WHOLE, FEWEST_TOKENS_READ, _MAX_TOKENS_READ = 0.97, 100, 1000


class _TokenCache(dict[str, bytes]):
    """Maps a piece of text to its words' indices, which are assigned as the words first appear."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.positions: dict[str, int] = {}

    def __missing__(self, piece: str) -> bytes:
        positions, words = self.positions, self.tokenizer.tokens_of(piece)
        numbers = array("i", [positions.setdefault(w, len(positions)) for w in words]).tobytes()
        if len(self) < _MAX_CACHED_PIECES and len(piece) <= _MAX_CACHED_LENGTH:
            self[piece] = numbers
        return numbers


@dataclass(frozen=True)
class Documents:
    words: Sequence[str]
    tokens: np.ndarray  # positions in `words`, or UNKNOWN_WORD
    offsets: np.ndarray  # [documents + 1]

    @classmethod
    def from_texts(cls, texts: Iterable[str], tokenizer: Tokenizer) -> "Documents":
        cache, tokens, offsets = _TokenCache(tokenizer), array("i"), array("q", [0])
        for text in texts:
            tokens.frombytes(b"".join(map(cache.__getitem__, tokenizer.pieces(text))))
            offsets.append(len(tokens))
        return cls(list(cache.positions), np.asarray(tokens), np.asarray(offsets))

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
        """Yields each document as a list of words, without the unknown ones."""
        for document in range(len(self)):
            yield [self.words[token] for token in self[document].tolist() if token != UNKNOWN_WORD]

    def counts(self, among: np.ndarray | None = None) -> np.ndarray:
        """Counts how often each of `words` occurs, in all documents or only in those of `among`."""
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
        """Returns the words seen `min_count` times or more, by falling count, and their counts."""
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
        """Returns the same documents, with their tokens renumbered by `vocabulary`."""
        words = list(dict.fromkeys(vocabulary))
        return Documents(
            words, renumbering(self.words, positions_of(words))[self.tokens], self.offsets
        )


@dataclass(frozen=True)
class Excerpt:
    """A view of some documents under another vocabulary, which does not copy all their tokens."""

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
    """Returns --max_tokens or, by default, a limit that truncates few posts of these lengths."""
    usual = 50 * np.ceil(np.quantile(lengths, _SHARE_READ_WHOLE) / 50)
    return max_tokens or int(np.clip(usual, FEWEST_TOKENS_READ, _MAX_TOKENS_READ))


def share_cut(lengths: np.ndarray, max_tokens: int) -> float:
    """Returns the share of all tokens that truncation at `max_tokens` drops."""
    return float(np.maximum(lengths - max_tokens, 0).sum() / max(lengths.sum(), 1))


def in_parts(documents: np.ndarray) -> list[np.ndarray]:
    """Splits an array with an entry per document into chunks, to keep per-token arrays small."""
    return np.split(documents, range(_DOCUMENTS_AT_ONCE, len(documents), _DOCUMENTS_AT_ONCE))


def renumbering(old: Sequence[str], positions: Mapping[str, int]) -> np.ndarray:
    """Maps old word indices to new ones. An extra last entry maps UNKNOWN_WORD to itself."""
    return np.array([*(positions.get(word, UNKNOWN_WORD) for word in old), UNKNOWN_WORD], np.int32)


def positions_of(words: Iterable[str]) -> dict[str, int]:
    return {word: position for position, word in enumerate(words)}
