"""A method's embeddings in a workdir: every seed's in a checkpoint, and the first's as text."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxsocial.embeddings.config import SocializedConfig
from jaxsocial.embeddings.embedder import Embedder
from jaxsocial.embeddings.socialized import Embedding
from jaxsocial.embeddings.vector_files import write_vectors
from jaxsocial.errors import Damaged, InputError
from jaxsocial.graph.user_graph import UNKNOWN_USER
from jaxsocial.nn.cbow import CBOWTables
from jaxsocial.store.checkpoints import Checkpoint, load_checkpoint
from jaxsocial.store.workdir import CHECKPOINT, Workdir

COUNTS, ALL_TEXT = "counts", "all_text"


def save_embeddings(
    workdir: Workdir,
    method: str,
    embedder: Embedder,
    settings: SocializedConfig,
    runs: Mapping[int, Embedding],
    simulated: bool,
    folder_name: str,
) -> None:
    users, first = embedder.corpus.graph.users, next(iter(runs.values()))

    def write_text_files(folder: Path) -> None:
        write_vectors(folder / "words.txt", embedder.vocabulary, first.words)
        if first.users is not None:
            reached = np.flatnonzero(first.users.any(axis=1))
            names = [users[user] for user in reached.tolist()]
            write_vectors(folder / "users.txt", names, first.users[reached])

    workdir.write(folder_name, write_text_files)
    tables = [name for name in CBOWTables._fields if getattr(first, name) is not None]
    description = {
        "method": method,
        "seeds": list(runs),
        "settings": dict(settings.items()),
        "vocabulary": list(embedder.vocabulary),
        "users": list(users) if "users" in tables else None,
        "keep_hashtags": embedder.corpus.keep_hashtags,
        "simulated": simulated,
    }
    arrays = {name: np.stack([getattr(run, name) for run in runs.values()]) for name in tables}
    workdir.save(folder_name, Checkpoint(description, arrays))


def save_counts(
    workdir: Workdir, name: str, embedder: Embedder, pulls: Mapping[str, float]
) -> None:
    """Saves the training text's word and post counts, and each method's `pull_per_edge`."""
    corpus, rows = embedder.corpus, embedder.split.learnable_rows(embedder.corpus)
    has_text = (embedder.authors != UNKNOWN_USER) & (corpus.documents.lengths[rows] > 0)
    posts = np.bincount(embedder.authors[has_text], minlength=len(corpus.graph.users))
    counts = {"words": embedder.stream.counts, "posts": posts}
    workdir.save(name, Checkpoint({"pulls": dict(pulls)}, counts))


class StoredEmbeddings(NamedTuple):
    """One method's saved embeddings. The counts are None if an earlier release saved them."""

    seeds: Sequence[int]
    vocabulary: Sequence[str]
    users: Sequence[str]
    tables: CBOWTables  # each with a leading axis of seeds
    settings: SocializedConfig
    keep_hashtags: bool
    word_counts: np.ndarray | None = None
    post_counts: np.ndarray | None = None
    pull: float = 0.0

    @classmethod
    def load(cls, folder: Path, method: str) -> "StoredEmbeddings":
        try:
            described, arrays = load_checkpoint(folder / method / CHECKPOINT)
            place = folder / COUNTS / CHECKPOINT
            counts = load_checkpoint(place) if place.exists() else Checkpoint({"pulls": {}}, {})
        except Damaged as damage:
            raise InputError(f"{damage} Run `embed` with that method again.") from damage
        return cls(
            described["seeds"],
            described["vocabulary"],
            described["users"] or (),
            CBOWTables(**arrays),
            SocializedConfig.of(described["settings"]),
            described["keep_hashtags"],
            counts.arrays.get("words"),
            counts.arrays.get("posts"),
            counts.description["pulls"].get(method, 0.0),
        )
