"""The `evidence` entry of results.json: does the network help, and how sure is that?"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from jaxsocial.data.reads import Reads
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.estimators.table import AUTHOR, TEXT, estimator_of, text_alone
from jaxsocial.evaluation.comparison import SWAPS, gain_of, holm, units_of
from jaxsocial.evaluation.significance import LEVEL
from jaxsocial.report.rungs import ALL_TYPES, ALONE
from jaxsocial.study.judgement import judge
from jaxsocial.study.outcomes import Outcomes
from jaxsocial.study.scoring import SeedPredictions


def weigh_evidence(
    outcomes: Outcomes, results: Mapping[str, Any], model: str | None
) -> dict[str, Any]:
    metric, posts, control = outcomes.metric, outcomes.posts, outcomes.control
    units = units_of(posts.authors.tolist())

    def gain(first: SeedPredictions, second: SeedPredictions) -> dict[str, float]:
        return gain_of(metric, posts.labels, units, first.classes, second.classes)._asdict()

    models = outcomes.predictions
    social = [name for name in models if Reads.AUTHOR in estimator_of(name, ModelsConfig()).reads]
    gains = {n: gain(models[text_alone(n)], models[n]) for n in social if text_alone(n) in models}
    for name, p in holm({name: one["p"] for name, one in gains.items()}).items():
        gains[name]["p_holm"] = p
    controls = {
        name: gain(rewired, models[name])
        | {"test": [metric(posts.labels, run) for run in rewired.classes]}
        | {"edges_kept": control.edges_kept}
        for name, rewired in (control.models.items() if control else ())
        if control
    }
    return {
        **judge(outcomes, results, model),
        "bootstrap": {"resamples": SWAPS, "authors": int(units.max()) + 1, "level": LEVEL},
        "gains": gains,
        "controls": controls,
        "edge_types": _by_type(outcomes, units),
        "authors": _by_acquaintance(outcomes),
        "false_positives": _false_positives(outcomes),
    }


def _by_type(outcomes: Outcomes, units: np.ndarray) -> dict[str, Any]:
    """What each type gains alone over the rung below, and what all gain over the others."""
    found: dict[str, Any] = {}
    metric, labels = outcomes.metric, outcomes.posts.labels
    for (how, name), pool in outcomes.by_type.items():
        if how != ALL_TYPES:
            below = outcomes.rungs.get(AUTHOR, outcomes.rungs[TEXT])
            every = outcomes.by_type[ALL_TYPES, ""]
            first, second = (below, pool) if how == ALONE else (pool, every)
            gain = gain_of(metric, labels, units, first.predictions, second.predictions)
            score = metric(labels, pool.predictions)
            found.setdefault(name, {})[how] = {"score": score, **gain._asdict()}
    return found


def _by_acquaintance(outcomes: Outcomes) -> dict[str, Any]:
    posts = outcomes.posts
    unsigned = np.array([author is None for author in posts.authors])
    groups = {"seen": posts.seen, "unseen": ~posts.seen & ~unsigned, "unknown": unsigned}
    return {
        group: {
            "posts": int(chosen.sum()),
            "test": {
                name: [outcomes.metric(posts.labels[chosen], run) for run in one.classes[:, chosen]]
                for name, one in outcomes.predictions.items()
            },
        }
        for group, chosen in groups.items()
        if chosen.any()
    }


def _false_positives(outcomes: Outcomes) -> dict[str, Any]:
    """Among harmless posts, by whether a contact of the author wrote a harmful one."""
    flagged, posts = outcomes.metric.flagged_class, outcomes.posts
    if flagged is None or not posts.degrees.any():
        return {}
    harmless = posts.labels != flagged
    groups = {"with": harmless & posts.near_harm, "without": harmless & ~posts.near_harm}
    return {"class": outcomes.metric.classes[flagged]} | {
        group: {
            "posts": int(chosen.sum()),
            "rate": {
                name: float(np.mean(one.classes[:, chosen] == flagged)) if chosen.any() else None
                for name, one in outcomes.predictions.items()
            },
        }
        for group, chosen in groups.items()
    }
