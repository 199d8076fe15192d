"""Access to the word and user vectors that `embed` has trained."""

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
    """Word and user vectors, from `embed` or `load_embeddings`. Printing them shows their tables.

    Each seed has its own vector space. A method that takes a `seed` defaults to the first.
    """

    @property
    def methods(self) -> list[str]:
        return list(self.results["models"])

    def seeds(self, method: str) -> list[int]:
        return list(self._vectors(method).stored.seeds)

    def words(self, method: str, seed: int | None = None) -> "KeyedVectors":
        """Returns the word vectors as gensim's KeyedVectors."""
        return self._vectors(method).keyed("words", seed)

    def users(self, method: str, seed: int | None = None) -> "KeyedVectors":
        """Returns the vectors of the users who have one, as gensim's KeyedVectors."""
        return self._vectors(method).keyed("users", seed)

    def word_table(self, method: str, seed: int | None = None) -> "DataFrame":
        """Returns a row for each word, with its `count` and its vector."""
        return self._vectors(method).table("words", seed)

    def user_table(self, method: str, seed: int | None = None) -> "DataFrame":
        """Returns each user's number of `posts`, `from_text` (if they have any), and vector."""
        return self._vectors(method).table("users", seed)

    def newcomer(
        self, method: str, posts: Iterable[str] = (), friends: Iterable[str] = ()
    ) -> "ndarray":
        """Infers a new user's vector for each seed, from their texts and their friends' ids."""
        return self._vectors(method).newcomer(_listed(posts), _listed(friends))

    def similar_users(self, method: str, user: "str | ndarray", top: int = 10) -> "DataFrame":
        """Lists the users nearest to a user or `newcomer`, by cosine averaged over seeds."""
        return self._vectors(method).similar_users(user, top)

    def marking_words(
        self, method: str, users: "str | Iterable[str] | ndarray", top: int = 20
    ) -> "DataFrame":
        """Lists the words that a user, group or `newcomer` favours most, averaged over seeds."""
        is_vectors = getattr(users, "ndim", 0) == 2
        given: Any = users
        return self._vectors(method).marking_words(given if is_vectors else _listed(given), top)

    def word_use(
        self, posts: Place | Any, by: str, method: str | None = None, **settings: Setting
    ) -> "WordUse":
        """Compares words' contexts in the `posts` between the groups in their column `by`.

        `settings` are the flags for reading a table, such as `text_column`.
        """
        from jaxsocial.serving.word_use import word_use_in

        vectors = self._vectors(method or self.methods[0])
        reading = NewTablesConfig.of(settings)
        return word_use_in(source_of("posts", posts), reading, by, vectors)

    def _vectors(self, method: str) -> "Vectors":
        from jaxsocial.serving.vectors import Vectors

        if method not in self._opened:
            self._opened[method] = Vectors.of(self.workdir, StoredJob.of(self.results), method)
        return self._opened[method]

    @cached_property
    def _opened(self) -> dict[str, "Vectors"]:
        return {}


def load_embeddings(workdir: Place) -> Embeddings:
    """Loads the vectors from a workdir that `embed` has written."""
    folder, results = results_in(str(Path(workdir)))
    if results["command"] != "embed":
        raise InputError(f"{folder} holds the classifiers of `run`, which load_model opens.")
    return Embeddings(folder.resolve(), results)


def _listed(items: Any) -> Sequence[str]:
    """Turns one item or several into a list of strings, without missing values such as NaN."""
    from pandas import isna

    several = isinstance(items, Iterable) and not isinstance(items, str)
    return [str(item) for item in (items if several else [items]) if not isna(item)]
