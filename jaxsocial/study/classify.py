"""What `run` does: a study on one split or on each of several folds, and then its verdict."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from jaxsocial.estimators.table import BEST
from jaxsocial.evaluation.significance import present
from jaxsocial.runtime.hosts import failing_together
from jaxsocial.runtime.progress import log
from jaxsocial.study.config import StudyConfig
from jaxsocial.study.data import StudyData
from jaxsocial.study.job import claimed
from jaxsocial.study.judgement import awaits_control
from jaxsocial.study.learning_curve import joined
from jaxsocial.study.outcomes import pooled
from jaxsocial.study.plan import StudyPlan, plan_study
from jaxsocial.study.rungs import network_model
from jaxsocial.study.saving import save_final_models
from jaxsocial.study.scoring import scores_of
from jaxsocial.study.single_split import Findings, conclude, run_split, write_scores
from jaxsocial.training.context import Context


def run_study(config: StudyConfig, data: StudyData | None = None) -> tuple[dict[str, Any], Path]:
    """Returns the content of results.json, and the workdir. Both grow as each model ends."""
    plan = plan_study(config, data)
    with _claimed(plan) as context:
        if config.corpus.folds and not config.corpus.fold:
            findings = _cross_validate(plan)
            save_final_models(plan, context)
            write_scores(plan.workdir, plan.results, findings.outcomes)
        else:
            findings = run_split(plan, context, config.control)
        conclude(plan, findings)
    return plan.results, plan.workdir.path


def _claimed(plan: StudyPlan) -> AbstractContextManager[Context]:
    return claimed(plan.workdir, plan.config, plan.data, plan.asked, plan.results)


def _cross_validate(plan: StudyPlan) -> Findings:
    """Each fold is a workdir of its own. Controls wait until all folds have shown a gain."""
    config, data, workdir, _, results = plan
    numbers = range(1, (config.corpus.folds or 0) + 1)

    def fold(number: int, candidate: str | None) -> tuple[StudyPlan, Findings]:
        log.info("Fold %d of %d", number, len(numbers))
        runtime = replace(config.runtime, workdir=str(workdir.path / f"fold-{number}"))
        own = replace(config, corpus=replace(config.corpus, fold=number), runtime=runtime)
        with failing_together():
            own_data = data.read_again(own.corpus)
        of_fold = plan_study(own, own_data)
        with _claimed(of_fold) as context:
            findings = run_split(of_fold, context, bool(candidate), candidate)
        return of_fold._replace(data=data), findings  # its own data may go

    folds = [fold(number, None) for number in numbers]
    results["models"] = _mean_records([of_fold.results["models"] for of_fold, _ in folds])
    if (candidate := network_model(results)) and (
        awaits_control(pooled([one.outcomes for _, one in folds]))
        if config.control is None
        else config.control
    ):
        folds = [fold(number, candidate) for number in numbers]
    for of_fold, findings in folds:  # only now, so that a failure changes no finished fold
        conclude(of_fold, findings)
    outcomes = pooled([findings.outcomes for _, findings in folds])
    for name, record in results["models"].items():
        predicted, labels = outcomes.predictions[name], outcomes.posts.labels
        record |= scores_of(predicted, labels, outcomes.metric, config.seed_numbers)
    results["data"]["test_copies"] = int(outcomes.posts.is_copy.sum())
    results["data"]["splits"] = {
        f"fold {n}": len(one.outcomes.posts.ids) for n, (_, one) in enumerate(folds, 1)
    }
    for number, (of_fold, _) in enumerate(folds, 1):
        if picked := of_fold.results["models"].get(BEST, {}).get("picked"):
            data.notes.add(f"In fold {number}, best picked {', '.join(picked)}.")
    data.notes.add(
        f"Cross-validation: {len(outcomes.posts.ids):,} posts are each tested in one of "
        f"{len(numbers)} folds, and a seed's test score is on all of them. Figures 2 and 3 and the "
        "training curves are the first fold's. The models for predict and export were then fitted "
        "on all posts."
    )
    return Findings(outcomes, folds[0][1].inspection, joined([one.curve for _, one in folds]))


def _mean_records(folds: Sequence[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    def by_seed(name: str, key: str) -> list[float | None]:
        seeds = zip(*(fold[name][key] for fold in folds), strict=True)
        return [fmean(present(values)) if present(values) else None for values in seeds]

    return {
        name: {key: by_seed(name, key) for key in ("validation", "epochs")}
        | {
            key: first[key]
            for key in ("resumed_from", "validation_curves", "training_losses", "tokens_cut")
            if key in first
        }
        | {
            "single_class_seeds": sorted(
                {n for fold in folds for n in fold[name]["single_class_seeds"]}
            )
        }
        | {"folds": [fold[name]["test"] for fold in folds]}
        for name, first in folds[0].items()
        if all(name in fold for fold in folds)
    }
