"""What a saved or unborn ExtendedClassifier reads of some posts, in chunks."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jaxsocial.graph.arcs import mutual_arcs
from jaxsocial.graph.contacts import Contacts
from jaxsocial.graph.user_graph import UNKNOWN_USER, UserGraph
from jaxsocial.nn.extended import ExtendedInputs
from jaxsocial.pipeline.inputs import Posts
from jaxsocial.pipeline.text_encoders import frozen_features, pieces_of
from jaxsocial.pipeline.trained import TrainedModel
from jaxsocial.pipeline.vectors import Scaling
from jaxsocial.training.batches import (
    PREDICTION_BATCH,
    RESERVED_ROWS,
    Batch,
    Collated,
    plan_chunks,
    table_rows,
)
from jaxsocial.training.collate import collate_authors, collate_posts, distinct_rows
from jaxsocial.training.collate_contacts import sample_neighbourhoods

# A transformer's padding costs so much that more shapes are worth compiling.
_LENGTHS_OF_PIECES, _LENGTHS_OF_WORDS = 5, 3

# Its `inputs` are a dict of some of the fields of ExtendedInputs.
Part = Callable[[np.ndarray], Collated]


def extended_chunks(
    model: TrainedModel,
    posts: Posts,
    batch_size: int = PREDICTION_BATCH,
    seed: int = 0,
    own_labels: np.ndarray | None = None,
) -> list[Batch]:
    """Training posts bring `own_labels`, in place of their authors' whole history."""
    lengths, text = _text(model, posts)
    parts, columns = [text], {"lengths": lengths}
    if names := model.description["topics"]:
        numbers = {topic: number for number, topic in enumerate(names, 1)}
        topics = posts.topics or [None] * len(lengths)
        columns["topics"] = np.array([numbers.get(topic, 0) for topic in topics])
    if model.description["users"]:
        social, of_authors = _social(model, posts, own_labels)
        parts, columns = [text, social], columns | of_authors

    def collate(batch: np.ndarray) -> Collated:
        rows: dict[str, np.ndarray] = {}
        fields, edges = {name: column[batch] for name, column in columns.items()}, 0
        for part in (gather(batch) for gather in parts):
            rows, fields, edges = rows | part.rows, fields | part.inputs, edges + part.edges
        return Collated(rows, ExtendedInputs(**fields), edges)

    is_tuned = model.description["reads"] == "pieces"
    most_lengths = _LENGTHS_OF_PIECES if is_tuned else _LENGTHS_OF_WORDS
    return plan_chunks(lengths, collate, batch_size, seed, most_lengths, cost=10 if is_tuned else 1)


def contacts_of(model: TrainedModel) -> Contacts:
    graph = UserGraph(model.description["users"], **model.arrays["graph"])
    ties, how = model.arrays.get("ties"), model.description["contacts"]
    favoured = np.zeros(len(graph.users), bool)
    if (history := model.arrays["frozen"].get("history")) is not None:
        favoured = history[RESERVED_ROWS:].any(axis=1)
    ties = mutual_arcs(graph) if ties is None else ties
    return Contacts.of(graph, ties, how["weighted"], how["directed"], favoured)


def _text(model: TrainedModel, posts: Posts) -> tuple[np.ndarray, Part]:
    description, count = model.description, len(posts.authors)
    if description["reads"] == "words":
        documents = posts.documents.select(np.arange(count), description["max_tokens"])
        documents = documents.in_vocabulary(description["vocabulary"])

        def words(batch: np.ndarray) -> Collated:
            rows, inputs, _ = collate_posts(documents, None, None, batch)
            return Collated(rows, {"tokens": inputs.tokens})

        return documents.lengths, words
    if description["reads"] == "pieces":
        pieces = pieces_of(description["transformer"], posts)

        def tokens(batch: np.ndarray) -> Collated:
            width = pieces.lengths[batch].max()
            rows, positions = distinct_rows(pieces.tokens[batch, :width].ravel())
            fields = {"tokens": positions.reshape(-1, width)}
            return Collated({"pieces": rows}, fields | {"segments": pieces.segments[batch, :width]})

        return pieces.lengths, tokens
    features = np.zeros((count, 1), np.float32)
    if description["reads"] == "features":
        found = frozen_features(description["transformer"], model.arrays["pretrained"], posts)
        features = Scaling(**model.arrays["feature_scaling"]).apply(found).astype(np.float32)

    def vectors(batch: np.ndarray) -> Collated:
        return Collated({}, {"tokens": np.zeros((len(batch), 1), int), "features": features[batch]})

    return np.ones(count, int), vectors


def _social(
    model: TrainedModel, posts: Posts, own_labels: np.ndarray | None
) -> tuple[Part, dict[str, np.ndarray]]:
    users, frozen = model.description["users"], model.arrays.get("frozen", {})
    graph = UserGraph(users, **model.arrays["graph"]) if "graph" in model.arrays else None
    authors = (graph or UserGraph.without_edges(users)).nodes_of(posts.authors)
    informed = authors != UNKNOWN_USER
    if "users" in frozen:
        informed &= frozen["users"][authors + RESERVED_ROWS].any(axis=1)
    if graph:
        informed |= np.append(graph.degrees, 0)[authors] > 0
    columns: dict[str, Any] = {"informed": informed}
    if not (how := model.description["contacts"]):

        def as_in_paper(batch: np.ndarray) -> Collated:
            rows, positions, edges = collate_authors(authors[batch], graph)
            count = len(edges.senders) if edges else 0
            return Collated({"users": rows}, {"authors": positions, "graph": edges}, count)

        return as_in_paper, columns
    if how["labels"]:
        if own_labels is None:
            width = model.description["architecture"]["classes"] + 1
            own_labels = frozen["history"][authors + RESERVED_ROWS, :width]
        columns = {"own_labels": own_labels, "informed": informed | own_labels.any(axis=1)}
    contacts = contacts_of(model)

    def sampled(batch: np.ndarray) -> Collated:
        users, remembered, near, far = sample_neighbourhoods(
            contacts, authors[batch], how["fanout"]
        )
        rows = {"users": table_rows(users)}
        if "history" in frozen:
            rows["history"] = table_rows(remembered)
        return Collated(rows, {"authors": near.positions[:, 0], "near": near, "far": far})

    return sampled, columns
