"""Paper A's tables, from the content of a study's results.json."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

from jaxsocial.evaluation.significance import LEVEL, MARKS
from jaxsocial.report.best_tables import candidates_table
from jaxsocial.report.curve_tables import curve_table
from jaxsocial.report.evidence_tables import evidence_tables, rungs_table, types_table
from jaxsocial.report.score_columns import ScoreColumns
from jaxsocial.report.terms import CLASS_SCORES, SEEDS, model_meanings
from jaxsocial.report.text import (
    ReportTable,
    as_text,
    corpus_table,
    corpus_title,
    mean,
    mean_and_deviation,
    model_title,
    notes_section,
    numbered,
    p_value,
    printable,
    seed_spread,
)
from jaxsocial.report.verdict import verdict_of

Results = Mapping[str, Any]


def study_tables(results: Results) -> str:
    verdict = "\n".join(["Verdict", *map(printable, verdict_of(results))])
    parts = as_text(numbered(study_sections(results))), notes_section(results["notes"]), verdict
    return "\n\n".join(filter(None, parts))


def study_sections(results: Results) -> list[ReportTable]:
    scores, per_class = score_tables(results)
    sections = [
        corpus_table(results["data"]),
        _chosen_settings(results),
        candidates_table(results),
        scores,
    ]
    every = (
        *sections,
        per_class,
        *evidence_tables(results),
        curve_table(results),
        types_table(results),
        rungs_table(results),
    )
    return [one for one in every if one.rows]


def score_tables(results: Results) -> tuple[ReportTable, ReportTable]:
    return _scores(results), _per_class(results)


def _chosen_settings(results: Results) -> ReportTable:
    rows = [
        [
            model_title(name),
            f"{len(record['trials']):,}",
            " ".join(f"--{flag}={value:g}" for flag, value in record["chosen"].items()),
        ]
        for name, record in results["models"].items()
        if "trials" in record
    ]
    title = f"Search on validation (every trial is in trials.csv): {corpus_title(results['data'])}"
    return ReportTable(title, rows, ("Model", "Trials", "Chosen"), key="search")


def _scores(results: Results) -> ReportTable:
    models, seeds = results["models"], len(results["seeds"])
    compared = "ling" in models and len(models) > 1
    rows, beside = [], ScoreColumns.of(models.values(), results["data"])
    for name, record in models.items():
        row = [
            model_title(name),
            f"{mean_and_deviation(record['test'])} {record['marks']}",
            *beside.cells(record),
            mean_and_deviation(record["validation"]),
            f"{fmean(record['epochs']):.1f}" if any(record["epochs"]) else "",
        ]
        if compared:
            test = record["welch"].get("ling")
            row += [f"{test['difference']:+.3f}", p_value(test["p"])] if test else ["", ""]
        rows.append(row)
    header = [
        "Model",
        "Test",
        *beside.header,
        "Validation",
        "Epochs",
        *(["vs LING", "p"] * compared),
    ]
    legend = [model_meanings(models), SEEDS, *_legend(models, seeds), *beside.legend]
    if refitted := [model_title(name) for name, one in models.items() if one.get("out_of_fold")]:
        legend.append(
            f"The validation posts also train {', '.join(refitted)}, so that score is by "
            "cross-validation, and not held out."
        )
    spread = seed_spread(results["seeds"])
    title = f"Each model's {results['metric']}, {spread}: {corpus_title(results['data'])}"
    return ReportTable(title, rows, header, legend, "models", "paper A's Table 2")


def _legend(models: Results, seeds: int) -> list[str]:
    meanings = [
        f"{mark} better than {' and '.join(model_title(b) for b in baselines if b in models)}"
        for mark, baselines in MARKS.items()
        if set(baselines) & set(models) and set(models) - set(baselines)
    ]
    lines = []
    if meanings and seeds > 1:
        lines.append(f"{'; '.join(meanings)} (Welch's t-test over seeds, p < {LEVEL}).")
        lines.append(
            "These marks and p-values answer a narrower question than the verdict: whether one "
            "model beats another on these very test posts."
        )
    return lines


def _per_class(results: Results) -> ReportTable:
    rows = [
        [
            model_title(name),
            label,
            *(mean(scores[part]) for part in ("precision", "recall", "f1")),
        ]
        for name, record in results["models"].items()
        for label, scores in record["per_class"].items()
        if label in results["data"]["labels"]
    ]
    title = f"Test scores by class, mean of seeds: {corpus_title(results['data'])}"
    header = "Model", "Class", "Precision", "Recall", "F1"
    return ReportTable(title, rows, header, [CLASS_SCORES], "classes", "paper A's Tables 4 to 6")
