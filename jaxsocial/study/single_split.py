"""Paper A's experiment on one split: train each model's seeds, stack the rungs, and test them."""

import time
from collections.abc import Mapping
from functools import partial

import numpy as np

from jaxsocial.errors import InputError
from jaxsocial.estimators.ensemble.candidates import fit_alone
from jaxsocial.estimators.table import BEST, MODEL_NAMES, estimator_of
from jaxsocial.evaluation.significance import earned_marks, present, welch_test
from jaxsocial.report.events import TENSORBOARD, write_events
from jaxsocial.runtime.allocator import release_freed_memory
from jaxsocial.runtime.progress import log
from jaxsocial.store.outputs import write_csv
from jaxsocial.store.records import ModelRecord, SavedRungs
from jaxsocial.store.workdir import CHECKPOINT, SCORED
from jaxsocial.study.inspection import with_inspection
from jaxsocial.study.job import StudyJob
from jaxsocial.study.outcomes import Outcomes
from jaxsocial.study.rungs import Ensemble, network_model, own_models
from jaxsocial.study.saving import save_for_serving, save_model, save_scored
from jaxsocial.study.scoring import Predictions, add_test_scores, predict_test, single_class_seeds
from jaxsocial.study.verdict.baseline import with_baseline
from jaxsocial.study.verdict.control import with_control
from jaxsocial.study.verdict.edge_types import answers_by_edge_type
from jaxsocial.study.verdict.judgement import awaits_control
from jaxsocial.study.verdict.learning_curve import with_learning_curve
from jaxsocial.training.config import PAPER_GRID
from jaxsocial.training.outcome import for_every_seed

_PREDICTIONS = ("id", "model", "seed", "label", "prediction")
_TRIALS = (*PAPER_GRID, "validation", "epochs", "outcome")


def run_split(job: StudyJob, has_control: bool | None, focus: str | None = None) -> Outcomes:
    """Runs a claimed job. By default, a control trains only if there is a gain for it to test.

    The `focus` is the job's best model of the network, by default on this split's validation.
    """
    if BEST in job.records and BEST not in job.asked:
        raise InputError(f"{job.workdir.path} holds best, so name best in --encoder too.")
    if unknown := job.records.keys() - {*MODEL_NAMES}:
        raise InputError(f"{job.workdir.path} holds {min(unknown)}, which this jaxsocial lacks.")
    save_for_serving(job, job.data.split)
    outcomes = Outcomes.without_models(job.data)
    for name in own_models(job):
        if job.has_finished(name, CHECKPOINT, SCORED):
            outcomes.models[name] = Predictions.restore(job.workdir.load(name, SCORED))
    for name in own_models(job):
        if name not in outcomes.models:
            outcomes.models[name] = _train_and_test(job, name)
            release_freed_memory()
            save_scores(job, outcomes)

    job.saved_rungs = None
    if ensemble := Ensemble.fit(job, job.data.split):
        outcomes = _with_saved_rungs(ensemble, outcomes)
    save_scores(job, outcomes)
    if ensemble and (focus := focus or network_model(job)):
        ensemble, outcomes = with_baseline(ensemble, outcomes)
        outcomes = outcomes._replace(by_type=answers_by_edge_type(ensemble))
        if awaits_control(outcomes) if has_control is None else has_control:
            outcomes = with_control(ensemble, outcomes, focus)
    del ensemble  # it holds every model
    if job.config.report:
        outcomes = with_inspection(job, outcomes, focus)
    return with_learning_curve(job, outcomes) if job.config.learning_curve else outcomes


def save_scores(job: StudyJob, outcomes: Outcomes) -> None:
    """Writes the predictions, and last results.json, which is what marks a model as finished."""
    records = job.records = {name: job.records[name] for name in MODEL_NAMES if name in job.records}
    metric, posts, models = outcomes.metric, outcomes.posts, outcomes.models
    _compare_by_seed(records)
    if (unseen := ~posts.is_copy).any() and not unseen.all():
        for name, predictions in models.items():
            scores = [metric(posts.labels[unseen], run) for run in predictions.classes[:, unseen]]
            listed = for_every_seed(scores, predictions.seeds, job.context.seeds)
            records[name].details["test_on_unseen_texts"] = listed
    rows = (
        (post, name, seed, metric.classes[label], metric.classes[predicted])
        for name in filter(models.__contains__, records)
        for seed, run in zip(models[name].seeds, models[name].classes, strict=True)
        for post, label, predicted in zip(posts.ids, posts.labels, run, strict=True)
    )
    job.workdir.write("predictions.csv", lambda path: write_csv(path, _PREDICTIONS, rows))
    if trials := [
        [name, *map(trial.get, _TRIALS)]
        for name, record in records.items()
        for trial in record.trials or ()
    ]:
        job.workdir.write("trials.csv", lambda path: write_csv(path, ("model", *_TRIALS), trials))
    job.save()


def _train_and_test(job: StudyJob, name: str) -> Predictions:
    data, seeds = job.data, job.context.seeds
    began, notes = time.monotonic(), data.notes.record()
    log.info("Training %s", name)
    job.in_memory.clear()
    fit = fit_alone(estimator_of(name, job.config.models), data.corpus, data.split, job.context)
    save_model(job, name, fit.model)
    job.in_memory[name] = fit.model
    predictions, record = predict_test(fit.model, job), fit.record
    save_scored(job, name, fit, predictions)
    events = partial(write_events, record=record.to_json(), seeds=seeds)
    job.workdir.write(f"{TENSORBOARD}/{name}", events)
    _add_record(job, name, record, predictions)
    record.details["tokens_cut"] = fit.model.share_cut(data.corpus.posts(data.test.rows))
    record.notes, record.seconds = [*notes], round(time.monotonic() - began, 1)
    validation = np.mean(present(record.validation))
    log.info("%s: validation %.3f, %.0f s", name, validation, record.seconds)
    return predictions


def _with_saved_rungs(ensemble: Ensemble, outcomes: Outcomes) -> Outcomes:
    """Tests and saves the rungs, and adds `best` and `best_text` to the job's models."""
    job, test = ensemble.job, ensemble.predict_test()
    is_far = [*ensemble.rungs.values()][-1].model.is_far(job.data.corpus.posts(job.data.test.rows))
    outcomes = outcomes._replace(saved_rungs=test, posts=outcomes.posts._replace(is_far=is_far))
    job.saved_rungs = SavedRungs(ensemble.save(test), outcomes.scores_of(test))
    for name, rung in ensemble.names.items():
        if name != rung:
            outcomes.models[name] = test[rung].for_seeds(job.context.seeds)
            _add_record(job, name, ensemble.record_of_best(rung), outcomes.models[name])
    if best := outcomes.models.get(BEST):
        listed = ", ".join(f"{name} ({share:.2f})" for name, share in best.member_weights.items())
        job.data.notes.add(f"best picked, with their weights: {listed}.")
    return outcomes


def _add_record(job: StudyJob, name: str, record: ModelRecord, test: Predictions) -> None:
    add_test_scores(record, test, job.data.test.labels, job.data.metric, job.context.seeds)
    record.single_class_seeds = single_class_seeds(name, test.seeds, test.classes, job.data.notes)
    job.add_record(name, record)


def _compare_by_seed(records: Mapping[str, ModelRecord]) -> None:
    for name, record in records.items():
        others = (other for other in records if other != name)
        tests = {other: welch_test(record.test, records[other].test) for other in others}
        record.details["welch"] = {other: test._asdict() for other, test in tests.items()}
        record.details["marks"] = earned_marks(name, tests)
