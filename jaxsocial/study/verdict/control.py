"""The control: the network rung on a rewired graph, which can tell authors apart but no more."""

from dataclasses import replace

import numpy as np

from jaxsocial.data.dataset import Arrival, Network
from jaxsocial.estimators.ensemble.candidates import fit_alone
from jaxsocial.estimators.estimator import Fit
from jaxsocial.estimators.table import BEST, NETWORK, estimator_of
from jaxsocial.graph.arcs import shuffled_onto
from jaxsocial.graph.rewiring import rewired, share_of_edges_kept
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.report.rungs import CONTROL
from jaxsocial.runtime.progress import Notes, log
from jaxsocial.store.steps import Store, digest_of
from jaxsocial.store.workdir import PROGRESS
from jaxsocial.study.outcomes import Outcomes
from jaxsocial.study.rungs import Ensemble, own_models
from jaxsocial.study.scoring import Predictions, predict_test, remembered
from jaxsocial.training.config import SearchConfig


def with_control(ensemble: Ensemble, outcomes: Outcomes, focus: str) -> Outcomes:
    """Adds the control. Of the job's own models, it trains the `focus` and those with a weight."""
    job, store = ensemble.job, Store(ensemble.job.workdir.path / CONTROL)
    real = job.data.dataset.network
    network = _rewired(real, job.context.data_seed)
    weighted = outcomes.rungs[NETWORK].member_weights
    names = [name for name in own_models(job, NETWORK) if name == focus or name in weighted]
    candidates = [candidate for candidate in ensemble.candidates if candidate.rung == NETWORK]
    quiet = replace(job.context, notes=Notes(quiet=True))

    def fit_again(name: str) -> Fit:
        """Fits a model with its seeds, and with the settings that its search chose."""
        settings = replace(job.config.models, tuning=SearchConfig())
        estimator = estimator_of(name, settings.replacing(job.records[name].chosen or {}))
        corpus = replace(job.data.corpus_on(network), is_rewired=True)
        digest = digest_of(job.data.split.digest, CONTROL, network.graph.neighbours)
        context = replace(quiet, runner=replace(quiet.runner, store=store.at(PROGRESS)))
        split = replace(job.data.split, digest=digest)
        model, held_out, record = fit_alone(estimator, corpus, split, context)
        return ensemble.member(model, np.exp(held_out.log_probabilities), record)

    def predict() -> dict[str, Predictions]:
        log.info("The control: the network's models again, on a rewired graph")
        fits = {name: fit_again(name) for name in names}
        models = {name: predict_test(fit.model, job, network) for name, fit in fits.items()}
        return models | {CONTROL: ensemble.on_network(network, candidates, quiet, fits)}

    key = ensemble.digest, names, job.config.seeds, [one.description() for one in candidates]
    controls = remembered(store.at("test", *key), predict)
    rung = controls.pop(CONTROL)
    if focus == BEST and not outcomes.baseline:
        controls[BEST] = rung.for_seeds(job.context.seeds)
    return outcomes._replace(
        rungs={**outcomes.rungs, CONTROL: rung},
        controls=controls,
        edges_kept=share_of_edges_kept(real.graph, network.graph),
    )


def _rewired(network: Network, seed: int) -> Network:
    def of(real: Network | Arrival) -> tuple[UserGraph, np.ndarray | None]:
        graph, weights = rewired(real.graph, seed), real.arc_weights
        return graph, None if weights is None else shuffled_onto(weights, real.graph, graph, seed)

    return Network(*of(network), [Arrival(later.posts, *of(later)) for later in network.arrivals])
