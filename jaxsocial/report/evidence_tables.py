"""The tables behind a verdict, from the `evidence` of results.json."""

from collections.abc import Mapping
from typing import Any

from jaxsocial.report.rungs import ALONE, RUNG_TITLES, WITHOUT
from jaxsocial.report.text import (
    ReportTable,
    capitalised,
    corpus_title,
    interval,
    listed_weights,
    mean,
    model_title,
    p_value,
)

Results = Mapping[str, Any]

_AUTHORS = {"seen": "Seen authors", "unseen": "Unseen authors", "unknown": "No author"}


def evidence_tables(results: Results) -> list[ReportTable]:
    if "evidence" not in results:
        return []
    evidence, corpus = results["evidence"], corpus_title(results["data"])
    return [
        _authors(
            evidence["authors"], f"{results['metric']} by the author's part in training: {corpus}"
        ),
        _false_positives(evidence["false_positives"], corpus),
    ]


def rungs_table(results: Results) -> ReportTable:
    evidence = results.get("evidence", {})
    if "rungs" not in evidence:
        return ReportTable("", [])
    rows = []
    for name, rung in evidence["rungs"].items():
        figures = ["", "", ""]
        if (gain := evidence["comparisons"].get(name)) and gain["low"] == gain["high"] == 0:
            figures[0] = "the same predictions"
        elif gain:
            figures = [f"{gain['gain']:+.3f}", interval(gain), p_value(gain["p"])]
        rows.append(
            [RUNG_TITLES[name], f"{rung['score']:.3f}", *figures, listed_weights(rung["weights"])]
        )
    how = evidence["bootstrap"]
    legend = [
        "Each rung stacks the models of the one before with more, by weights that no test label "
        "has set. Words, characters and names (hashtags, handles and links' hosts) are linear "
        "models of the text. Author, contacts, spectrum (the graph's broad shape), neighbours "
        "(what they wrote) and label propagation are those of the network.",
        f"The intervals and p come from a paired permutation test, clustered by the "
        f"{how['authors']:,} test authors. p is how often chance alone gives such a difference.",
        *(
            f"Rewiring leaves {one['edges_kept']:.1%} of the edges in place."
            for one in [*evidence["controls"].values()][:1]
            if results["data"]["graph"]["edges"]
        ),
    ]
    header = "Rung", "Score", "Network's gain over it", "95% interval", "p", "Members' weights"
    title = f"The rungs of the verdict, in {results['metric']}: {corpus_title(results['data'])}"
    return ReportTable(title, rows, header, legend, "rungs")


def types_table(results: Results) -> ReportTable:
    def cells(one: Results) -> list[str]:
        return [f"{one['score']:.3f}", f"{one['gain']:+.3f} ({interval(one)})"]

    rows = [
        [
            name,
            f"{results['data']['graph']['types'][name]['edges']:,}",
            *cells(one[ALONE]),
            *cells(one[WITHOUT]),
        ]
        for name, one in results.get("evidence", {}).get("edge_types", {}).items()
    ]
    legend = [
        "The quick models of the network were fitted again with one type of edge alone, and "
        "without it. The first gain is over the rung below the network's, and the second is what "
        "the type adds to the others. Their 95% intervals do not allow for the number of types."
    ]
    header = "Type", "Edges", "Alone", "Its gain alone", "Without it", "Its gain beside the others"
    corpus = corpus_title(results["data"])
    title = f"Which types of edge carry the gain, in {results['metric']}: {corpus}"
    return ReportTable(title, rows, header, legend, "types")


def _authors(groups: Results, title: str) -> ReportTable:
    header = [
        "Model",
        *(f"{_AUTHORS[name]} ({one['posts']:,} posts)" for name, one in groups.items()),
    ]
    rows = [
        [model_title(name), *(mean(group["test"][name]) for group in groups.values())]
        for name in groups.get("seen", {}).get("test", ())
    ]
    return ReportTable(
        capitalised(title), rows, header, ["A seen author has a training post."], "authors"
    )


def _false_positives(found: Results, corpus: str) -> ReportTable:
    if not found or not found["with"]["posts"]:
        return ReportTable("", [])
    label, groups = found["class"], (found["with"], found["without"])
    header = [
        "Model",
        f"Author has a {label} contact ({groups[0]['posts']:,} posts)",
        f"Has none ({groups[1]['posts']:,} posts)",
    ]
    rows = [
        [
            model_title(name),
            *(f"{one['rate'][name]:.1%}" if one["posts"] else "n/a" for one in groups),
        ]
        for name in groups[0]["rate"]
    ]
    legend = [f"Such a contact is a neighbour with a post that is labelled {label}."]
    return ReportTable(
        f"Other posts that are taken for {label}: {corpus}", rows, header, legend, "false-alarms"
    )
