"""`other_posts`: pools the labels of an author's other posts, and the text's answers for them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import log_softmax, softmax

from jaxsocial.data.corpus import Corpus, Posts
from jaxsocial.data.reads import Reads
from jaxsocial.estimators.beliefs import LABELLED, PREDICTED, Beliefs
from jaxsocial.estimators.ensemble.folds import FOLDS, FoldedSplit
from jaxsocial.estimators.ensemble.stacker import blend_weights
from jaxsocial.estimators.ensemble.text_answers import TextAnswers
from jaxsocial.estimators.estimator import Fit, HeldOut
from jaxsocial.estimators.model import Contents, Model
from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.records import ModelRecord

# With fewer test posts by labelled authors, the folds cannot tell what those labels are worth.
LEAST_SHARE_SEEN = 0.02
_LEAST_POSTS = 30  # whose author has others, to fit the weight of those
_TERMS = 3  # for all of an author's posts, and again for those of one topic


@dataclass(frozen=True)
class OtherPostsModel(Model):
    kind = "other_posts"

    beliefs: Beliefs
    class_shares: np.ndarray
    weights: np.ndarray  # of the `terms`

    @property
    def reads(self) -> Reads:
        return Reads.AUTHOR | Reads.OTHER_POSTS | Reads.where(topic=len(self.weights) > _TERMS)

    def probabilities(self, posts: Posts) -> np.ndarray:
        return self.for_each_seed(softmax(np.tensordot(self.weights, self.terms(posts), 1), axis=1))

    def terms(self, posts: Posts) -> np.ndarray:
        """Returns [terms, posts, classes]: how far the other posts are from the class shares.

        A mean suits posts that repeat one piece of evidence, and a sum over √n independent ones.
        """
        scopes, terms = [self.beliefs.of_all_other_posts(posts)], []
        if Reads.TOPIC in self.reads:
            scopes.append(self.beliefs.of_other_posts(posts))
        for sums in scopes:
            counts = sums.sum(axis=2, keepdims=True)
            deviations = sums - counts * self.class_shares
            shrunk_count = counts.sum(axis=1) + 1
            terms.append(deviations[:, LABELLED] / (counts[:, LABELLED] + 1))
            terms += [deviations[:, PREDICTED] / shrunk_count**power for power in (1, 0.5)]
        return np.stack(terms)

    def covers(self, posts: Posts) -> np.ndarray:
        return self.other_posts(posts).sum(axis=1) > 0

    def other_posts(self, posts: Posts) -> np.ndarray:
        return self.beliefs.of_all_other_posts(posts).sum(axis=2).round()

    def with_posts(self, beliefs: Beliefs) -> Self:
        return replace(self, beliefs=Beliefs.joined([self.beliefs, beliefs]))

    @property
    def contents(self) -> Contents:
        return Contents(self.beliefs.users, has_history=bool(self.beliefs.users))

    def state(self) -> Checkpoint:
        arrays = {"class_shares": self.class_shares, "weights": self.weights}
        return self.beliefs.state() | Checkpoint({}, arrays)

    @classmethod
    def restore(cls, state: Checkpoint) -> Self:
        fitted = state.arrays["class_shares"], state.arrays["weights"]
        return cls(state.description["seeds"], Beliefs.restore(state), *fitted)


def is_unweighable(corpus: Corpus, split: FoldedSplit, covered: np.ndarray) -> bool:
    """Says whether most test posts have other posts, while too few labelled ones have any."""
    later = corpus.authors[corpus.with_author(np.setdiff1d(corpus.post_rows, split.rows))]
    has_others = np.bincount(corpus.authors[corpus.authors != UNKNOWN_USER])[later] > 1
    return bool(covered.sum() < _LEAST_POSTS and has_others.sum() > len(later) / 2)


def fit_other_posts(corpus: Corpus, split: FoldedSplit, answers: TextAnswers) -> Fit:
    """Weighs the terms by what they add to the text rung, out of fold."""
    kinds = (LABELLED, PREDICTED) if split.share_seen >= LEAST_SHARE_SEEN else (PREDICTED,)
    weights = np.ones(_TERMS * (1 + any(corpus.topics or ())))
    final = OtherPostsModel([0], answers.beliefs[FOLDS].only(*kinds), split.class_shares, weights)
    terms, alone = np.zeros((2, len(weights), *answers.logs.shape))
    others = np.zeros(len(split.rows))
    covered = np.zeros(len(split.rows), bool)
    for fold in range(FOLDS):
        inside = split.folds.own == fold
        posts = corpus.posts(split.rows[inside])
        model = replace(final, beliefs=answers.beliefs[fold].only(*kinds))
        terms[:, inside] = model.terms(posts)
        alone[:, inside] = model.terms(posts._replace(reads_others=(True, False)))
        others[inside] = model.other_posts(posts)[:, PREDICTED]
        covered[inside] = model.covers(posts)
    if is_unweighable(corpus, split, covered):
        weights = np.eye(len(weights))[-1]
    else:
        weights = blend_weights([*terms], split, is_social=True, base=answers.logs)
    logs, alone = (log_softmax(np.tensordot(weights, one, 1), axis=1) for one in (terms, alone))
    held_out = HeldOut(logs[None], covered, others, alone)
    return Fit(replace(final, weights=weights), held_out, ModelRecord(out_of_fold=True))
