"""A saved model, set up as the flags ask, and applied to one part of the posts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from jaxsocial.config.extensions import text_alone
from jaxsocial.config.uses import PredictConfig
from jaxsocial.data.config import ReadingConfig
from jaxsocial.data.corpus import Post
from jaxsocial.data.documents import Documents
from jaxsocial.data.edge_weights import read_arc_weights
from jaxsocial.data.edges import read_graph
from jaxsocial.data.tables.table import Source
from jaxsocial.data.tasks import TASKS, canonical_label
from jaxsocial.errors import InputError
from jaxsocial.evaluation.metrics import Metric
from jaxsocial.evaluation.thresholds import choose_threshold, decide
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.pipeline.attention import attending_part, attention_on
from jaxsocial.pipeline.encoders import probabilities
from jaxsocial.pipeline.ensemble import parts_of
from jaxsocial.pipeline.inputs import Posts
from jaxsocial.pipeline.newcomers import reads_graph, with_edges, with_words_of
from jaxsocial.pipeline.saved import SavedModels
from jaxsocial.pipeline.scored import leanings_in
from jaxsocial.pipeline.trained import TrainedModel
from jaxsocial.runtime.devices import multiplying_in
from jaxsocial.runtime.progress import Notes
from jaxsocial.training.problem import take_runs

_NEIGHBOURS_SHOWN, _DIGITS, _ANY_OVERLAP = 3, 6, 1e-12


class Predictor:
    def __init__(
        self, saved: SavedModels, config: PredictConfig, edges: Source | None, notes: Notes
    ) -> None:
        self.saved, self.config, self.notes = saved, config, notes
        self.lexicon, self.name = saved.lexicon, saved.choose(config.encoder)
        self.model = self._load(self.name)
        description = self.model.description
        self.metric = Metric(description["metric"], description["classes"])
        seeds = f"the mean of {len(description['seeds'])} seeds"
        notes.add(f"Model: {self.name}, {seeds if config.seed is None else f'seed {config.seed}'}.")
        if description["simulated"]:
            notes.add("Warning: this model was trained on SIMULATED data.")
        if edges:
            self._add_edges(edges)
        self.threshold = self._threshold() if config.threshold or config.precision else None
        self.explains_attention = config.explain and bool(attending_part(self.model))

    @cached_property
    def users(self) -> UserGraph | None:
        """Only for looking ids up."""
        users = self.model.description.get("users")
        return UserGraph.without_edges(users) if users else None

    @property
    def reads_topic(self) -> bool:
        models = [self.model, self._text_model] if self.config.explain else [self.model]
        return any(model.description.get("reads_topic") for model in models)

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
        documents = Documents.from_texts(texts, self.model.description["keep_hashtags"])
        authors, topics = [post.author for post in posts], [post.topic for post in posts]
        read = Posts(documents, authors, [post.text for post in posts], topics, memo={})
        chances = self._mean(self.model, read)
        guesses = np.argmax(chances * leanings_in(self.model.description), axis=1)
        if self.threshold:
            guesses = decide(chances, *self.threshold)
        columns: list[Any] = [[post.id for post in posts], [classes[one] for one in guesses]]
        columns += chances.astype(float).round(_DIGITS).T.tolist()
        if self.config.explain:
            alone = self._mean(self._text_model, read._replace(authors=[None] * len(posts)))
            answers = np.argmax(alone * leanings_in(self._text_model.description), axis=1)
            columns.append([classes[one] for one in answers])
            columns.append(
                alone[np.arange(len(posts)), answers].astype(float).round(_DIGITS).tolist()
            )
        if self.explains_attention:
            columns += zip(*self._attention(read), strict=True)
        return guesses, map(list, zip(*columns, strict=True))

    def _load(self, name: str) -> TrainedModel:
        description, arrays = self.saved.load(name)
        if (seed := self.config.seed) is None:
            return TrainedModel(description, arrays)
        if seed not in description["seeds"]:
            raise InputError(
                f"--seed={seed}: {name} has {', '.join(map(str, description['seeds']))}."
            )
        if "params" in arrays:
            run = description["seeds"].index(seed)
            arrays["params"] = take_runs(arrays["params"], slice(run, run + 1))
        return TrainedModel(description | {"seeds": [seed]}, arrays)

    def _mean(self, model: TrainedModel, posts: Posts) -> np.ndarray:
        model = with_words_of(model, posts.documents, self.lexicon)
        with multiplying_in(self.saved.results["config"]["bfloat16"]):
            return probabilities(model, posts).mean(axis=0)

    def _add_edges(self, source: Source) -> None:
        parts = parts_of(self.model)
        if not any(map(reads_graph, parts)):
            self.notes.add(f"Warning: {self.name} reads no graph, so --edges changes nothing.")
            return
        reading = ReadingConfig().replacing(dict(self.config.tables.items()))
        if reading.min_overlap == ReadingConfig.min_overlap:
            reading = replace(reading, min_overlap=_ANY_OVERLAP)  # newcomers bring strangers
        graph = read_graph(source, self.model.description["users"], reading, self.notes)
        hows, ties = [part.description["contacts"] for part in parts if "ties" in part.arrays], None
        if hows:
            weighted, name = (
                any(how["weighted"] for how in hows),
                self.saved.results["config"]["weight_column"],
            )
            ties = read_arc_weights(source, graph, reading, self.notes, weighted, name)
        self.model, placed = with_edges(self.model, graph, ties)
        self.notes.add(f"{placed:,} newcomers get a vector from their neighbours.")

    def _threshold(self) -> tuple[int, float]:
        config, classes, positive = self.config, self.metric.classes, self.metric.flagged_class
        if config.positive:
            label = canonical_label(config.positive, TASKS[self.model.description["task"]])
            positive = classes.index(label) if label in classes else None
        if positive is None:
            raise InputError(f"a threshold needs --positive, one of {', '.join(classes[:20])}.")
        if config.fixed_threshold is not None:
            return positive, config.fixed_threshold
        if not (validation := self.saved.validation(self.name)):
            raise InputError(
                "this model has no validation scores. Repeat its run.py command first."
            )
        runs = np.isin(validation.description["seeds"], self.model.description["seeds"])
        chances = validation.arrays["validation"][runs].mean(axis=0)[:, positive]
        is_positive = validation.arrays["validation_labels"] == positive
        found = choose_threshold(is_positive, chances, config.precision)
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
    def _text_model(self) -> TrainedModel:
        if self.users and (alone := text_alone(self.name)) in self.saved.results["models"]:
            self.notes.add(f"text_alone is the answer of {alone}.")
            return self._load(alone)
        self.notes.add(f"text_alone is the answer of {self.name} when it is given no author.")
        return self.model

    def _attention(self, posts: Posts) -> Iterator[list[Any]]:
        part = attending_part(self.model)
        assert part
        users, part = part.description["users"], with_words_of(part, posts.documents, self.lexicon)
        for one in attention_on(part, posts, _NEIGHBOURS_SHOWN):
            row: list[Any] = [round(one.own, _DIGITS)]
            for other, weight in zip(one.neighbours.tolist(), one.weights.tolist(), strict=True):
                row += [users[other], round(weight, _DIGITS)]
            yield row + [None] * (1 + 2 * _NEIGHBOURS_SHOWN - len(row))
