"""--learning_curve: the rungs' test scores if only some of the authors had been labelled."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.data.corpus import Corpus
from jaxsocial.estimators.best.contest import pools_of
from jaxsocial.estimators.config import ModelsConfig
from jaxsocial.estimators.pool import PoolModel
from jaxsocial.estimators.stacking.candidates import Candidate, quick_candidates
from jaxsocial.estimators.stacking.folds import Labelled
from jaxsocial.estimators.stacking.stack import decided
from jaxsocial.estimators.table import NETWORK, RUNGS, TEXT
from jaxsocial.evaluation.bootstrap import clusters_of, resampled_scores
from jaxsocial.evaluation.significance import LEVEL
from jaxsocial.runtime.progress import Notes, progress_bar
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.study.data import StudyData
from jaxsocial.study.outcomes import Outcomes
from jaxsocial.study.scoring import predict_test
from jaxsocial.training.context import Context

_SHARES, _DRAWS, _LEAST_POSTS = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1), 3, 30


class Point(NamedTuple):
    labels: float  # the mean over draws
    predictions: Mapping[str, np.ndarray]  # by rung, as [draws, test posts]


Curve = Mapping[float, Point]


def curve_of(data: StudyData, settings: ModelsConfig, context: Context) -> Curve:
    """By share of the authors. Within a draw, each share's authors are in the larger ones."""
    corpus, store = data.corpus, context.runner.store.at("learning_curve")
    labelled = Labelled.of(corpus, data.split, context.data_seed, context.notes)
    candidates = quick_candidates(replace(corpus, arc_weights=None), labelled)

    def predicted(is_kept: np.ndarray) -> Checkpoint:
        pools = quick_pools(candidates, corpus, labelled.among(is_kept), settings).items()
        arrays = {}
        for rung, model in pools:
            test = predict_test(model, corpus, data.test.rows, data.dataset.network)[0]
            arrays[rung] = np.argmax(test * model.decision_weights, axis=1)
        return Checkpoint({}, arrays)

    rng, authors = np.random.default_rng(context.data_seed), labelled.authors.max() + 1
    ranks = [rng.permutation(authors)[labelled.authors] for _ in range(_DRAWS)]
    graph, curve = corpus.graph, {}
    for share in progress_bar("learning curve", len(_SHARES), "share", _SHARES):
        draws = [rank < share * authors for rank in ranks[: 1 if share == 1 else None]]
        draws = [one for one in draws if len(np.unique(labelled.labels[one])) > 1]
        if share == 1 or (draws and min(map(np.sum, draws)) >= _LEAST_POSTS):
            places = (store.at("draw", one, graph.types, graph.relations) for one in draws)
            found = [
                place.remember(partial(predicted, one)).arrays
                for place, one in zip(places, draws, strict=True)
            ]
            rungs = {rung: np.stack([one[rung] for one in found]) for rung in found[0]}
            curve[share] = Point(float(np.mean(list(map(np.sum, draws)))), rungs)
    return curve


def quick_pools(
    candidates: Sequence[Candidate], corpus: Corpus, labelled: Labelled, settings: ModelsConfig
) -> dict[str, PoolModel]:
    """Each rung's, with nothing stored."""
    context = Context(notes=Notes(quiet=True))
    entrants = {
        one.name: (one, one.entrant(settings, corpus, labelled, context)) for one in candidates
    }
    return {rung: decided(one, labelled) for rung, one in pools_of(entrants, labelled).items()}


def joined(folds: Sequence[Curve]) -> Curve:
    """Each post with the predictions of its own fold."""

    def point(parts: Sequence[Point]) -> Point:
        draws = min(len(one.predictions[TEXT]) for one in parts)
        rungs = {
            rung: np.hstack([one.predictions[rung][:draws] for one in parts])
            for rung in parts[0].predictions
            if all(rung in one.predictions for one in parts)
        }
        return Point(float(np.mean([one.labels for one in parts])), rungs)

    shared = [share for share in folds[0] if all(share in fold for fold in folds)]
    return {share: point([fold[share] for fold in folds]) for share in shared}


def described(curve: Curve, outcomes: Outcomes) -> dict[str, Any]:
    """For results.json. An interval covers the choice of test authors, and of labelled ones."""
    metric, labels = outcomes.metric, outcomes.posts.labels
    clusters, points = clusters_of(list(outcomes.posts.authors)), list(curve.values())
    rungs: dict[str, dict[str, list[float]]] = {}
    resampled: dict[str, list[np.ndarray]] = {}
    for rung, point in itertools.product(RUNGS, points):
        if (draws := point.predictions.get(rung)) is not None:
            scores = np.stack([resampled_scores(metric, labels, clusters, one) for one in draws])
            resampled.setdefault(rung, []).append(scores.mean(axis=0))
            low, high = np.quantile(scores, [LEVEL / 2, 1 - LEVEL / 2])
            found = {
                "score": np.mean([metric(labels, one) for one in draws]),
                "low": low,
                "high": high,
            }
            for key, value in found.items():
                rungs.setdefault(rung, {}).setdefault(key, []).append(float(value))
    counts, top = [round(point.labels) for point in points], [*rungs][-1]
    described: dict[str, Any] = {"authors": list(curve), "labels": counts, "rungs": rungs}
    if len(points) > 1:
        before, last = rungs[top]["score"][-2:]
        low, high = np.quantile(resampled[top][-1] - resampled[top][-2], [LEVEL / 2, 1 - LEVEL / 2])
        described["last_step"] = {
            "rung": top,
            "gain": last - before,
            "low": low,
            "high": high,
        }
    if NETWORK in rungs:
        described["network_needs"] = labels_to_reach(
            rungs[TEXT]["score"][-1], counts, rungs[NETWORK]["score"]
        )
    return described


def labels_to_reach(goal: float, counts: Sequence[int], scores: Sequence[float]) -> int | None:
    """From where the scores stay at the `goal` or above, on a straight line in log(count)."""
    if not (below := [number for number, score in enumerate(scores) if score < goal]):
        return counts[0]
    if (last := below[-1]) == len(scores) - 1:
        return None
    step = slice(last, last + 2)
    return round(np.exp(np.interp(goal, scores[step], np.log(counts[step]))))
