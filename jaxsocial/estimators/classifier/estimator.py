"""Trains the classifier: on the text alone, with any user representation, or with the GAT."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.obstacles import missing_input
from jaxsocial.data.reads import Reads
from jaxsocial.data.split import Split
from jaxsocial.embeddings.lookup import Lookup
from jaxsocial.estimators.classifier.authors import AuthorInput
from jaxsocial.estimators.classifier.model import ClassifierModel
from jaxsocial.estimators.classifier.setup import (
    AuthorSide,
    Setup,
    TextSide,
    attending_side,
    text_side,
    usual_topics,
)
from jaxsocial.estimators.classifier.text import NoText
from jaxsocial.estimators.config import AttentionConfig, FinetuningConfig, ModelsConfig
from jaxsocial.estimators.costs import cost_of_encoding
from jaxsocial.estimators.ensemble.calibration import calibrated
from jaxsocial.estimators.estimator import Estimator, Fit
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.runtime.progress import Notes, log
from jaxsocial.runtime.threads import may_overlap, side_by_side
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.records import ModelRecord
from jaxsocial.training.config import SearchConfig, TrainingConfig
from jaxsocial.training.context import Context
from jaxsocial.training.on_devices import compile_ahead
from jaxsocial.training.outcome import outcome_of
from jaxsocial.training.search import Cell, Plan, plan_search, run_search
from jaxsocial.training.step import Trial
from jaxsocial.training.stopping import History
from jaxsocial.training.sweep import train_sweep
from jaxsocial.users.source import UserSource, UserVectors, frozen_lookup
from jaxsocial.users.table import user_source

_GAT_FLAGS = {"gat_units", "gat_heads", "grid_gat_units", "grid_gat_heads"}
_BILSTM_FLAGS = {"word_vectors", "train_word_vectors", "word_dropout", "lstm_units"}
_MOST_TOKENS_BESIDE = 10_000_000


class ClassifierEstimator(Estimator):
    """Trains LING, the text-only classifier. Each subclass adds an input about the author."""

    @property
    def reads(self) -> Reads:
        asked = self.settings.extensions
        text = Reads.RAW_TEXT if asked.text_encoder else Reads.TEXT
        return (text if self.reads_text else Reads.NOTHING) | Reads.where(topic=asked.topic)

    @property
    def reads_text(self) -> bool:
        return True

    @property
    def flags(self) -> Set[str]:
        flags = TrainingConfig.flags() | SearchConfig.flags() - _GAT_FLAGS
        flags |= {"classifier_units", "topic", "class_weights", "calibrate"}
        if self.reads_text:
            flags |= {"max_tokens", "text_encoder", "finetune", *FinetuningConfig.flags()}
            flags |= set() if self.settings.extensions.text_encoder else _BILSTM_FLAGS
        return flags

    def cost(self, corpus: Corpus, split: Split, seeds: int) -> float:
        """Estimates fine-tuning, which is the only training of a classifier that a budget plans."""
        epochs = self.settings.extensions.finetuning.finetune_epochs
        encoder = cost_of_encoding(self.settings, corpus, split)
        return encoder.fine_tuned(corpus, split, epochs, seeds)

    def set_up(self, corpus: Corpus, split: Split, context: Context) -> Setup:
        """Prepares the inputs of training. Subclasses add those about the author."""
        text = TextSide(NoText(), {})
        if self.reads_text:
            text = text_side(self.settings, corpus, split, context)
        topics = usual_topics(corpus, split, context.notes) if Reads.TOPIC in self.reads else []
        return Setup(corpus, split, text, AuthorSide(), topics, context.data_seed)

    def search_plan(self, split: Split, seed: int) -> Plan:
        read = self.flags
        values = {flag: value for flag, value in self.settings.items() if flag in read}
        return plan_search(self.settings.tuning, values, len(split.train), seed)

    def fit(self, corpus: Corpus, split: Split, context: Context) -> Fit:
        setup = self.set_up(corpus, split, context)
        title, seeds = context.title, context.seeds
        found = self._search(setup, context) if self.settings.tuning.search else {}
        settings = self.settings.replacing(found.get("chosen", {}))
        runner = context.runner.at(title).at("seeds")
        problem, training = setup.problem(settings), setup.training(settings)
        runs = train_sweep(problem, trials_of(settings, seeds), training, title, runner)
        usable, params, record = outcome_of(runs, seeds, title, context.notes)
        model = ClassifierModel(usable, setup.network(settings), setup.inputs, params)
        if words := setup.tables.get("words"):
            model = model.with_words_of_file(words.values)
        fit = Fit.validated(model, corpus, split, ModelRecord.from_json(record | found))
        return calibrated(fit, split, settings)

    def _search(self, setup: Setup, context: Context) -> dict[str, Any]:
        """Searches the hyperparameters. Returns the choice and every trial, for results.json."""
        runner = context.runner.at(context.title).at("search")
        whole = setup.training(self.settings)
        seeds = range(context.seeds[0], context.seeds[0] + self.settings.tuning.search_seeds)

        def train(cells: Sequence[Cell], epochs: int, title: str) -> list[list[History]]:
            training = replace(whole, max_epochs=min(epochs, whole.max_epochs))
            settings = [self.settings.replacing(cell) for cell in cells]
            trials = [trial for of_cell in settings for trial in trials_of(of_cell, seeds)]
            problem, place = setup.problem(settings[0]), runner.at("trials", cells, epochs)
            runs = iter(train_sweep(problem, trials, training, title, place, keep_params=False))
            return [[next(runs).history for _ in seeds] for _ in cells]

        def search() -> Checkpoint:
            plan = self.search_plan(setup.split, context.data_seed)
            log.info("Search for %s: %s trials.", context.title, f"{len(plan.cells):,}")
            return Checkpoint(run_search(plan, train, context.title), {})

        return runner.store.remember(search).description


class WithUserVectors(ClassifierEstimator):
    """Adds the author's vector to LING, from the user source of the same name."""

    @property
    def source(self) -> UserSource:
        return user_source(self.name, self.settings.users)

    @property
    def reads(self) -> Reads:
        return super().reads | Reads.AUTHOR | self.source.reads

    @property
    def reads_text(self) -> bool:
        return not self.settings.extensions.without_text

    @property
    def flags(self) -> Set[str]:
        own = "fallback", "without_text", "user_dropout", "hidden_author_weight"
        return {*super().flags, *self.source.flags, *own}

    def obstacle(self, corpus: Corpus, split: Split) -> str | None:
        return self.source.obstacle(corpus, split)

    def set_up(self, corpus: Corpus, split: Split, context: Context) -> Setup:
        """Computes the user vectors, while an idle core may learn word vectors and compile."""
        outline, notes = self.source.outline(corpus), Notes(quiet=True)
        # A signal waits for the background thread, so that gets only brief work.
        is_brief = Reads.RAW_TEXT not in self.reads and not self.settings.classifier.word_vectors
        is_brief &= len(corpus.documents.tokens) <= _MOST_TOKENS_BESIDE
        if not (outline and is_brief and may_overlap()):
            users = self.source.lookup(corpus, split, context)
            setup = super().set_up(corpus, split, context)
        else:
            ahead = partial(self._ahead, outline, corpus, split, replace(context, notes=notes))
            with side_by_side([ahead]) as (set_up,):
                users, setup = self.source.lookup(corpus, split, context), set_up()
        for line in notes.lines:
            context.notes.add(line)
        return replace(setup, authors=self.author_side(users, corpus, split, context))

    def _ahead(self, outline: Lookup, corpus: Corpus, split: Split, context: Context) -> Setup:
        """Sets the text up, and compiles training for user vectors of the `outline`'s shape."""
        setup, seeds = super().set_up(corpus, split, context), len(context.seeds)
        if not self.settings.tuning.search:
            authors = self.author_side(outline, corpus, split, context)
            problem = replace(setup, authors=authors).problem(self.settings)
            compile_ahead(problem, context.runner.group_size(seeds, problem.bytes_per_run))
        return setup

    def author_side(
        self, users: Lookup, corpus: Corpus, split: Split, context: Context
    ) -> AuthorSide:
        names, table, *_ = users
        places_newcomers = Reads.GRAPH in self.source.reads and not table.trains
        linked = corpus.graph.degrees > 0 if places_newcomers else None
        authors = AuthorInput(UserGraph.without_edges(names), linked=linked)
        return AuthorSide(authors, {"users": table})


class WithAttention(WithUserVectors):
    """Adds a GAT to LING, over the --gat_vectors of the author and their neighbours."""

    @property
    def source(self) -> UserSource:
        return user_source(str(self.settings.users.gat_vectors), self.settings.users)

    @property
    def reads(self) -> Reads:
        users = self.settings.users
        of_edges = users.reads_of_edges | Reads.where(types=users.edge_types)
        return super().reads | Reads.GRAPH | of_edges

    @property
    def flags(self) -> Set[str]:
        own = "gat_vectors", "edge_weights", "directed", "edge_types", "attention_speed"
        return {*super().flags, *own, *_GAT_FLAGS, *AttentionConfig.flags()}

    def obstacle(self, corpus: Corpus, split: Split) -> str | None:
        missing = missing_input(Reads.AUTHOR | Reads.GRAPH, corpus, split)
        return missing or super().obstacle(corpus, split)

    def author_side(
        self, users: Lookup, corpus: Corpus, split: Split, context: Context
    ) -> AuthorSide:
        if (source := self.settings.users.gat_vectors) != "n2v" and "gat_vectors" in self.flags:
            context.notes.add(f"The GAT reads --gat_vectors={source}, not node2vec's.")
        return attending_side(self.settings, users.table, corpus, split, context.data_seed)


class WithAttentionToLabels(WithAttention):
    """Runs the GAT on the neighbours' training labels alone, so it needs no user vectors."""

    def __init__(self, name: str, settings: ModelsConfig) -> None:
        super().__init__(name, settings.replacing({"neighbour_labels": True}))

    @property
    def source(self) -> UserSource:
        return _NoVectors(self.settings.users)

    @property
    def flags(self) -> Set[str]:
        return super().flags - {"gat_vectors"}


class _NoVectors(UserSource):
    title, reads = "no vectors", Reads.NOTHING

    def vectors(self, corpus: Corpus, split: Split, context: Context) -> UserVectors:
        users = len(corpus.graph.users)
        return UserVectors(np.arange(users), np.zeros((users, 1)))

    def lookup(self, corpus: Corpus, split: Split, context: Context) -> Lookup:
        vectors = self.vectors(corpus, split, context)
        return frozen_lookup(corpus, vectors, self.title, Notes(quiet=True))


def trials_of(settings: ModelsConfig, seeds: Iterable[int]) -> list[Trial]:
    own, word_dropout = settings.training, settings.classifier.word_dropout
    return [Trial(seed, own.learning_rate, own.dropout, word_dropout, own.l2) for seed in seeds]
