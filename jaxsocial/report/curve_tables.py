"""The learning curve in figures and in words."""

from collections.abc import Mapping
from typing import Any

from jaxsocial.estimators.table import NETWORK
from jaxsocial.report.rungs import RUNG_TITLES
from jaxsocial.report.text import ReportTable, corpus_title, interval


def curve_table(results: Mapping[str, Any]) -> ReportTable:
    if not (curve := results.get("learning_curve")):
        return ReportTable("", [])
    rungs = curve["rungs"]
    rows = [
        [
            f"{share:.0%}",
            f"{labels:,}",
            *(
                f"{r['score'][n]:.3f} ({r['low'][n]:.3f} to {r['high'][n]:.3f})"
                for r in rungs.values()
            ),
        ]
        for n, (share, labels) in enumerate(zip(curve["authors"], curve["labels"], strict=True))
    ]
    legend = [
        "The quick models learn from a share of the training and validation authors, drawn up to "
        "three times. The 95% intervals cover those draws and the choice of test authors."
    ]
    if step := curve.get("last_step"):
        outlook = (
            "so more labels are likely to help"
            if step["low"] > 0
            else "so more labels are likely to add little"
            if step["high"] < 0.01
            else "so this test cannot tell whether more labels would help"
        )
        legend.append(
            "The last doubling of the labels changes the last column's score by "
            f"{step['gain']:+.3f} ({interval(step)}), {outlook}."
        )
    if NETWORK in rungs:
        needed, every = curve["network_needs"], curve["labels"][-1]
        amount = (
            f"{needed or 0:,} labels or fewer"
            if needed == curve["labels"][0]
            else f"about {needed or 0:,} labels"
        )
        legend.append(
            f"With the network, {amount} score as well as all {every:,} do with the text alone."
            if needed and needed < every
            else "The network saves no labels here."
        )
    title = f"Test {results['metric']} by the number of labels: {corpus_title(results['data'])}"
    return ReportTable(
        title, rows, ("Authors", "Labels", *map(RUNG_TITLES.__getitem__, rungs)), legend, "curve"
    )
