"""Scores an embedding by a linear classifier on its vectors (paper B §4.3)."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.documents import UNKNOWN_WORD, Documents, Excerpt, in_parts
from jaxsocial.data.split import Split, Subset
from jaxsocial.embeddings.socialized import Embedding
from jaxsocial.evaluation.probe import Examples, Probe, fit_probe
from jaxsocial.graph.user_graph import UNKNOWN_USER

# The authors' spread as a multiple of the words', at the scales that are tried beside the paper's.
_RELATIVE_SPREADS = 1, 4


class Features(NamedTuple):
    """For each post, the mean vector of its non-stop words, and its author's vector."""

    words: np.ndarray
    users: np.ndarray | None
    labels: np.ndarray

    def examples(self, user_scale: float) -> Examples:
        """Adds the two vectors. The paper's scale is 1."""
        summed = self.words if self.users is None else self.words + user_scale * self.users
        return Examples(summed, self.labels)

    @property
    def user_scales(self) -> list[float]:
        """The scales to try. User vectors are bounded, and so word vectors can drown them out."""
        if self.users is None or not (spread := self.users.std(axis=0).mean()):
            return [1.0]
        ratio = self.words.std(axis=0).mean() / spread
        return [1.0, *(float(f"{times * ratio:.2g}") for times in _RELATIVE_SPREADS)]


@dataclass(frozen=True)
class Probing:
    corpus: Corpus
    split: Split
    vocabulary: Sequence[str]
    user_scale: float | None = None  # by default, chosen on validation
    _shares: dict[bytes, sparse.csr_array] = field(default_factory=dict)

    def fit(self, embedding: Embedding) -> Probe:
        train = self.features(embedding, self.split.train)
        validation = self.features(embedding, self.split.validation)
        scales = train.user_scales if self.user_scale is None else [self.user_scale]
        return fit_probe(
            lambda scale: (train.examples(scale), validation.examples(scale)),
            scales,
            self.split.metric,
        )

    def predict(self, probe: Probe, embedding: Embedding, posts: Subset) -> np.ndarray:
        examples = self.features(embedding, posts).examples(probe.user_scale)
        return probe.classifier.predict(examples.features)

    def features(self, embedding: Embedding, posts: Subset) -> Features:
        if (key := posts.rows.tobytes()) not in self._shares:
            self._shares[key] = self._word_shares(posts.rows)
        words, authors = self._shares[key] @ embedding.words, self.corpus.authors[posts.rows]
        if embedding.users is None:
            return Features(words, None, posts.labels)
        has_author = authors[:, None] != UNKNOWN_USER
        return Features(words, embedding.users[authors] * has_author, posts.labels)

    def _word_shares(self, rows: np.ndarray) -> sparse.csr_array:
        """Returns word frequencies as [posts, words]. A row sums to 1, or is empty."""
        usable = np.array([word not in ENGLISH_STOP_WORDS for word in self.vocabulary])

        def shares_of(texts: Documents) -> sparse.csr_array:
            kept = (texts.tokens != UNKNOWN_WORD) & usable[texts.tokens]
            posts = np.repeat(np.arange(len(texts), dtype=np.int32), texts.lengths)[kept]
            weights = (1 / np.bincount(posts)[posts]).astype(np.float32)
            return sparse.csr_array(
                (weights, (posts, texts.tokens[kept])), (len(texts), len(usable))
            )

        texts = Excerpt(self.corpus.documents, self.corpus.post_rows, self.vocabulary)
        return sparse.vstack([shares_of(texts.select(part)) for part in in_parts(rows)])
