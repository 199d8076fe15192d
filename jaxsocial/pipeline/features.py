"""The word and user vectors of a study: each computed once, for all models and seeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxsocial.config import StudyConfig
from jaxsocial.embeddings.node2vec import PAPER_EPOCHS, node2vec, node2vec_epochs
from jaxsocial.embeddings.text_vectors import (
    PARAGRAPH_MIN_COUNT,
    learn_word_vectors,
    paragraph_vectors,
)
from jaxsocial.embeddings.vector_files import read_word_vectors
from jaxsocial.errors import InputError
from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.pipeline.inputs import Inputs
from jaxsocial.training.batches import RESERVED_ROWS
from jaxsocial.training.sweep import Table

_LEARNED_DIMENSIONS, _WORD_MIN_COUNT = 100, 2
# The standard deviations that vectors are brought to.
WORD_SCALE, USER_SCALE, _RANDOM_USER_SCALE = 0.5, 0.5, 0.1


class Vectors(NamedTuple):
    names: Sequence[str]  # the words or users, in the table's order
    table: Table


def standardised(vectors: np.ndarray, reference: np.ndarray, scale: float) -> np.ndarray:
    """Centres on the mean of `reference`, and brings its standard deviation to `scale`.

    Vectors learned from little text all point nearly one way, and an LSTM cannot tell them apart.
    """
    centre = reference.mean(axis=0)
    return (vectors - centre) * (scale / (np.std(reference - centre) or 1))


def with_reserved_rows(vectors: np.ndarray) -> np.ndarray:
    """After standardising, the zeros given to an unknown word or user are the centroid."""
    return np.pad(vectors.astype(np.float32), ((RESERVED_ROWS, 0), (0, 0)))


@dataclass(frozen=True)
class Features:
    inputs: Inputs
    config: StudyConfig

    @cached_property
    def words(self) -> Vectors:
        model, notes = self.config.model, self.inputs.notes
        lengths = self.inputs.documents.lengths[: len(self.inputs.corpus.posts)]
        if cut := int(np.sum(lengths > model.max_tokens)):
            lost = np.sum(np.maximum(lengths - model.max_tokens, 0)) / lengths.sum()
            notes.add(
                f"{cut:,} of {len(lengths):,} posts are truncated at --max_tokens="
                f"{model.max_tokens}: the BiLSTM does not read {lost:.1%} of all tokens."
            )
        if model.word_vectors is None:
            vocabulary, vectors = self._learned_words()
        else:
            vocabulary, vectors = self._given_words(Path(model.word_vectors).expanduser())
        trains = model.train_word_vectors
        trains = model.word_vectors is None if trains is None else trains
        notes.add(f"Word vectors {'keep training' if trains else 'are frozen'} in the classifier.")
        return Vectors(vocabulary, Table(with_reserved_rows(vectors), trains))

    def _learned_words(self) -> tuple[list[str], np.ndarray]:
        texts = self.inputs.documents.select(self.inputs.learnable)
        vocabulary = texts.frequent_words(_WORD_MIN_COUNT)
        if not vocabulary:
            raise InputError("No word occurs twice in the training posts. Give --word_vectors.")
        self.inputs.notes.add(
            f"No --word_vectors: vectors of {len(vocabulary):,} words are learned from the "
            "training text. Pretrained ones usually do better."
        )
        texts = texts.in_vocabulary(vocabulary)
        vectors = learn_word_vectors(texts, _LEARNED_DIMENSIONS, self.config.corpus.data_seed)
        return vocabulary, standardised(vectors, vectors, WORD_SCALE)

    def _given_words(self, path: Path) -> tuple[list[str], np.ndarray]:
        """Words of the file, and random vectors for training words that it lacks."""
        texts = self.inputs.documents.select(np.arange(len(self.inputs.corpus.posts)))
        words = texts.frequent_words(1)
        given = read_word_vectors(path, set(words))
        covered = texts.in_vocabulary(given).counts().sum() / len(texts.tokens)
        self.inputs.notes.add(
            f"{path.name} covers {len(given):,} of {len(words):,} words "
            f"({len(given) / len(words):.1%}), and {covered:.1%} of tokens."
        )
        training = self.inputs.posts("train").documents
        found = np.stack(list(given.values()))
        seen = training.in_vocabulary(given).counts() > 0
        found = standardised(found, found[seen] if seen.any() else found, WORD_SCALE)
        lacking = [word for word in training.frequent_words(_WORD_MIN_COUNT) if word not in given]
        rng = np.random.default_rng(self.config.corpus.data_seed)
        made = rng.normal(0, WORD_SCALE, (len(lacking), found.shape[1]))
        return [*given, *lacking], np.concatenate([found, made])

    def random_users(self) -> Vectors:
        """Only training authors: another author's vector would never leave its random start."""
        corpus = self.inputs.corpus
        nodes = np.setdiff1d(corpus.authors[corpus.splits["train"]], [UNKNOWN_USER])
        zeros = with_reserved_rows(np.zeros((len(nodes), self.config.model.user_dimensions)))
        users = [corpus.graph.users[node] for node in nodes]
        return Vectors(users, Table(zeros, trains=True, spread=_RANDOM_USER_SCALE))

    def paragraph_users(self) -> Vectors:
        """From an author's timeline, or from their training posts if they have none."""
        inputs, model = self.inputs, self.config.model
        train, authors = inputs.corpus.splits["train"], inputs.authors
        chosen = np.append(
            inputs.timelines, train[~np.isin(authors[train], authors[inputs.timelines])]
        )
        chosen = chosen[authors[chosen] != UNKNOWN_USER]
        texts = inputs.documents.select(chosen)
        # So small a corpus would otherwise have no vocabulary at all.
        vocabulary = texts.frequent_words(PARAGRAPH_MIN_COUNT) or texts.frequent_words(1)
        nodes, vectors = paragraph_vectors(
            texts.in_vocabulary(vocabulary),
            authors[chosen],
            model.user_dimensions,
            model.pv_epochs,
            self.config.corpus.data_seed,
        )
        source = "timelines, or else training posts" if len(inputs.timelines) else "training posts"
        return self.frozen_users(f"Paragraph Vector (from {source})", nodes, vectors)

    @cached_property
    def node2vec_users(self) -> Vectors:
        graph, config = self.inputs.corpus.graph, self.config.node2vec
        self.inputs.notes.add(
            f"node2vec epochs: {node2vec_epochs(graph, config)} "
            f"(the paper: --n2v_epochs={PAPER_EPOCHS})."
        )
        dimensions, seed = self.config.model.user_dimensions, self.config.corpus.data_seed
        return self.frozen_users("node2vec", *node2vec(graph, dimensions, config, seed))

    def frozen_users(self, method: str, nodes: np.ndarray, vectors: np.ndarray) -> Vectors:
        """A table of all the graph's users. Those not in `nodes` get the authors' centroid."""
        graph, authors = self.inputs.corpus.graph, self.inputs.corpus.authors
        if without := int(np.sum(~np.isin(authors, nodes))):
            self.inputs.notes.add(
                f"{method} has no vector for the author of {without:,} of {len(authors):,} posts. "
                "They get the authors' centroid."
            )
        of_authors = vectors[np.isin(nodes, authors)]
        table = np.zeros((len(graph.users), vectors.shape[1]), np.float32)
        table[nodes] = standardised(vectors, of_authors if len(of_authors) else vectors, USER_SCALE)
        return Vectors(graph.users, Table(with_reserved_rows(table)))
