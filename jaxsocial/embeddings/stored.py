"""A method's embeddings in a workdir: every seed's in a checkpoint, and the first's as text."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors

from jaxsocial.embeddings.config import SocializedConfig
from jaxsocial.embeddings.embedder import Embedder
from jaxsocial.embeddings.socialized import Embedding
from jaxsocial.embeddings.vector_files import write_vectors
from jaxsocial.errors import Damaged, InputError
from jaxsocial.nn.cbow import CBOWTables
from jaxsocial.store.checkpoints import Checkpoint, load_checkpoint
from jaxsocial.store.workdir import CHECKPOINT, Workdir


def save_embeddings(
    workdir: Workdir,
    method: str,
    embedder: Embedder,
    settings: SocializedConfig,
    runs: Mapping[int, Embedding],
    simulated: bool,
) -> None:
    users, first = embedder.corpus.graph.users, next(iter(runs.values()))

    def write_text_files(folder: Path) -> None:
        write_vectors(folder / "words.txt", embedder.vocabulary, first.words)
        if first.users is not None:
            reached = np.flatnonzero(first.users.any(axis=1))
            names = [users[user] for user in reached.tolist()]
            write_vectors(folder / "users.txt", names, first.users[reached])

    workdir.write(method, write_text_files)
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
    workdir.save(method, Checkpoint(description, arrays))


def stored_vectors(workdir: Path, method: str, table: str) -> KeyedVectors:
    """The first seed's `words` or `users`, under names that no file format has changed."""
    try:
        description, arrays = load_checkpoint(workdir / method / CHECKPOINT)
    except Damaged as damage:
        raise InputError(f"{damage} Call `embed` with that method, which makes it.") from damage
    if table not in arrays:
        raise InputError(f"{method} has no vectors of {table}.")
    names, vectors = description["vocabulary" if table == "words" else table], arrays[table][0]
    reached = np.flatnonzero(vectors.any(axis=1))
    keyed = KeyedVectors(vectors.shape[1])
    keyed.add_vectors([names[row] for row in reached.tolist()], vectors[reached])
    return keyed
