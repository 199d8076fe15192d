"""Several workdirs' results in one table."""

from collections.abc import Mapping
from typing import Any

from jaxsocial.report.embedding_tables import method_title
from jaxsocial.report.rungs import BEYOND, RUNG_TITLES
from jaxsocial.report.text import (
    ReportTable,
    corpus_title,
    interval,
    mean_and_deviation,
    model_title,
)
from jaxsocial.report.verdict import findings_of

Results = Mapping[str, Any]


def side_by_side(jobs: Mapping[str, Results]) -> ReportTable:
    columns = [_column(results) for results in jobs.values()]
    names = dict.fromkeys(
        name for part in zip(*columns, strict=True) for one in part for name in one
    )
    merged = [{name: cell for part in column for name, cell in part.items()} for column in columns]
    rows = [[name, *(column.get(name, "") for column in merged)] for name in names]
    legend = [
        "Rungs are pools of models, and a gain has its 95% interval over the test authors. A "
        "model's score is the mean ± standard deviation of its seeds."
    ]
    if len({(one["data"]["digest"], one["metric"]) for one in jobs.values()}) > 1:
        legend.append("These jobs differ in their data, split or metric, so their scores do too.")
    return ReportTable("The jobs side by side", rows, ["", *jobs], legend, "jobs")


def _column(results: Results) -> tuple[dict[str, str], ...]:
    """Its cells by their rows' names, in groups of rows."""
    evidence, data = results.get("evidence", {}), results["data"]
    verdict, titled = (
        evidence.get("verdict", {}),
        model_title if results["command"] == "run" else method_title,
    )
    answer = {"Corpus": corpus_title(data), "Metric": results["metric"] or ""}
    answer |= {"Posts": f"{data['posts']:,}", "Verdict": findings_of(results)[0]}
    gains = {BEYOND[name]: one for name, one in evidence.get("comparisons", {}).items()}
    if results["command"] == "embed" and "gain" in verdict:
        gains = {"word2vec": verdict}
    if verdict.get("reason") != "no_weight":
        answer |= {f"Gain over {n}": f"{g['gain']:+.3f} ({interval(g)})" for n, g in gains.items()}
    rungs = {
        RUNG_TITLES[name]: f"{one['score']:.3f}" for name, one in evidence.get("rungs", {}).items()
    }
    models = {
        titled(name): mean_and_deviation(one["test"]) for name, one in results["models"].items()
    }
    return answer, rungs, models
