"""Trains and applies paper A's classifier, with any user representation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from jaxsocial.config.jobs import StudyConfig
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.nn.classifier import SocialClassifier
from jaxsocial.pipeline.extended import apply_extended, pose_extended
from jaxsocial.pipeline.features import Features
from jaxsocial.pipeline.inputs import Inputs, Posts
from jaxsocial.pipeline.trained import Fit, TrainedModel, outcome_of
from jaxsocial.pipeline.vectors import Vectors
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.training.batches import PREDICTION_BATCH, Batch, plan_chunks
from jaxsocial.training.collate import collate_posts
from jaxsocial.training.config import TrainingConfig
from jaxsocial.training.problem import Batches, Problem, predict
from jaxsocial.training.search import Cell, plan_search, run_search
from jaxsocial.training.step import Trial
from jaxsocial.training.stopping import History
from jaxsocial.training.sweep import train_sweep


def fit_neural(
    features: Features,
    title: str,
    users: Vectors | None,
    attends: bool = False,
    reads_text: bool = True,
) -> Fit:
    """With `attends`, the GAT reads `users`, which must then list the graph's users in order."""
    config, classifier = features.config, Classifier(features, title, users, attends, reads_text)
    found = classifier.search() if config.tuning.search else {}
    cell, seeds = found.get("chosen", {}), config.seed_numbers
    model, problem = classifier.prepare(cell)
    runner = features.workdir.runner.at(title).at("seeds")
    runs = train_sweep(
        problem, classifier.trials([cell], seeds), classifier.training, title, runner
    )
    model.description["seeds"], params, record = outcome_of(runs, seeds, title, features.inputs)
    model.arrays.update(params=params, frozen=problem.frozen)
    return Fit(model, record | found)


@dataclass(frozen=True)
class Classifier:
    """One row of Table 2. A `cell` holds the settings that a search puts in place of the flags."""

    features: Features
    title: str
    users: Vectors | None
    attends: bool = False
    reads_text: bool = True

    @property
    def training(self) -> TrainingConfig:
        """Fine-tuning follows its schedule to the end."""
        training, asked = self.features.config.training, self.features.config.extensions
        if not asked.finetune:
            return training
        epochs = min(training.max_epochs, asked.finetuning.finetune_epochs)
        return replace(training, max_epochs=epochs, patience=2**40)

    def prepare(self, cell: Cell) -> tuple[TrainedModel, Problem]:
        features = self.features
        if features.config.extensions.changes_classifier(self.attends) or not self.reads_text:
            return pose_extended(features, cell, self.users, self.attends, self.reads_text)
        return pose(
            features.inputs, features.config, cell, features.words, self.users, self.attends
        )

    def trials(self, cells: Sequence[Cell], seeds: Sequence[int]) -> list[Trial]:
        config = self.features.config
        return [
            Trial(seed, one.learning_rate, one.dropout, config.model.word_dropout, one.l2)
            for one in map(config.training.replacing, cells)
            for seed in seeds
        ]

    def search(self) -> dict[str, Any]:
        """The chosen cell and every trial, for results.json."""
        config = self.features.config
        runner = self.features.workdir.runner.at(self.title).at("search")
        seeds = range(config.first_seed, config.first_seed + config.tuning.search_seeds)
        plan = plan_search(config, self.attends, len(self.features.inputs.labels("train")))

        def train(cells: Sequence[Cell], epochs: int, title: str) -> list[list[History]]:
            training = replace(self.training, max_epochs=min(epochs, self.training.max_epochs))
            problem, place = self.prepare(cells[0])[1], runner.at("trials", cells, epochs)
            trials = self.trials(cells, seeds)
            runs = iter(train_sweep(problem, trials, training, title, place, keep_params=False))
            return [[next(runs).history for _ in seeds] for _ in cells]

        found = runner.store.remember(lambda: Checkpoint(run_search(plan, train, self.title), {}))
        return found.description


def pose(
    inputs: Inputs,
    config: StudyConfig,
    cell: Cell,
    words: Vectors,
    users: Vectors | None,
    attends: bool,
) -> tuple[TrainedModel, Problem]:
    """The model, still without parameters, and what training it takes."""
    settings, seed = config.model.replacing(cell), config.corpus.data_seed
    architecture: dict[str, Any] = {
        "classes": len(inputs.corpus.classes),
        "lstm_units": settings.lstm_units,
        "hidden_units": settings.classifier_units,
        "gat_units": settings.gat_units,
        "gat_heads": settings.gat_heads,
    }
    description = {
        "architecture": architecture,
        "max_tokens": settings.max_tokens,
        "vocabulary": list(words.names),
        "users": list(users.names) if users else None,
    }
    model = TrainedModel(description, {})
    if words.scaling:
        model.arrays["word_scaling"] = words.scaling._asdict()
    if attends:
        graph = inputs.corpus.graph
        model.arrays["graph"] = {"offsets": graph.offsets, "neighbours": graph.neighbours}

    batch_size = config.training.replacing(cell).batch_size
    train = chunks_of(model, inputs.posts("train"), batch_size, seed, most_lengths=3)
    validation = chunks_of(model, inputs.posts("validation"))
    return model, Problem(
        model=SocialClassifier(**architecture),
        tables={"words": words.table} | ({"users": users.table} if users else {}),
        train=Batches(train, inputs.labels("train")),
        validation=Batches(validation, inputs.labels("validation")),
        metric=inputs.metric,
        order_seed=seed,
    )


def apply_neural(model: TrainedModel, posts: Posts) -> np.ndarray:
    if "reads" in model.description:
        return apply_extended(model, posts)
    classifier = SocialClassifier(**model.description["architecture"])
    return predict(
        classifier, model.arrays["params"], model.arrays["frozen"], chunks_of(model, posts)
    )


def chunks_of(
    model: TrainedModel,
    posts: Posts,
    batch_size: int = PREDICTION_BATCH,
    seed: int = 0,
    most_lengths: int = 2,
) -> list[Batch]:
    description = model.description
    documents = posts.documents.select(np.arange(len(posts.authors)), description["max_tokens"])
    documents = documents.in_vocabulary(description["vocabulary"])
    users, authors, graph = description["users"], None, None
    if "graph" in model.arrays:
        graph = UserGraph(users, **model.arrays["graph"])
    if users is not None:
        authors = (graph or UserGraph.without_edges(users)).nodes_of(posts.authors)
    collate = partial(collate_posts, documents, authors, graph)
    return plan_chunks(documents.lengths, collate, batch_size, seed, most_lengths)
