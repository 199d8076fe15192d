"""Trains a model again on a rewired graph, where it can still tell authors apart but no more."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from jaxsocial.config.extensions import BEST
from jaxsocial.graph.arcs import shuffled_onto
from jaxsocial.graph.rewiring import rewired, share_of_edges_kept
from jaxsocial.pipeline.encoders import ENCODERS, probabilities
from jaxsocial.pipeline.features import Features
from jaxsocial.pipeline.inputs import Inputs
from jaxsocial.pipeline.scored import Guesses, deciding_entries
from jaxsocial.runtime.progress import Notes, log
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.steps import Store, digest_of
from jaxsocial.training.config import SearchConfig

CONTROL = "control"


class Control(NamedTuple):
    guesses: Guesses
    edges_kept: float


def control_of(name: str, record: Mapping[str, Any], features: Features) -> Control:
    """With the seeds of the model that `record` describes, and the settings that it chose."""
    config, inputs, cell = features.config, features.inputs, record.get("chosen", {})
    workdir = replace(features.workdir, path=features.workdir.path / CONTROL)

    def tested(model: Checkpoint, on: Inputs, facts: dict[str, Any]) -> Checkpoint:
        test = probabilities(model, on.posts("test"))
        return Checkpoint(deciding_entries(model.description) | facts, {"test": test})

    def train() -> Checkpoint:
        graph = rewired(inputs.corpus.graph, config.corpus.data_seed)
        kept = {"edges_kept": share_of_edges_kept(inputs.corpus.graph, graph)}
        if name == BEST and not any(one["is_social"] for one in _picked(record)):
            model = features.workdir.load_model(name)  # it reads no graph
            return tested(model, inputs, kept)
        log.info("Training %s again, on a rewired graph, as a control", name)
        if (ties := inputs.corpus.ties) is not None:
            ties = shuffled_onto(ties, inputs.corpus.graph, graph, config.corpus.data_seed)
        corpus = replace(inputs.corpus, graph=graph, ties=ties)
        vars(corpus)["digest"] = digest_of(inputs.corpus.digest, CONTROL, graph.neighbours)
        other = replace(inputs, corpus=corpus, notes=Notes(quiet=True))
        vars(other)["documents"] = inputs.documents
        settled = replace(
            config,
            tuning=SearchConfig(),
            training=config.training.replacing(cell),
            model=config.model.replacing(cell),
        )
        model = ENCODERS[name].fit(Features(other, settled, workdir, original=features)).model
        model.description["encoder"] = name
        return tested(model, other, kept)

    description, arrays = Store(workdir.path).at(name, config.seeds).remember(train)
    return Control(Guesses.of(description, arrays["test"]), description["edges_kept"])


def _picked(record: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    return [record["candidates"][name] for name in record["picked"]]
