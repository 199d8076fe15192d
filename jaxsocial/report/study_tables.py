"""Paper A's tables, from the content of a study's results.json."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

from jaxsocial.evaluation.significance import LEVEL, MARKS
from jaxsocial.report.text import (
    corpus_table,
    corpus_title,
    mean,
    mean_and_deviation,
    notes_section,
    p_value,
    seed_spread,
    table,
)

Results = Mapping[str, Any]

_TITLES = {"frequency": "Frequency", "linear": "Linear", "ling": "LING", "random": "LING+random"}


def study_tables(results: Results) -> str:
    sections = (
        corpus_table(results["data"]),
        _chosen_settings(results),
        _scores(results),
        _per_class(results),
        notes_section(results["notes"]),
    )
    return "\n\n".join(filter(None, sections))


def _title(model: str) -> str:
    return _TITLES.get(model, f"LING+{model.upper()}")


def _chosen_settings(results: Results) -> str:
    rows = [
        [
            _title(name),
            f"{len(record['trials']):,}",
            " ".join(f"--{flag}={value:g}" for flag, value in record["chosen"].items()),
        ]
        for name, record in results["models"].items()
        if "trials" in record
    ]
    title = f"Search on validation (every trial is in trials.csv): {corpus_title(results['data'])}"
    return table(title, rows, ("Model", "Trials", "Chosen")) if rows else ""


def _scores(results: Results) -> str:
    models, seeds = results["models"], len(results["seeds"])
    compared = "ling" in models and len(models) > 1
    rows = []
    for name, record in models.items():
        row = [
            _title(name),
            f"{mean_and_deviation(record['test'])} {record['marks']}",
            mean_and_deviation(record["validation"]),
            f"{fmean(record['epochs']):.1f}" if any(record["epochs"]) else "",
        ]
        if compared:
            test = record["welch"].get("ling")
            row += [f"{test['difference']:+.3f}", p_value(test["p"])] if test else ["", ""]
        rows.append(row)
    header = ["Model", "Test", "Validation", "Epochs", *(["vs LING", "p"] * compared)]
    spread = seed_spread(results["seeds"])
    title = f"Table 2. {results['metric']}, {spread}: {corpus_title(results['data'])}"
    return "\n".join([table(title, rows, header), *_legend(models, seeds)])


def _legend(models: Results, seeds: int) -> list[str]:
    meanings = [
        f"{mark} better than {' and '.join(_title(name) for name in baselines if name in models)}"
        for mark, baselines in MARKS.items()
        if set(baselines) & set(models) and set(models) - set(baselines)
    ]
    lines = []
    if meanings and seeds > 1:
        lines.append(f"{'; '.join(meanings)} (Welch's t-test over seeds, p < {LEVEL}).")
    if "ling" not in models and set(models) - {"frequency", "linear"}:
        lines.append(f"To compare with the text alone: --encoder=ling,{','.join(models)}")
    return lines


def _per_class(results: Results) -> str:
    rows = [
        [
            _title(name),
            label,
            *(mean(scores[part]) for part in ("precision", "recall", "f1")),
        ]
        for name, record in results["models"].items()
        for label, scores in record["per_class"].items()
        if label in results["data"]["labels"]
    ]
    title = f"Tables 4 to 6. Test scores by class, mean of seeds: {corpus_title(results['data'])}"
    return table(title, rows, ("Model", "Class", "Precision", "Recall", "F1"))
