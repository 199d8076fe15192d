"""Tokenised texts, held as one array of word numbers."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jaxsocial.data.tokens import tokenize
from jaxsocial.graph.user_graph import concatenated_ranges
from jaxsocial.runtime.progress import progress_bar

UNKNOWN_WORD = -1


@dataclass(frozen=True)
class Documents:
    words: Sequence[str]
    tokens: np.ndarray  # positions in `words`, or UNKNOWN_WORD
    offsets: np.ndarray  # [documents + 1]

    @classmethod
    def from_texts(cls, texts: Sequence[str], keep_hashtags: bool) -> "Documents":
        positions: dict[str, int] = {}
        tokens, offsets = array("i"), [0]
        with progress_bar("tokenising", len(texts), "post") as bar:
            for text in texts:
                words = tokenize(text, keep_hashtags)
                tokens.extend([positions.setdefault(word, len(positions)) for word in words])
                offsets.append(len(tokens))
                bar.update()
        return cls(list(positions), np.array(tokens, dtype=np.int32), np.array(offsets))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, document: int) -> np.ndarray:
        return self.tokens[self.offsets[document] : self.offsets[document + 1]]

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def spelled(self) -> Iterator[list[str]]:
        """Each document's known words."""
        for document in range(len(self)):
            yield [self.words[token] for token in self[document].tolist() if token != UNKNOWN_WORD]

    def counts(self) -> np.ndarray:
        """How often each of `words` occurs."""
        return np.bincount(self.tokens[self.tokens != UNKNOWN_WORD], minlength=len(self.words))

    def frequent_words(self, min_count: int) -> list[str]:
        """The words that occur so often, the most frequent first."""
        counts = self.counts()
        kept = [(-counts[i], self.words[i]) for i in np.flatnonzero(counts >= min_count).tolist()]
        return [word for _, word in sorted(kept)]

    def select(self, documents: np.ndarray, max_tokens: int | None = None) -> "Documents":
        lengths = self.lengths[documents].clip(max=max_tokens)
        tokens = self.tokens[concatenated_ranges(self.offsets[documents], lengths)]
        return Documents(self.words, tokens, np.append(0, np.cumsum(lengths)))

    def in_vocabulary(self, vocabulary: Iterable[str]) -> "Documents":
        """The same documents, with their tokens numbered by `vocabulary`."""
        positions = {word: position for position, word in enumerate(vocabulary)}
        renumbered = [positions.get(word, UNKNOWN_WORD) for word in self.words] + [UNKNOWN_WORD]
        return Documents(list(positions), np.array(renumbered, np.int32)[self.tokens], self.offsets)
