"""Sets up and applies a classifier with any of the flags that go beyond the papers."""

from collections import Counter
from typing import Any

import numpy as np

from jaxsocial.nn.extended import ExtendedClassifier
from jaxsocial.nn.recipe import ENCODER, Recipe
from jaxsocial.nn.transformer import TransformerShape
from jaxsocial.pipeline.extended_batches import extended_chunks
from jaxsocial.pipeline.features import Features
from jaxsocial.pipeline.history import label_history, own_history, text_history
from jaxsocial.pipeline.inputs import Inputs, Posts
from jaxsocial.pipeline.trained import TrainedModel
from jaxsocial.pipeline.vectors import WORD_SCALE, Vectors, with_reserved_rows
from jaxsocial.training.problem import Batches, Problem, Table, predict
from jaxsocial.training.search import Cell

_MOST_TOPICS = 1000
_RATE, _AT_WIDTH = 1e-4, 384


def pose_extended(
    features: Features, cell: Cell, users: Vectors | None, attends: bool, reads_text: bool
) -> tuple[TrainedModel, Problem]:
    """The model, still without parameters, and what training it takes."""
    inputs, config, asked = features.inputs, features.config, features.config.extensions
    settings, seed = config.model.replacing(cell), config.corpus.data_seed
    topics = _usual_topics(inputs) if asked.topic else []
    architecture = {
        "classes": len(inputs.corpus.classes),
        "lstm_units": settings.lstm_units,
        "hidden_units": settings.classifier_units,
        "gat_units": settings.gat_units,
        "gat_heads": settings.gat_heads,
        "topics": len(topics),
        "dynamic": asked.contacts.gat_scoring == "v2",
        "post_query": asked.contacts.gat_query == "post",
        "fallback": asked.fallback,
    }
    description = {"architecture": architecture, "max_tokens": settings.max_tokens}
    model = TrainedModel(description | {"reads": "nothing", "topics": topics, "contacts": None}, {})
    model.description.update(users=list(users.names) if users else None, reads_topic=asked.topic)
    tables = _add_text(model, features) if reads_text else {}
    tables |= {"users": users.table} if users else {}
    tables |= _add_graph(model, features) if attends else {}
    model.arrays["frozen"] = {name: one.values for name, one in tables.items() if not one.trains}

    own_labels = own_history(inputs) if attends and asked.contacts.neighbour_labels else None
    batch_size, labels = config.training.replacing(cell).batch_size, inputs.labels("train")
    train = extended_chunks(model, inputs.posts("train"), batch_size, seed, own_labels)
    recipe, pretrained = Recipe(_class_weights(inputs) if asked.class_weights else ()), None
    if model.description["reads"] == "pieces":
        epochs = min(asked.finetuning.finetune_epochs, config.training.max_epochs)
        rate = _RATE * (_AT_WIDTH / max(features.pretrained.shape.width, _AT_WIDTH)) ** 1.5
        recipe = recipe._replace(
            encoder_rate=asked.finetuning.finetune_rate or rate,
            steps=epochs * len(train) * len(train[0].posts),
        )
        pretrained = {ENCODER: features.pretrained.params}
    return model, Problem(
        model=_module(model, recipe=recipe),
        tables=tables,
        train=Batches(train, labels),
        validation=Batches(
            extended_chunks(model, inputs.posts("validation")), inputs.labels("validation")
        ),
        metric=inputs.metric,
        order_seed=seed,
        pretrained=pretrained,
    )


def apply_extended(model: TrainedModel, posts: Posts, explained_places: int = 0) -> np.ndarray:
    """Probabilities or, as [seeds, posts, explained places], the attention on the contacts."""
    module, frozen = _module(model, explained_places=explained_places), model.arrays.get("frozen")
    return predict(module, model.arrays["params"], frozen or {}, extended_chunks(model, posts))


def _module(model: TrainedModel, **more: Any) -> ExtendedClassifier:
    if model.description["reads"] == "pieces":
        more["transformer"] = TransformerShape(*model.description["transformer"]["shape"])
    return ExtendedClassifier(**model.description["architecture"], **more)


def _add_text(model: TrainedModel, features: Features) -> dict[str, Table]:
    asked = features.config.extensions
    if not asked.text_encoder:
        words = features.words
        model.description.update(reads="words", vocabulary=list(words.names))
        if words.scaling:
            model.arrays["word_scaling"] = words.scaling._asdict()
        return {"words": words.table}
    pretrained = features.pretrained
    model.description["transformer"] = features.reader
    if asked.finetune:
        model.description["reads"] = "pieces"
        return {"pieces": Table(with_reserved_rows(pretrained.embeddings))}
    found = features.encode_splits()
    factor = WORD_SCALE / np.maximum(found.std(axis=0), 1e-4)
    model.description["reads"] = "features"
    model.arrays["feature_scaling"] = {"centre": found.mean(axis=0), "factor": factor}
    model.arrays["pretrained"] = {"pieces": pretrained.embeddings, "params": pretrained.params}
    return {}


def _add_graph(model: TrainedModel, features: Features) -> dict[str, Table]:
    inputs, asked = features.inputs, features.config.extensions
    graph, contacts = inputs.corpus.graph, asked.contacts
    model.arrays["graph"] = {"offsets": graph.offsets, "neighbours": graph.neighbours}
    if not asked.changes_attention:
        return {}
    model.description["contacts"] = {
        "fanout": list(contacts.fanout[: contacts.hops]),
        "labels": contacts.neighbour_labels,
        "texts": contacts.neighbour_texts,
        "weighted": asked.edge_weights,
        "directed": asked.directed,
    }
    if asked.edge_weights or asked.directed:
        model.arrays["ties"] = features.ties
    wanted = {label_history: contacts.neighbour_labels, text_history: contacts.neighbour_texts}
    columns = [history(inputs) for history, is_wanted in wanted.items() if is_wanted]
    return {"history": Table(with_reserved_rows(np.hstack(columns)))} if columns else {}


def _usual_topics(inputs: Inputs) -> list[str]:
    """None if most later topics are new, because a model would lean on what it then lacks."""
    if not inputs.has_familiar_topics:
        inputs.notes.add(
            "Warning: most validation posts have no topic of the training posts, so only a "
            "--text_encoder can use theirs, by reading its words."
        )
        return []
    counts = Counter(filter(None, inputs.posts("train").topics or ()))
    return sorted(topic for topic, _ in counts.most_common(_MOST_TOPICS))


def _class_weights(inputs: Inputs) -> tuple[float, ...]:
    counts = np.bincount(inputs.labels("train"), minlength=len(inputs.corpus.classes))
    return tuple((counts.sum() / np.count_nonzero(counts) / counts.clip(min=1)).tolist())
