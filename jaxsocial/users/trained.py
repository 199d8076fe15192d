"""Paper A's LING+random: vectors that start at random, and train with the classifier."""

import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split
from jaxsocial.training.context import Context
from jaxsocial.users.source import UserSource, UserVectors


class TrainedUsers(UserSource):
    title, reads, flags = "random", Reads.NOTHING, frozenset({"user_dimensions"})
    noise_scale = 0.1

    def vectors(self, corpus: Corpus, split: Split, context: Context) -> UserVectors:
        """Covers only training authors, as another's vector would keep its random start."""
        nodes = np.unique(corpus.authors[corpus.with_author(split.train.rows)])
        return UserVectors(nodes, np.zeros((len(nodes), self.settings.user_dimensions)))
