"""The network rung again on a rewired graph, where it can still tell authors apart but no more."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.data.dataset import Arrival, Network
from jaxsocial.data.reads import Reads
from jaxsocial.estimators.estimator import BUDGET, FAILED_DOWNLOAD, OUT_OF_FOLD
from jaxsocial.estimators.table import NETWORK, estimator_of, restore_model
from jaxsocial.graph.arcs import shuffled_onto
from jaxsocial.graph.rewiring import rewired, share_of_edges_kept
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.report.rungs import CONTROL
from jaxsocial.runtime.progress import Notes, log
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.steps import Store, digest_of
from jaxsocial.store.workdir import SCORED, Workdir
from jaxsocial.study.plan import StudyPlan
from jaxsocial.study.rungs import Ladder, rung_of
from jaxsocial.study.scoring import Pooled, SeedPredictions, predict_held_out
from jaxsocial.training.config import SearchConfig
from jaxsocial.training.context import Context


class Control(NamedTuple):
    rung: Pooled
    models: Mapping[str, SeedPredictions]
    edges_kept: float


def control_of(
    ladder: Ladder, rungs: Mapping[str, Pooled], candidate: str, plan: StudyPlan, context: Context
) -> Control:
    """Of the job's own models, those train again that have a weight, and the `candidate`."""
    real, settings = plan.data.dataset.network, plan.config.models
    network, has_edges = _rewired(real, context.data_seed), bool(real.graph.edge_count)
    models = {
        name: _trained_again(name, network, plan, context)
        for name in ladder.models
        if name in (candidate, *rungs[NETWORK].weights)
        and rung_of(name, settings, has_edges) == NETWORK
    }
    kept = share_of_edges_kept(real.graph, network.graph)
    return Control(ladder.network_rung(models, network), models, kept)


def _rewired(network: Network, seed: int) -> Network:
    def of(real: Network | Arrival) -> tuple[UserGraph, np.ndarray | None]:
        graph, weights = rewired(real.graph, seed), real.arc_weights
        return graph, None if weights is None else shuffled_onto(weights, real.graph, graph, seed)

    return Network(*of(network), [Arrival(one.posts, *of(one)) for one in network.arrivals])


def _trained_again(
    name: str, network: Network, plan: StudyPlan, context: Context
) -> SeedPredictions:
    """With the finished model's seeds, and the settings that its search chose."""
    config, data, workdir, _, results = plan
    place, record = Workdir(workdir.path / CONTROL), results["models"][name]

    def train() -> Checkpoint:
        if Reads.AUTHOR not in restore_model(workdir.load(name)).reads:
            return SeedPredictions.restore(workdir.load(name, SCORED)).checkpoint()
        log.info("Training %s again, on a rewired graph, as a control", name)
        corpus = replace(data.corpus, graph=network.graph, arc_weights=network.arc_weights)
        digest = digest_of(data.split.digest, CONTROL, network.graph.neighbours)
        settings = replace(config.models, tuning=SearchConfig()).replacing(record.get("chosen", {}))
        runner = replace(context.runner, store=place.progress)
        own = replace(
            context, title=name, notes=Notes(quiet=True), runner=runner, study_runner=context.runner
        )
        model = (
            estimator_of(name, settings).fit(corpus, replace(data.split, digest=digest), own).model
        )
        return predict_held_out(model, corpus, data, network).checkpoint()

    members: list[Any] = sorted(record["candidates"]) if record.get(FAILED_DOWNLOAD) else []
    members += [record[BUDGET]] if record.get(OUT_OF_FOLD) and BUDGET in record else []
    return SeedPredictions.restore(
        Store(place.path).at(name, config.seeds, members).remember(train)
    )
