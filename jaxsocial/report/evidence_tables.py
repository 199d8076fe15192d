"""The tables behind a verdict, from the `evidence` of results.json."""

from collections.abc import Mapping
from typing import Any

from jaxsocial.report.text import Table, corpus_title, interval, mean, model_title, p_value

Results = Mapping[str, Any]

_AUTHORS = {"seen": "Seen authors", "unseen": "Unseen authors", "unknown": "No author"}


def evidence_tables(results: Results) -> list[Table]:
    if "evidence" not in results:
        return []
    evidence, corpus = results["evidence"], corpus_title(results["data"])
    return [
        _gains(evidence, f"Gain in {results['metric']}: {corpus}"),
        _authors(
            evidence["authors"], f"{results['metric']} by the author's part in training: {corpus}"
        ),
        _false_positives(evidence["false_positives"], corpus),
    ]


def _gains(evidence: Results, title: str) -> Table:
    def row(name: str, baseline: str, gain: Results) -> list[str]:
        holm = p_value(gain["p_holm"]) if "p_holm" in gain else ""
        figures = f"{gain['gain']:+.3f}", interval(gain), p_value(gain["p"]), holm
        return [model_title(name), baseline, *figures]

    rows = [row(name, "the text alone", gain) for name, gain in evidence["gains"].items()]
    rows += [row(name, "a rewired graph", gain) for name, gain in evidence["controls"].items()]
    how = evidence["bootstrap"]
    legend = [
        f"From {how['resamples']:,} resamples of the {how['authors']:,} test authors, and of the "
        "seeds. A post with no author counts as its own.",
        *(
            f"Rewiring leaves {control['edges_kept']:.1%} of the edges in place."
            for control in evidence["controls"].values()
        ),
    ]
    header = "Model", "Against", "Gain", f"{1 - how['level']:.0%} interval", "p", "p (Holm)"
    return Table(title, rows, header, legend)


def _authors(groups: Results, title: str) -> Table:
    header = [
        "Model",
        *(f"{_AUTHORS[name]} ({one['posts']:,} posts)" for name, one in groups.items()),
    ]
    rows = [
        [model_title(name), *(mean(group["test"][name]) for group in groups.values())]
        for name in groups.get("seen", {}).get("test", ())
    ]
    return Table(title[0].upper() + title[1:], rows, header)


def _false_positives(found: Results, corpus: str) -> Table:
    if not found or not found["with"]["posts"]:
        return Table("", [])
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
    return Table(f"Other posts that are taken for {label}: {corpus}", rows, header, legend)
