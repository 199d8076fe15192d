"""Widens a saved classifier to the words that it did not meet in its study."""

from typing import Any

import numpy as np

from jaxsocial.data.documents import Documents
from jaxsocial.embeddings.lexicon import Lexicon
from jaxsocial.pipeline.trained import TrainedModel
from jaxsocial.pipeline.vectors import Scaling


def with_words_of(model: TrainedModel, documents: Documents, lexicon: Lexicon) -> TrainedModel:
    """Only a model that was given --word_vectors has any to add."""
    if "word_scaling" not in model.arrays:
        return model
    known = model.description["vocabulary"]
    found = lexicon.vectors_of(set(documents.words) - set(known))
    if not found:
        return model
    rows = Scaling(**model.arrays["word_scaling"]).apply(np.stack(list(found.values())))
    description = model.description | {"vocabulary": [*known, *found]}
    return TrainedModel(description, _with_rows(model.arrays, "words", rows))


def _with_rows(arrays: dict[str, Any], table: str, rows: np.ndarray) -> dict[str, Any]:
    """A table that has trained is there once for each seed."""

    def longer(tables: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        old = tables[table]
        new = np.broadcast_to(rows.astype(old.dtype), (*old.shape[:-2], *rows.shape))
        return tables | {table: np.concatenate([old, new], axis=-2)}

    if table in arrays["frozen"]:
        return arrays | {"frozen": longer(arrays["frozen"])}
    return arrays | {"params": arrays["params"] | {"tables": longer(arrays["params"]["tables"])}}
