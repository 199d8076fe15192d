"""Prepares a classifier for training, from the settings and a corpus."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.documents import share_cut, tokens_to_read
from jaxsocial.data.split import Split
from jaxsocial.embeddings.lookup import WORD_SCALE, Lookup, Scaling
from jaxsocial.embeddings.word_lookup import given_words, learned_words
from jaxsocial.estimators.classifier.authors import AuthorInput, Sampling
from jaxsocial.estimators.classifier.inputs import ClassifierInputs
from jaxsocial.estimators.classifier.text import (
    FrozenTransformer,
    TextInput,
    TunedTransformer,
    Words,
)
from jaxsocial.estimators.config import ClassifierConfig, ModelsConfig
from jaxsocial.estimators.text_encoders import FrozenEncoder, load_encoder
from jaxsocial.estimators.tfidf import shared_topics
from jaxsocial.nn.classifier import ENCODER, SUBWORDS, SocialClassifier
from jaxsocial.runtime.progress import Notes
from jaxsocial.training.batches import Batch, with_reserved_rows
from jaxsocial.training.config import TrainingConfig
from jaxsocial.training.context import Context
from jaxsocial.training.optimiser import ATTENTION_SPEED, Finetuning, Params
from jaxsocial.training.problem import Batches, EmbeddingTable, Problem
from jaxsocial.training.step import Recipe
from jaxsocial.users.history import label_history, own_history, text_history

_MOST_TOPICS = 1000
_HIDDEN_AUTHOR_WEIGHT = 0.5
# Narrow user vectors get less dropout, so that about this many of their numbers are kept.
_USER_DROPOUT, _USER_DIMENSIONS_KEPT = 0.75, 50
_FINETUNING_RATE, _AT_WIDTH = 1e-4, 384


class TextSide(NamedTuple):
    text: TextInput
    tables: dict[str, EmbeddingTable]
    pretrained: Params | None = None


class AuthorSide(NamedTuple):
    authors: AuthorInput | None = None
    tables: Mapping[str, EmbeddingTable] = {}
    own_labels: np.ndarray | None = None  # of the training posts


def text_side(settings: ModelsConfig, corpus: Corpus, split: Split, context: Context) -> TextSide:
    if not settings.extensions.text_encoder:
        config = settings.classifier
        max_tokens = tokens_to_read(corpus.documents.lengths[split.train.rows], config.max_tokens)
        if share_cut(corpus.documents.lengths[: corpus.post_count], max_tokens):
            context.notes.add(f"The BiLSTM's posts are truncated at --max_tokens={max_tokens}.")
        return words_side(_word_lookup(config, corpus, split, context), max_tokens)
    train = corpus.posts(split.train.rows)
    encoder, weights = load_encoder(settings, corpus, split)
    if settings.extensions.finetune:
        encoder.note_use("fine-tuned", train, context.notes)
        table = EmbeddingTable(with_reserved_rows(weights.embeddings))
        return TextSide(TunedTransformer(encoder), {SUBWORDS: table}, {ENCODER: weights.params})
    features = FrozenEncoder(encoder, weights).encode(corpus, split, context)[split.train.rows]
    scaling = Scaling(features.mean(axis=0), WORD_SCALE / np.maximum(features.std(axis=0), 1e-4))
    return TextSide(FrozenTransformer(encoder, weights, scaling), {})


def words_side(words: Lookup, max_tokens: int) -> TextSide:
    text = Words(words.names, max_tokens, words.scaling, words.borrowed)
    return TextSide(text, {"words": words.table})


def attending_side(
    settings: ModelsConfig, users: EmbeddingTable, corpus: Corpus, split: Split, seed: int
) -> AuthorSide:
    """Prepares the GAT's inputs. The table `users` has a row for each of the graph's users."""
    asked, edges, tables = settings.extensions.attention, settings.users, {"users": users}
    if not (asked.changes() or edges.reads_of_edges or edges.edge_types):  # the paper's own GAT
        return AuthorSide(AuthorInput(corpus.graph, attends=True), tables)
    fanout = asked.fanout[: asked.hops]
    sampling = Sampling(fanout, asked.neighbour_labels, edges.edge_weights, edges.directed)
    arc_weights = corpus.arc_weights_or_ones if edges.reads_of_edges else None
    wanted = {label_history: asked.neighbour_labels, text_history: asked.neighbour_texts}
    if columns := [history(corpus, split) for history, is_wanted in wanted.items() if is_wanted]:
        tables["history"] = EmbeddingTable(with_reserved_rows(np.hstack(columns)))
    own_labels = own_history(corpus, split, seed) if asked.neighbour_labels else None
    return AuthorSide(AuthorInput(corpus.graph, True, sampling, arc_weights), tables, own_labels)


def usual_topics(corpus: Corpus, split: Split, notes: Notes) -> list[str]:
    """Lists the commonest topics, or none if most later posts have topics that training lacks."""
    if not split.has_familiar_topics(corpus):
        notes.add(
            "Warning: most validation posts have no topic of the training posts, so only a "
            "--text_encoder can use theirs, by reading its words."
        )
        return []
    posts = corpus.posts(split.train.rows)
    shared = shared_topics(posts, corpus.writers_of(split.train.rows))
    counts = Counter(topic for topic in posts.topics or () if topic and topic in shared)
    return sorted(topic for topic, _ in counts.most_common(_MOST_TOPICS))


@dataclass(frozen=True)
class Setup:
    """The data and input tables of a classifier, which all trials of a search share."""

    corpus: Corpus
    split: Split
    text: TextSide
    authors: AuthorSide
    topics: Sequence[str] = ()
    order_seed: int = 0
    # The latest training and validation chunks, by batch size, which copies share.
    _batches: dict[int, tuple[list[Batch], list[Batch]]] = field(default_factory=dict)

    @property
    def tables(self) -> dict[str, EmbeddingTable]:
        return {**self.text.tables, **self.authors.tables}

    @cached_property
    def inputs(self) -> ClassifierInputs:
        frozen = {name: table.values for name, table in self.tables.items() if not table.trains}
        sides = self.text.text, self.topics, self.authors.authors
        return ClassifierInputs(len(self.split.classes), *sides, frozen)

    def network(self, settings: ModelsConfig) -> SocialClassifier:
        config, asked = settings.classifier, settings.extensions
        authors = self.authors.authors
        is_sampled = bool(authors and authors.sampling)
        return SocialClassifier(
            classes=self.inputs.classes,
            lstm_units=config.lstm_units,
            hidden_units=config.classifier_units,
            gat_units=config.gat_units,
            gat_heads=config.gat_heads,
            transformer=self.text.text.transformer,
            topics=len(self.topics),
            dynamic=is_sampled and asked.attention.gat_scoring == "v2",
            post_query=is_sampled and asked.attention.gat_query == "post",
            fallback=asked.fallback,
            edge_types=len(self.corpus.graph.types) * (is_sampled and settings.users.edge_types),
            hides_authors=self._hidden_author_weight(settings) > 0,
            user_dropout=self._user_dropout(settings),
        )

    def _hidden_author_weight(self, settings: ModelsConfig) -> float:
        if not self.authors.authors or settings.extensions.without_text:
            return 0.0
        weight = settings.classifier.hidden_author_weight
        return _HIDDEN_AUTHOR_WEIGHT if weight is None else weight

    def _user_dropout(self, settings: ModelsConfig) -> float:
        if not (users := self.authors.tables.get("users")):
            return 0.0
        if (rate := settings.classifier.user_dropout) is not None:
            return rate
        return float(np.clip(1 - _USER_DIMENSIONS_KEPT / users.values.shape[1], 0, _USER_DROPOUT))

    def training(self, settings: ModelsConfig) -> TrainingConfig:
        """Returns the training settings. Fine-tuning has its own epochs and never stops early."""
        if not self.text.pretrained:
            return settings.training
        epochs = min(settings.training.max_epochs, settings.extensions.finetuning.finetune_epochs)
        return replace(settings.training, max_epochs=epochs, patience=2**40)

    def problem(self, settings: ModelsConfig) -> Problem:
        train, validation = self.split.train, self.split.validation
        if (size := settings.training.batch_size) not in self._batches:
            batching = size, self.order_seed, self.authors.own_labels
            self._batches.clear()
            self._batches[size] = (
                self.inputs.training_chunks(self.corpus.posts(train.rows), *batching),
                self.inputs.chunks(self.corpus.posts(validation.rows)),
            )
        chunks, validation_chunks = self._batches[size]
        return Problem(
            model=self.network(settings),
            tables=self.tables,
            train=Batches(chunks, train.labels),
            validation=Batches(validation_chunks, validation.labels),
            metric=self.split.metric,
            order_seed=self.order_seed,
            recipe=self._recipe(settings, steps_per_epoch=len(chunks) * len(chunks[0].posts)),
            pretrained=self.text.pretrained,
        )

    def _recipe(self, settings: ModelsConfig, steps_per_epoch: int) -> Recipe:
        asked, counts = settings.extensions, self.split.class_counts
        weights = counts.sum() / np.count_nonzero(counts) / counts.clip(min=1)
        recipe = Recipe(
            class_weights=tuple(weights.tolist()) if asked.class_weights else (),
            hidden_author_weight=self._hidden_author_weight(settings),
        )
        if self.authors.authors and self.authors.authors.attends:
            speed = settings.classifier.attention_speed
            recipe = recipe._replace(attention_speed=ATTENTION_SPEED if speed is None else speed)
        if not (shape := self.text.text.transformer):
            return recipe
        rate = _FINETUNING_RATE * (_AT_WIDTH / max(shape.width, _AT_WIDTH)) ** 1.5
        steps = self.training(settings).max_epochs * steps_per_epoch
        return recipe._replace(finetuning=Finetuning(asked.finetuning.finetune_rate or rate, steps))


def _word_lookup(
    config: ClassifierConfig, corpus: Corpus, split: Split, context: Context
) -> Lookup:
    if config.word_vectors:
        words = given_words(config.word_vectors, corpus, split, context)
    else:
        words = learned_words(corpus, split, context)
    trains = words.table.trains if config.train_word_vectors is None else config.train_word_vectors
    context.notes.add(
        f"Word vectors {'keep training' if trains else 'are frozen'} in the classifier."
    )
    return words._replace(table=words.table._replace(trains=trains))
