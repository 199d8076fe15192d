"""Queries one method's stored word and user vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from gensim.models import KeyedVectors

from jaxsocial.data.documents import UNKNOWN_WORD, Documents
from jaxsocial.data.tokens import Tokenizer
from jaxsocial.embeddings.fold_in import fold_in
from jaxsocial.embeddings.stored import ALL_TEXT, StoredEmbeddings
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import log
from jaxsocial.serving.user_names import UserNames
from jaxsocial.store.results import StoredJob

# A rare word's vector is mostly noise.
_LEAST_COUNT, _LEAST_WORDS = 50, 200


@dataclass(frozen=True)
class Vectors:
    method: str
    stored: StoredEmbeddings
    job: StoredJob

    @classmethod
    def of(cls, workdir: Path, job: StoredJob, method: str) -> "Vectors":
        if not (record := job.records.get(method)):
            raise InputError(f"{workdir} has no {method}, only {', '.join(job.records)}.")
        folder = workdir / ALL_TEXT if record.all_text else workdir
        return cls(method, StoredEmbeddings.load(folder, method), job)

    @property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.stored.keep_hashtags, self.job.is_from_0_2)

    @cached_property
    def names(self) -> UserNames:
        return UserNames(self.stored.users, self.job.ids_are_handles)

    def keyed(self, kind: str, seed: int | None) -> KeyedVectors:
        names, vectors, rows = self._nonzero(kind, seed)
        keyed = KeyedVectors(vectors.shape[1])
        keyed.add_vectors(names, vectors)
        counts = self.stored.word_counts if kind == "words" else self.stored.post_counts
        if counts is not None:
            keyed.expandos["count"] = counts[rows]
        return keyed

    def table(self, kind: str, seed: int | None) -> pd.DataFrame:
        _, vectors, rows = self._nonzero(kind, seed)
        about = self._about_words(rows) if kind == "words" else self._about_users(rows)
        return pd.concat([about, pd.DataFrame(vectors)], axis=1).set_index(about.columns[0])

    def newcomer(self, posts: Sequence[str], friends: Sequence[str]) -> np.ndarray:
        stored, users = self.stored, self._table("users")
        if stored.word_counts is None:
            raise InputError(
                "this workdir lacks its word counts, as those of jaxsocial 0.2.0 do. Run embed "
                "in a new --workdir."
            )
        texts = Documents.from_texts(posts, self.tokenizer).in_vocabulary(stored.vocabulary)
        known = sorted({self._rows.get(self.names.of(user), -1) for user in friends} - {-1})
        if not known and np.all(texts.tokens == UNKNOWN_WORD):
            raise InputError(
                f"{self.method} knows none of this user's words, and none of their friends."
            )
        if unknown := {user for user in friends if self.names.of(user) not in self._rows}:
            log.warning("%d of the friends have no vector, and do not count.", len(unknown))
        fixed = stored.word_counts, stored.settings, stored.pull
        tables = zip(users[:, known], self._table("words"), self._table("outputs"), strict=True)
        return np.stack(
            [fold_in(texts, near, words, outputs, *fixed) for near, words, outputs in tables]
        )

    def similar_users(self, user: str | np.ndarray, top: int) -> pd.DataFrame:
        own, vectors = self._query(user if isinstance(user, np.ndarray) else [str(user)])
        rows, users = np.setdiff1d([*self._rows.values()], own), self._table("users")
        cosines = np.einsum("sud,sd->su", users, _unit(vectors))[:, rows]
        cosines /= np.linalg.norm(users, axis=2)[:, rows]
        best = np.argsort(-cosines.mean(axis=0), kind="stable")[:top]
        return self._about_users(rows[best]).assign(**_over_seeds("cosine", cosines[:, best]))

    def marking_words(self, users: Sequence[str] | np.ndarray, top: int) -> pd.DataFrame:
        """Ranks words by u·o, which a user vector u adds to the log-odds of an output vector o."""
        own, vectors = self._query(users)
        stored = self.stored
        others, posts = np.setdiff1d([*self._rows.values()], own), stored.post_counts
        others = others if posts is None else others[posts[others] > 0]
        if not len(others):
            raise InputError(
                "a word marks users only beside others, and these are all the writers."
            )
        outputs, usual = self._table("outputs"), self._table("users")[:, others].mean(axis=1)
        common = max(_LEAST_WORDS, outputs.shape[1] // 4)  # the most frequent come first
        if stored.word_counts is not None:
            common = max(_LEAST_WORDS, int(np.sum(stored.word_counts >= _LEAST_COUNT)))
        shifts = np.einsum("swd,sd->sw", outputs[:, :common], vectors - usual)
        shifts -= shifts.mean(axis=1, keepdims=True)
        best = np.argsort(-shifts.mean(axis=0), kind="stable")[:top]
        return self._about_words(best).assign(**_over_seeds("log_odds", shifts[:, best]))

    @cached_property
    def _rows(self) -> dict[str | None, int]:
        """The row of each user who has a vector in every seed."""
        reached = np.flatnonzero(self._table("users").any(axis=2).all(axis=0))
        return {self.stored.users[row]: row for row in reached.tolist()}

    def _query(self, users: Sequence[str] | np.ndarray) -> tuple[list[int], np.ndarray]:
        """Returns the rows of the `users`, and their mean vector in each seed."""
        table = self._table("users")
        if isinstance(users, np.ndarray):
            if users.shape != table[:, 0].shape:
                raise InputError(f"expected what newcomer() returns, of shape {table[:, 0].shape}.")
            return [], users
        if lacking := [user for user in users if self.names.of(user) not in self._rows]:
            raise InputError(
                f"{self.method} has no vector for {len(lacking):,} of these users, such as "
                f"{lacking[0]!r}. user_table() lists those who have one, and newcomer() makes one."
            )
        if not (rows := sorted({self._rows[self.names.of(user)] for user in users})):
            raise InputError("no user is named.")
        return rows, table[:, rows].mean(axis=1)

    def _table(self, kind: str) -> np.ndarray:
        if (table := getattr(self.stored.tables, kind)) is None:
            raise InputError(f"{self.method} has no vectors of {kind}.")
        return table

    def _nonzero(self, kind: str, seed: int | None) -> tuple[list[str], np.ndarray, np.ndarray]:
        """Returns the names, vectors and rows of the words or users whose vector is not zero."""
        seeds = self.stored.seeds
        names = self.stored.vocabulary if kind == "words" else self.stored.users
        if seed is not None and seed not in seeds:
            raise InputError(f"seed={seed}: {self.method} has {', '.join(map(str, seeds))}.")
        vectors = self._table(kind)[0 if seed is None else seeds.index(seed)]
        rows = np.flatnonzero(vectors.any(axis=1))
        return [names[row] for row in rows.tolist()], vectors[rows], rows

    def _about_words(self, rows: np.ndarray) -> pd.DataFrame:
        words, counts = [self.stored.vocabulary[row] for row in rows], self.stored.word_counts
        return pd.DataFrame({"word": words, "count": None if counts is None else counts[rows]})

    def _about_users(self, rows: np.ndarray) -> pd.DataFrame:
        about = pd.DataFrame({"user": [self.stored.users[row] for row in rows]})
        if (posts := self.stored.post_counts) is None:
            return about.assign(posts=None, from_text=None)
        return about.assign(posts=posts[rows], from_text=posts[rows] > 0)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def _over_seeds(name: str, values: np.ndarray) -> dict[str, np.ndarray]:
    return {name: values.mean(axis=0), "lowest": values.min(axis=0), "highest": values.max(axis=0)}
