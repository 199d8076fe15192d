"""Builds the report: one HTML page that needs no other file, and runs no script."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import jinja2

from jaxsocial.report import figures
from jaxsocial.report.analysis_tables import accuracy_tables
from jaxsocial.report.figures import Picture, panels
from jaxsocial.report.heat_maps import figure_1
from jaxsocial.report.rungs import GAIN_OVER
from jaxsocial.report.study_tables import tables_of, with_keys
from jaxsocial.report.terms import metric_meaning
from jaxsocial.report.text import (
    Json,
    ReportTable,
    capitalised,
    corpus_title,
    for_corpus,
    method_title,
    model_title,
    numbered,
)
from jaxsocial.report.verdict import caveats_of, findings_of

_WIDE = 4.8, 3.8
_UNDER_VERDICT = "rungs", "links", "types"
_LOSSES = {"training_losses": "training", "losses": "training", "validation_losses": "validation"}
_INTERVAL = (
    "A 95% interval holds the values that the test posts leave plausible, and p is how often "
    "chance alone would give such a difference."
)


class Section(NamedTuple):
    title: str  # empty for the section right under the verdict
    tables: Sequence[ReportTable] = ()
    pictures: Sequence[Picture] = ()


def sections_of(results: Json, analysis: Json, by_column: Sequence[ReportTable]) -> list[Section]:
    data = results["data"]
    title = model_title if results["command"] == "run" else method_title
    tables = tables_of(results)
    scores = [table for table in tables if table.key not in (*_UNDER_VERDICT, "curve")]
    accuracies = for_corpus(accuracy_tables(analysis), data)
    sections = [
        Section("", with_keys(tables, *_UNDER_VERDICT), _gains(results)),
        Section("Would more labels help?", with_keys(tables, "curve"), _curve(results)),
        Section("Scores", scores, [*_training(results, title), *_grids(results)]),
        Section("Errors", for_corpus(by_column, data), _errors(analysis, data["classes"])),
        Section("The network", accuracies, _network(analysis, data["classes"], title)),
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
    sections = [part._replace(tables=[next(tables) for _ in part.tables]) for part in sections]
    page = templates.get_template("page.html.jinja")
    return page.render(title=title, sections=sections, findings=findings, **parts)


def _gains(results: Json) -> list[Picture]:
    evidence, metric = results.get("evidence", {}), results["metric"]

    def around_zero(gain: Json) -> list[float]:
        return [gain["gain"], gain["low"], gain["high"], 0]

    if results["command"] == "embed":
        gains = {method_title(n): around_zero(g) for n, g in evidence.get("gains", {}).items()}
        items = {"Gain over plain word2vec": gains}
        caption = f"Each method's gain in {metric}, with its 95% interval."
        return panels("gains", caption, items, figures.intervals, (4.8, 1 + 0.45 * len(gains)))
    if not (rungs := evidence.get("rungs")):
        return []
    scores = {model_title(name): [rung["score"], *rung["interval"]] for name, rung in rungs.items()}
    gains = {
        f"over {GAIN_OVER[name]}": around_zero(gain)
        for name, gain in evidence["comparisons"].items()
        if gain["low"] or gain["high"]
    }
    items = {capitalised(metric): scores, "The network's gain": gains}
    caption = (
        "The rungs are the stacked models (weighted combinations of models) that are compared. The "
        "first reads only the text, and the others add to it. Lines are 95% intervals. Two scores' "
        "intervals may overlap although the gain is significant, since the test is paired."
    )
    return panels("rungs", caption, items, figures.intervals, (4.8, 1 + 0.45 * len(rungs)))


def _curve(results: Json) -> list[Picture]:
    if not (curve := results.get("learning_curve")):
        return []
    rungs = {model_title(name): rung for name, rung in curve["rungs"].items()}
    caption = "The learning curve of each rung's linear models, with 95% intervals."
    draw = partial(figures.scores_by_labels, labels=curve["labels"])
    return panels("learning-curve", caption, {f"Test {results['metric']}": rungs}, draw, (6, 3.8))


def _training(results: Json, title: Callable[[str], str]) -> list[Picture]:
    models, metric = results["models"], results["metric"]
    scores = {title(name): record["test"] for name, record in models.items() if record["test"]}
    for name, control in results.get("evidence", {}).get("controls", {}).items():
        scores[f"{title(name)}, shuffled"] = control["test"]
    curves = {}
    for name, record in models.items():
        if losses := {kind: record[key] for key, kind in _LOSSES.items() if key in record}:
            curves[f"{title(name)}: loss"] = losses
        if "validation_curves" in record:
            curves[f"{title(name)}: validation score"] = {"score": record["validation_curves"]}
    of_seeds = "Each seed's score, and their mean as a bar."
    of_curves = (
        "Training curves, with a line for each seed. The loss is the error that training lowers. "
        "Where the validation loss rises while the training loss falls, a model is overfitting."
    )
    size = 4.8, 1 + 0.35 * len(scores)
    return [
        *panels("seeds", of_seeds, {f"Test {metric}": scores}, figures.seed_scores, size),
        *panels("curves", of_curves, curves, figures.training_curves, (4.8, 2.7)),
    ]


def _grids(results: Json) -> list[Picture]:
    caption = "The search for the walks' settings (paper B's Figure 1)."
    return [Picture("walks", caption, figure_1(results))] if results.get("grids") else []


def _errors(analysis: Json, classes: Sequence[str]) -> list[Picture]:
    matrices = {model_title(name): counts for name, counts in analysis.get("confusion", {}).items()}
    curves: dict[str, dict[str, Json]] = {}
    for name, of_classes in analysis.get("precision_recall", {}).items():
        for label, curve in of_classes.items():
            curves.setdefault(label, {})[model_title(name)] = curve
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


def _network(analysis: Json, classes: Sequence[str], title: Callable[[str], str]) -> list[Picture]:
    spaces, network = analysis.get("user_spaces", {}), analysis.get("network", {})
    authors = {}
    for example in analysis.get("attention", []):
        shown = f"{len(example['neighbours'])} of {example['degree']:,} neighbours"
        authors[f"{example['author']['id']}: {shown}"] = example
    return [
        *panels(
            "network",
            "A sample of the authors and their shared contacts, by each user's usual label. Linked "
            "users lie near each other. A rare class has more than its share of the sample, and "
            "if it is nobody's usual label, it marks those who use it most.",
            {"The network": network} if network.get("points") else {},
            partial(figures.users_in_plane, classes=classes),
            (7, 5),
        ),
        *panels(
            "user-vectors",
            "A sample of the authors by their usual label, placed so that those with similar "
            "vectors lie near each other (t-SNE; paper A's Figure 2).",
            {
                f"User vectors of {title(n)}": space
                for n, space in spaces.items()
                if space["points"]
            },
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
