"""Tables, the figures in them, and their form as plain text."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from jaxsocial.evaluation.significance import present
from jaxsocial.report.rungs import RUNG_TITLES

_TITLES = {
    "frequency": "Frequency",
    "linear": "Linear",
    "ling": "LING",
    "random": "LING+random",
    "vectors": "LING+vectors",
    "labels": "LING+GAT on labels",
    **{
        name: name.capitalize()
        for name in (
            *("words", "characters", "names", "quadratic", "author", "contacts", "spectrum"),
            *("walks", "neighbours", "propagation"),
        )
    },
    "best": "Best",
    "best_text": "Best, text alone",
}


class ReportTable(NamedTuple):
    """One without rows is not shown."""

    title: str
    rows: Sequence[Sequence[str]]
    header: Sequence[str] = ()
    legend: Sequence[str] = ()
    key: str = ""  # its label in LaTeX
    source: str = ""  # the paper's table that it follows


def numbered(tables: Iterable[ReportTable]) -> list[ReportTable]:
    """In order, with the paper's number beside."""
    return [
        one._replace(title=f"Table {number}. {one.title}" + f" ({one.source})" * bool(one.source))
        for number, one in enumerate((one for one in tables if one.rows), 1)
    ]


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def as_text(tables: Iterable[ReportTable]) -> str:
    return "\n\n".join(
        "\n".join([table(title, rows, header), *map(printable, legend)])
        for title, rows, header, legend, *_ in tables
        if rows
    )


def model_title(model: str) -> str:
    return _TITLES.get(model, f"LING+{model.upper()}")


def listed_weights(weights: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {weight:.0%}" for name, weight in weights.items())


def interval(gain: Mapping[str, Any]) -> str:
    return f"{gain['low']:+.3f} to {gain['high']:+.3f}"


def table(title: str, rows: Sequence[Sequence[str]], header: Sequence[str] = ()) -> str:
    lines = [[printable(cell) for cell in row] for row in ([header] if header else []) + [*rows]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    if header:
        lines.insert(1, ["-" * width for width in widths])
    body = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
    return "\n".join([printable(title), *body])


def printable(text: str) -> str:
    """Spells out control characters, which a terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def mean(scores: Sequence[float | None]) -> str:
    return f"{statistics.fmean(present(scores)):.3f}" if present(scores) else "n/a"


def mean_and_deviation(scores: Sequence[float | None]) -> str:
    kept = present(scores)
    deviation = f" ± {statistics.stdev(kept):.3f}" if len(kept) > 1 else ""
    return mean(scores) + deviation + f" ({len(kept)} of {len(scores)})" * (kept != list(scores))


def p_value(p: float | None) -> str:
    return "n/a" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def corpus_title(data: Mapping[str, Any]) -> str:
    return data["name"] + " (SIMULATED DATA)" * data["simulated"]


def seed_spread(seeds: Sequence[int]) -> str:
    return f"mean ± standard deviation of {len(seeds)} seeds" if len(seeds) > 1 else "one seed"


def corpus_table(data: Mapping[str, Any]) -> ReportTable:
    graph = data["graph"]
    homophily = "n/a (no edge joins two labelled authors)"
    if graph["homophily"] is not None:
        homophily = (
            f"{graph['homophily']:.1%} (chance: {graph['chance_homophily']:.1%}; "
            f"{graph['labelled_edges']:,} edges between labelled authors)"
        )
    splits = ", ".join(f"{split} {size:,}" for split, size in data["splits"].items())
    labelled = [
        ("posts", f"{data['posts']:,} ({splits})"),
        ("with author", f"{data['posts_with_author'] / max(data['posts'], 1):.1%}"),
        ("authors", f"{data['authors']:,} ({data['authors_without_edges']:,} without edges)"),
    ]
    rows = [
        *(labelled if data["posts"] else []),
        *[("timeline posts", f"{data['timeline_posts']:,}")] * bool(data["timeline_posts"]),
        ("nodes", f"{graph['nodes']:,}"),
        ("edges", f"{graph['edges']:,}"),
        *(
            (f"edges of type {name}", f"{one['edges']:,} ({one['arcs'] - one['edges']:,} mutual)")
            for name, one in graph.get("types", {}).items()
        ),
        ("density", f"{graph['density']:.2g}"),
        ("components", f"{graph['components']:,}"),
        ("homophily", homophily),
    ]
    legend = [
        "Nodes are users, edges their links, and components the graph's separate parts. Homophily "
        "is the share of edges between labelled authors whose usual labels agree.",
        "Paper A is Del Tredici et al. (2019), and paper B is Zeng et al. (2018).",
    ]
    title = f"Corpus and graph: {corpus_title(data)}"
    return ReportTable(title, rows, (), legend, "corpus", "paper A's Table 1")


def notes_section(notes: Sequence[str]) -> str:
    return "\n".join(["Notes", *(f"- {printable(note)}" for note in notes)]) if notes else ""


def answerer_title(name: str) -> str:
    """Of a rung or a model."""
    return RUNG_TITLES.get(name) or model_title(name)
