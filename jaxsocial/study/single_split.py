"""Paper A's experiment on one split: train each model's seeds, score them, store everything."""

import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxsocial.data.reads import Reads
from jaxsocial.errors import InputError
from jaxsocial.estimators.estimator import Estimator
from jaxsocial.estimators.table import (
    AUTHOR,
    BEST,
    BEST_TEXT,
    ESTIMATORS,
    NETWORK,
    TEXT,
    estimator_of,
)
from jaxsocial.evaluation.significance import earned_marks, present, welch_test
from jaxsocial.report.events import TENSORBOARD, write_events
from jaxsocial.report.rungs import CONTROL
from jaxsocial.report.verdict import verdict_of
from jaxsocial.report.writing import write_analysis_and_report
from jaxsocial.runtime.allocator import release_freed_memory
from jaxsocial.runtime.progress import log
from jaxsocial.store.outputs import remove_output, write_csv
from jaxsocial.store.workdir import CHECKPOINT, SCORED, Workdir
from jaxsocial.study.analysis import analyse
from jaxsocial.study.baseline import baseline_of
from jaxsocial.study.control import control_of
from jaxsocial.study.data import StudyData
from jaxsocial.study.evidence import weigh_evidence
from jaxsocial.study.inspection import inspect_models
from jaxsocial.study.job import finish, has_finished
from jaxsocial.study.judgement import awaits_control
from jaxsocial.study.learning_curve import Curve, curve_of, described
from jaxsocial.study.outcomes import Outcomes, held_out_posts
from jaxsocial.study.plan import StudyPlan
from jaxsocial.study.results import environment
from jaxsocial.study.rungs import VERDICT_READS, Ladder, network_model
from jaxsocial.study.saving import save_for_serving, save_model
from jaxsocial.study.scoring import (
    SeedPredictions,
    predict_held_out,
    save_scored,
    scores_of,
    single_class_seeds,
)
from jaxsocial.training.config import PAPER_GRID
from jaxsocial.training.context import Context
from jaxsocial.training.outcome import for_every_seed

_VERDICT = "verdict.csv"
_PREDICTIONS = ("id", "model", "seed", "label", "prediction")
_TRIALS = (*PAPER_GRID, "validation", "epochs", "outcome")


class Findings(NamedTuple):
    outcomes: Outcomes
    inspection: dict[str, Any]  # for analysis.json
    curve: Curve


def run_split(
    plan: StudyPlan, context: Context, with_control: bool | None, candidate: str | None = None
) -> Findings:
    """In a claimed workdir. By default, a control trains if there is a gain for it to test.

    Without a `candidate`, this split's validation names the job's best model of the network.
    """
    config, data, workdir, asked, results = plan
    lexicon = save_for_serving(plan, data.split, context)
    models = results["models"]
    wanted = [name for name in ESTIMATORS if name in (*asked, *models)]
    if {BEST, BEST_TEXT} & {*wanted} and BEST not in asked:
        raise InputError(f"{workdir.path} holds best, so name best in --encoder too.")
    if unknown := models.keys() - ESTIMATORS.keys():
        raise InputError(f"{workdir.path} holds {min(unknown)}, which this jaxsocial lacks.")
    predictions = {
        name: SeedPredictions.restore(workdir.load(name, SCORED))
        for name in wanted
        if has_finished(name, results, workdir, CHECKPOINT, SCORED)
    }
    estimators = [estimator_of(name, config.models) for name in wanted]
    unfinished = [one for one in estimators if one.name not in predictions]
    # A stored model, for further seeds or a control, may read more than those that were named.
    reads = Reads.union(one.reads for one in estimators)
    reads |= VERDICT_READS if config.verdict and Reads.GRAPH in reads else Reads.NOTHING
    if (wider := data.having(reads)) is not data:
        data = replace(wider, notes=data.notes)
    posts = held_out_posts(data, entropy=np.full(len(data.test), np.nan))
    for estimator in unfinished:
        record, predictions[estimator.name] = _train_and_test(estimator, data, workdir, context)
        release_freed_memory()
        models[estimator.name] = record | environment(results)
        write_scores(workdir, results, Outcomes(data.metric, posts, predictions))
    predictions = {name: predictions[name] for name in wanted}
    if not unfinished:
        write_scores(workdir, results, Outcomes(data.metric, posts, predictions))

    outcomes = Outcomes(data.metric, posts, predictions)
    if candidate := candidate or network_model(results):
        baseline = baseline_of(config, data, workdir)
        ladder = Ladder(config, data, models, predictions, baseline, context)
        outcomes = outcomes._replace(
            rungs=ladder.rungs(), baseline=baseline, by_type=ladder.by_type()
        )
        if awaits_control(outcomes) if with_control is None else with_control:
            control = control_of(
                ladder, outcomes.rungs, candidate, plan._replace(data=data), context
            )
            outcomes = outcomes._replace(control=control)
    inspection: dict[str, Any] = {}
    if config.report:
        inspection, entropy = inspect_models(predictions, candidate, data, workdir, lexicon)
        outcomes = outcomes._replace(posts=posts._replace(entropy=entropy))
    curve = curve_of(data, config.models, context) if config.learning_curve else {}
    return Findings(outcomes, inspection, curve)


def conclude(plan: StudyPlan, findings: Findings) -> None:
    (outcomes, inspection, curve), results = findings, plan.results
    if curve:
        results["learning_curve"] = described(curve, outcomes)
    results["evidence"] = weigh_evidence(outcomes, results, network_model(results))
    results["evidence"]["verdict"]["sentence"] = " ".join(verdict_of(results))
    if outcomes.rungs:
        plan.workdir.write(_VERDICT, lambda path: _write_verdict(path, outcomes))
    finish(plan.workdir, results)
    if not outcomes.rungs:
        plan.workdir.write(_VERDICT, remove_output)
    if plan.config.report:
        write_analysis_and_report(plan.workdir, results, analyse(outcomes, results) | inspection)


def write_scores(workdir: Workdir, results: dict[str, Any], outcomes: Outcomes) -> None:
    """results.json goes last, because it is what says that a model has finished."""
    models, posts, classes = results["models"], outcomes.posts, outcomes.metric.classes
    for name in sorted(models, key=list(ESTIMATORS).index):
        models[name] = models.pop(name)
    _compare(models)
    if 0 < posts.is_copy.sum() < len(posts.is_copy):
        for name, one in outcomes.predictions.items():
            unseen = one.classes[:, ~posts.is_copy]
            scores = [outcomes.metric(posts.labels[~posts.is_copy], run) for run in unseen]
            seeds = results["seeds"]
            models[name]["test_on_unseen_texts"] = for_every_seed(scores, one.seeds, seeds)
    rows = (
        (post, name, seed, classes[label], classes[predicted])
        for name in models
        if (found := outcomes.predictions.get(name))
        for seed, run in zip(found.seeds, found.classes, strict=True)
        for post, label, predicted in zip(posts.ids, posts.labels, run, strict=True)
    )
    workdir.write("predictions.csv", lambda path: write_csv(path, _PREDICTIONS, rows))
    if trials := [
        [name, *("" if trial.get(column) is None else trial[column] for column in _TRIALS)]
        for name, record in models.items()
        for trial in record.get("trials", [])
    ]:
        workdir.write("trials.csv", lambda path: write_csv(path, ("model", *_TRIALS), trials))
    workdir.write_results(results)


def _train_and_test(
    estimator: Estimator, data: StudyData, workdir: Workdir, context: Context
) -> tuple[dict[str, Any], SeedPredictions]:
    name, began, notes = estimator.name, time.monotonic(), data.notes.record()
    log.info("Training %s", name)
    model, record = estimator.fit(data.corpus, data.split, replace(context, title=name))
    save_model(name, model, data, workdir)
    predictions = predict_held_out(model, data.corpus, data, data.dataset.network)
    save_scored(name, predictions, data, workdir)
    workdir.write(TENSORBOARD, lambda folder: write_events(folder / name, record, context.seeds))
    record = {
        "resumed_from": 0,
        **record,
        **scores_of(predictions, data.test.labels, data.metric, context.seeds),
        "single_class_seeds": single_class_seeds(
            name, model.seeds, predictions.classes, data.notes
        ),
        "tokens_cut": model.share_cut(data.corpus.posts(data.test.rows)),
        "notes": [*notes],
        "seconds": round(time.monotonic() - began, 1),
    }
    validation = np.mean(present(record["validation"]))
    log.info("%s: validation %.3f, %.0f s", name, validation, record["seconds"])
    return record, predictions


def _write_verdict(path: Path, outcomes: Outcomes) -> None:
    posts, names = outcomes.posts, np.array(outcomes.metric.classes, object)
    rungs = {
        name: outcomes.rungs[name] for name in (TEXT, NETWORK, AUTHOR) if name in outcomes.rungs
    }
    rungs |= {CONTROL: outcomes.control.rung} if outcomes.control else {}
    columns = (
        posts.ids,
        posts.authors,
        names[posts.labels],
        *(names[one.predictions] for one in rungs.values()),
    )
    write_csv(path, ("id", "author", "label", *rungs), zip(*columns, strict=True))


def _compare(models: Mapping[str, dict[str, Any]]) -> None:
    for name, record in models.items():
        tests = {
            other: welch_test(record["test"], models[other]["test"])
            for other in models
            if other != name
        }
        record["welch"] = {other: test._asdict() for other, test in tests.items()}
        record["marks"] = earned_marks(name, tests)
