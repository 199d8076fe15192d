"""The report: one page that needs no other file, and runs no script."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import jinja2

from jaxsocial.report import figures
from jaxsocial.report.embedding_tables import method_title
from jaxsocial.report.figures import Picture, panels
from jaxsocial.report.heat_maps import figure_1
from jaxsocial.report.text import Table, corpus_title, model_title
from jaxsocial.report.verdict import verdict_of

Json = Mapping[str, Any]


class Section(NamedTuple):
    title: str
    tables: Sequence[Table] = ()
    pictures: Sequence[Picture] = ()


def report_page(
    results: Json,
    analysis: Json,
    scores: Sequence[Table],
    by_column: Sequence[Table],
    failures: Sequence[Table],
) -> str:
    titled = model_title if results["command"] == "run" else method_title
    classes = results["data"]["classes"]
    sections = [
        Section("Scores", scores, [*_training(results, titled), *_grids(results)]),
        Section("Errors", by_column, _errors(analysis, classes)),
        Section("The network", failures, _network(analysis, classes, titled)),
    ]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("jaxsocial", "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("page.html.jinja").render(
        corpus=corpus_title(results["data"]),
        verdict=verdict_of(results),
        answer=results.get("evidence", {}).get("verdict", {}).get("answer", ""),
        sections=[section for section in sections if section.tables or section.pictures],
        changed=analysis.get("changed"),
        focus=titled(analysis.get("focus", "")),
        results=results,
    )


def _training(results: Json, titled: Callable[[str], str]) -> list[Picture]:
    models, metric = results["models"], results["metric"]
    scores = {titled(name): record["test"] for name, record in models.items() if record["test"]}
    for name, control in results.get("evidence", {}).get("controls", {}).items():
        scores[f"{titled(name)}, rewired"] = control["test"]
    key, what = ("validation_curves", f"validation {metric}")
    if results["command"] == "embed":
        key, what = "losses", "training loss"
    curves = {titled(name): record[key] for name, record in models.items() if key in record}
    by_seed = {f"Test {metric}": scores} if scores else {}
    return [
        *panels("Each seed's score. The bar is their mean.", by_seed, figures.seed_scores, True),
        *panels(f"Learning curves: each seed's {what}.", curves, figures.learning_curves),
    ]


def _grids(results: Json) -> list[Picture]:
    if not results.get("grids"):
        return []
    return [Picture.of("Figure 1. The walks' settings.", "png", figure_1(results))]


def _errors(analysis: Json, classes: Sequence[str]) -> list[Picture]:
    matrices = {model_title(name): one for name, one in analysis.get("confusion", {}).items()}
    curves: dict[str, dict[str, Json]] = {}
    for name, of_classes in analysis.get("precision_recall", {}).items():
        for label, curve in of_classes.items():
            curves.setdefault(label, {})[model_title(name)] = curve
    return [
        *panels(
            "Confusion matrices: test posts, as the mean over seeds.",
            matrices,
            partial(figures.confusion, classes=classes),
        ),
        *panels(
            "Precision and recall by class, for the ensemble of seeds. AP is average precision.",
            curves,
            figures.precision_recall,
        ),
    ]


def _network(analysis: Json, classes: Sequence[str], titled: Callable[[str], str]) -> list[Picture]:
    spaces = analysis.get("user_spaces", {})
    authors = {
        f"{one['author']['id']}: {len(one['neighbours'])} of {one['degree']:,} neighbours": one
        for one in analysis.get("attention", [])
    }
    return [
        *panels(
            "Figure 2. The user space (t-SNE of a sample of authors), by their usual label.",
            {f"User vectors of {titled(n)}": one for n, one in spaces.items() if one["points"]},
            partial(figures.user_space, classes=classes),
            wide=True,
        ),
        *panels(
            "Figure 3. The GAT's attention around the authors on whose posts it does best, as the "
            "mean over seeds and heads. Colours are the users' usual labels, in all splits.",
            authors,
            partial(figures.attention, classes=classes),
            wide=True,
        ),
    ]
