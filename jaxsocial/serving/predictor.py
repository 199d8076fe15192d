"""A saved model, set up as the flags ask, and applied to one part of the posts."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from jaxsocial.data.config import TablesConfig
from jaxsocial.data.corpus import Posts
from jaxsocial.data.dataset import Post
from jaxsocial.data.documents import Documents
from jaxsocial.data.edge_list import note_edges
from jaxsocial.data.edges import EdgeReader
from jaxsocial.data.new_posts import NewPosts
from jaxsocial.data.post_links import PostLinks
from jaxsocial.data.reads import Reads
from jaxsocial.data.rules import rules_of
from jaxsocial.data.tables.table import Source
from jaxsocial.data.tasks import TASKS, canonical_label
from jaxsocial.data.tokens import Tokenizer
from jaxsocial.errors import InputError
from jaxsocial.estimators.model import Model
from jaxsocial.estimators.table import text_alone
from jaxsocial.evaluation.thresholds import decide, threshold_for_f1, threshold_for_precision
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.runtime.devices import multiplying_in
from jaxsocial.runtime.progress import Notes
from jaxsocial.serving.config import PredictConfig
from jaxsocial.serving.effects import CONTACT, SHOWN, Explainer
from jaxsocial.serving.saved import SavedModels
from jaxsocial.users.newcomers import NewEdges

_NEIGHBOURS_SHOWN, _DIGITS = 3, 6


class Predictor:
    def __init__(self, saved: SavedModels, config: PredictConfig, notes: Notes) -> None:
        self.saved, self.config, self.notes = saved, config, notes
        self.lexicon, self.name = saved.lexicon, saved.choose(config.encoder)
        model, self.task, self.metric, keep_hashtags, simulated = saved.load(self.name)
        self.tokenizer = Tokenizer(keep_hashtags, rules_of(saved.results))
        self.model, seeds = self._of_seed(self.name, model), f"the mean of {len(model.seeds)} seeds"
        notes.add(f"Model: {self.name}, {seeds if config.seed is None else f'seed {config.seed}'}.")
        if simulated:
            notes.add("Warning: this model was trained on SIMULATED data.")
        self.names, self.trained_texts = saved.user_names(model), saved.trained_texts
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
        header += ["own_weight", *attention] * self.explains_attention
        for kind, rank in itertools.product(self._kinds_explained, range(1, SHOWN + 1)):
            header += [f"{kind}_{rank}", f"{kind}_effect_{rank}"]
        return [*header, "seen_in_training"]

    def apply(self, posts: Sequence[Post]) -> tuple[np.ndarray, np.ndarray, Iterator[list[Any]]]:
        """Each post's class, whether the model was fitted on its text, and its row of output."""
        classes, texts = self.metric.classes, (post.text for post in posts)
        documents = Documents.from_texts(texts, self.tokenizer)
        authors, topics = (
            [self.names.of(post.author) for post in posts],
            [post.topic for post in posts],
        )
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
        # An export can name only the users whose ids it has been given.
        ids: dict[Any, Any] = {}
        if self.config.explain and self.names.salt:
            ids = self.names.ids | dict(zip(authors, (one.author for one in posts), strict=True))
        if self.explains_attention:
            columns += zip(*self._attention(read, ids), strict=True)
        for kind in self._kinds_explained:
            effects = self._explainer.effects(kind, read, answers)
            named = ids if kind == CONTACT else {}
            columns += zip(*(_cells(one, named, SHOWN) for one in effects), strict=True)
        trained = self.trained_texts
        is_seen = trained.holds(posts) if trained else np.zeros(len(posts), bool)
        columns.append(is_seen.tolist() if trained else [None] * len(posts))
        return answers, is_seen, map(list, zip(*columns, strict=True))

    def _of_seed(self, name: str, model: Model) -> Model:
        if (seed := self.config.seed) is None:
            return model
        if seed not in model.seeds:
            raise InputError(f"--seed={seed}: {name} has {', '.join(map(str, model.seeds))}.")
        return model.of_seed(seed)

    def _mean(self, model: Model, posts: Posts) -> np.ndarray:
        with self.saved.reading():
            model = model.with_words(posts.documents, self.lexicon)
        with multiplying_in(self.saved.results["config"]["bfloat16"]):
            return model.probabilities(posts).mean(axis=0)

    def add_edges(self, source: Source | None, posts: NewPosts) -> None:
        """Those of a list, and those that the `posts` hold if the study's did."""
        reading, notes = posts.reading, self.notes
        if source and Reads.GRAPH not in self.model.reads:
            notes.add(f"Warning: {self.name} reads no graph, so --edges changes nothing.")
        is_in_posts = reading.edge_columns or reading.mentions
        if not (source or is_in_posts) or Reads.GRAPH not in self.model.reads:
            return
        if reading.min_overlap == TablesConfig.min_overlap:
            reading = replace(reading, min_overlap=0)  # newcomers bring strangers
        known, weighted = self.names.users, Reads.WEIGHTS in self.model.reads
        spelled: Any = {"usual": self.saved.results["config"], "name_of": self.names.of}
        reader = EdgeReader(
            known, self.names.respelling, reading, notes, reads_weights=weighted, **spelled
        )
        links = PostLinks(
            [posts.table()], reading, reader.is_user, notes, bool(posts.given.edge_columns)
        )
        name = " and ".join(one.name for one in (source, is_in_posts and posts.source) if one)
        edges = reader.read(source, links, name)
        graph, has_arcs = edges.graph(known), weighted or Reads.DIRECTION in self.model.reads
        note_edges(name, edges, graph, notes)
        types = self.model.contents.edge_types
        if Reads.TYPES in self.model.reads and types[1:] and (unmet := {*graph.types} - {*types}):
            self.notes.add(
                f"Warning: the model knows the types {', '.join(types)}. Edges of another type, or "
                f"of none, count as plain links: {', '.join(sorted(unmet))}."
            )
        new = NewEdges(graph, edges.arc_weights(graph) if has_arcs else None, self.names.ids)
        self.model, placed = self.model.with_edges(new)
        self.notes.add(f"{placed:,} newcomers are placed by their neighbours.")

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
        name, goal = classes[positive], config.precision
        if goal:
            authors = validation.arrays.get("validation_authors", np.arange(len(is_positive)))
            found = threshold_for_precision(is_positive, probabilities, authors, goal)
            if not found:
                raise InputError(
                    f"the {len(is_positive):,} validation posts, {is_positive.sum():,} of them "
                    f"{name}, cannot show a precision of {goal} at any threshold with 95% "
                    "confidence. Ask for less, label more posts, or give --threshold."
                )
            promise = f"with 95% confidence, it is at least {goal} on posts like those"
        elif found := threshold_for_f1(is_positive, probabilities):
            promise = "expect less on new posts"
        else:
            raise InputError(f"on validation, no threshold gives {name} an F1 above 0.")
        self.notes.add(
            f"A post is {name} from a probability of {found.value:.4f}. On validation, which "
            f"chose that, it gives recall {found.recall:.3f} and precision {found.precision:.3f}; "
            f"{promise}."
        )
        return positive, found.value

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self.model, partial(self._mean, self.model), self.tokenizer)

    @property
    def _kinds_explained(self) -> list[str]:
        return self._explainer.kinds if self.config.explain else []

    @cached_property
    def _text_model(self) -> Model:
        if self.users and (alone := text_alone(self.name)) in self.saved.results["models"]:
            self.notes.add(f"text_alone is the answer of {alone}.")
            return self._of_seed(alone, self.saved.load(alone).model)
        self.notes.add(f"text_alone is the answer of {self.name} when it is given no author.")
        return self.model

    def _attention(self, posts: Posts, ids: Mapping[Any, Any]) -> Iterator[list[Any]]:
        model = self.model.with_words(posts.documents, self.lexicon)
        for one in model.attention(posts, _NEIGHBOURS_SHOWN):
            pairs = zip(one.neighbours, one.weights, strict=True)
            yield [round(one.own, _DIGITS), *_cells(pairs, ids, _NEIGHBOURS_SHOWN)]


def _cells(pairs: Iterable[tuple[str, float]], ids: Mapping[Any, Any], most: int) -> list[Any]:
    cells = [cell for name, size in pairs for cell in (ids.get(name, name), round(size, _DIGITS))]
    return cells + [None] * (2 * most - len(cells))
