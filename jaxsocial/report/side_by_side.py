"""Compares several workdirs' results in one table, with a column for each."""

from collections.abc import Mapping

from jaxsocial.report.rungs import GAIN_OVER
from jaxsocial.report.text import (
    Json,
    ReportTable,
    corpus_title,
    gain_with_interval,
    mean_and_deviation,
    method_title,
    model_title,
)
from jaxsocial.report.verdict import findings_of


def side_by_side(jobs: Mapping[str, Json]) -> ReportTable:
    rows = []
    for section in (_answer, _rung_scores, _model_scores):
        columns = [section(results) for results in jobs.values()]
        for name in dict.fromkeys(name for column in columns for name in column):
            rows.append([name, *(column.get(name, "") for column in columns)])
    legend = [
        "Rungs are stacked models, and a gain has its 95% interval over the test authors. A "
        "model's score is the mean ± standard deviation of its seeds."
    ]
    if len({(results["data"]["digest"], results["metric"]) for results in jobs.values()}) > 1:
        legend.append("These jobs differ in their data, split or metric, so their scores do too.")
    return ReportTable("The jobs side by side", rows, ["", *jobs], legend, "jobs")


def _answer(results: Json) -> dict[str, str]:
    cells = {
        "Corpus": corpus_title(results["data"]),
        "Metric": results["metric"] or "",
        "Posts": f"{results['data']['posts']:,}",
        "Verdict": findings_of(results)[0],
    }
    evidence = results.get("evidence", {})
    verdict = evidence.get("verdict", {})
    gains = {GAIN_OVER[name]: gain for name, gain in evidence.get("comparisons", {}).items()}
    if results["command"] == "embed" and "gain" in verdict:
        gains = {"word2vec": verdict}
    if verdict.get("reason") != "no_weight":
        cells |= {f"Gain over {name}": gain_with_interval(gain) for name, gain in gains.items()}
    return cells


def _rung_scores(results: Json) -> dict[str, str]:
    rungs = results.get("evidence", {}).get("rungs", {})
    return {model_title(name): f"{rung['score']:.3f}" for name, rung in rungs.items()}


def _model_scores(results: Json) -> dict[str, str]:
    title = model_title if results["command"] == "run" else method_title
    return {title(n): mean_and_deviation(record["test"]) for n, record in results["models"].items()}
