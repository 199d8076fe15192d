"""Node features from each user's training texts and labels."""

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.utils.extmath import randomized_svd

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.split import Split
from jaxsocial.embeddings.lookup import USER_SCALE, standardised
from jaxsocial.graph.user_graph import UNKNOWN_USER

_TEXT_DIMENSIONS, _FOLDS = 32, 5
# Scales these few features up, so that they count beside a user vector's 200 dimensions.
_LABEL_SCALE = 4.0


def label_counts(
    corpus: Corpus, split: Split, among: np.ndarray | slice = slice(None)
) -> np.ndarray:
    """Counts training labels as [users + 1, classes]. The last row, for unknown users, is 0."""
    authors, labels = corpus.authors[split.train.rows[among]], split.train.labels[among]
    counts = np.zeros((len(corpus.graph.users) + 1, len(split.classes)))
    np.add.at(counts, (authors, labels), authors != UNKNOWN_USER)
    return counts


def label_history(corpus: Corpus, split: Split) -> np.ndarray:
    """Returns features of each user's training labels, as [users, classes + 1]."""
    return _label_features(label_counts(corpus, split)[:-1], split)


def own_history(corpus: Corpus, split: Split, seed: int) -> np.ndarray:
    """Returns out-of-fold `label_history` features of each training post's author.

    The post's whole fold is left out. With only the post left out, a model that knows the author
    could read its label off what is missing from their counts. Folds are grouped by topic if the
    validation topics are new, and the share of unknown authors is matched to validation's.
    """
    rng, rows = np.random.default_rng(seed), split.train.rows
    authors, validation_authors = corpus.authors[rows], corpus.authors[split.validation.rows]
    groups, topics = np.arange(len(rows)), corpus.posts(rows).topics
    if topics and any(topics) and not split.has_familiar_topics(corpus):
        groups = np.unique([topic or "" for topic in topics], return_inverse=True)[1]
    folds = rng.permutation(len(rows))[groups] % _FOLDS
    counts = np.zeros((len(rows), len(split.classes)))
    for fold in range(_FOLDS):
        inside = folds == fold
        counts[inside] = label_counts(corpus, split, ~inside)[authors[inside]]
    known = counts.any(axis=1).mean()
    is_known = np.isin(validation_authors, authors) & (validation_authors != UNKNOWN_USER)
    counts[rng.random(len(corpus.graph.users))[authors] * known >= is_known.mean()] = 0
    return _label_features(counts, split)


def text_history(corpus: Corpus, split: Split) -> np.ndarray:
    """Returns the LSA of each user's training and timeline posts, as [users, dimensions]."""
    rows = corpus.with_author(split.learnable_rows(corpus))
    texts, users = corpus.documents.select(rows), len(corpus.graph.users)
    places = np.repeat(corpus.authors[rows], texts.lengths), texts.tokens
    counts = sparse.csr_array((np.ones(len(texts.tokens)), places), (users, len(texts.words)))
    history, writers = np.zeros((users, _TEXT_DIMENSIONS)), np.flatnonzero(np.diff(counts.indptr))
    if len(writers):
        weighted = TfidfTransformer(sublinear_tf=True).fit_transform(counts[writers])
        left, singular_values, _ = randomized_svd(weighted, _TEXT_DIMENSIONS, random_state=0)
        vectors = left * singular_values
        history[writers, : len(singular_values)] = standardised(vectors, vectors, USER_SCALE)
    return history


def _label_features(counts: np.ndarray, split: Split) -> np.ndarray:
    """Returns each class share's shrunken deviation from the prior, and the log post count."""
    prior, posts = split.class_counts / len(split.train), counts.sum(axis=1)
    deviations = (counts - posts[:, None] * prior) / (posts[:, None] + 1)
    return np.column_stack([_LABEL_SCALE * deviations, np.log1p(posts) / 4]).astype(np.float32)
