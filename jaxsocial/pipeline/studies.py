"""What `run` does: a study on one split or on each of several folds, and then its verdict."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from jaxsocial.config.extensions import BEST
from jaxsocial.config.jobs import StudyConfig
from jaxsocial.evaluation.significance import present
from jaxsocial.pipeline.evidence import network_model
from jaxsocial.pipeline.inputs import Inputs
from jaxsocial.pipeline.scored import scores_of
from jaxsocial.pipeline.study import Split, conclude, plan_study, run_split, write_scores
from jaxsocial.pipeline.tested import pooled
from jaxsocial.pipeline.workdir import job_inputs
from jaxsocial.runtime.hosts import failing_together
from jaxsocial.runtime.progress import log


def run_study(config: StudyConfig, inputs: Inputs | None = None) -> tuple[dict[str, Any], Path]:
    """Returns the content of results.json, and the workdir. Both grow as each model ends."""
    with failing_together():
        features, asked, results = plan_study(config, inputs or job_inputs(config))
    workdir = features.workdir
    with workdir.claimed(results):
        if config.corpus.folds and not config.corpus.fold:
            split = _cross_validate(config, features.inputs, workdir.path, results)
            write_scores(workdir, results, split.tested)
        else:
            split = run_split(features, asked, results)
        conclude(workdir, results, split)
    return results, workdir.path


def _cross_validate(
    config: StudyConfig, inputs: Inputs, folder: Path, results: dict[str, Any]
) -> Split:
    """Each fold is a workdir of its own. Controls wait until all folds have named the best."""
    numbers = range(1, (config.corpus.folds or 0) + 1)

    def fold(number: int, candidate: str | None) -> tuple[dict, Split]:
        log.info("Fold %d of %d", number, len(numbers))
        runtime = replace(config.runtime, workdir=str(folder / f"fold-{number}"))
        own = replace(config, corpus=replace(config.corpus, fold=number), runtime=runtime)
        with failing_together():
            features, asked, planned = plan_study(own, inputs.read_again(own.corpus))
        with features.workdir.claimed(planned):
            split = run_split(features, asked, planned, candidate, with_control=bool(candidate))
            conclude(features.workdir, planned, split)
        return planned, split

    folds = [fold(number, None) for number in numbers]
    results["models"] = _mean_records([planned["models"] for planned, _ in folds])
    if (candidate := network_model(results)) and config.wants_control(results["models"]):
        folds = [fold(number, candidate) for number in numbers]
    tested = pooled([split.tested for _, split in folds])
    for name, record in results["models"].items():
        guesses, labels = tested.guesses[name], tested.posts.labels
        record |= scores_of(guesses, labels, tested.metric, config.seed_numbers)
    results["data"]["splits"] = {
        f"fold {n}": len(one.tested.posts.ids) for n, (_, one) in enumerate(folds, 1)
    }
    for number, (planned, _) in enumerate(folds, 1):
        if picked := planned["models"].get(BEST, {}).get("picked"):
            inputs.notes.add(f"In fold {number}, best picked {', '.join(picked)}.")
    inputs.notes.add(
        f"Cross-validation: every post is tested in one of {len(numbers)} folds, and a seed's test "
        "score is on all posts. Figures 2 and 3 and the learning curves are the first fold's."
    )
    return Split(tested, folds[0][1].views)


def _mean_records(folds: Sequence[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    def by_seed(name: str, key: str) -> list[float | None]:
        seeds = zip(*(fold[name][key] for fold in folds), strict=True)
        return [fmean(present(values)) if present(values) else None for values in seeds]

    return {
        name: {key: by_seed(name, key) for key in ("validation", "epochs")}
        | {key: first[key] for key in ("resumed_from", "validation_curves") if key in first}
        | {"folds": [fold[name]["test"] for fold in folds]}
        for name, first in folds[0].items()
        if all(name in fold for fold in folds)
    }
