"""The report: one page that needs no other file, and runs no script."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import jinja2

from jaxsocial.report import figures
from jaxsocial.report.analysis_tables import failure_tables
from jaxsocial.report.embedding_tables import embedding_sections, method_title
from jaxsocial.report.figures import Picture, panels
from jaxsocial.report.heat_maps import figure_1
from jaxsocial.report.rungs import BEYOND, RUNG_TITLES
from jaxsocial.report.study_tables import study_sections
from jaxsocial.report.terms import metric_meaning
from jaxsocial.report.text import (
    ReportTable,
    answerer_title,
    capitalised,
    corpus_title,
    model_title,
    numbered,
)
from jaxsocial.report.verdict import caveats_of, findings_of

Json = Mapping[str, Any]

_WIDE = 4.8, 3.8
_LOSSES = {"training_losses": "training", "losses": "training", "validation_losses": "validation"}
_INTERVAL = (
    "A 95% interval holds the values that the test posts leave plausible, and p is how often "
    "chance alone would give such a difference."
)


class Section(NamedTuple):
    title: str  # none for the one under the verdict
    tables: Sequence[ReportTable] = ()
    pictures: Sequence[Picture] = ()


def sections_of(results: Json, analysis: Json, by_column: Sequence[ReportTable]) -> list[Section]:
    is_run, classes = results["command"] == "run", results["data"]["classes"]
    titled = model_title if is_run else method_title
    tables = study_sections(results) if is_run else embedding_sections(results)
    of_verdict = [one for one in reversed(tables) if one.key in ("rungs", "types")]
    of_curve = [one for one in tables if one.key == "curve"]
    failures = [one for one in failure_tables(analysis, corpus_title(results["data"])) if one.rows]
    sections = [
        Section("", of_verdict, _gains(results)),
        Section("Would more labels help?", of_curve, _curve(results)),
        Section(
            "Scores",
            [one for one in tables if one not in (*of_verdict, *of_curve)],
            [*_training(results, titled), *_grids(results)],
        ),
        Section("Errors", by_column, _errors(analysis, classes)),
        Section("The network", failures, _network(analysis, classes, titled)),
    ]
    return [section for section in sections if section.tables or section.pictures]


def report_page(
    results: Json, analysis: Json, sections: Sequence[Section], methods: Sequence[str]
) -> str:
    corpus, metric = corpus_title(results["data"]), results["metric"]
    return rendered_page(
        corpus,
        sections,
        findings_of(results),
        caveats=caveats_of(results),
        aside=f"{corpus}. {metric_meaning(metric) + ' ' + _INTERVAL if metric else ''}",
        answer=results.get("evidence", {}).get("verdict", {}).get("answer", ""),
        changed=analysis.get("changed"),
        focus=model_title(analysis.get("focus", "")),
        methods=methods,
        notes=results["notes"],
        versions=results["versions"],
    )


def rendered_page(
    title: str, sections: Sequence[Section], findings: Sequence[str], **parts: Any
) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("jaxsocial", "report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    tables = iter(numbered(table for section in sections for table in section.tables))
    sections = [one._replace(tables=[next(tables) for _ in one.tables]) for one in sections]
    page = templates.get_template("page.html.jinja")
    return page.render(title=title, sections=sections, findings=findings, **parts)


def _gains(results: Json) -> list[Picture]:
    evidence, metric = results.get("evidence", {}), results["metric"]

    def around_zero(gain: Json) -> list[float]:
        return [gain["gain"], gain["low"], gain["high"], 0]

    if results["command"] == "embed":
        gains = {method_title(n): around_zero(one) for n, one in evidence.get("gains", {}).items()}
        items = {"Gain over plain word2vec": gains} if gains else {}
        caption = f"Each method's gain in {metric}, with its 95% interval."
        return panels("gains", caption, items, figures.intervals, (4.8, 1 + 0.45 * len(gains)))
    if not (rungs := evidence.get("rungs")):
        return []
    scores = {RUNG_TITLES[name]: [one["score"], *one["interval"]] for name, one in rungs.items()}
    gains = {
        f"over {BEYOND[name]}": around_zero(gain)
        for name, gain in evidence["comparisons"].items()
        if gain["low"] or gain["high"]
    }
    items = {capitalised(metric): scores} | ({"The network's gain": gains} if gains else {})
    caption = (
        "The rungs are the steps of the comparison. The first is a pool, or weighted combination, "
        "of text models, and the others add to it. Lines are 95% intervals. Those of two scores "
        "may overlap although the gain is sure, since all rungs meet the same authors."
    )
    return panels("rungs", caption, items, figures.intervals, (4.8, 1 + 0.45 * len(rungs)))


def _curve(results: Json) -> list[Picture]:
    if not (curve := results.get("learning_curve")):
        return []
    rungs = {RUNG_TITLES[name]: one for name, one in curve["rungs"].items()}
    caption = "The learning curve of each rung's quick models, with 95% intervals."
    draw = partial(figures.scores_by_labels, labels=curve["labels"])
    return panels("learning-curve", caption, {f"Test {results['metric']}": rungs}, draw, (6, 3.8))


def _training(results: Json, titled: Callable[[str], str]) -> list[Picture]:
    models, metric = results["models"], results["metric"]
    scores = {titled(name): record["test"] for name, record in models.items() if record["test"]}
    for name, control in results.get("evidence", {}).get("controls", {}).items():
        scores[f"{titled(name)}, rewired"] = control["test"]
    curves = {}
    for name, record in models.items():
        if losses := {kind: record[key] for key, kind in _LOSSES.items() if key in record}:
            curves[f"{titled(name)}: loss"] = losses
        if "validation_curves" in record:
            curves[f"{titled(name)}: validation score"] = {"score": record["validation_curves"]}
    by_seed = {f"Test {metric}": scores} if scores else {}
    learning = (
        "Training curves, with a line for each seed. The loss is the error that training lowers. "
        "Where validation's rises while training's falls, a model is learning its posts by heart."
    )
    size = 4.8, 1 + 0.35 * len(scores)
    return [
        *panels(
            "seeds",
            "Each seed's score, and their mean as a bar.",
            by_seed,
            figures.seed_scores,
            size,
        ),
        *panels("curves", learning, curves, figures.training_curves, (4.8, 2.7)),
    ]


def _grids(results: Json) -> list[Picture]:
    caption = "The search for the walks' settings (paper B's Figure 1)."
    return [Picture("walks", caption, figure_1(results))] if results.get("grids") else []


def _errors(analysis: Json, classes: Sequence[str]) -> list[Picture]:
    matrices = {answerer_title(name): one for name, one in analysis.get("confusion", {}).items()}
    curves: dict[str, dict[str, Json]] = {}
    for name, of_classes in analysis.get("precision_recall", {}).items():
        for label, curve in of_classes.items():
            curves.setdefault(label, {})[answerer_title(name)] = curve
    return [
        *panels(
            "confusion",
            "How many test posts of each true label get each prediction, as the mean over seeds.",
            matrices,
            partial(figures.confusion, classes=classes),
        ),
        *panels(
            "precision-recall",
            "Precision and recall of each class as its threshold moves, for the seeds' mean "
            "probabilities. AP, the average precision, is the area under the curve.",
            curves,
            figures.precision_recall,
        ),
    ]


def _network(analysis: Json, classes: Sequence[str], titled: Callable[[str], str]) -> list[Picture]:
    spaces, network = analysis.get("user_spaces", {}), analysis.get("network", {})
    authors = {
        f"{one['author']['id']}: {len(one['neighbours'])} of {one['degree']:,} neighbours": one
        for one in analysis.get("attention", [])
    }
    return [
        *panels(
            "network",
            "The largest connected part of a sample of the authors and of the users whom they "
            "share, by their usual label. Linked users lie near each other.",
            {"The network": network} if network.get("points") else {},
            partial(figures.users_in_plane, classes=classes),
            (7, 5),
        ),
        *panels(
            "user-vectors",
            "A sample of the authors by their usual label, placed so that those with similar "
            "vectors lie near each other (t-SNE; paper A's Figure 2).",
            {f"User vectors of {titled(n)}": one for n, one in spaces.items() if one["points"]},
            partial(figures.users_in_plane, classes=classes),
            _WIDE,
        ),
        *panels(
            "attention",
            "The GAT's attention around the authors on whose posts it does best, as the mean over "
            "seeds. Users are shown by their usual labels (paper A's Figure 3).",
            authors,
            partial(figures.attention, classes=classes),
            _WIDE,
        ),
    ]
