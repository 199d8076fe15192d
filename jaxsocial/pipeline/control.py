"""Trains a model again on a rewired graph, where it can still tell authors apart but no more."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from jaxsocial.config.jobs import SearchConfig
from jaxsocial.graph.rewiring import rewired, share_of_edges_kept
from jaxsocial.pipeline.encoders import ENCODERS, probabilities
from jaxsocial.pipeline.features import Features
from jaxsocial.pipeline.scored import Guesses
from jaxsocial.runtime.checkpoints import Checkpoint
from jaxsocial.runtime.progress import Notes, log
from jaxsocial.runtime.store import Store, digest_of

CONTROL = "control"


class Control(NamedTuple):
    guesses: Guesses
    edges_kept: float


def control_of(name: str, record: Mapping[str, Any], features: Features) -> Control:
    """With the seeds of the model that `record` describes, and the settings that it chose."""
    config, inputs, cell = features.config, features.inputs, record.get("chosen", {})
    workdir = replace(features.workdir, path=features.workdir.path / CONTROL)

    def train() -> Checkpoint:
        log.info("Training %s again, on a rewired graph, as a control", name)
        graph = rewired(inputs.corpus.graph, config.corpus.data_seed)
        corpus = replace(inputs.corpus, graph=graph)
        vars(corpus)["digest"] = digest_of(inputs.corpus.digest, CONTROL, graph.neighbours)
        other = replace(inputs, corpus=corpus, notes=Notes(quiet=True))
        vars(other)["documents"] = inputs.documents
        settled = replace(
            config,
            tuning=SearchConfig(),
            training=config.training.replacing(cell),
            model=config.model.replacing(cell),
        )
        model = ENCODERS[name].fit(Features(other, settled, workdir)).model
        model.description["encoder"] = name
        kept = share_of_edges_kept(inputs.corpus.graph, graph)
        test = probabilities(model, other.posts("test"))
        return Checkpoint({"seeds": model.description["seeds"], "edges_kept": kept}, {"test": test})

    description, arrays = Store(workdir.path).at(name, config.seeds).remember(train)
    return Control(Guesses(description["seeds"], arrays["test"]), description["edges_kept"])
