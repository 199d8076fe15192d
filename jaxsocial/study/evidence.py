"""The `evidence` entry of results.json: does the network help, and how sure is that?"""

import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from jaxsocial.data.reads import Reads
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.estimators.table import BEST, BEST_TEXT, ESTIMATORS, estimator_of, text_alone
from jaxsocial.evaluation import bootstrap
from jaxsocial.evaluation.selection import best_on_validation
from jaxsocial.evaluation.significance import LEVEL
from jaxsocial.study.outcomes import Outcomes
from jaxsocial.study.scoring import SeedPredictions

LEAST_AUTHORS = 10
# Each model resamples its seeds from a stream of its own: its place here, or its name's checksum.
_STREAMS = (
    *("frequency", "linear", "ling", "random", "pv", "n2v", "swe", "brw", "gat"),
    *("control", BEST_TEXT, BEST),
)


def network_model(results: Mapping[str, Any]) -> str | None:
    """The verdict's model, which adds the graph to the text. No test score chooses it."""
    models, settings = results["models"], ModelsConfig().replacing(results["config"])
    reads = {name: estimator_of(name, settings).reads for name in ESTIMATORS if name in models}
    among = [
        n for n, one in reads.items() if Reads.GRAPH in one and one & (Reads.TEXT | Reads.RAW_TEXT)
    ]
    has_edges = results["data"]["graph"]["edges"]
    return best_on_validation(models, [BEST] if BEST in models else among) if has_edges else None


def weigh_evidence(outcomes: Outcomes, candidate: str | None) -> dict[str, Any]:
    metric, posts = outcomes.metric, outcomes.posts
    clusters = bootstrap.clusters_of(posts.authors.tolist())

    def resampled(predictions: SeedPredictions, name: str) -> np.ndarray:
        stream = _STREAMS.index(name) if name in _STREAMS else zlib.crc32(name.encode())
        return bootstrap.resampled_scores(
            metric, posts.labels, clusters, predictions.classes, stream
        )

    social = [
        name
        for name in outcomes.predictions
        if Reads.AUTHOR in estimator_of(name, ModelsConfig()).reads
    ]
    social = [name for name in social if text_alone(name) in outcomes.predictions]
    compared = {*social, *map(text_alone, social), *outcomes.controls}
    scores = {name: resampled(outcomes.predictions[name], name) for name in compared}
    gains = {
        name: bootstrap.gain_between(scores[name], scores[text_alone(name)])._asdict()
        for name in social
    }
    for name, p in bootstrap.holm({name: gain["p"] for name, gain in gains.items()}).items():
        gains[name]["p_holm"] = p
    controls = {
        name: bootstrap.gain_between(scores[name], resampled(predictions, "control"))._asdict()
        | {"test": [metric(posts.labels, run) for run in predictions.classes], "edges_kept": kept}
        for name, (predictions, kept) in outcomes.controls.items()
    }
    authors = int(clusters.max()) + 1
    answer = _answer(gains.get(candidate or ""), controls.get(candidate or ""), authors)
    return {
        "verdict": {"answer": answer, "model": candidate},
        "bootstrap": {"resamples": bootstrap.RESAMPLES, "authors": authors, "level": LEVEL},
        "gains": gains,
        "controls": controls,
        "authors": _by_acquaintance(outcomes),
        "false_positives": _false_positives(outcomes),
    }


def _answer(gain: Mapping | None, control: Mapping | None, authors: int) -> str:
    if gain is None:
        return "untested"
    if authors < LEAST_AUTHORS:
        return "too_few_authors"
    if gain["p_holm"] >= LEVEL:
        return "no_gain"
    if gain["gain"] < 0:
        return "hurts"
    if control is None:
        return "uncontrolled"
    return "helps" if control["p"] < LEVEL and control["gain"] > 0 else "not_the_network"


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
