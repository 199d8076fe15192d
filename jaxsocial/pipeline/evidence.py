"""The `evidence` entry of results.json: does the network help, and how sure is that?"""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

import numpy as np

from jaxsocial.config.extensions import BEST, BEST_TEXT, text_alone
from jaxsocial.config.jobs import ENCODERS
from jaxsocial.evaluation import bootstrap
from jaxsocial.evaluation.significance import LEVEL, present
from jaxsocial.pipeline.scored import Guesses
from jaxsocial.pipeline.tested import Tested

WITHOUT_AUTHORS = ("frequency", "linear", "ling", BEST_TEXT)
WITH_NETWORK = ("n2v", "swe", "brw", "gat", BEST)
LEAST_AUTHORS = 10
# Each resamples its seeds from a stream of its own.
_STREAMS = (*ENCODERS, "control", BEST_TEXT, BEST)


def best_on_validation(models: Mapping[str, Any], among: tuple[str, ...]) -> str | None:
    """In a tie, the later row of Table 2."""
    names = [name for name in reversed(among) if name in models]
    return max(names, key=lambda n: fmean(present(models[n]["validation"])), default=None)


def network_model(results: Mapping[str, Any]) -> str | None:
    """The one that the verdict is about. The test split does not choose it."""
    models, has_edges = results["models"], results["data"]["graph"]["edges"]
    among = (BEST,) if BEST in models else WITH_NETWORK
    return best_on_validation(models, among) if has_edges else None


def weigh_evidence(tested: Tested, candidate: str | None) -> dict[str, Any]:
    metric, posts = tested.metric, tested.posts
    clusters = bootstrap.clusters_of(posts.authors.tolist())

    def resampled(guesses: Guesses, name: str) -> np.ndarray:
        stream = _STREAMS.index(name)
        return bootstrap.resampled_scores(metric, posts.labels, clusters, guesses.classes, stream)

    social = [name for name in tested.guesses if name not in WITHOUT_AUTHORS]
    social = [name for name in social if text_alone(name) in tested.guesses]
    compared = {*social, *map(text_alone, social), *tested.controls}
    scores = {name: resampled(tested.guesses[name], name) for name in compared}
    gains = {
        name: bootstrap.gain_between(scores[name], scores[text_alone(name)])._asdict()
        for name in social
    }
    for name, p in bootstrap.holm({name: gain["p"] for name, gain in gains.items()}).items():
        gains[name]["p_holm"] = p
    controls = {
        name: bootstrap.gain_between(scores[name], resampled(guesses, "control"))._asdict()
        | {"test": [metric(posts.labels, run) for run in guesses.classes], "edges_kept": kept}
        for name, (guesses, kept) in tested.controls.items()
    }
    authors = int(clusters.max()) + 1
    answer = _answer(gains.get(candidate or ""), controls.get(candidate or ""), authors)
    return {
        "verdict": {"answer": answer, "model": candidate},
        "bootstrap": {"resamples": bootstrap.RESAMPLES, "authors": authors, "level": LEVEL},
        "gains": gains,
        "controls": controls,
        "authors": _by_acquaintance(tested),
        "false_positives": _false_positives(tested),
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


def _by_acquaintance(tested: Tested) -> dict[str, Any]:
    posts = tested.posts
    unsigned = np.array([author is None for author in posts.authors])
    groups = {"seen": posts.seen, "unseen": ~posts.seen & ~unsigned, "unknown": unsigned}
    return {
        group: {
            "posts": int(chosen.sum()),
            "test": {
                name: [tested.metric(posts.labels[chosen], run) for run in one.classes[:, chosen]]
                for name, one in tested.guesses.items()
            },
        }
        for group, chosen in groups.items()
        if chosen.any()
    }


def _false_positives(tested: Tested) -> dict[str, Any]:
    """Among harmless posts, by whether a contact of the author wrote a harmful one."""
    flagged, posts = tested.metric.flagged_class, tested.posts
    if flagged is None or not posts.degrees.any():
        return {}
    harmless = posts.labels != flagged
    groups = {"with": harmless & posts.near_harm, "without": harmless & ~posts.near_harm}
    return {"class": tested.metric.classes[flagged]} | {
        group: {
            "posts": int(chosen.sum()),
            "rate": {
                name: float(np.mean(one.classes[:, chosen] == flagged)) if chosen.any() else None
                for name, one in tested.guesses.items()
            },
        }
        for group, chosen in groups.items()
    }
