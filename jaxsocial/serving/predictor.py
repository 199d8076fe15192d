"""A saved model, set up as the flags ask, and applied to one part of the posts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from jaxsocial.data.config import ReadingConfig
from jaxsocial.data.corpus import Posts
from jaxsocial.data.dataset import Post
from jaxsocial.data.documents import Documents
from jaxsocial.data.edge_weights import read_arc_weights
from jaxsocial.data.edges import read_graph
from jaxsocial.data.reads import Reads
from jaxsocial.data.tables.table import Source
from jaxsocial.data.tasks import TASKS, canonical_label
from jaxsocial.errors import InputError
from jaxsocial.estimators.model import Model
from jaxsocial.estimators.table import text_alone
from jaxsocial.evaluation.thresholds import choose_threshold, decide
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.runtime.devices import multiplying_in
from jaxsocial.runtime.progress import Notes
from jaxsocial.serving.config import PredictConfig
from jaxsocial.serving.saved import SavedModels
from jaxsocial.users.newcomers import NewEdges

_NEIGHBOURS_SHOWN, _DIGITS, _ANY_OVERLAP = 3, 6, 1e-12


class Predictor:
    def __init__(
        self, saved: SavedModels, config: PredictConfig, edges: Source | None, notes: Notes
    ) -> None:
        self.saved, self.config, self.notes = saved, config, notes
        self.lexicon, self.name = saved.lexicon, saved.choose(config.encoder)
        model, self.task, self.metric, self.keep_hashtags, simulated = saved.load(self.name)
        self.model, seeds = self._of_seed(self.name, model), f"the mean of {len(model.seeds)} seeds"
        notes.add(f"Model: {self.name}, {seeds if config.seed is None else f'seed {config.seed}'}.")
        if simulated:
            notes.add("Warning: this model was trained on SIMULATED data.")
        if edges:
            self._add_edges(edges)
        self.threshold = self._threshold() if config.threshold or config.precision else None
        self.explains_attention = config.explain and bool(self.model.explains)

    @cached_property
    def users(self) -> UserGraph | None:
        """Only for looking ids up."""
        users = self.model.contents.users
        return UserGraph.without_edges(users) if users else None

    @property
    def reads_topic(self) -> bool:
        models = [self.model, self._text_model] if self.config.explain else [self.model]
        return any(Reads.TOPIC in model.reads for model in models)

    @property
    def header(self) -> list[str]:
        header = ["id", "prediction", *(f"p_{label}" for label in self.metric.classes)]
        header += ["text_alone", "text_alone_p"] * self.config.explain
        ranks = range(1, _NEIGHBOURS_SHOWN + 1)
        attention = [name for rank in ranks for name in (f"neighbour_{rank}", f"weight_{rank}")]
        return header + ["own_weight", *attention] * self.explains_attention

    def apply(self, posts: Sequence[Post]) -> tuple[np.ndarray, Iterator[list[Any]]]:
        """Each post's class, and its row of the output."""
        classes, texts = self.metric.classes, (post.text for post in posts)
        documents = Documents.from_texts(texts, self.keep_hashtags)
        authors, topics = [post.author for post in posts], [post.topic for post in posts]
        read = Posts(documents, authors, [post.text for post in posts], topics, memo={})
        probabilities = self._mean(self.model, read)
        answers = np.argmax(probabilities * self.model.decision_weights, axis=1)
        if self.threshold:
            answers = decide(probabilities, *self.threshold)
        columns: list[Any] = [[post.id for post in posts], [classes[one] for one in answers]]
        columns += probabilities.astype(float).round(_DIGITS).T.tolist()
        if self.config.explain:
            alone = self._mean(self._text_model, read._replace(authors=[None] * len(posts)))
            of_text = np.argmax(alone * self._text_model.decision_weights, axis=1)
            columns.append([classes[one] for one in of_text])
            columns.append(
                alone[np.arange(len(posts)), of_text].astype(float).round(_DIGITS).tolist()
            )
        if self.explains_attention:
            columns += zip(*self._attention(read), strict=True)
        return answers, map(list, zip(*columns, strict=True))

    def _of_seed(self, name: str, model: Model) -> Model:
        if (seed := self.config.seed) is None:
            return model
        if seed not in model.seeds:
            raise InputError(f"--seed={seed}: {name} has {', '.join(map(str, model.seeds))}.")
        return model.of_seed(seed)

    def _mean(self, model: Model, posts: Posts) -> np.ndarray:
        model = model.with_words(posts.documents, self.lexicon)
        with multiplying_in(self.saved.results["config"]["bfloat16"]):
            return model.probabilities(posts).mean(axis=0)

    def _add_edges(self, source: Source) -> None:
        if Reads.GRAPH not in self.model.reads:
            self.notes.add(f"Warning: {self.name} reads no graph, so --edges changes nothing.")
            return
        reading = ReadingConfig().replacing(dict(self.config.tables.items()))
        if reading.min_overlap == ReadingConfig.min_overlap:
            reading = replace(reading, min_overlap=_ANY_OVERLAP)  # newcomers bring strangers
        graph = read_graph(source, self.model.contents.users, reading, self.notes)
        arc_weights, weighted = None, Reads.WEIGHTS in self.model.reads
        if weighted or Reads.DIRECTION in self.model.reads:
            column = self.saved.results["config"]["weight_column"]
            arc_weights = read_arc_weights(source, graph, reading, self.notes, weighted, column)
        self.model, placed = self.model.with_edges(NewEdges(graph, arc_weights))
        self.notes.add(f"{placed:,} newcomers get a vector from their neighbours.")

    def _threshold(self) -> tuple[int, float]:
        config, classes, positive = self.config, self.metric.classes, self.metric.flagged_class
        if config.positive:
            label = canonical_label(config.positive, TASKS[self.task])
            positive = classes.index(label) if label in classes else None
        if positive is None:
            raise InputError(f"a threshold needs --positive, one of {', '.join(classes[:20])}.")
        if config.fixed_threshold is not None:
            return positive, config.fixed_threshold
        validation = self.saved.validation(self.name)
        runs = np.isin(validation.description["seeds"], self.model.seeds)
        probabilities = validation.arrays["validation"][runs].mean(axis=0)[:, positive]
        is_positive = validation.arrays["validation_labels"] == positive
        found = choose_threshold(is_positive, probabilities, config.precision)
        if not found:
            goal = f"a precision of {config.precision}" if config.precision else "an F1 above 0"
            raise InputError(f"on validation, no threshold gives {classes[positive]} {goal}.")
        self.notes.add(
            f"A post is {classes[positive]} from a probability of {found.value:.4f}. On "
            f"validation, which chose that, it gives precision {found.precision:.3f} and recall "
            f"{found.recall:.3f}; expect less on new posts."
        )
        return positive, found.value

    @cached_property
    def _text_model(self) -> Model:
        if self.users and (alone := text_alone(self.name)) in self.saved.results["models"]:
            self.notes.add(f"text_alone is the answer of {alone}.")
            return self._of_seed(alone, self.saved.load(alone).model)
        self.notes.add(f"text_alone is the answer of {self.name} when it is given no author.")
        return self.model

    def _attention(self, posts: Posts) -> Iterator[list[Any]]:
        model = self.model.with_words(posts.documents, self.lexicon)
        for one in model.attention(posts, _NEIGHBOURS_SHOWN):
            row: list[Any] = [round(one.own, _DIGITS)]
            for neighbour, weight in zip(one.neighbours, one.weights, strict=True):
                row += [neighbour, round(weight, _DIGITS)]
            yield row + [None] * (1 + 2 * _NEIGHBOURS_SHOWN - len(row))
