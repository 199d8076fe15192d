"""The vectors of `embed`, and the questions that they answer."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jaxsocial.api.common import Outcome, Place, Setting, source_of
from jaxsocial.data.config import NewTablesConfig
from jaxsocial.errors import InputError
from jaxsocial.store.results import StoredJob, results_in

if TYPE_CHECKING:
    from gensim.models import KeyedVectors
    from numpy import ndarray
    from pandas import DataFrame

    from jaxsocial.serving.vectors import Vectors
    from jaxsocial.serving.word_use import WordUse


class Embeddings(Outcome):
    """What `embed` and `load_embeddings` return. It prints as tables.

    Each seed has a space of its own. Where one must be chosen, the default is the first.
    """

    @property
    def methods(self) -> list[str]:
        return list(self.results["models"])

    def seeds(self, method: str) -> list[int]:
        return list(self._of(method).stored.seeds)

    def words(self, method: str, seed: int | None = None) -> "KeyedVectors":
        """The word vectors."""
        return self._of(method).keyed("words", seed)

    def users(self, method: str, seed: int | None = None) -> "KeyedVectors":
        """The vectors of the users who have one."""
        return self._of(method).keyed("users", seed)

    def word_table(self, method: str, seed: int | None = None) -> "DataFrame":
        """Each word's `count`, and then its vector."""
        return self._of(method).table("words", seed)

    def user_table(self, method: str, seed: int | None = None) -> "DataFrame":
        """Each user's number of `posts`, whether their vector is `from_text`, and then that."""
        return self._of(method).table("users", seed)

    def newcomer(
        self, method: str, posts: Iterable[str] = (), friends: Iterable[str] = ()
    ) -> "ndarray":
        """A vector for each seed, from a new user's texts and the ids of their friends."""
        return self._of(method).newcomer(_listed(posts), _listed(friends))

    def similar_users(self, method: str, user: "str | ndarray", top: int = 10) -> "DataFrame":
        """Those nearest to a user or a `newcomer`, by the mean cosine over seeds."""
        return self._of(method).similar_users(user, top)

    def marking_words(
        self, method: str, users: "str | Iterable[str] | ndarray", top: int = 20
    ) -> "DataFrame":
        """The words that a user, a group or a `newcomer` favours most, as the mean over seeds."""
        is_vectors = getattr(users, "ndim", 0) == 2
        given: Any = users
        return self._of(method).marking_words(given if is_vectors else _listed(given), top)

    def word_use(
        self, posts: Place | Any, by: str, method: str | None = None, **settings: Setting
    ) -> "WordUse":
        """Compares words' contexts in the `posts` between the groups in their column `by`.

        `settings` are the flags for reading a table, such as `text_column`.
        """
        from jaxsocial.serving.word_use import word_use_in

        vectors, reading = self._of(method or self.methods[0]), NewTablesConfig.of(settings)
        return word_use_in(source_of("posts", posts), reading, by, vectors)

    def _of(self, method: str) -> "Vectors":
        from jaxsocial.serving.vectors import Vectors

        if method not in self._opened:
            self._opened[method] = Vectors.of(self.workdir, StoredJob.of(self.results), method)
        return self._opened[method]

    @cached_property
    def _opened(self) -> dict[str, "Vectors"]:
        return {}


def load_embeddings(workdir: Place) -> Embeddings:
    """Opens what `embed` has written."""
    from jaxsocial.report.embedding_tables import embedding_tables

    folder, results = results_in(str(Path(workdir)))
    if results["command"] != "embed":
        raise InputError(f"{folder} holds the classifiers of `run`, which load_model opens.")
    return Embeddings(folder.resolve(), results, embedding_tables(results))


def _listed(items: Any) -> Sequence[str]:
    """One item or several, without a data frame's gaps."""
    from pandas import isna

    several = isinstance(items, Iterable) and not isinstance(items, str)
    return [str(one) for one in (items if several else [items]) if not isna(one)]
