"""A saved model in memory, with all that applying it reads from its folder."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from jaxsocial.data.config import TablesConfig
from jaxsocial.data.corpus import Posts
from jaxsocial.data.dataset import Post
from jaxsocial.data.documents import Documents
from jaxsocial.data.edge_list import note_edges
from jaxsocial.data.edges import EdgeReader
from jaxsocial.data.ends import KnownUsers
from jaxsocial.data.post_links import PostLinks
from jaxsocial.data.reads import Reads
from jaxsocial.data.tables.table import Source, Table
from jaxsocial.data.texts import Texts
from jaxsocial.data.tokens import Tokenizer
from jaxsocial.errors import InputError
from jaxsocial.estimators.ensemble.stacked_model import StackedModel, rung_in
from jaxsocial.estimators.model import Model
from jaxsocial.estimators.table import TEXT, text_alone
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.report.text import listed_weights
from jaxsocial.runtime.devices import multiplying_in
from jaxsocial.runtime.progress import Notes
from jaxsocial.serving.config import ThresholdConfig
from jaxsocial.serving.decisions import Decision, Scored, decision_of
from jaxsocial.serving.saved import Export, SavedModels
from jaxsocial.serving.user_names import UserNames
from jaxsocial.users.newcomers import NewEdges


class Loaded:
    """A model that is ready to be applied. No prediction changes it."""

    def __init__(self, saved: SavedModels, encoder: str | None, seed: int | None) -> None:
        self.saved, self.seed, self.name = saved, seed, saved.choose(encoder, seed is not None)
        model, self.task, self.metric, keep_hashtags, simulated = saved.load(self.name)
        self.model = self._of_seed(self.name, model)
        salt = saved.export.salt if saved.export else None
        self.names = UserNames(model.contents.users, saved.job.ids_are_handles, salt)
        self.tokenizer = Tokenizer(keep_hashtags, saved.job.is_from_0_2)
        self.lexicon, self.trained_texts = saved.lexicon, saved.trained_texts
        what = f"the mean of {len(model.seeds)} seeds" if seed is None else f"seed {seed}"
        if saved.rung_named(self.name) and isinstance(model, StackedModel):
            what = f"a stack of {listed_weights(model.member_weights)}"
        self.remarks = [f"Model: {self.name}, {what}."]
        self.remarks += ["Warning: this model was trained on SIMULATED data."] * simulated
        self._decisions: dict[ThresholdConfig, Decision] = {}

    @cached_property
    def users(self) -> UserGraph | None:
        """The users whom the model knows, with their edges if it holds those."""
        contents = self.model.contents
        return contents.graph or (
            UserGraph.without_edges(contents.users) if contents.users else None
        )

    @cached_property
    def scored(self) -> Scored:
        return Scored.restore(self.saved.scored(self.name), self.model.seeds)

    @cached_property
    def text_model(self) -> tuple[str, Model] | None:
        """The name and the model of this one's counterpart that reads no author, if it has one."""
        if self.saved.rung_named(self.name):
            return "the text rung", rung_in(self.model, TEXT)
        if self.users and (alone := text_alone(self.name)) in self.saved.job.records:
            return alone, self._of_seed(alone, self.saved.load(alone).model)
        return None

    def decision(self, asked: ThresholdConfig) -> Decision | None:
        """Returns the threshold that is asked for, or else an export's own."""
        if not (asked.threshold or asked.precision):
            exported, _, stored, _ = self.saved.export or Export("")
            return Decision(**stored) if stored and exported == self.name else None
        if asked not in self._decisions:
            self._decisions = {asked: decision_of(asked, self.task, self.metric, self.scored)}
        return self._decisions[asked]

    def read(self, posts: Sequence[Post]) -> Posts:
        """Tokenises posts, and gives their authors the model's names."""
        texts = [post.text for post in posts]
        authors = [self.names.of_author(post.author) for post in posts]
        topics = [post.topic for post in posts]
        return Posts(Documents.from_texts(texts, self.tokenizer), authors, texts, topics, memo={})

    def mean_of(self, model: Model, posts: Posts) -> np.ndarray:
        """Returns a model's [posts, classes] probabilities, as the mean over its seeds."""
        with self.saved.reading():
            model = model.with_words(posts.documents, self.lexicon)
        with multiplying_in(self.saved.job.settings["bfloat16"]):
            return model.probabilities(posts).mean(axis=0)

    def decision_weights(self, authors: Sequence[str]) -> np.ndarray:
        """Returns the model's factors for each author, and last for a post with none."""
        names = [*map(self.names.of, authors), None]
        blank = Documents.from_texts([""] * len(names), self.tokenizer)
        weights = self.model.decision_weights(Posts(blank, names))
        return np.broadcast_to(weights, (len(names), len(self.metric.classes)))

    def nodes_of(self, authors: Iterable[str | None]) -> np.ndarray:
        return (self.users or UserGraph.without_edges([])).nodes_of(map(self.names.of, authors))

    def with_edges(
        self,
        source: Source | None,
        posts: Sequence[Table],
        reading: TablesConfig,
        notes: Notes,
        needs_columns: bool = False,
    ) -> Self:
        """Returns a copy that also knows a list's edges, and those that the `posts` hold."""
        reads, is_in_posts = self.model.reads, posts and (reading.edge_columns or reading.mentions)
        if source and Reads.GRAPH not in reads:
            notes.add(f"Warning: {self.name} reads no graph, so --edges changes nothing.")
        if not (source or is_in_posts) or Reads.GRAPH not in reads:
            return self
        names, weighted = replace(self.names, ids={**self.names.ids}), Reads.WEIGHTS in reads
        job, known = self.saved.job, KnownUsers(names.users, names.of)
        reader = EdgeReader(
            known, names.respelling, reading, notes, reads_weights=weighted, usual=job.settings
        )
        texts = Texts(bool(reading.html), job.rules)
        links = PostLinks(posts, reading, known, notes, needs_columns, texts) if posts else ()
        name = " and ".join(one.name for one in (source, is_in_posts and posts[0].source) if one)
        edges = reader.read(source, links, name)
        if not (source or len(edges.pairs)):
            return self
        graph, types = edges.graph(names.users), self.model.contents.edge_types
        note_edges(name, edges, graph, notes)
        if Reads.TYPES in reads and types[1:] and (unmet := {*graph.types} - {*types}):
            notes.add(
                f"Warning: the model knows the types {', '.join(types)}. Edges of another type, or "
                f"of none, count as plain links: {', '.join(sorted(unmet))}."
            )
        arc_weights = edges.arc_weights(graph) if weighted or Reads.DIRECTION in reads else None
        wider = copy.copy(self)
        wider.model, placed = self.model.with_edges(NewEdges(graph, arc_weights, names.ids))
        wider.names = replace(names, users=wider.model.contents.users)
        vars(wider).pop("users", None)
        notes.add(f"{placed:,} newcomers are placed by their neighbours.")
        return wider

    def _of_seed(self, name: str, model: Model) -> Model:
        if self.seed is None:
            return model
        if self.seed not in model.seeds:
            raise InputError(f"--seed={self.seed}: {name} has {', '.join(map(str, model.seeds))}.")
        return model.of_seed(self.seed)
