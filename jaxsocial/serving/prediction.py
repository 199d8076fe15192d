"""Applies a saved model to posts, a part at a time, and scores it if they have labels."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from jaxsocial.data.new_posts import NewPosts
from jaxsocial.data.tables.frames import Frame
from jaxsocial.data.tables.table import Source
from jaxsocial.evaluation.metrics import class_scores, confusion_matrix
from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.report.text import Table, as_text
from jaxsocial.runtime.progress import Notes, progress_bar
from jaxsocial.serving.config import PredictConfig
from jaxsocial.serving.predictor import Predictor
from jaxsocial.serving.saved import SavedModels
from jaxsocial.store.outputs import refuse_overwriting, write_csv
from jaxsocial.training.problem import forget_compilations


class Prediction:
    """Its counts and scores hold once `rows` has been gone through."""

    def __init__(self, config: PredictConfig, posts: Source, edges: Source | None) -> None:
        self.output = Path(config.output).expanduser() if config.output else None
        if self.output:
            inputs = [source for source in (posts, edges) if isinstance(source, Path)]
            refuse_overwriting(self.output, "id,prediction,", inputs)
        self.notes, saved = Notes(), SavedModels.at(config.workdir)
        self._posts = NewPosts(posts, config.tables, saved.results, self.notes)
        is_read_twice = self._posts.reading.edge_columns or self._posts.reading.mentions
        if is_read_twice and isinstance(posts, Frame) and isinstance(posts.rows, Iterator):
            self._posts = replace(self._posts, source=posts._replace(rows=[*posts.rows]))
        self.predictor = Predictor(saved, config, self.notes)
        self.predictor.add_edges(edges, self._posts)
        self.count, self._confusion = 0, np.zeros((len(self.predictor.metric.classes),) * 2, int)

    def rows(self) -> Iterator[list[Any]]:
        predictor, classes, strangers = self.predictor, self.predictor.metric.classes, 0
        numbers = {label: number for number, label in enumerate(classes)}
        topics, without_topic, seen = predictor.reads_topic, 0, 0
        scored = []
        with progress_bar("predicting", None, "post") as bar:
            for posts in self._posts.parts(classes, topics):
                if self.count:
                    forget_compilations()
                answers, is_seen, rows = predictor.apply(posts)
                labels = np.array([numbers.get(post.label or "", -1) for post in posts])
                known, seen = (labels >= 0) & ~is_seen, seen + int(is_seen.sum())
                keys = np.array([hash((post.id, post.text)) for post in posts])
                scored.append(np.stack([keys, labels, answers])[:, known])
                if predictor.users:
                    nodes = predictor.users.nodes_of(predictor.names.of(p.author) for p in posts)
                    strangers += int(np.sum(nodes == UNKNOWN_USER))
                without_topic += sum(post.topic is None for post in posts)
                self.count += len(posts)
                bar.update(len(posts))
                yield from rows
        self._confusion = _confusion_by_majority(np.hstack(scored), len(classes))
        if topics and without_topic:
            self.notes.add(
                f"Warning: the model reads a post's topic, and {without_topic:,} of {self.count:,} "
                "posts have none. --topic_column names their column."
            )
        if seen:
            self.notes.add(
                f"{seen:,} of {self.count:,} posts have the text of a training or validation post. "
                "They are marked seen_in_training, and no score counts them."
            )
        elif self._confusion.any() and not predictor.trained_texts:
            self.notes.add(
                "Warning: this model is from an earlier release, and cannot tell its training "
                "posts, which inflate a score. Repeating its job's command records them."
            )
        if strangers:
            self.notes.add(
                f"{strangers:,} of {self.count:,} posts have no author whom the model knows, and "
                "are judged by their text. --author_column names authors; --edges places new ones."
            )

    def write(self) -> None:
        assert self.output
        write_csv(self.output, self.predictor.header, self.rows())

    @property
    def score(self) -> float | None:
        return (
            self.predictor.metric.of_confusion(self._confusion) if self._confusion.any() else None
        )

    def summary(self) -> str:
        metric, confusion = self.predictor.metric, self._confusion
        scores = np.transpose(class_scores(confusion))
        rows = [
            [label, f"{confusion[number].sum():,}", *(f"{score:.3f}" for score in scores[number])]
            for number, label in enumerate(metric.classes)
            if confusion.any()
        ]
        title = (
            f"{metric.title}: {self.score or 0:.3f}, on {confusion.sum():,} new posts with a label"
        )
        scored = as_text([Table(title, rows, ("Class", "Posts", "Precision", "Recall", "F1"))])
        made = f"{self.count:,} predictions" + (f": {self.output}" if self.output else ".")
        return "\n\n".join(filter(None, [scored, made]))


def _confusion_by_majority(rows: np.ndarray, classes: int) -> np.ndarray:
    """Several rows of one post count once, with their most frequent label, as in a study."""
    keys, labels, answers = rows
    _, first, posts = np.unique(keys, return_index=True, return_inverse=True)
    pairs, votes = np.unique(posts * classes + labels, return_counts=True)
    posts, labels, most = pairs // classes, pairs % classes, np.zeros(len(first), int)
    np.maximum.at(most, posts, votes)
    wins = votes == most[posts]
    wins &= np.bincount(posts, wins)[posts] == 1
    return confusion_matrix(labels[wins], answers[first][posts[wins]], classes)
