"""The word and user vectors of a study: each computed once, for all models, seeds and jobs."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxsocial.config.jobs import StudyConfig
from jaxsocial.data.corpus import SPLITS
from jaxsocial.embeddings.encoder_features import features_of
from jaxsocial.embeddings.lexicon import Lexicon
from jaxsocial.embeddings.named_vectors import find_word_vectors
from jaxsocial.embeddings.node2vec import PAPER_EPOCHS, node2vec, node2vec_epochs
from jaxsocial.embeddings.pretrained import Pretrained, load_pretrained
from jaxsocial.embeddings.text_vectors import (
    PARAGRAPH_MIN_COUNT,
    learn_word_vectors,
    paragraph_vectors,
)
from jaxsocial.errors import InputError
from jaxsocial.graph.arcs import edge_weights_of, mutual_arcs, transition_weights
from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.pipeline.embedder import Embedder
from jaxsocial.pipeline.inputs import Inputs
from jaxsocial.pipeline.text_encoders import AUTO, frozen_features, pieces_of, suitable_encoders
from jaxsocial.pipeline.vectors import (
    WORD_SCALE,
    Scaling,
    Vectors,
    frozen_users,
    half_whitened,
    random_users,
    socialized_users,
    with_reserved_rows,
)
from jaxsocial.pipeline.workdir import Workdir
from jaxsocial.runtime.progress import log
from jaxsocial.store.cache import cache_of_this_host
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.steps import digest_of
from jaxsocial.training.problem import Table

_LEARNED_DIMENSIONS, _WORD_MIN_COUNT = 100, 2


@dataclass(frozen=True)
class Features:
    inputs: Inputs
    config: StudyConfig
    workdir: Workdir
    original: "Features | None" = None  # of a control: those of its study
    _socialized: dict[str, Vectors] = field(default_factory=dict)

    @cached_property
    def words(self) -> Vectors:
        model, notes = self.config.model, self.inputs.notes
        self.inputs.note_truncation(model.max_tokens)
        if model.word_vectors is None:
            vocabulary, vectors, scaling = *self._learned_words(), None
        else:
            vocabulary, vectors, scaling = self._given_words(Path(model.word_vectors).name)
        trains = model.train_word_vectors
        trains = model.word_vectors is None if trains is None else trains
        notes.add(f"Word vectors {'keep training' if trains else 'are frozen'} in the classifier.")
        return Vectors(vocabulary, Table(with_reserved_rows(vectors), trains), scaling)

    @cached_property
    def lexicon(self) -> Lexicon:
        assert self.config.model.word_vectors
        cache = cache_of_this_host(self.config.runtime.cache)
        return Lexicon.of(find_word_vectors(self.config.model.word_vectors), cache)

    @cached_property
    def pretrained(self) -> Pretrained:
        return load_pretrained(self._encoder_name)

    @cached_property
    def reader(self) -> dict[str, Any]:
        """What a saved model keeps of its text encoder, beside the weights."""
        name = self._encoder_name
        name = Path(name).resolve().name if Path(name).expanduser().is_dir() else name
        reader = {
            "name": name,
            "shape": list(self.pretrained.shape),
            "tokenizer": self.pretrained.tokenizer,
            "digest": digest_of(self.pretrained),
            "topic": self.config.extensions.topic,
            "max_tokens": self.config.model.max_tokens,
        }
        tokens, _, lengths = pieces_of(reader, self.inputs.posts("train"))
        manner = "fine-tuned" if self.config.extensions.finetune else "frozen"
        self.inputs.notes.add(
            f"{name} reads the text, {manner}. {np.mean(lengths == tokens.shape[1]):.1%} of the "
            f"training posts fill its {tokens.shape[1]} tokens (--max_tokens), and are cut there."
        )
        return reader

    def encode_splits(self) -> np.ndarray:
        """Gives the training posts' frozen features. All splits' posts remember theirs."""
        weights = {"pieces": self.pretrained.embeddings, "params": self.pretrained.params}

        def cached(*arguments: Any) -> np.ndarray:
            return self._cached("the text encoder", features_of, *arguments)[0]

        posts = map(self.inputs.posts, SPLITS)
        train, *_ = (frozen_features(self.reader, weights, one, cached) for one in posts)
        return train

    @property
    def _encoder_name(self) -> str:
        named = str(self.config.extensions.text_encoder)
        return suitable_encoders(self.inputs)[0] if named.lower() == AUTO else named

    @cached_property
    def ties(self) -> np.ndarray:
        corpus, asked = self.inputs.corpus, self.config.extensions
        ties = mutual_arcs(corpus.graph) if corpus.ties is None else corpus.ties
        if asked.edge_weights and not np.ptp(edge_weights_of(ties)):
            self.inputs.notes.add(
                "Warning: all edges weigh the same, so --edge_weights changes nothing. The "
                "weights need a column named weight, or --weight_column."
            )
        return ties

    @cached_property
    def best_began(self) -> float:
        return time.monotonic()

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
        seed = self.config.corpus.data_seed
        (vectors,) = self._cached("word2vec", learn_word_vectors, texts, _LEARNED_DIMENSIONS, seed)
        return vocabulary, half_whitened(vectors)

    def _given_words(self, name: str) -> tuple[list[str], np.ndarray, Scaling]:
        """Words of the file, and random vectors for training words that it lacks."""
        texts = self.inputs.documents.select(np.arange(len(self.inputs.corpus.posts)))
        words = texts.frequent_words(1)
        given = self.lexicon.vectors_of(set(words), strict=True)
        covered = texts.in_vocabulary(given).counts().sum() / len(texts.tokens)
        self.inputs.notes.add(
            f"{name} covers {len(given):,} of {len(words):,} words "
            f"({len(given) / len(words):.1%}), and {covered:.1%} of tokens."
        )
        training = self.inputs.posts("train").documents
        found = np.stack(list(given.values()))
        seen = training.in_vocabulary(given).counts() > 0
        scaling = Scaling.of(found[seen] if seen.any() else found, WORD_SCALE)
        lacking = [word for word in training.frequent_words(_WORD_MIN_COUNT) if word not in given]
        rng = np.random.default_rng(self.config.corpus.data_seed)
        made = rng.normal(0, WORD_SCALE, (len(lacking), found.shape[1]))
        return [*given, *lacking], np.concatenate([scaling.apply(found), made]), scaling

    def random_users(self) -> Vectors:
        train, dimensions = self.inputs.corpus.splits["train"], self.config.model.user_dimensions
        return random_users(self.inputs, train, dimensions)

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
        nodes, vectors = self._cached(
            "Paragraph Vector",
            paragraph_vectors,
            texts.in_vocabulary(vocabulary),
            authors[chosen],
            model.user_dimensions,
            model.pv_epochs,
            self.config.corpus.data_seed,
        )
        source = "timelines, or else training posts" if len(inputs.timelines) else "training posts"
        return frozen_users(self.inputs, f"Paragraph Vector (from {source})", nodes, vectors)

    @cached_property
    def node2vec_users(self) -> Vectors:
        graph, config = self.inputs.corpus.graph, self.config.node2vec
        self.inputs.notes.add(
            f"node2vec epochs: {node2vec_epochs(graph, config)} "
            f"(the paper: --n2v_epochs={PAPER_EPOCHS})."
        )
        dimensions, seed = self.config.model.user_dimensions, self.config.corpus.data_seed
        progress = self.workdir.runner.store.at("node2vec")
        arguments, asked = [graph, dimensions, config, seed], self.config.extensions
        if asked.edge_weights or asked.directed:
            arguments.append(
                transition_weights(graph, self.ties, asked.edge_weights, asked.directed)
            )
            progress = progress.at("weighted", arguments[-1])

        def train(*given: Any) -> tuple[np.ndarray, np.ndarray]:
            return node2vec(graph, dimensions, config, seed, progress, *given[4:])

        nodes, vectors = self._cached("node2vec", train, *arguments)
        progress.clear()
        return frozen_users(self.inputs, "node2vec", nodes, vectors)

    @cached_property
    def embedder(self) -> Embedder:
        return Embedder(self.inputs, self.config.socialized, self.workdir.runner.at("socialized"))

    def socialized_users(self, method: str) -> Vectors:
        if method not in self._socialized:
            inputs, settings = self.inputs, self.config.socialized
            content = inputs.corpus.digest, inputs.metric.name, inputs.config.keep_hashtags
            lambda_, users = self._cached(
                method,
                lambda *_: self.embedder.best_users(method),
                *(settings, inputs.config.data_seed, *content),
            )
            self.embedder.runner.store.clear()
            inputs.notes.add(f"{method}'s user vectors have λ = {lambda_.item():g}.")
            self.embedder.check_users(method, users)
            self._socialized[method] = socialized_users(self.inputs, method, users)
        return self._socialized[method]

    def gat_users(self) -> Vectors:
        source = self.config.model.gat_vectors
        if source == "n2v":
            return self.node2vec_users
        self.inputs.notes.add(f"The GAT reads {source}'s user vectors, not node2vec's.")
        return self.socialized_users(source)

    def _cached(self, name: str, compute: Callable, *arguments: Any) -> list[np.ndarray]:
        """The arrays of `compute(*arguments)`, from the cache if a job has had the same.

        The workdir keeps its own copy, because its parameters fit these vectors and no others.
        """
        key = f"{name.replace(' ', '-').lower()}-{digest_of(*arguments)[:32]}"
        origin = "come from the cache"

        def computed() -> Checkpoint:
            nonlocal origin
            origin, arrays = "are computed", jax.tree.leaves(compute(*arguments))
            return Checkpoint({}, {str(number): array for number, array in enumerate(arrays)})

        shared, own = self.workdir.feature_store, self.workdir.runner.store.at("vectors")
        saved = own.at(key).remember(lambda: shared.at(key).remember(computed))
        log.info("The vectors of %s %s.", name, origin)
        return [array for _, array in sorted(saved.arrays.items())]
