"""Paper B's user vectors as input to paper A's classifier. Their λ is tuned on validation."""

from dataclasses import replace

import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.obstacles import missing_input
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split
from jaxsocial.embeddings.config import FLAGS_OF_METHODS
from jaxsocial.embeddings.embedder import Embedder
from jaxsocial.errors import InputError
from jaxsocial.training.context import Context
from jaxsocial.users.source import UserSource, UserVectors


class SocializedUsers(UserSource):
    title, reads = "swe", Reads.GRAPH | Reads.TIMELINES | Reads.LABELS
    flags = FLAGS_OF_METHODS["swe"]

    def obstacle(self, corpus: Corpus, split: Split) -> str | None:
        """Returns why it cannot run, if it cannot. Only some methods need edges."""
        embedder = Embedder(corpus, split, self.settings.socialized)
        missing = missing_input(Reads.AUTHOR | Reads.TIMELINES, corpus, split)
        return missing or embedder.obstacle(self.title)

    def vectors(self, corpus: Corpus, split: Split, context: Context) -> UserVectors:
        method, config = self.title, self.settings.socialized
        runner = context.runner.at("socialized")
        embedder = Embedder(corpus, split, config, replace(context, runner=runner))
        key = config, context.data_seed, split.digest, split.metric.name, corpus.keep_hashtags
        lambda_, users = context.cached(method, lambda *_: embedder.best_users(method), *key)
        runner.store.clear()
        context.notes.add(f"{method}'s user vectors have λ = {lambda_.item():g}.")
        embedder.check_users(method, users)
        return reached_users(method, users)


class BiasedWalkUsers(SocializedUsers):
    title, flags = "brw", FLAGS_OF_METHODS["brw"]


def reached_users(method: str, users: np.ndarray) -> UserVectors:
    """Returns the users whose vectors training has moved away from zero."""
    reached = np.flatnonzero(users.any(axis=1))
    if not len(reached):
        raise InputError(f"{method} gave no user a vector: the authors' posts have too few words.")
    return UserVectors(reached, users[reached])
