"""Paper B's Table 6: hierarchical classifiers, with and without user attention."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.data.documents import share_cut, tokens_to_read
from jaxsocial.data.split import Subset
from jaxsocial.embeddings.embedder import Embedder
from jaxsocial.embeddings.lookup import Lookup, half_whitened
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.nn.hierarchical import HierarchicalClassifier
from jaxsocial.runtime.progress import log
from jaxsocial.runtime.sizes import sizes
from jaxsocial.store.records import Record
from jaxsocial.store.workdir import Workdir
from jaxsocial.study.embed.config import EmbedConfig
from jaxsocial.study.job import EmbedJob
from jaxsocial.study.scoring import single_class_seeds
from jaxsocial.training.batches import plan_chunks, with_reserved_rows
from jaxsocial.training.groups import Runner
from jaxsocial.training.inference import TrainedRuns
from jaxsocial.training.outcome import for_every_seed, outcome_of
from jaxsocial.training.problem import Batches, EmbeddingTable, Problem, take_runs
from jaxsocial.training.sentences import sentence_collate
from jaxsocial.training.step import Trial
from jaxsocial.training.sweep import train_sweep
from jaxsocial.users.config import UsersConfig
from jaxsocial.users.socialized import reached_users
from jaxsocial.users.source import frozen_lookup
from jaxsocial.users.trained import TrainedUsers


class Row(NamedTuple):
    """The vectors that one row of Table 6 reads."""

    words: np.ndarray
    attends: bool = True
    users: Lookup | None = None


def add_attention_scores(job: EmbedJob, embedder: Embedder, test: Subset) -> None:
    """Trains the rows that Table 6 lacks, for the architectures asked for now or before."""
    config, notes = job.config, job.context.notes
    for architecture in dict.fromkeys([*job.attention, *(config.attention or ())]):
        records = job.attention.setdefault(architecture, {})
        for name, row in _rows(embedder, job.workdir, job.records):
            if name not in records or len(records[name].test) < config.seeds:
                title, recorded = f"{architecture}, attention {name}", notes.record()
                log.info("Training %s", title)
                classes = len(embedder.split.classes)
                model = HierarchicalClassifier(classes, architecture, row.attends)
                runner = embedder.context.runner.at(architecture).at(name)
                scores = _train_and_test(embedder, test, config, model, row, title, runner)
                records[name] = Record.from_json(scores | {"notes": [*recorded]})
                job.save()
            for note in records[name].notes:
                notes.add(note)


def _rows(
    embedder: Embedder, workdir: Workdir, methods: Iterable[str]
) -> Iterator[tuple[str, Row]]:
    """Yields the table's rows. Each reads the vectors of its method's first seed."""
    corpus, split, context = embedder.corpus, embedder.probing.split, embedder.context
    for method in methods:
        first = take_runs(workdir.load(method).arrays, 0)
        words = first["words"]
        if method != "w2v":
            users = frozen_lookup(
                corpus, reached_users(method, first["users"]), method, context.notes
            )
            yield method, Row(words, users=users)
            continue
        yield "none", Row(words, attends=False)
        yield "shared", Row(words)
        if len(corpus.with_author(split.train.rows)):
            trained = TrainedUsers(UsersConfig(user_dimensions=words.shape[1]))
            yield "per_user", Row(words, users=trained.lookup(corpus, split, context))


def _train_and_test(
    embedder: Embedder,
    test: Subset,
    config: EmbedConfig,
    model: HierarchicalClassifier,
    row: Row,
    title: str,
    runner: Runner,
) -> dict[str, Any]:
    corpus, split, notes = embedder.corpus, embedder.probing.split, embedder.context.notes
    training, seed = config.training, config.corpus.data_seed
    words, _, users = row
    lengths = corpus.documents.lengths
    max_tokens = tokens_to_read(lengths[split.train.rows], config.max_tokens)

    prediction_batch = sizes().prediction_batch

    def batches(part: Subset, batch_size: int = prediction_batch, most_lengths: int = 1) -> Batches:
        documents = corpus.documents.select(part.rows, max_tokens)
        names = corpus.author_ids(part.rows)
        authors = UserGraph.without_edges(users.names).nodes_of(names) if users else None
        collate = sentence_collate(documents, embedder.vocabulary, authors)
        chunks = plan_chunks(documents.lengths, collate, batch_size, seed, most_lengths)
        return Batches(chunks, part.labels)

    tables = {"words": EmbeddingTable(with_reserved_rows(half_whitened(words)))}
    problem = Problem(
        model=model,
        tables=tables | ({"users": users.table} if users else {}),
        train=batches(split.train, training.batch_size, most_lengths=3),
        validation=batches(split.validation),
        metric=split.metric,
        order_seed=seed,
    )
    trials = [
        Trial(run, training.learning_rate, training.dropout, word_dropout=0.0, l2=training.l2)
        for run in config.seed_numbers
    ]
    runs = train_sweep(problem, trials, training, title, runner)
    seeds, params, record = outcome_of(runs, config.seed_numbers, title, notes)
    predictions = TrainedRuns(model, params).probabilities(problem.frozen, batches(test).chunks)
    predictions = predictions.argmax(axis=2)
    scores = [split.metric(test.labels, run) for run in predictions]
    return record | {
        "test": for_every_seed(scores, seeds, config.seed_numbers),
        "tokens_cut": share_cut(lengths[test.rows], max_tokens),
        "single_class_seeds": single_class_seeds(title, seeds, predictions, notes),
    }
