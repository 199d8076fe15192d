"""Scores an embedding by a linear classifier on its vectors (paper B §4.3)."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.documents import UNKNOWN_WORD, Documents, Excerpt, in_parts
from jaxsocial.data.split import Split, Subset
from jaxsocial.embeddings.socialized import Embedding
from jaxsocial.evaluation.probe import Examples, Probe, fit_probe
from jaxsocial.graph.user_graph import UNKNOWN_USER


@dataclass(frozen=True)
class Probing:
    corpus: Corpus
    split: Split
    vocabulary: Sequence[str]
    _shares: dict[bytes, sparse.csr_array] = field(default_factory=dict)

    def fit(self, embedding: Embedding) -> Probe:
        train, validation = self.split.train, self.split.validation
        examples = self.examples(embedding, train), self.examples(embedding, validation)
        return fit_probe(*examples, self.split.metric)

    def examples(self, embedding: Embedding, posts: Subset) -> Examples:
        """Represents a post by the mean vector of its non-stop words plus its author's vector."""
        if (key := posts.rows.tobytes()) not in self._shares:
            self._shares[key] = self._word_shares(posts.rows)
        features, authors = self._shares[key] @ embedding.words, self.corpus.authors[posts.rows]
        if embedding.users is not None:
            has_author = authors != UNKNOWN_USER
            features[has_author] += embedding.users[authors[has_author]]
        return Examples(features, posts.labels)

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
