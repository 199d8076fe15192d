"""Trains a model again on a rewired graph, where it can still tell authors apart but no more."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.data.dataset import Arrival
from jaxsocial.data.reads import Reads
from jaxsocial.estimators.estimator import FAILED_DOWNLOAD
from jaxsocial.estimators.table import estimator_of, restore_model
from jaxsocial.graph.arcs import shuffled_onto
from jaxsocial.graph.rewiring import rewired, share_of_edges_kept
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.runtime.progress import Notes, log
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.steps import Store, digest_of
from jaxsocial.store.workdir import SCORED, Workdir
from jaxsocial.study.plan import StudyPlan
from jaxsocial.study.scoring import SeedPredictions, predict_test
from jaxsocial.training.config import SearchConfig
from jaxsocial.training.context import Context

CONTROL = "control"


class Control(NamedTuple):
    predictions: SeedPredictions
    edges_kept: float


def control_of(name: str, plan: StudyPlan, context: Context) -> Control:
    """With the finished model's seeds, and the settings that its search chose."""
    config, data, workdir, _, results = plan
    corpus, seed, place = data.corpus, context.data_seed, Workdir(workdir.path / CONTROL)

    def weights_on(graph: UserGraph, real: Corpus | Arrival) -> np.ndarray | None:
        weights = real.arc_weights
        return None if weights is None else shuffled_onto(weights, real.graph, graph, seed)

    def predictions(graph: UserGraph) -> SeedPredictions:
        if Reads.AUTHOR not in restore_model(workdir.load(name)).reads:
            return SeedPredictions.restore(workdir.load(name, SCORED))
        log.info("Training %s again, on a rewired graph, as a control", name)
        other = replace(corpus, graph=graph, arc_weights=weights_on(graph, corpus))
        split = replace(data.split, digest=digest_of(data.split.digest, CONTROL, graph.neighbours))
        chosen = results["models"][name].get("chosen", {})
        settings = replace(config.models, tuning=SearchConfig()).replacing(chosen)
        runner = replace(context.runner, store=place.progress)
        own = replace(
            context, title=name, notes=Notes(quiet=True), runner=runner, study_runner=context.runner
        )
        model = estimator_of(name, settings).fit(other, split, own).model
        arrivals = [
            Arrival(one.posts, later := rewired(one.graph, seed), weights_on(later, one))
            for one in data.dataset.network.arrivals
        ]
        return predict_test(model, other, data.test.rows, arrivals)

    def train() -> Checkpoint:
        graph = rewired(corpus.graph, seed)
        kept = Checkpoint({"edges_kept": share_of_edges_kept(corpus.graph, graph)}, {})
        return predictions(graph).checkpoint() | kept

    if "user_vectors" in config.flags_read_by([name]):
        context.notes.add(
            "The control also gives each user another's --user_vectors. So the verdict credits "
            "the network with whatever those vectors know, wherever they come from."
        )
    record = results["models"][name]
    members = [record["candidates"]] if record.get(FAILED_DOWNLOAD) else []
    stored = Store(place.path).at(name, config.seeds, *map(sorted, members)).remember(train)
    return Control(SeedPredictions.restore(stored), stored.description["edges_kept"])
