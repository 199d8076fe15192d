"""Widens a saved classifier to the words and users that it did not meet in its study."""

from typing import Any

import numpy as np

from jaxsocial.data.documents import Documents
from jaxsocial.embeddings.lexicon import Lexicon
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.pipeline.attention import graph_of
from jaxsocial.pipeline.trained import TrainedModel
from jaxsocial.pipeline.vectors import Scaling, with_reserved_rows
from jaxsocial.training.batches import RESERVED_ROWS

_MOST_HOPS = 3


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


def with_edges(model: TrainedModel, added: UserGraph) -> tuple[TrainedModel, int]:
    """`added` has all of the model's users. Also gives how many newcomers got a vector.

    A newcomer has no vector and a new edge. They get the mean of the neighbours who have one.
    """
    nodes, graph, arrays = added.nodes_of(model.description["users"]), added, dict(model.arrays)
    table = arrays["frozen"]["users"]
    vectors = np.zeros((len(added.users), table.shape[1]), table.dtype)
    vectors[nodes], old_degrees = table[RESERVED_ROWS:], np.zeros(len(added.users))
    if "graph" in arrays:
        old = graph_of(model)
        pairs = np.hstack([nodes[np.stack(old.directed_edges())], added.directed_edges()])
        graph, old_degrees[nodes] = UserGraph.from_pairs(added.users, pairs.T), old.degrees
        arrays["graph"] = {"offsets": graph.offsets, "neighbours": graph.neighbours}
    elif model.description["encoder"] != "n2v":
        # Whether these users' edges are new is unknown, and they may have had no vector with them.
        old_degrees[nodes] = np.inf
    adjacency, before = graph.adjacency, vectors.any(axis=1).sum()
    for _ in range(_MOST_HOPS):
        has_vector = vectors.any(axis=1)
        waiting = np.flatnonzero(~has_vector & (graph.degrees > old_degrees))
        informed = adjacency[waiting] @ has_vector.astype(np.float32)
        vectors[waiting] = adjacency[waiting] @ vectors / np.maximum(informed, 1)[:, None]
    arrays["frozen"] = arrays["frozen"] | {"users": with_reserved_rows(vectors)}
    widened = TrainedModel(model.description | {"users": list(graph.users)}, arrays)
    return widened, int(vectors.any(axis=1).sum() - before)


def _with_rows(arrays: dict[str, Any], table: str, rows: np.ndarray) -> dict[str, Any]:
    """A table that has trained is there once for each seed."""

    def longer(tables: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        old = tables[table]
        new = np.broadcast_to(rows.astype(old.dtype), (*old.shape[:-2], *rows.shape))
        return tables | {table: np.concatenate([old, new], axis=-2)}

    if table in arrays["frozen"]:
        return arrays | {"frozen": longer(arrays["frozen"])}
    return arrays | {"params": arrays["params"] | {"tables": longer(arrays["params"]["tables"])}}
