"""What `run` does: a study on one split or on each of several folds, and then its verdict."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from jaxsocial.data.split import Subset
from jaxsocial.estimators.ensemble.candidates import fit_alone
from jaxsocial.estimators.table import BEST, BEST_TEXT, NETWORK, RUNGS, estimator_of
from jaxsocial.evaluation.significance import present
from jaxsocial.runtime.hosts import failing_together
from jaxsocial.runtime.progress import Notes, log
from jaxsocial.store.records import ModelRecord, SavedRungs
from jaxsocial.store.steps import digest_of
from jaxsocial.store.workdir import SCORED
from jaxsocial.study.analysis import analyse
from jaxsocial.study.claim import claimed
from jaxsocial.study.config import StudyConfig
from jaxsocial.study.data import StudyData
from jaxsocial.study.job import StudyJob
from jaxsocial.study.outcomes import Outcomes, join_folds
from jaxsocial.study.plan import plan_study
from jaxsocial.study.rungs import Ensemble, network_model, own_models
from jaxsocial.study.saving import save_for_serving, save_model, save_scored
from jaxsocial.study.scoring import add_test_scores
from jaxsocial.study.single_split import run_split, save_scores
from jaxsocial.study.verdict.evidence import weigh_evidence, write_verdict
from jaxsocial.study.verdict.judgement import awaits_control
from jaxsocial.study.verdict.learning_curve import describe_curve


def run_study(config: StudyConfig, data: StudyData | None = None) -> tuple[dict[str, Any], Path]:
    """Returns the content of results.json, and the workdir. Both grow as each model ends."""
    job = plan_study(config, data)
    with claimed(job):
        if config.corpus.folds and not config.corpus.fold:
            outcomes = _cross_validate(job)
            _save_final_models(job, outcomes)
            save_scores(job, outcomes)
        else:
            outcomes = run_split(job, config.control)
        return _conclude(job, outcomes), job.workdir.path


def _conclude(job: StudyJob, outcomes: Outcomes) -> dict[str, Any]:
    if outcomes.curve:
        job.sections["learning_curve"] = describe_curve(outcomes)
    evidence = weigh_evidence(job, outcomes)
    results = job.finish(
        evidence, partial(analyse, job, outcomes), partial(write_verdict, job.workdir, outcomes)
    )
    # What an earlier command saved of rungs that are now gone, or in another folder.
    folder, scores = job.saved_rungs or (None, {})
    for name in sorted({NETWORK, BEST_TEXT} - {folder}):
        job.workdir.remove(name)
    for name in RUNGS:
        if name not in scores and job.workdir.holds(name, SCORED):
            job.workdir.remove(name, SCORED)
    return results


def _cross_validate(job: StudyJob) -> Outcomes:
    """Runs each fold in a workdir of its own. Controls wait until all folds have shown a gain."""
    config, notes = job.config, job.data.notes
    numbers = range(1, (config.corpus.folds or 0) + 1)

    def run_fold(number: int, focus: str | None) -> tuple[StudyJob, Outcomes]:
        log.info("Fold %d of %d", number, len(numbers))
        runtime = replace(config.runtime, workdir=str(job.workdir.path / f"fold-{number}"))
        own = replace(config, corpus=replace(config.corpus, fold=number), runtime=runtime)
        with failing_together():
            data = job.data.read_again(own.corpus)
        with claimed(fold := plan_study(own, data)):
            outcomes = run_split(fold, bool(focus), focus)
        return replace(fold, data=job.data), outcomes  # so that its own data is freed

    folds = [run_fold(number, None) for number in numbers]
    job.records = _mean_records([fold for fold, _ in folds])
    focus, has_control = network_model(job), config.control
    if focus and has_control is None:
        has_control = awaits_control(join_folds([outcomes for _, outcomes in folds]))
    if focus and has_control:
        folds = [run_fold(number, focus) for number in numbers]
    sizes = job.data_summary["splits"] = {}
    for number, (fold, outcomes) in enumerate(folds, 1):
        _conclude(fold, outcomes)  # only now, so that a failure changes no finished fold
        sizes[f"fold {number}"] = len(outcomes.posts.ids)
        if best := outcomes.models.get(BEST):
            notes.add(f"In fold {number}, best picked {', '.join(best.member_weights)}.")
    whole = join_folds([outcomes for _, outcomes in folds])
    for name, record in job.records.items():
        labels = whole.posts.labels
        add_test_scores(record, whole.models[name], labels, whole.metric, config.seed_numbers)
    job.data_summary["test_copies"] = int(whole.posts.is_copy.sum())
    notes.add(
        f"Cross-validation: {len(whole.posts.ids):,} posts are each tested in one of "
        f"{len(numbers)} folds, and a seed's test score is on all of them. Figures 2 and 3 and the "
        "training curves are the first fold's. The models for predict and export were then fitted "
        "on all posts."
    )
    return whole


def _mean_records(folds: Sequence[StudyJob]) -> dict[str, ModelRecord]:
    """Averages the folds' records of each model that all have. The curves are the first fold's."""

    def by_seed(lists: Iterable[Sequence[Any]]) -> list[Any]:
        seeds = map(present, zip(*lists, strict=True))
        return [fmean(values) if values else None for values in seeds]

    means = {}
    for name, first in folds[0].records.items():
        if all(name in fold.records for fold in folds):
            records = [fold.records[name] for fold in folds]
            shown = {"training_losses", "tokens_cut"} & first.details.keys()
            means[name] = ModelRecord(
                validation=by_seed(record.validation for record in records),
                epochs=by_seed(record.epochs for record in records),
                single_class_seeds=sorted({n for one in records for n in one.single_class_seeds}),
                resumed_from=first.resumed_from,
                validation_curves=first.validation_curves,
                details={key: first.details[key] for key in shown}
                | {"folds": [record.test for record in records]},
            )
    return means


def _save_final_models(job: StudyJob, outcomes: Outcomes) -> None:
    """Fits every model and rung on the first fold's split, whose test posts now train too."""
    quiet = replace(job, context=replace(job.context, notes=Notes(quiet=True)))
    data = job.data
    rows = np.union1d(data.split.train.rows, data.test.rows)
    train = Subset(rows, data.dataset.labels[rows])
    split = replace(data.split, train=train, digest=digest_of(data.split.digest, "final"))
    save_for_serving(job, split)
    for name in own_models(job):
        log.info("Fitting the final %s, on all posts", name)
        fit = fit_alone(estimator_of(name, job.config.models), data.corpus, split, quiet.context)
        save_model(job, name, fit.model)
        save_scored(job, name, fit, None)
    job.saved_rungs = None
    if ensemble := Ensemble.fit(quiet, split):
        scores = outcomes.scores_of(outcomes.saved_rungs)
        # A rung that no fold had scored what the text did.
        tested = {rung: scores.get(rung, scores[RUNGS[0]]) for rung in ensemble.rungs}
        job.saved_rungs = SavedRungs(ensemble.save({}), tested)
    job.sections["final_models"] = True
