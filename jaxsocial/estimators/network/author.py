"""`author` predicts from the labels of the author's other posts."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from jaxsocial.data.corpus import Corpus, Posts
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split
from jaxsocial.estimators.ensemble.folds import FOLDS, FoldedSplit
from jaxsocial.estimators.estimator import Estimator, Fit
from jaxsocial.estimators.model import Contents, Model
from jaxsocial.graph.user_graph import UNKNOWN_USER, UserGraph
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.training.context import Context

# An author's class shares are shrunk towards the corpus's, by this pseudo-count of posts.
_PRIOR_POSTS = 1.0


@dataclass(frozen=True)
class AuthorModel(Model):
    kind, reads = "author", Reads.AUTHOR

    authors: UserGraph  # those with a labelled post; it has no edges
    scores: np.ndarray  # [authors + 1, classes]. The last row, of zeros, is for unknown authors

    def probabilities(self, posts: Posts) -> np.ndarray:
        scores = self.scores[self.authors.nodes_of(posts.authors)]
        return self.for_each_seed(softmax(scores, axis=1))

    def covers(self, posts: Posts) -> np.ndarray:
        return self.authors.nodes_of(posts.authors) != UNKNOWN_USER

    @property
    def contents(self) -> Contents:
        return Contents(self.authors.users, has_history=True)

    def state(self) -> Checkpoint:
        return Checkpoint({"users": list(self.authors.users)}, {"scores": self.scores})

    @classmethod
    def restore(cls, state: Checkpoint) -> Self:
        described, arrays = state
        authors = UserGraph.without_edges(described["users"])
        return cls(described["seeds"], authors, arrays["scores"])


class AuthorEstimator(Estimator):
    is_cross_validated = True
    reads = Reads.AUTHOR

    def fit(self, corpus: Corpus, split: Split, context: Context) -> Fit:
        folded = FoldedSplit.of(corpus, split, context)
        users = corpus.graph.users

        def scores(fit: int) -> np.ndarray:
            counts = folded.label_counts(len(users), fit).astype(float)
            posts = counts.sum(axis=1, keepdims=True)
            return (counts - posts * folded.class_shares) / (posts + _PRIOR_POSTS)

        nodes = np.setdiff1d(folded.nodes, [UNKNOWN_USER])
        authors = UserGraph.without_edges([users[node] for node in nodes.tolist()])
        model = AuthorModel([0], authors, np.pad(scores(FOLDS)[nodes], ((0, 1), (0, 0))))
        found = folded.out_of_fold(scores)
        return Fit.cross_validated(model, found, np.count_nonzero(found, axis=1) > 0)
