"""What each fold's fit knows of every author's posts, for the models that pool them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from jaxsocial.data.corpus import Corpus
from jaxsocial.estimators.beliefs import LABELLED, Beliefs
from jaxsocial.estimators.ensemble.folds import POSTS_PER_ACCOUNT, FoldedSplit
from jaxsocial.estimators.ensemble.stacker import fit_stacker
from jaxsocial.estimators.estimator import Fit
from jaxsocial.estimators.terms import fit_terms
from jaxsocial.estimators.tfidf import NAMES, WORDS_AND_NAMES

_MOST_TIMELINE_POSTS, _MOST_TIMELINE_NUMBERS = 200_000, 2_000_000


class TextAnswers(NamedTuple):
    logs: np.ndarray  # the text rung's, out of fold
    # For each fit: its training labels, and the text's answers for its fold and for the timelines.
    beliefs: Sequence[Beliefs]

    @classmethod
    def of(
        cls, corpus: Corpus, split: FoldedSplit, logs: np.ndarray, timelines: Sequence[Beliefs]
    ) -> "TextAnswers":
        one_hot = np.eye(len(split.classes))
        accounts = _of_silent_accounts(corpus, split)
        beliefs = []
        for fit, trains in enumerate(split.folds.trains.T):
            inside = split.folds.own == fit
            known = Beliefs.of(
                corpus.posts(split.rows[trains]), one_hot[split.labels[trains]], LABELLED
            )
            guessed = Beliefs.of(corpus.posts(split.rows[inside]), np.exp(logs[inside]))
            beliefs.append(Beliefs.joined([known, accounts, guessed, *timelines[fit : fit + 1]]))
        return cls(logs, beliefs)


def predict_timelines(corpus: Corpus, split: FoldedSplit) -> list[Beliefs]:
    """Predicts the timelines' posts once for each fit, by a regression on words and names.

    A model that had learned an author's labels would recognise their timeline, so each fold needs
    its own. The slower text models could not read so many posts.
    """
    classes = len(split.classes)
    rows = _timeline_sample(corpus, min(_MOST_TIMELINE_POSTS, _MOST_TIMELINE_NUMBERS // classes))
    if not len(rows):
        return []
    unlabelled = corpus.posts(rows)
    kinds, has_topics = (NAMES, WORDS_AND_NAMES), split.has_familiar_topics(corpus)
    model, solution = fit_terms(corpus, split, kinds, has_topics, unlabelled)
    fit = Fit.cross_validated(model, solution.scores)
    pool = fit_stacker(None, {"words": fit}, split).model.pool
    return [
        Beliefs.of(unlabelled, pool.probabilities(log_softmax(scores, axis=1)[None]))
        for scores in solution.further
    ]


def _timeline_sample(corpus: Corpus, most: int) -> np.ndarray:
    """Takes posts from every author in turn, in an order that depends on the texts alone."""
    rows = corpus.with_author(corpus.timeline_rows)
    texts = corpus.fingerprints_of(rows)
    order = np.lexsort((texts, corpus.authors[rows]))
    authors = corpus.authors[rows[order]]
    turns = np.arange(len(rows)) - np.searchsorted(authors, authors)
    return np.sort(rows[order][np.lexsort((texts[order], turns))[:most]])


def _of_silent_accounts(corpus: Corpus, split: FoldedSplit) -> Beliefs:
    """Counts each labelled account that wrote nothing as the author of some labelled posts."""
    nodes, labels = np.array(split.accounts, int).reshape(-1, 2).repeat(POSTS_PER_ACCOUNT, axis=0).T
    values = np.zeros((len(nodes), 2, len(split.classes)))
    values[np.arange(len(nodes)), LABELLED, labels] = 1
    authors = [corpus.graph.users[node] for node in nodes.tolist()]
    return Beliefs(authors, [""] * len(nodes), np.arange(len(nodes), dtype=np.uint64), values)
