"""Which types of edge carry the gain: the network rung with each type alone, and without it."""

from collections.abc import Set
from typing import Any

import numpy as np

from jaxsocial.estimators.table import AUTHOR, COLLECTIVE, NETWORK, TEXT
from jaxsocial.report.rungs import ALONE, WITHOUT
from jaxsocial.study.outcomes import Outcomes
from jaxsocial.study.rungs import Ensemble
from jaxsocial.study.scoring import Predictions, remembered

# Each type is fitted twice, and these are the models that are quick enough for that.
_MODELS = "contacts", "spectrum", "propagation", COLLECTIVE
_ALL_TYPES = "all", ""


def answers_by_edge_type(ensemble: Ensemble) -> dict[tuple[str, str], np.ndarray]:
    job, network = ensemble.job, ensemble.job.data.dataset.network
    names = ensemble.members[NETWORK].keys() & _MODELS
    if len(types := network.graph.types) < 2 or not names:
        return {}

    def answers(kept: Set[str]) -> np.ndarray:
        def predict() -> dict[str, Predictions]:
            narrower = network.of_types(kept)
            return {NETWORK: ensemble.refit_network(names, job.context.unsaved(), {}, narrower)}

        place = job.workdir.progress.at("rungs").at("types", ensemble.digest, sorted(kept))
        return remembered(place, predict)[NETWORK].answers

    tried = {_ALL_TYPES: answers({*types})}
    for name in types:
        tried |= {(ALONE, name): answers({name}), (WITHOUT, name): answers({*types} - {name})}
    return tried


def describe_edge_types(outcomes: Outcomes) -> dict[str, Any]:
    """Gives what each type gains alone over the rung below, and what it adds to the others."""
    table: dict[str, Any] = {}
    for (how, name), answers in outcomes.by_type.items():
        if how == ALONE:
            gain = outcomes.gain(outcomes.rungs.get(AUTHOR, outcomes.rungs[TEXT]).answers, answers)
        elif how == WITHOUT:
            gain = outcomes.gain(answers, outcomes.by_type[_ALL_TYPES])
        else:
            continue
        score = outcomes.metric(outcomes.posts.labels, answers)
        table.setdefault(name, {})[how] = {"score": score, **gain._asdict()}
    return table
