"""What users wrote in training, and its labels, as features of their nodes."""

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.utils.extmath import randomized_svd

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.split import Split
from jaxsocial.embeddings.lookup import USER_SCALE, standardised
from jaxsocial.graph.user_graph import UNKNOWN_USER

_TEXT_DIMENSIONS, _FOLDS = 32, 5
# A user has 200 other numbers, beside which these few must be heard.
_LABEL_SCALE = 4.0


def label_counts(
    corpus: Corpus, split: Split, among: np.ndarray | slice = slice(None)
) -> np.ndarray:
    """[users + 1, classes], of some training posts. The unknown user's is last, and stays empty."""
    authors, labels = corpus.authors[split.train.rows[among]], split.train.labels[among]
    counts = np.zeros((len(corpus.graph.users) + 1, len(split.classes)))
    np.add.at(counts, (authors, labels), authors != UNKNOWN_USER)
    return counts


def label_history(corpus: Corpus, split: Split) -> np.ndarray:
    """[users, classes + 1], from the training posts alone."""
    return _features(label_counts(corpus, split)[:-1], split)


def own_history(corpus: Corpus, split: Split, seed: int) -> np.ndarray:
    """For each training post, its author's row of `label_history` as a test post would find it.

    The post's own fold is left out, and not the post alone: beside the author's vector, what is
    missing from their counts would give its label away. Folds follow the topics if validation's
    topics are new, and as many authors are strangers as in validation.
    """
    rng, rows = np.random.default_rng(seed), split.train.rows
    authors, later = corpus.authors[rows], corpus.authors[split.validation.rows]
    groups, topics = np.arange(len(rows)), corpus.posts(rows).topics
    if topics and any(topics) and not split.has_familiar_topics(corpus):
        groups = np.unique([topic or "" for topic in topics], return_inverse=True)[1]
    folds = rng.permutation(len(rows))[groups] % _FOLDS
    counts = np.zeros((len(rows), len(split.classes)))
    for fold in range(_FOLDS):
        inside = folds == fold
        counts[inside] = label_counts(corpus, split, ~inside)[authors[inside]]
    known = counts.any(axis=1).mean()
    known_later = np.mean(np.isin(later, authors) & (later != UNKNOWN_USER))
    counts[rng.random(len(corpus.graph.users))[authors] * known >= known_later] = 0
    return _features(counts, split)


def text_history(corpus: Corpus, split: Split) -> np.ndarray:
    """[users, dimensions]: latent semantic analysis of their training and timeline posts."""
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


def _features(counts: np.ndarray, split: Split) -> np.ndarray:
    """How far each class's share is from the corpus's, shrunk for few posts, and their number."""
    usual, posts = split.class_counts / len(split.train), counts.sum(axis=1)
    departures = (counts - posts[:, None] * usual) / (posts[:, None] + 1)
    return np.column_stack([_LABEL_SCALE * departures, np.log1p(posts) / 4]).astype(np.float32)
