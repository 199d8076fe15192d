"""Trains a model again on a rewired graph, where it can still tell authors apart but no more."""

from dataclasses import replace
from typing import NamedTuple

from jaxsocial.data.reads import Reads
from jaxsocial.estimators.table import estimator_of, restore_model
from jaxsocial.graph.arcs import shuffled_onto
from jaxsocial.graph.rewiring import rewired, share_of_edges_kept
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.runtime.progress import Notes, log
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.steps import Store, digest_of
from jaxsocial.store.workdir import SCORED, Workdir
from jaxsocial.study.plan import StudyPlan
from jaxsocial.study.scoring import SeedPredictions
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

    def predictions(graph: UserGraph) -> SeedPredictions:
        if Reads.AUTHOR not in restore_model(workdir.load(name)).reads:
            return SeedPredictions.restore(workdir.load(name, SCORED))
        log.info("Training %s again, on a rewired graph, as a control", name)
        other = replace(corpus, graph=graph)
        if corpus.arc_weights is not None:
            other = replace(
                other, arc_weights=shuffled_onto(corpus.arc_weights, corpus.graph, graph, seed)
            )
        split = replace(data.split, digest=digest_of(data.split.digest, CONTROL, graph.neighbours))
        chosen = results["models"][name].get("chosen", {})
        settings = replace(config.models, tuning=SearchConfig()).replacing(chosen)
        runner = replace(context.runner, store=place.progress)
        own = replace(
            context, title=name, notes=Notes(quiet=True), runner=runner, study_runner=context.runner
        )
        model = estimator_of(name, settings).fit(other, split, own).model
        return SeedPredictions.of(model, other.posts(data.test.rows))

    def train() -> Checkpoint:
        graph = rewired(corpus.graph, seed)
        kept = Checkpoint({"edges_kept": share_of_edges_kept(corpus.graph, graph)}, {})
        return predictions(graph).checkpoint() | kept

    if "user_vectors" in config.flags_read_by([name]):
        context.notes.add(
            "The control also gives each user another's --user_vectors. So the verdict credits "
            "the network with whatever those vectors know, wherever they come from."
        )
    stored = Store(place.path).at(name, config.seeds).remember(train)
    return Control(SeedPredictions.restore(stored), stored.description["edges_kept"])
