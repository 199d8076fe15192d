"""A job's data. It alone has the test labels, and it hands each fit a Corpus and a Split."""

import copy
import itertools
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from jaxsocial.data.config import DataConfig
from jaxsocial.data.corpus import Corpus
from jaxsocial.data.dataset import BY_UNCERTAINTY, Dataset
from jaxsocial.data.documents import Documents
from jaxsocial.data.reads import ON_REQUEST, Reads
from jaxsocial.data.sources import load_dataset
from jaxsocial.data.split import Split, Subset
from jaxsocial.data.tables.frames import Frame
from jaxsocial.data.tasks import TASKS, canonical_label
from jaxsocial.data.tokens import Tokenizer
from jaxsocial.data.user_ids import are_handles
from jaxsocial.errors import InputError
from jaxsocial.evaluation.metrics import METRICS, Metric
from jaxsocial.graph.statistics import graph_statistics, homophily
from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.runtime.progress import Notes, progress_bar
from jaxsocial.store.results import READING_VERSION


@dataclass(frozen=True)
class StudyData:
    config: DataConfig
    dataset: Dataset
    notes: Notes
    cache: str | None
    frames: Mapping[str, Frame]  # the tables that were given in memory
    reads: Reads  # what its jobs read

    @classmethod
    def load(
        cls,
        config: DataConfig,
        cache: str | None = None,
        frames: Mapping[str, Frame] | None = None,
        reads: Reads = Reads.NOTHING,
    ) -> "StudyData":
        notes, frames = Notes(), frames or {}
        dataset = load_dataset(config, cache, frames, notes, reads)
        return cls(config, dataset, notes, cache, frames, reads)

    def read_again(self, config: DataConfig) -> "StudyData":
        return self.load(config, self.cache, self.frames, self.reads)

    def having(self, reads: Reads) -> "StudyData":
        """Returns the data for a job with these reads, and reads the tables again if it must."""
        if reads & ON_REQUEST in self.reads:
            return self if reads in self.reads else self._sharing_corpus(reads=self.reads | reads)
        again = self.load(self.config, self.cache, self.frames, self.reads | reads)
        if again.dataset.digest != self.dataset.digest:
            raise InputError(
                "this job reads more of the tables, and they have changed since load_corpus. Load "
                "them again."
            )
        return again

    def for_another_job(self) -> "StudyData":
        """Returns a copy that shares the corpus, but not the notes that a job will add."""
        return self._sharing_corpus(notes=copy.deepcopy(self.notes))

    def _sharing_corpus(self, **changes: Any) -> "StudyData":
        other = replace(self, **changes)
        vars(other)["corpus"] = self.corpus
        return other

    @property
    def validation_authors(self) -> int:
        return len(np.unique(self.dataset.authors[self.dataset.splits["validation"]]))

    @cached_property
    def metric(self) -> Metric:
        task, classes = TASKS[self.config.task], self.dataset.classes
        if not classes:
            return Metric("accuracy", ())
        name = self.config.metric or task.metric
        if metric := Metric.named(name, classes, lambda label: canonical_label(label, task)):
            return metric
        raise InputError(f"--metric={name} is not {METRICS} {','.join(classes)}.")

    @cached_property
    def corpus(self) -> Corpus:
        """The tokenised posts. The dataset's raw texts are freed, unless a model reads them."""
        dataset, keeps_texts = self.dataset, Reads.RAW_TEXT in self.reads
        posts, timelines, graph = dataset.posts, dataset.timelines, dataset.graph
        whole = (post.text for post in itertools.chain(posts, timelines))
        texts = whole if keeps_texts else dataset.give_up_texts()
        with progress_bar("tokenising", len(posts) + len(timelines), "post", texts) as counted:
            tokenizer = Tokenizer(self.config.keep_hashtags)
            documents = Documents.from_texts(counted, tokenizer)
        return Corpus(
            documents,
            dataset.row_authors,
            graph,
            len(posts),
            self.config.keep_hashtags,
            texts=[post.text for post in (*posts, *timelines)] if keeps_texts else None,
            topics=[post.topic for post in (*posts, *timelines)]
            if Reads.TOPIC in self.reads
            else None,
            arc_weights=dataset.network.arc_weights,
            writers=dataset.writers,
            fingerprints=dataset.text_digests.fingerprints(),
        )

    @cached_property
    def split(self) -> Split:
        posts, parts = self.dataset.posts, (self._subset("train"), self._subset("validation"))
        unscored = [row for row, post in enumerate(posts) if post.chosen_by == BY_UNCERTAINTY]
        return Split(*parts, self.metric, self.dataset.digest, unscored, self.dataset.accounts)

    @cached_property
    def test(self) -> Subset:
        return self._subset("test")

    @cached_property
    def test_fingerprints(self) -> np.ndarray:
        """The numbers that copies share among the test posts, as `predict` would find them."""
        return self.dataset.text_digests.select(self.test.rows).fingerprints()

    @cached_property
    def is_copy(self) -> np.ndarray:
        """Says for each test post whether a training post has its text."""
        fingerprints = self.dataset.text_digests.fingerprints()
        return np.isin(fingerprints[self.test.rows], fingerprints[self.split.train.rows])

    def note_seen_authors(self) -> None:
        train, test = (
            self.dataset.authors[self.dataset.splits[name]] for name in ("train", "test")
        )
        if seen := int(np.sum(np.isin(test, train) & (test != UNKNOWN_USER))):
            self.notes.add(
                f"Warning: {seen:,} of {len(test):,} test posts are by authors who are also in "
                "training, so a model can gain by recognising them. --split=author prevents that."
            )

    def describe(self) -> dict[str, Any]:
        """Returns the `data` entry of results.json, with paper A's Table 1."""
        dataset = self.dataset
        signed = dataset.authors[dataset.authors != UNKNOWN_USER]
        authors = np.unique(signed)
        return {
            "name": dataset.name,
            "simulated": dataset.simulated,
            "digest": dataset.digest,
            "posts_file": dataset.posts_file,
            "split": dataset.split,
            "rules": READING_VERSION,
            "ids_are_handles": are_handles(
                dataset.graph.users, self.config.reading.case_sensitive_ids
            ),
            "edge_columns": [*map(":".join, dataset.network.column_kinds.items())],
            "shared_words_only": dataset.writers is not None,
            "classes": list(dataset.classes),
            "posts": len(dataset.posts),
            "splits": {split: len(posts) for split, posts in dataset.splits.items()},
            "test_copies": int(self.is_copy.sum()),
            "undated_edges": dataset.network.undated_rows,
            "labels": dict(sorted(Counter(str(post.label) for post in dataset.posts).items())),
            "timeline_posts": len(dataset.timelines),
            "posts_with_author": len(signed),
            "authors": len(authors),
            "validation_authors": self.validation_authors,
            "authors_without_edges": int(np.sum(dataset.graph.degrees[authors] == 0)),
            "graph": graph_statistics(dataset.graph)
            | homophily(dataset.graph, dataset.authors, dataset.labels),
        }

    def _subset(self, name: str) -> Subset:
        rows = self.dataset.splits[name]
        return Subset(rows, self.dataset.labels[rows])
