"""--learning_curve: the rungs' test scores if only some of the authors had been labelled."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from jaxsocial.estimators.ensemble.candidates import fit_candidates, quick_candidates
from jaxsocial.estimators.ensemble.folds import FoldedSplit
from jaxsocial.estimators.ensemble.rungs import fit_rungs, with_pooling_members
from jaxsocial.estimators.ensemble.text_answers import predict_timelines
from jaxsocial.estimators.table import NETWORK, TEXT
from jaxsocial.evaluation.bootstrap import clusters_of, resampled_scores
from jaxsocial.evaluation.significance import LEVEL
from jaxsocial.runtime.progress import progress_bar
from jaxsocial.study.job import StudyJob
from jaxsocial.study.outcomes import Outcomes
from jaxsocial.study.scoring import Predictions, predict_test, remembered

_SHARES = 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1
_DRAWS, _LEAST_POSTS = 3, 30
_QUANTILES = LEVEL / 2, 1 - LEVEL / 2


def with_learning_curve(job: StudyJob, outcomes: Outcomes) -> Outcomes:
    """Fits the quick models' rungs on shares of the authors. A draw's larger shares nest."""
    corpus, store = job.data.corpus, job.workdir.progress.at("learning_curve")
    split = FoldedSplit.of(corpus, job.data.split, job.context)
    candidates = quick_candidates(corpus, split)

    def predict(is_kept: np.ndarray) -> dict[str, Predictions]:
        fewer = split.among(is_kept)
        members = fit_candidates(
            candidates, job.config.models, corpus, fewer, job.context.unsaved()
        )
        members, _ = with_pooling_members(members, corpus, fewer, predict_timelines(corpus, fewer))
        rungs = fit_rungs(members, corpus, fewer)
        return {name: predict_test(rung.model, job) for name, rung in rungs.items()}

    rng, authors = np.random.default_rng(job.context.data_seed), split.authors.max() + 1
    ranks = [rng.permutation(authors)[split.authors] for _ in range(_DRAWS)]
    curve: dict[tuple[float, str, int], np.ndarray] = {}
    labels = {}
    for share in progress_bar("learning curve", len(_SHARES), "share", _SHARES):
        draws = [rank < share * authors for rank in ranks[: 1 if share == 1 else None]]
        draws = [is_kept for is_kept in draws if len(np.unique(split.labels[is_kept])) > 1]
        if share == 1 or (draws and min(map(np.sum, draws)) >= _LEAST_POSTS):
            labels[share] = float(np.mean([is_kept.sum() for is_kept in draws]))
            for draw, is_kept in enumerate(draws):
                rungs = remembered(store.at("rungs", is_kept), partial(predict, is_kept))
                curve |= {(share, rung, draw): own.answers for rung, own in rungs.items()}
    return outcomes._replace(curve=curve, curve_labels=labels)


def describe_curve(outcomes: Outcomes) -> dict[str, Any]:
    """Scores the curve. An interval covers the choice of test authors, and of labelled ones."""
    metric, labels = outcomes.metric, outcomes.posts.labels
    clusters = clusters_of(list(outcomes.posts.authors))
    draws_of: dict[tuple[float, str], list[np.ndarray]] = {}
    for (share, rung, _), answers in outcomes.curve.items():
        draws_of.setdefault((share, rung), []).append(answers)
    rungs: dict[str, dict[str, list[float]]] = {}
    resampled: dict[str, list[np.ndarray]] = {}
    for (_, rung), draws in draws_of.items():
        scores = np.stack([resampled_scores(metric, labels, clusters, draw) for draw in draws])
        resampled.setdefault(rung, []).append(scores.mean(axis=0))
        point = np.mean([metric(labels, draw) for draw in draws]), *np.quantile(scores, _QUANTILES)
        for key, value in zip(("score", "low", "high"), point, strict=True):
            rungs.setdefault(rung, {}).setdefault(key, []).append(float(value))
    counts = [round(count) for count in outcomes.curve_labels.values()]
    curve: dict[str, Any] = {"authors": [*outcomes.curve_labels], "labels": counts, "rungs": rungs}
    if len(counts) > 1:
        top = [*rungs][-1]
        before, last = rungs[top]["score"][-2:]
        low, high = np.quantile(resampled[top][-1] - resampled[top][-2], _QUANTILES)
        curve["last_step"] = {"rung": top, "gain": last - before, "low": low, "high": high}
    if NETWORK in rungs:
        goal = rungs[TEXT]["score"][-1]
        curve["network_needs"] = _labels_to_reach(goal, counts, rungs[NETWORK]["score"])
    return curve


def _labels_to_reach(goal: float, counts: Sequence[int], scores: Sequence[float]) -> int | None:
    """Finds the count from which scores stay at the `goal`, interpolating in log(count)."""
    if not (below := [number for number, score in enumerate(scores) if score < goal]):
        return counts[0]
    if (last := below[-1]) == len(scores) - 1:
        return None
    step = slice(last, last + 2)
    return round(np.exp(np.interp(goal, scores[step], np.log(counts[step]))))
