"""The tables that support a verdict, from the `evidence` and `learning_curve` of results.json."""

from collections.abc import Iterator

from jaxsocial.estimators.table import NETWORK
from jaxsocial.evaluation.significance import LEVEL
from jaxsocial.graph.user_graph import UNTYPED
from jaxsocial.report.rungs import ALONE, WITHOUT
from jaxsocial.report.text import (
    Json,
    ReportTable,
    capitalised,
    gain_with_interval,
    interval,
    listed_weights,
    mean,
    model_title,
    p_value,
)

_AUTHORS = {"seen": "Seen authors", "unseen": "Unseen authors", "unknown": "No author"}


def evidence_tables(results: Json) -> Iterator[ReportTable]:
    evidence = results.get("evidence", {})
    if "seen" in evidence.get("authors", ()):
        yield _seen_authors(evidence["authors"], results["metric"])
    if (false_positives := evidence.get("false_positives")) and false_positives["with"]["posts"]:
        yield _false_positives(false_positives)
    if curve := results.get("learning_curve"):
        yield _learning_curve(curve, results["metric"])
    if links := evidence.get("links"):
        yield _links(links)
    if "edge_types" in evidence:
        yield _edge_types(evidence["edge_types"], results["data"]["graph"], results["metric"])
    if "rungs" in evidence:
        yield _rungs(evidence, results["data"]["graph"], results["metric"])


def _rungs(evidence: Json, graph: Json, metric: str) -> ReportTable:
    rows = []
    for name, rung in evidence["rungs"].items():
        figures = ["", "", ""]
        if (gain := evidence["comparisons"].get(name)) and gain["low"] == gain["high"] == 0:
            figures[0] = "the same predictions"
        elif gain:
            figures = [f"{gain['gain']:+.3f}", interval(gain), p_value(gain["p"])]
        rows.append(
            [model_title(name), f"{rung['score']:.3f}", *figures, listed_weights(rung["weights"])]
        )
    legend = [
        "A rung is a stacked model that adds members to the rung before it. No test label affects "
        "the weights. Words, characters and names (hashtags, handles and link hosts) are linear "
        "models of the text, and other_posts pools the author's other posts. Contacts, spectrum "
        "(a spectral embedding), neighbours (what they wrote), propagation (label propagation) and "
        "collective (their labels, known or predicted) are models of the network.",
        f"The intervals and p come from a paired permutation test, clustered by author "
        f"({evidence['bootstrap']['authors']:,} test authors). p is how often chance alone gives "
        "such a difference.",
    ]
    if (controls := [*evidence["controls"].values()]) and graph["edges"]:
        legend.append(f"Shuffling leaves {controls[0]['edges_kept']:.1%} of the edges in place.")
    header = "Rung", "Score", "Network's gain over it", "95% interval", "p", "Members' weights"
    return ReportTable(f"The rungs of the verdict, in {metric}", rows, header, legend, "rungs")


def _links(types: Json) -> ReportTable:
    rows = []
    for name, found in types.items():
        meaning = "Agreement" if found["agreement"] > found["chance"] else "Opposition"
        shares = (f"{found[key]:.1%}" for key in ("agreement", "chance"))
        reading = meaning if found["p"] < LEVEL else "No clear relation"
        title = "All" if [*types] == [UNTYPED] else name
        rows.append([title, f"{found['pairs']:,}", *shares, p_value(found["p"]), reading])
    legend = [
        "A pair is two linked authors with labelled posts, on one topic if there are topics. It "
        "agrees if their usual labels do, and counts by its edge's weight or number of "
        "interactions. Chance is the share when the labels are dealt out at random within each "
        "topic. The models can learn from opposition as well as from agreement."
    ]
    header = "Type of edge", "Pairs", "Same label", "By chance", "p", "A link means"
    return ReportTable("How links relate to labels", rows, header, legend, "links")


def _edge_types(types: Json, graph: Json, metric: str) -> ReportTable:
    rows = []
    for name, fits in types.items():
        row = [name, f"{graph['types'][name]['edges']:,}"]
        for fit in (fits[ALONE], fits[WITHOUT]):
            row += [f"{fit['score']:.3f}", gain_with_interval(fit)]
        rows.append(row)
    legend = [
        "The network's linear models were fitted again with one type of edge alone, and without "
        "it. The first gain is over the rung below the network's, and the second is what the type "
        "adds to the others. The 95% intervals are not corrected for multiple comparisons."
    ]
    header = "Type", "Edges", "Alone", "Its gain alone", "Without it", "Its gain beside the others"
    title = f"Which types of edge carry the gain, in {metric}"
    return ReportTable(title, rows, header, legend, "types")


def _seen_authors(groups: Json, metric: str) -> ReportTable:
    header = ["Model", *(f"{_AUTHORS[name]} ({groups[name]['posts']:,} posts)" for name in groups)]
    rows = [
        [model_title(name), *(mean(group["test"][name]) for group in groups.values())]
        for name in groups["seen"]["test"]
    ]
    title = f"{capitalised(metric)} by whether the author was seen in training"
    return ReportTable(title, rows, header, ["A seen author has a training post."], "authors")


def _false_positives(found: Json) -> ReportTable:
    label = found["class"]
    groups = found["with"], found["without"]
    header = [
        "Model",
        f"Author has a {label} contact ({groups[0]['posts']:,} posts)",
        f"Has none ({groups[1]['posts']:,} posts)",
    ]
    rows = [
        [model_title(name), *(f"{g['rate'][name]:.1%}" if g["posts"] else "n/a" for g in groups)]
        for name in groups[0]["rate"]
    ]
    legend = [f"Such a contact is a neighbour with a post that is labelled {label}."]
    return ReportTable(f"False-positive rate for {label}", rows, header, legend, "false-alarms")


def _learning_curve(curve: Json, metric: str) -> ReportTable:
    rungs = curve["rungs"]
    rows = []
    for n, (share, labels) in enumerate(zip(curve["authors"], curve["labels"], strict=True)):
        scores = (
            f"{rung['score'][n]:.3f} ({rung['low'][n]:.3f} to {rung['high'][n]:.3f})"
            for rung in rungs.values()
        )
        rows.append([f"{share:.0%}", f"{labels:,}", *scores])
    legend = [
        "The linear models learn from a share of the training and validation authors, drawn up to "
        "three times. The 95% intervals cover those draws and the choice of test authors."
    ]
    if step := curve.get("last_step"):
        outlook = "this test cannot tell whether more labels would help"
        if step["low"] > 0:
            outlook = "more labels are likely to help"
        elif step["high"] < 0.01:
            outlook = "more labels are likely to add little"
        legend.append(
            "The last doubling of the labels changes the last column's score by "
            f"{gain_with_interval(step)}, so {outlook}."
        )
    if NETWORK in rungs:
        legend.append(_labels_saved(curve["network_needs"], curve["labels"]))
    header = "Authors", "Labels", *map(model_title, rungs)
    return ReportTable(f"Test {metric} by the number of labels", rows, header, legend, "curve")


def _labels_saved(needed: int | None, counts: list[int]) -> str:
    if not needed or needed >= counts[-1]:
        return "The network saves no labels here."
    amount = f"{needed:,} labels or fewer" if needed == counts[0] else f"about {needed:,} labels"
    return f"With the network, {amount} score as well as all {counts[-1]:,} do with the text alone."
