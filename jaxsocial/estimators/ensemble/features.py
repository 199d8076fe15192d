"""The features of the rungs' quick models, computed once for all posts and without any label."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.documents import in_parts
from jaxsocial.estimators.network.contacts import contact_features
from jaxsocial.estimators.network.surroundings import spectral_features
from jaxsocial.estimators.tfidf import character_ngrams
from jaxsocial.graph.user_graph import UNKNOWN_USER

_MOST_WORDS, _COLUMNS_AT_ONCE = 50_000, 4000


class Features(NamedTuple):
    """A vector for each post, kept in factors to save memory: `vectors[owners] @ mapping`."""

    vectors: Any
    owners: np.ndarray
    mapping: Any

    @classmethod
    def of(cls, vectors: Any, owners: np.ndarray | None = None) -> "Features":
        owners = np.arange(vectors.shape[0]) if owners is None else owners
        identity = sparse.eye_array(vectors.shape[1], dtype=np.float32, format="csr")
        return cls(sparse.csr_array(vectors, dtype=np.float32), owners, identity)

    def rows(self, posts: np.ndarray) -> sparse.csr_array:
        return self.vectors[self.owners[posts]] @ self.mapping

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        return (self.vectors @ (self.mapping @ coefficients))[self.owners]


def dot_products(rows: sparse.csr_array) -> np.ndarray:
    """Returns rows·rowsᵀ. Dense blocks are far quicker than a sparse product of long posts."""
    columns = rows.tocsc()
    shared = columns[:, np.flatnonzero(np.diff(columns.indptr) > 1)]
    products = np.zeros((rows.shape[0],) * 2)
    for first in range(0, shared.shape[1], _COLUMNS_AT_ONCE):
        block = shared[:, first : first + _COLUMNS_AT_ONCE].toarray()
        products += block @ block.T
    np.fill_diagonal(products, row_norms(rows, squared=True))
    return products


def features_of(corpus: Corpus) -> dict[str, Features]:
    """Returns the features of the text, of the author and of the network, where there are any."""
    features, posts, documents = {}, corpus.post_rows, corpus.documents
    nodes, owners = np.unique(corpus.authors, return_inverse=True)
    is_signed = (corpus.authors != UNKNOWN_USER).astype(np.float32)
    wrote = sparse.csr_array((is_signed, (owners, np.arange(len(owners)))))
    counts = documents.counts()
    common = np.argsort(-counts, kind="stable")[: min(_MOST_WORDS, np.sum(counts > 1))]
    if len(common):
        entries = np.ones(len(documents.tokens), np.float32), documents.tokens, documents.offsets
        words = sparse.csr_array(entries, (len(documents), len(counts)))[:, common]
        words.sum_duplicates()
        words = TfidfTransformer(sublinear_tf=True).fit(words).transform(words, copy=False)
        features["words"] = Features.of(words, posts)
        spellings = [documents.words[word] for word in common.tolist()]
        features["character n-grams"] = _characters(features["words"], spellings, counts[common])
        if is_signed.any():
            features["all of the author's words"] = Features.of(
                normalize(wrote @ words), owners[posts]
            )
    if is_signed.any():
        features["the author's id"] = Features.of(
            sparse.diags_array(1.0 * (nodes != UNKNOWN_USER)), owners[posts]
        )
    if corpus.graph.degrees_of(nodes).any():
        features["contacts"] = Features.of(contact_features(corpus, nodes), owners[posts])
        for vectors in spectral_features(corpus.graph, nodes):
            features[f"{vectors.shape[1]} singular vectors of the graph"] = Features.of(
                vectors, owners[posts]
            )
    return features


def _characters(words: Features, spellings: list[str], counts: np.ndarray) -> Features:
    """Maps each word to its character n-grams, weighted by their rarity."""
    ngrams = character_ngrams(spellings)
    rarity = np.log1p(counts.sum() / np.maximum(counts @ ngrams, 1))
    mapping = sparse.csr_array(normalize(ngrams * rarity), dtype=np.float32)
    unscaled = words._replace(mapping=mapping)
    lengths = np.concatenate([row_norms(unscaled.rows(part)) for part in in_parts(words.owners)])
    scales = sparse.diags_array(1 / lengths.clip(min=1e-9))
    return unscaled._replace(vectors=scales @ words.vectors[: len(lengths)])
