"""What users wrote in training, and its labels, as features of their nodes."""

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.utils.extmath import randomized_svd

from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.pipeline.inputs import Inputs
from jaxsocial.pipeline.vectors import USER_SCALE, standardised

_TEXT_DIMENSIONS, _FOLDS = 32, 5
# A user has 200 other numbers, beside which these few must be heard.
_LABEL_SCALE = 4.0


def label_history(inputs: Inputs) -> np.ndarray:
    """[users, classes + 1], from the training split alone."""
    authors, labels = inputs.corpus.authors[inputs.corpus.splits["train"]], inputs.labels("train")
    return _described(label_counts(inputs, authors, labels)[:-1], labels)


def own_history(inputs: Inputs) -> np.ndarray:
    """For each training post, its author's row of `label_history` as a test post would find it.

    The post's own fold is left out, and not the post alone: beside the author's vector, what is
    missing from their counts would give its label away. Folds follow the topics if validation's
    topics are new, and as many authors are strangers as in validation.
    """
    corpus, rng = inputs.corpus, np.random.default_rng(inputs.config.data_seed)
    authors, later = (corpus.authors[corpus.splits[split]] for split in ("train", "validation"))
    labels, topics = inputs.labels("train"), inputs.posts("train").topics
    groups = np.arange(len(labels))
    if topics and any(topics) and not inputs.has_familiar_topics:
        groups = np.unique([topic or "" for topic in topics], return_inverse=True)[1]
    folds = rng.permutation(len(labels))[groups] % _FOLDS
    counts = np.zeros((len(labels), len(corpus.classes)))
    for fold in range(_FOLDS):
        inside = folds == fold
        counts[inside] = label_counts(inputs, authors[~inside], labels[~inside])[authors[inside]]
    known = counts.any(axis=1).mean()
    known_later = np.mean(np.isin(later, authors) & (later != UNKNOWN_USER))
    counts[rng.random(len(corpus.graph.users))[authors] * known >= known_later] = 0
    return _described(counts, labels)


def text_history(inputs: Inputs) -> np.ndarray:
    """[users, dimensions]: latent semantic analysis of their training and timeline posts."""
    chosen = inputs.learnable[inputs.authors[inputs.learnable] != UNKNOWN_USER]
    texts, users = inputs.documents.select(chosen), len(inputs.corpus.graph.users)
    places = np.repeat(inputs.authors[chosen], texts.lengths), texts.tokens
    counts = sparse.csr_array((np.ones(len(texts.tokens)), places), (users, len(texts.words)))
    history, writers = np.zeros((users, _TEXT_DIMENSIONS)), np.flatnonzero(np.diff(counts.indptr))
    if len(writers):
        weighted = TfidfTransformer(sublinear_tf=True).fit_transform(counts[writers])
        left, spreads, _ = randomized_svd(weighted, _TEXT_DIMENSIONS, random_state=0)
        history[writers, : len(spreads)] = standardised(left * spreads, left * spreads, USER_SCALE)
    return history


def label_counts(inputs: Inputs, authors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The last row is the unknown user's, and stays empty."""
    counts = np.zeros((len(inputs.corpus.graph.users) + 1, len(inputs.corpus.classes)))
    np.add.at(counts, (authors, labels), authors != UNKNOWN_USER)
    return counts


def _described(counts: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """How far each class's share is from the corpus's, shrunk for few posts, and their number."""
    usual, posts = np.bincount(labels, minlength=counts.shape[1]) / len(labels), counts.sum(axis=1)
    departures = (counts - posts[:, None] * usual) / (posts[:, None] + 1)
    return np.column_stack([_LABEL_SCALE * departures, np.log1p(posts) / 4]).astype(np.float32)
