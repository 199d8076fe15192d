"""From the rungs' predictions to the verdict, by paired permutation tests clustered by author."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from jaxsocial.estimators.table import AUTHOR, BEST, NETWORK, TEXT
from jaxsocial.evaluation.bootstrap import clusters_of, score_interval
from jaxsocial.evaluation.comparison import Gain, authors_needed
from jaxsocial.report.rungs import CONTROL
from jaxsocial.study.job import StudyJob
from jaxsocial.study.outcomes import Outcomes
from jaxsocial.study.rungs import own_models
from jaxsocial.study.verdict.baseline import BASELINE
from jaxsocial.study.verdict.caveats import caveats_on, is_barely_shuffled

LEAST_AUTHORS = 10
_SMALL_GAIN = 0.03  # an interval that ends below this is a useful bound
_LEAST_GAIN = 0.02  # that is worth finding


def judge(job: StudyJob, outcomes: Outcomes) -> dict[str, Any]:
    """Returns the `verdict`, `rungs` and `comparisons` of results.json's evidence."""
    if not (rungs := outcomes.rungs):
        return {"verdict": {"answer": "untested", "model": None}}
    metric, posts = outcomes.metric, outcomes.posts
    scores, comparisons = outcomes.scores_of(rungs), _comparisons(outcomes)
    below, authors = rungs.get(AUTHOR, rungs[TEXT]), len({*posts.authors})
    answer, decisive = _answer(comparisons, authors)
    added = [name for name in rungs[NETWORK].member_weights if name not in below.member_weights]
    own = (name for name in added if name in own_models(job, NETWORK))
    verdict = {
        "answer": answer,
        "model": BEST if added and BEST in job.records else next(own, None),
        "members": added,
        **scores,
        **comparisons[_rung_below(comparisons)]._asdict(),
    }
    if answer in ("no_gain", "not_the_network"):
        verdict |= {"against": decisive} | shortfall(comparisons[decisive], authors)
        if np.array_equal(rungs[NETWORK].answers, below.answers):
            verdict |= {"reason": "no_weight", "authors_needed": None}
        elif decisive == CONTROL and is_barely_shuffled(outcomes):
            verdict |= {"reason": "cannot_tell", "authors_needed": None}
    if outcomes.baseline:
        verdict |= outcomes.scores_of({BASELINE: outcomes.baseline})
    clusters = clusters_of(posts.authors.tolist())
    return {
        "verdict": verdict | {"caveats": caveats_on(job, outcomes)},
        "rungs": {
            name: {
                "score": scores[name],
                "interval": score_interval(metric, posts.labels, clusters, rung.answers),
                "weights": rung.member_weights,
            }
            for name, rung in rungs.items()
        },
        "comparisons": {name: gain._asdict() for name, gain in comparisons.items()},
    }


def awaits_control(outcomes: Outcomes) -> bool:
    return _answer(_comparisons(outcomes), len({*outcomes.posts.authors}))[0] == "uncontrolled"


def shortfall(gain: Gain, authors: int) -> dict[str, Any]:
    """Says what a gain that is not significant still shows: a bound, or how many authors would."""
    if gain.high <= _SMALL_GAIN and gain.low < gain.high:
        return {"reason": "bounded", "authors_needed": None}
    needed = max(authors_needed(gain, authors, _LEAST_GAIN), 2 * authors)
    return {"reason": "cannot_tell", "authors_needed": needed}


def _comparisons(outcomes: Outcomes) -> dict[str, Gain]:
    """Tests the network rung's gain over each other rung."""
    network = outcomes.rungs[NETWORK].answers
    others = {name: rung for name, rung in outcomes.rungs.items() if name != NETWORK}
    return {name: outcomes.gain(rung.answers, network) for name, rung in others.items()}


def _answer(comparisons: Mapping[str, Gain], authors: int) -> tuple[str, str]:
    """Returns the answer and the rung that decides it.

    All comparisons must pass (an intersection-union test), so none needs a stricter level.
    """
    if authors < LEAST_AUTHORS:
        return "too_few_authors", TEXT
    if comparisons[below := _rung_below(comparisons)].high < 0:
        return "hurts", below
    for rung in (below, *comparisons):
        if comparisons[rung].low <= 0:
            return "no_gain" if comparisons[TEXT].low <= 0 else "not_the_network", rung
    return "helps" if CONTROL in comparisons else "uncontrolled", below


def _rung_below(comparisons: Mapping[str, Gain]) -> str:
    return AUTHOR if AUTHOR in comparisons else TEXT
