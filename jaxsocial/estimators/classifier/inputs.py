"""Turns posts into a classifier's inputs, in chunks of batches. Training changes none of this."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jaxsocial.data.corpus import Posts
from jaxsocial.data.reads import Reads
from jaxsocial.estimators.classifier.authors import AuthorInput
from jaxsocial.estimators.classifier.text import TEXT_INPUTS, TextInput
from jaxsocial.nn.classifier import PostInputs
from jaxsocial.runtime.sizes import sizes
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.training.batches import Batch, Collated, plan_chunks
from jaxsocial.training.step import Tables

# A transformer's padding costs so much that more shapes are worth compiling.
_SHAPES_FOR_SUBWORDS, _SUBWORD_COST = 5, 10
_SHAPES_IN_TRAINING, _SHAPES_IN_PREDICTION = 3, 2
_MANY_POSTS, _FEW_EDGES, _LARGE_BATCH = 4000, 8, 512


@dataclass(frozen=True)
class ClassifierInputs:
    classes: int
    text: TextInput
    topics: Sequence[str]  # those that have a layer of their own
    authors: AuthorInput | None
    frozen: Tables  # the word and user vectors that do not train

    @property
    def reads(self) -> Reads:
        of_authors = self.authors.reads if self.authors else Reads.NOTHING
        return self.text.reads | Reads.where(topic=self.topics) | of_authors

    def chunks(self, posts: Posts) -> list[Batch]:
        return self._chunks(posts, sizes().prediction_batch)

    def large_chunks(self, posts: Posts) -> list[Batch]:
        """Like `chunks`, but with larger batches if there are many posts and few edges.

        A batch's distinct words are projected only once. Many edges undo that gain.
        """
        is_large = len(posts.authors) >= _MANY_POSTS and not self.text.transformer
        if is_large and self.authors:
            graph = self.authors.graph
            is_large = graph.degrees_of(graph.nodes_of(posts.authors)).mean() <= _FEW_EDGES
        return self._chunks(posts, _LARGE_BATCH) if is_large else self.chunks(posts)

    def training_chunks(
        self, posts: Posts, batch_size: int, seed: int, own_labels: np.ndarray | None = None
    ) -> list[Batch]:
        return self._chunks(posts, batch_size, seed, own_labels)

    def state(self) -> Checkpoint:
        description = {"reads": self.text.key, "topics": list(self.topics), "users": None}
        state = Checkpoint(description, {"frozen": dict(self.frozen)}) | self.text.state()
        return state | self.authors.state() if self.authors else state

    @classmethod
    def restore(cls, state: Checkpoint, classes: int) -> "ClassifierInputs":
        described, arrays = state
        text = TEXT_INPUTS[described["reads"]].restore(state)
        authors = AuthorInput.restore(state) if described["users"] else None
        return cls(classes, text, described["topics"], authors, arrays.get("frozen", {}))

    def _chunks(
        self, posts: Posts, size: int, seed: int | None = None, own_labels: np.ndarray | None = None
    ) -> list[Batch]:
        """Batches the posts, for training if there is a `seed`, and else for prediction."""
        lengths, of_text = self.text.collator(posts)
        collators, columns = [of_text], {"lengths": lengths}
        if self.topics:
            numbers: dict[str | None, int] = {topic: n for n, topic in enumerate(self.topics, 1)}
            topics = posts.topics or [None] * len(lengths)
            columns["topics"] = np.array([numbers.get(topic, 0) for topic in topics])
        if self.authors:
            nodes = self.authors.graph.nodes_of(posts.authors)
            columns |= self.authors.columns(nodes, self.frozen, self.classes, own_labels)
            collators.append(self.authors.collator(nodes, self.frozen))

        def collate(batch: np.ndarray) -> Collated:
            rows: dict[str, np.ndarray] = {}
            fields, edges = {name: column[batch] for name, column in columns.items()}, 0
            for part in (collator(batch) for collator in collators):
                rows, fields, edges = rows | part.rows, fields | part.inputs, edges + part.edges
            return Collated(rows, PostInputs(**fields), edges)

        if self.text.transformer:
            return plan_chunks(
                lengths, collate, size, seed or 0, _SHAPES_FOR_SUBWORDS, _SUBWORD_COST
            )
        shapes = _SHAPES_IN_PREDICTION if seed is None else _SHAPES_IN_TRAINING
        return plan_chunks(lengths, collate, size, seed or 0, shapes)
