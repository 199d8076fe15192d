"""Paper B's Table 6: hierarchical classifiers, with and without user attention."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.config import EmbedConfig
from jaxsocial.embeddings.socialized import Embedding
from jaxsocial.graph.user_graph import UNKNOWN_USER, UserGraph
from jaxsocial.models.hierarchical import HierarchicalClassifier
from jaxsocial.pipeline import vectors
from jaxsocial.pipeline.embedder import Embedder
from jaxsocial.pipeline.features import Vectors
from jaxsocial.runtime.progress import log
from jaxsocial.training.batches import PREDICTION_BATCH, plan_chunks
from jaxsocial.training.sentences import sentence_collate
from jaxsocial.training.step import Trial
from jaxsocial.training.sweep import Problem, Split, Table, predict, train_sweep


class Setting(NamedTuple):
    """A row of the table."""

    words: str  # the method whose word vectors it reads
    attends: bool = True
    users: Vectors | None = None


def attention_scores(
    embedder: Embedder, embeddings: Mapping[str, Embedding], config: EmbedConfig
) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Each architecture and setting with its record, as it ends. `embeddings` must hold w2v's."""
    inputs = embedder.inputs
    inputs.note_truncation(config.max_tokens)
    settings = {"none": Setting("w2v", attends=False), "shared": Setting("w2v")}
    if np.any(inputs.corpus.authors[embedder.probing.splits["train"]] != UNKNOWN_USER):
        posts, dimensions = embedder.probing.splits["train"], config.socialized.dimensions
        settings["per_user"] = Setting("w2v", users=vectors.random_users(inputs, posts, dimensions))
    for method, embedding in embeddings.items():
        if embedding.users is not None:
            users = vectors.socialized_users(inputs, method, embedding.users)
            settings[method] = Setting(method, users=users)

    for architecture in dict.fromkeys(config.attention or ()):
        for name, setting in settings.items():
            title = f"{architecture}, attention {name}"
            log.info("Training %s", title)
            model = HierarchicalClassifier(
                len(inputs.corpus.classes), architecture, setting.attends
            )
            words = embeddings[setting.words].words
            record = _train_and_test(embedder, config, model, words, setting.users, title)
            yield architecture, name, record


def _train_and_test(
    embedder: Embedder,
    config: EmbedConfig,
    model: HierarchicalClassifier,
    words: np.ndarray,
    users: Vectors | None,
    title: str,
) -> dict[str, Any]:
    inputs, training, seed = embedder.inputs, config.training, config.corpus.data_seed

    def split(name: str, batch_size: int = PREDICTION_BATCH, most_lengths: int = 1) -> Split:
        posts = embedder.probing.splits[name]
        documents = inputs.documents.select(posts, config.max_tokens)
        names = (inputs.corpus.posts[post].author for post in posts)
        authors = UserGraph.without_edges(users.names).nodes_of(names) if users else None
        collate = sentence_collate(documents, embedder.vocabulary, authors)
        chunks = plan_chunks(documents.lengths, collate, batch_size, seed, most_lengths)
        return Split(chunks, inputs.corpus.labels[posts])

    tables = {"words": Table(vectors.with_reserved_rows(vectors.spread_out(words)))}
    problem = Problem(
        model=model,
        tables=tables | ({"users": users.table} if users else {}),
        train=split("train", training.batch_size, most_lengths=3),
        validation=split("validation"),
        metric=inputs.metric,
        order_seed=seed,
    )
    trials = [
        Trial(run, training.learning_rate, training.dropout, word_dropout=0, l2=training.l2)
        for run in config.seed_numbers
    ]
    trained = train_sweep(problem, trials, training, title)
    test = split("test")
    guesses = predict(model, trained.params, problem.frozen, test.chunks).argmax(axis=2)
    one_class = inputs.note_single_class(title, config.seed_numbers, guesses)
    scores = [inputs.metric(test.labels, run) for run in guesses]
    return trained.record | {"test": scores, "single_class_seeds": one_class}
