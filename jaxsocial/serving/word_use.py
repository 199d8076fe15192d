"""Whether groups use a word differently: embedding regression (Rodriguez et al., 2023)."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from jaxsocial.data.config import NewTablesConfig
from jaxsocial.data.documents import UNKNOWN_WORD, Documents, positions_of, renumbering
from jaxsocial.data.new_posts import NewPosts
from jaxsocial.data.tables.headers import plain
from jaxsocial.data.tables.table import Source
from jaxsocial.data.tokens import Tokenizer
from jaxsocial.embeddings.contexts import Contexts, pooled_vectors
from jaxsocial.errors import InputError
from jaxsocial.evaluation.group_difference import Difference, group_difference
from jaxsocial.runtime.progress import Notes
from jaxsocial.serving.vectors import Vectors

_MOST_GROUPS, _LEAST_USES = 20, 20
_LEAST_AUTHORS, _MOST_AUTHORS = 5, 2000
# An author who uses a word this many times has half the weight of one who uses it very often.
_HALF_WEIGHT = 3


@dataclass(frozen=True, repr=False)
class WordUse:
    """Compares how groups of authors use words. `Embeddings.word_use` returns it."""

    groups: Sequence[str]
    notes: Sequence[str]
    _contexts: Contexts
    _tokenizer: Tokenizer
    _authors: np.ndarray  # each post's author
    _group_of: np.ndarray  # each author's group

    def differences(self, words: Iterable[str] | None = None) -> pd.DataFrame:
        """Tests these words, or all that enough authors use. The clearest difference is first."""
        spelled = self._contexts.documents.words
        words = [words] if isinstance(words, str) else words
        if words is None:
            numbers = [number for number, word in enumerate(spelled) if any(map(str.isalnum, word))]
        else:
            numbers = list(dict.fromkeys(map(self._word_id, words)))
        tested = {number: who for number in numbers if len(who := self._tested_authors(number))}
        if words is not None and (rare := [number for number in numbers if number not in tested]):
            raise InputError(
                f"a test needs {_LEAST_AUTHORS} authors in each of two groups, and fewer use "
                f"{spelled[rare[0]]!r}."
            )
        rows = []
        # Sorted, so that words with equally many authors reuse the cached permutations.
        for number in sorted(tested, key=lambda number: len(tested[number])):
            vectors, weights, uses = self._by_author(number, tested[number])
            found = group_difference(vectors, self._group_of[tested[number]], weights)
            rows.append([spelled[number], uses, len(vectors), *found])
        table = pd.DataFrame(rows, columns=["word", "uses", "authors", *Difference._fields])
        table["q"] = false_discovery_control(table["p"].astype(float)) if rows else []
        return table.sort_values("z", ascending=False, ignore_index=True)

    def nearest(self, word: str, top: int = 10) -> pd.DataFrame:
        """Returns, for each group, the words that are nearest to its use of this word."""
        contexts, number = self._contexts, self._word_id(word)
        authors = self._authors_using(number)
        vectors, weights, _ = self._by_author(number, authors)
        counts, known = self._counts * (contexts.rows != UNKNOWN_WORD), contexts.vectors
        others = np.flatnonzero(counts >= min(_LEAST_USES, np.median(counts[counts > 0])))
        others, rows = others[others != number], []
        directions = known[contexts.rows[others]]
        directions /= np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-12)
        for group in np.unique(self._group_of[authors]):
            inside = self._group_of[authors] == group
            mean = weights[inside] @ vectors[inside]
            cosines = directions @ mean / max(np.linalg.norm(mean), 1e-12)
            for index in np.argsort(-cosines)[:top]:
                neighbour = contexts.documents.words[others[index]]
                rows.append((self.groups[group], neighbour, cosines[index], inside.sum()))
        return pd.DataFrame(rows, columns=["group", "word", "cosine", "authors"])

    @cached_property
    def _counts(self) -> np.ndarray:
        return self._contexts.documents.counts()

    def _word_id(self, word: str) -> int:
        tokens = Documents.from_texts([word], self._tokenizer).words
        if len(tokens) != 1 or tokens[0] not in self._contexts.documents.words:
            raise InputError(f"{word!r} is not one word of these posts.")
        return self._contexts.documents.words.index(tokens[0])

    def _authors_using(self, word: int) -> np.ndarray:
        return np.unique(self._authors[self._contexts.documents_of(self._contexts.uses_of(word))])

    def _tested_authors(self, word: int) -> np.ndarray:
        """Returns the word's authors from groups that have enough of them, if two groups do."""
        if self._counts[word] < 2 * _LEAST_AUTHORS:
            return np.zeros(0, int)
        authors = self._authors_using(word)
        if len(authors) > _MOST_AUTHORS:
            authors = np.sort(np.random.default_rng(0).permutation(authors)[:_MOST_AUTHORS])
        is_large = np.bincount(self._group_of[authors]) >= _LEAST_AUTHORS
        return authors[is_large[self._group_of[authors]] & (is_large.sum() > 1)]

    def _by_author(self, word: int, authors: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
        """Returns each author's vector of the word and weight, and the total number of uses."""
        uses = self._contexts.uses_of(word)
        whose = self._authors[self._contexts.documents_of(uses)]
        uses, owners = uses[kept := np.isin(whose, authors)], np.searchsorted(authors, whose[kept])
        sizes = np.bincount(owners, minlength=len(authors))
        vectors = self._contexts.embedded(uses, owners, len(authors))
        return vectors, sizes / (sizes + _HALF_WEIGHT), len(uses)


def word_use_in(source: Source, reading: NewTablesConfig, by: str, vectors: Vectors) -> WordUse:
    notes = Notes()
    left_out = 0
    post_authors: list[int] = []
    authors: dict[str, tuple[int, str]] = {}  # each author's number and group
    groups: dict[str, str] = {}  # each group's name, as first written

    def texts() -> Iterator[str]:
        nonlocal left_out
        parts = NewPosts(source, reading, vectors.job.reading, notes, vectors.job.rules).parts(
            None, columns=[by]
        )
        for posts, _, cells in parts:
            for post, cell in zip(posts, cells[by], strict=True):
                if not ((author := vectors.names.key_of(post.author)) and (group := plain(cell))):
                    left_out += 1
                    continue
                number, first_group = authors.setdefault(author, (len(authors), group))
                if first_group != group:
                    raise InputError(
                        f"{source}: {post.author} has two values of {by}. The test permutes "
                        "authors among the groups, so each must be in one."
                    )
                post_authors.append(number)
                groups.setdefault(group, str(cell).strip())
                yield post.text

    documents = Documents.from_texts(texts(), vectors.tokenizer)
    if not 2 <= len(groups) <= _MOST_GROUPS:
        raise InputError(
            f"{source}: the posts with an author have {len(groups):,} values of {by}, and a "
            f"comparison takes 2 to {_MOST_GROUPS}."
        )
    if left_out:
        notes.add(f"{left_out:,} posts have no author or no {by}, and are left out.")
    vocabulary, keys = vectors.stored.vocabulary, sorted(groups)
    rows = renumbering(documents.words, positions_of(vocabulary))[:-1]
    if np.all(rows == UNKNOWN_WORD):
        raise InputError(f"{source}: none of its words has a vector.")
    contexts = Contexts(documents, rows, pooled_vectors(np.asarray(vectors.stored.tables.words)))
    group_of = np.array([keys.index(group) for _, group in authors.values()])
    names = [groups[key] for key in keys]
    return WordUse(
        names, notes.lines, contexts, vectors.tokenizer, np.array(post_authors), group_of
    )
