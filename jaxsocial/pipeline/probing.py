"""Scores an embedding on a corpus's labels: paper B's Tables 3 to 5."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from jaxsocial.data.documents import UNKNOWN_WORD, Documents, Excerpt, in_parts
from jaxsocial.embeddings.socialized import Embedding
from jaxsocial.errors import InputError
from jaxsocial.evaluation import probe
from jaxsocial.evaluation.probe import Examples, Probe
from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.pipeline.inputs import Inputs


@dataclass(frozen=True)
class Probing:
    inputs: Inputs
    vocabulary: Sequence[str]
    share: float

    @cached_property
    def splits(self) -> dict[str, np.ndarray]:
        """A random `share` of each split's posts."""
        corpus, rng = self.inputs.corpus, np.random.default_rng(self.inputs.config.data_seed)
        splits = {
            split: np.sort(rng.permutation(posts)[: math.ceil(self.share * len(posts))])
            for split, posts in corpus.splits.items()
        }
        if len(np.unique(corpus.labels[splits["train"]])) < 2:
            raise InputError(f"--share={self.share} leaves training posts of a single label.")
        return splits

    @cached_property
    def groups(self) -> dict[str, np.ndarray]:
        """The head users and the tail users."""
        return probe.head_and_tail(self._training_authors)

    def examples(self, embedding: Embedding, split: str) -> Examples:
        """The mean vector of a post's words, less stop words, plus its author's vector."""
        corpus, posts = self.inputs.corpus, self.splits[split]
        features = self._word_shares[split] @ embedding.words
        if embedding.users is not None:
            signed = corpus.authors[posts] != UNKNOWN_USER
            features[signed] += embedding.users[corpus.authors[posts[signed]]]
        return Examples(features, corpus.labels[posts])

    def fit(self, embedding: Embedding) -> Probe:
        train, validation = (self.examples(embedding, split) for split in ("train", "validation"))
        return probe.fit_probe(train, validation, self.inputs.metric)

    def scores(self, method: str, runs: Mapping[int, Embedding]) -> tuple[dict, dict]:
        """Lists with an entry for each seed (Table 3), and what holds for all (Tables 4 and 5)."""
        embeddings = list(runs.values())
        metric, probes = self.inputs.metric, [self.fit(embedding) for embedding in embeddings]
        tests = [self.examples(embedding, "test") for embedding in embeddings]
        guesses = [
            fitted.classifier.predict(test.features)
            for fitted, test in zip(probes, tests, strict=True)
        ]
        rows = {"overall": np.arange(len(self._training_authors))} | {
            name: np.flatnonzero(np.isin(self._training_authors, users))
            for name, users in self.groups.items()
        }
        train, seed = self.examples(embeddings[0], "train"), self.inputs.config.data_seed
        by_seed = {
            "validation": [fitted.validation for fitted in probes],
            "test": [metric(tests[0].labels, run) for run in guesses],
            "C": [fitted.c for fitted in probes],
        }
        return by_seed, {
            "samples": probe.sampled_scores(train, rows, tests[0], probes[0].c, metric, seed),
            "single_class_seeds": self.inputs.note_single_class(
                f"{method}'s probe", list(runs), np.stack(guesses)
            ),
            "walk_shares": {} if embeddings[0].users is None else self.walk_shares(embeddings),
        }

    def describe_groups(self) -> dict[str, dict[str, float]]:
        """Table 4's first rows."""
        return {
            name: {
                "users": len(users),
                "mean_posts": float(np.isin(self._training_authors, users).sum() / len(users)),
                "mean_friends": float(self.inputs.corpus.graph.degrees[users].mean()),
            }
            for name, users in self.groups.items()
            if len(users)
        }

    def walk_shares(self, embeddings: Sequence[Embedding]) -> dict[str, float]:
        """Of the walks' visits to head and tail users, in all of training."""
        visits = np.stack([one.visits for one in embeddings if one.visits is not None])
        counts = {
            name: int(visits[:, users].sum(dtype=np.int64)) for name, users in self.groups.items()
        }
        total = sum(counts.values())
        return {name: count / total for name, count in counts.items()} if total else {}

    @property
    def _training_authors(self) -> np.ndarray:
        return self.inputs.corpus.authors[self.splits["train"]]

    @cached_property
    def _word_shares(self) -> dict[str, sparse.csr_array]:
        """[posts, words] for each split. A row sums to 1, unless its post has no usable word."""
        usable = np.array([word not in ENGLISH_STOP_WORDS for word in self.vocabulary])

        def shares_of(texts: Documents) -> sparse.csr_array:
            kept = (texts.tokens != UNKNOWN_WORD) & usable[texts.tokens]
            rows = np.repeat(np.arange(len(texts), dtype=np.int32), texts.lengths)[kept]
            weights = (1 / np.bincount(rows)[rows]).astype(np.float32)
            shape = len(texts), len(usable)
            return sparse.csr_array((weights, (rows, texts.tokens[kept])), shape)

        every = np.arange(len(self.inputs.corpus.posts))
        texts = Excerpt(self.inputs.documents, every, self.vocabulary)
        return {
            split: sparse.vstack([shares_of(texts.select(part)) for part in in_parts(posts)])
            for split, posts in self.splits.items()
        }
