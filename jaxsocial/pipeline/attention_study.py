"""Paper B's Table 6: hierarchical classifiers, with and without user attention."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.config.jobs import EmbedConfig
from jaxsocial.graph.user_graph import UNKNOWN_USER, UserGraph
from jaxsocial.nn.hierarchical import HierarchicalClassifier
from jaxsocial.pipeline import vectors
from jaxsocial.pipeline.embedder import Embedder
from jaxsocial.pipeline.trained import for_every_seed, outcome_of
from jaxsocial.pipeline.vectors import Vectors
from jaxsocial.pipeline.workdir import Workdir
from jaxsocial.runtime.progress import log
from jaxsocial.training.batches import PREDICTION_BATCH, plan_chunks
from jaxsocial.training.groups import Runner
from jaxsocial.training.problem import Batches, Problem, Table, predict, take_runs
from jaxsocial.training.sentences import sentence_collate
from jaxsocial.training.step import Trial
from jaxsocial.training.sweep import train_sweep


class Setting(NamedTuple):
    """A row of the table."""

    words: np.ndarray
    attends: bool = True
    users: Vectors | None = None


def add_attention_scores(
    results: dict[str, Any], embedder: Embedder, workdir: Workdir, config: EmbedConfig
) -> None:
    """Fills in what results["attention"] lacks, for the architectures asked for now or before."""
    for architecture in dict.fromkeys([*results.get("attention", {}), *(config.attention or ())]):
        embedder.inputs.note_truncation(config.max_tokens)
        records = results.setdefault("attention", {}).setdefault(architecture, {})
        for name, setting in _settings(embedder, workdir, results["models"]):
            if len(records.get(name, {}).get("test", [])) < config.seeds:
                title = f"{architecture}, attention {name}"
                log.info("Training %s", title)
                classes = len(embedder.inputs.corpus.classes)
                model = HierarchicalClassifier(classes, architecture, setting.attends)
                runner = workdir.runner.at(architecture).at(name)
                records[name] = _train_and_test(embedder, config, model, setting, title, runner)
                workdir.write_results(results)


def _settings(
    embedder: Embedder, workdir: Workdir, methods: Iterable[str]
) -> Iterator[tuple[str, Setting]]:
    """Each reads the vectors of its method's first seed."""
    inputs, posts = embedder.inputs, embedder.probing.splits["train"]
    for method in methods:
        first = take_runs(workdir.load_model(method).arrays, 0)
        words = first["words"]
        if method != "w2v":
            users = vectors.socialized_users(inputs, method, first["users"])
            yield method, Setting(words, users=users)
            continue
        yield "none", Setting(words, attends=False)
        yield "shared", Setting(words)
        if np.any(inputs.corpus.authors[posts] != UNKNOWN_USER):
            yield (
                "per_user",
                Setting(words, users=vectors.random_users(inputs, posts, words.shape[1])),
            )


def _train_and_test(
    embedder: Embedder,
    config: EmbedConfig,
    model: HierarchicalClassifier,
    setting: Setting,
    title: str,
    runner: Runner,
) -> dict[str, Any]:
    inputs, training, seed = embedder.inputs, config.training, config.corpus.data_seed
    words, _, users = setting

    def split(name: str, batch_size: int = PREDICTION_BATCH, most_lengths: int = 1) -> Batches:
        posts = embedder.probing.splits[name]
        documents = inputs.documents.select(posts, config.max_tokens)
        names = (inputs.corpus.posts[post].author for post in posts)
        authors = UserGraph.without_edges(users.names).nodes_of(names) if users else None
        collate = sentence_collate(documents, embedder.vocabulary, authors)
        chunks = plan_chunks(documents.lengths, collate, batch_size, seed, most_lengths)
        return Batches(chunks, inputs.corpus.labels[posts])

    tables = {"words": Table(vectors.with_reserved_rows(vectors.half_whitened(words)))}
    problem = Problem(
        model=model,
        tables=tables | ({"users": users.table} if users else {}),
        train=split("train", training.batch_size, most_lengths=3),
        validation=split("validation"),
        metric=inputs.metric,
        order_seed=seed,
    )
    trials = [
        Trial(run, training.learning_rate, training.dropout, word_dropout=0.0, l2=training.l2)
        for run in config.seed_numbers
    ]
    runs = train_sweep(problem, trials, training, title, runner)
    seeds, params, record = outcome_of(runs, config.seed_numbers, title, inputs)
    test = split("test")
    guesses = predict(model, params, problem.frozen, test.chunks).argmax(axis=2)
    scores = [inputs.metric(test.labels, run) for run in guesses]
    return record | {
        "test": for_every_seed(scores, seeds, config.seed_numbers),
        "single_class_seeds": inputs.note_single_class(title, seeds, guesses),
    }
