"""Widens a saved classifier to the words and users that it did not meet in its study."""

from typing import Any

import numpy as np

from jaxsocial.data.documents import Documents
from jaxsocial.embeddings.lexicon import Lexicon
from jaxsocial.graph.arcs import Arcs, arc_weights_of, arcs_of
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.pipeline.attention import graph_of
from jaxsocial.pipeline.ensemble import members_of, with_members
from jaxsocial.pipeline.solved import PROPAGATION, on_graph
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


def reads_graph(model: TrainedModel) -> bool:
    return model.description["encoder"] in ("n2v", "swe", "brw", "gat", "labels", PROPAGATION)


def with_edges(
    model: TrainedModel, added: UserGraph, ties: np.ndarray | None = None
) -> tuple[TrainedModel, int]:
    """`added` has all of the model's users. Also gives how many newcomers got a vector.

    A newcomer has no vector and a new edge. They get the mean of the neighbours who have one.
    """
    if "members" in model.description:
        members = members_of(model)
        parts = {
            name: with_edges(one, added, ties) for name, one in members.items() if reads_graph(one)
        }
        members |= {name: one for name, (one, _) in parts.items()}
        return with_members(model, members), max(placed for _, placed in parts.values())
    nodes, graph, arrays = added.nodes_of(model.description["users"]), added, dict(model.arrays)
    if model.description["encoder"] == PROPAGATION:
        counts = np.zeros((len(added.users), arrays["counts"].shape[1]))
        counts[nodes] = arrays["counts"]
        widened = on_graph(model, _joined(graph_of(model), nodes, added), counts)
        is_placed = widened.arrays["tendencies"].any(axis=1)
        return widened, int(is_placed.sum() - is_placed[nodes].sum())
    table = arrays["frozen"]["users"]
    vectors = np.zeros((len(added.users), table.shape[1]), table.dtype)
    vectors[nodes], old_degrees = table[RESERVED_ROWS:], np.zeros(len(added.users))
    if "graph" in arrays:
        old = graph_of(model)
        graph, old_degrees[nodes] = _joined(old, nodes, added), old.degrees
        arrays["graph"] = {"offsets": graph.offsets, "neighbours": graph.neighbours}
        if "ties" in arrays and ties is not None:
            arrays["ties"] = _joined_ties(
                graph, nodes, arcs_of(old, arrays["ties"]), arcs_of(added, ties)
            )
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
    if (known := arrays["frozen"].get("history")) is not None:
        history = np.zeros((len(added.users), known.shape[1]), known.dtype)
        history[nodes] = known[RESERVED_ROWS:]
        arrays["frozen"]["history"] = with_reserved_rows(history)
    widened = TrainedModel(model.description | {"users": list(graph.users)}, arrays)
    return widened, int(vectors.any(axis=1).sum() - before)


def _joined(old: UserGraph, nodes: np.ndarray, added: UserGraph) -> UserGraph:
    pairs = np.hstack([nodes[np.stack(old.directed_edges())], added.directed_edges()])
    return UserGraph.from_pairs(added.users, pairs.T)


def _joined_ties(graph: UserGraph, nodes: np.ndarray, old: Arcs, new: Arcs) -> np.ndarray:
    """An arc that is listed again keeps its weight."""
    arcs = Arcs(*map(np.append, (nodes[old.sources], nodes[old.targets], old.weights), new))
    _, first = np.unique(arcs.sources.astype(np.int64) * len(graph.users) + arcs.targets, True)
    return arc_weights_of(graph, Arcs(*(column[first] for column in arcs)))


def _with_rows(arrays: dict[str, Any], table: str, rows: np.ndarray) -> dict[str, Any]:
    """A table that has trained is there once for each seed."""

    def longer(tables: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        old = tables[table]
        new = np.broadcast_to(rows.astype(old.dtype), (*old.shape[:-2], *rows.shape))
        return tables | {table: np.concatenate([old, new], axis=-2)}

    if table in arrays["frozen"]:
        return arrays | {"frozen": longer(arrays["frozen"])}
    return arrays | {"params": arrays["params"] | {"tables": longer(arrays["params"]["tables"])}}
