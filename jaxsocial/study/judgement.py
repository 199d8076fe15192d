"""From the rungs' predictions to the verdict."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from jaxsocial.estimators.table import AUTHOR, NETWORK, TEXT
from jaxsocial.evaluation.bootstrap import clusters_of, score_interval
from jaxsocial.evaluation.comparison import Gain, authors_needed, gain_of, units_of
from jaxsocial.report.rungs import CONTROL
from jaxsocial.study.baseline import BASELINE
from jaxsocial.study.caveats import caveats_on, is_barely_rewired
from jaxsocial.study.outcomes import Outcomes
from jaxsocial.study.scoring import Pooled

LEAST_AUTHORS = 10
# An interval that ends below the first is a useful bound. The second is the least gain of note.
_SMALL_GAIN, _LEAST_GAIN = 0.03, 0.02


def judge(outcomes: Outcomes, results: Mapping[str, Any], model: str | None) -> dict[str, Any]:
    """The `verdict`, `rungs` and `comparisons` of results.json's evidence."""
    if not outcomes.rungs:
        return {"verdict": {"answer": "untested", "model": model}}
    metric, posts, comparisons = outcomes.metric, outcomes.posts, _comparisons(outcomes)
    authors, rungs = len({*posts.authors}), _with_control(outcomes)
    scores = {name: metric(posts.labels, one.predictions) for name, one in rungs.items()}
    answer, decisive = _answer(comparisons, authors)
    verdict = {"answer": answer, "model": model, **scores, **comparisons[TEXT]._asdict()}
    if answer in ("no_gain", "not_the_network"):
        verdict |= {"against": decisive} | shortfall(comparisons[decisive], authors)
        if np.array_equal(rungs[NETWORK].predictions, rungs.get(AUTHOR, rungs[TEXT]).predictions):
            verdict |= {"reason": "no_weight", "authors_needed": None}
        elif decisive == CONTROL and is_barely_rewired(outcomes):
            verdict |= {"reason": "cannot_tell", "authors_needed": None}
    if outcomes.baseline:
        verdict[BASELINE] = metric(posts.labels, outcomes.baseline.ensemble_classes)
    clusters = clusters_of(posts.authors.tolist())
    return {
        "verdict": verdict | {"caveats": caveats_on(outcomes, results, verdict)},
        "rungs": {
            name: {
                "score": scores[name],
                "interval": score_interval(metric, posts.labels, clusters, one.predictions),
                "weights": dict(sorted(one.weights.items(), key=lambda pair: -pair[1])),
            }
            for name, one in rungs.items()
        },
        "comparisons": {name: gain._asdict() for name, gain in comparisons.items()},
    }


def awaits_control(outcomes: Outcomes) -> bool:
    authors = len({*outcomes.posts.authors})
    return _answer(_comparisons(outcomes), authors)[0] == "uncontrolled"


def shortfall(gain: Gain, authors: int) -> dict[str, Any]:
    """What a gain that is not significant still shows."""
    if gain.high <= _SMALL_GAIN and gain.low < gain.high:
        return {"reason": "bounded", "authors_needed": None}
    needed = max(authors_needed(gain, authors, _LEAST_GAIN), 2 * authors)
    return {"reason": "cannot_tell", "authors_needed": needed}


def _with_control(outcomes: Outcomes) -> dict[str, Pooled]:
    return {**outcomes.rungs, **({CONTROL: outcomes.control.rung} if outcomes.control else {})}


def _comparisons(outcomes: Outcomes) -> dict[str, Gain]:
    """The network rung's gain over each other one."""
    posts, rungs = outcomes.posts, _with_control(outcomes)
    units, network = units_of(posts.authors.tolist()), rungs.pop(NETWORK).predictions
    return {
        name: gain_of(outcomes.metric, posts.labels, units, one.predictions, network)
        for name, one in rungs.items()
    }


def _answer(comparisons: Mapping[str, Gain], authors: int) -> tuple[str, str]:
    """With the rung that decides it. All comparisons must pass, so none needs a stricter level."""
    if authors < LEAST_AUTHORS:
        return "too_few_authors", TEXT
    if comparisons[below := AUTHOR if AUTHOR in comparisons else TEXT].high < 0:
        return "hurts", below
    for rung, gain in comparisons.items():
        if gain.low <= 0:
            return "no_gain" if rung == TEXT else "not_the_network", rung
    return "helps" if CONTROL in comparisons else "uncontrolled", TEXT
