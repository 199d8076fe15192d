"""A job's corpus, its metric and its tokens, checked before anything trains."""

import copy
import itertools
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.data.config import DataConfig
from jaxsocial.data.corpus import Corpus
from jaxsocial.data.documents import Documents
from jaxsocial.data.sources import load_corpus
from jaxsocial.data.tables.frames import Frame
from jaxsocial.data.tasks import TASKS, canonical_label
from jaxsocial.errors import InputError
from jaxsocial.evaluation.metrics import Metric
from jaxsocial.graph.statistics import graph_statistics, homophily
from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.runtime.progress import Notes, progress_bar


class Posts(NamedTuple):
    """All that a model may see of the posts that it classifies."""

    documents: Documents
    authors: list[str | None]
    texts: list[str] | None = None
    topics: list[str | None] | None = None
    memo: dict[Any, np.ndarray] | None = None

    def remember(self, key: Any, compute: Callable[[], np.ndarray]) -> np.ndarray:
        """For what is costly, depends on the texts alone, and is read by several models."""
        memo = {} if self.memo is None else self.memo
        if key not in memo:
            memo[key] = compute()
        return memo[key]


@dataclass(frozen=True)
class Inputs:
    config: DataConfig
    corpus: Corpus
    notes: Notes
    read_again: Callable[..., "Inputs"]  # the same tables, with other settings
    extras: frozenset[str] = frozenset()
    _memos: dict[str, dict] = field(default_factory=dict)

    @classmethod
    def load(
        cls,
        config: DataConfig,
        cache: str | None = None,
        frames: Mapping[str, Frame] | None = None,
        extras: frozenset[str] = frozenset(),
    ) -> "Inputs":
        notes = Notes()
        corpus = load_corpus(config, cache, frames or {}, notes, extras)
        again = partial(cls.load, cache=cache, frames=frames, extras=extras)
        return cls(config, corpus, notes, again, extras)

    def with_extras(self, extras: frozenset[str]) -> "Inputs":
        if extras <= self.extras:
            return self
        again = self.read_again(self.config, extras=extras)
        if again.corpus.digest != self.corpus.digest:
            raise InputError(
                "this job reads more of the tables, and they have changed since load_corpus. Load "
                "them again."
            )
        return again

    def for_another_job(self) -> "Inputs":
        """Shares the corpus and its tokens, but not the notes that a job will add."""
        fresh = replace(self, notes=copy.deepcopy(self.notes))
        vars(fresh)["documents"] = self.documents
        return fresh

    @cached_property
    def metric(self) -> Metric:
        task, classes = TASKS[self.config.task], self.corpus.classes
        name = (self.config.metric or task.metric).lower()
        if name.startswith("f1:"):
            named = [canonical_label(label, task) for label in name[3:].split(",")]
            if set(named) <= set(classes):
                return Metric("f1:" + ",".join(named), classes)
        elif (name := name.replace("-", "_")) in ("accuracy", "macro_f1", "mean_recall"):
            return Metric(name, classes)
        raise InputError(
            f"--metric={self.config.metric} is not accuracy, macro_f1, mean_recall, or f1: and "
            f"some of the labels {','.join(classes)}."
        )

    @cached_property
    def documents(self) -> Documents:
        """The corpus's posts, then its timelines. They take the place of its texts."""
        posts, timelines = self.corpus.posts, self.corpus.timelines
        count, texts = len(posts) + len(timelines), self.corpus.give_up_texts()
        if "texts" in self.extras:
            texts = (post.text for post in itertools.chain(posts, timelines))
        with progress_bar("tokenising", count, "post", texts) as counted:
            return Documents.from_texts(counted, self.config.keep_hashtags)

    @cached_property
    def authors(self) -> np.ndarray:
        """The node of each document's author."""
        in_timelines = self.corpus.graph.nodes_of(post.author for post in self.corpus.timelines)
        return np.append(self.corpus.authors, in_timelines)

    @property
    def timelines(self) -> np.ndarray:
        return len(self.corpus.posts) + np.arange(len(self.corpus.timelines))

    @property
    def learnable(self) -> np.ndarray:
        """The documents that unsupervised vectors may learn from."""
        return np.append(self.corpus.splits["train"], self.timelines)

    def posts(self, split: str) -> Posts:
        chosen = self.corpus.splits[split]
        posts = [self.corpus.posts[i] for i in chosen]
        return Posts(
            self.documents.select(chosen),
            [post.author for post in posts],
            [post.text for post in posts] if "texts" in self.extras else None,
            [post.topic for post in posts] if "topics" in self.extras else None,
            self._memos.setdefault(split, {}),
        )

    @cached_property
    def has_familiar_topics(self) -> bool:
        """Whether most validation posts have a topic that a training post has."""
        known = set(self.posts("train").topics or ()) - {None}
        later = self.posts("validation").topics or ()
        return sum(topic in known for topic in later) > len(later) / 2

    def labels(self, split: str) -> np.ndarray:
        return self.corpus.labels[self.corpus.splits[split]]

    def note_truncation(self, max_tokens: int) -> None:
        lengths = self.documents.lengths[: len(self.corpus.posts)]
        if cut := int(np.sum(lengths > max_tokens)):
            lost = np.sum(np.maximum(lengths - max_tokens, 0)) / lengths.sum()
            self.notes.add(
                f"{cut:,} of {len(lengths):,} posts are truncated at --max_tokens={max_tokens}: "
                f"the neural models do not read {lost:.1%} of all tokens."
            )

    def note_seen_authors(self) -> None:
        train, test = (self.corpus.authors[self.corpus.splits[name]] for name in ("train", "test"))
        if seen := int(np.sum(np.isin(test, train) & (test != UNKNOWN_USER))):
            self.notes.add(
                f"Warning: {seen:,} of {len(test):,} test posts are by authors who are also in "
                "training, so a model can gain by recognising them. --split=author prevents that."
            )

    def note_single_class(self, model: str, seeds: Sequence[int], guesses: np.ndarray) -> list[int]:
        """The seeds whose row of test `guesses` is all one class."""
        stuck = np.array(seeds)[np.ptp(guesses, axis=1) == 0].tolist()
        if stuck:
            self.notes.add(
                f"Warning: {model} predicts a single class for every test post "
                f"(seeds {', '.join(map(str, stuck))})."
            )
        return stuck

    def note_divergence(
        self, model: str, diverged: Sequence[int], usable: Sequence[int], flag: str
    ) -> None:
        if not usable:
            raise InputError(f"{model} diverged with every seed. Lower {flag}.")
        for seed in diverged:
            fate = "keeps its best earlier epoch" if seed in usable else "has no score"
            self.notes.add(f"Warning: {model}'s seed {seed} diverged, and {fate}.")

    def describe(self) -> dict[str, Any]:
        """The `data` entry of results.json, with paper A's Table 1."""
        corpus = self.corpus
        signed = corpus.authors[corpus.authors != UNKNOWN_USER]
        authors = np.unique(signed)
        return {
            "name": corpus.name,
            "simulated": corpus.simulated,
            "digest": corpus.digest,
            "posts_file": corpus.posts_file,
            "classes": list(corpus.classes),
            "posts": len(corpus.posts),
            "splits": {split: len(posts) for split, posts in corpus.splits.items()},
            "labels": dict(sorted(Counter(str(post.label) for post in corpus.posts).items())),
            "timeline_posts": len(corpus.timelines),
            "posts_with_author": len(signed),
            "authors": len(authors),
            "authors_without_edges": int(np.sum(corpus.graph.degrees[authors] == 0)),
            "graph": graph_statistics(corpus.graph)
            | homophily(corpus.graph, corpus.authors, corpus.labels),
        }
