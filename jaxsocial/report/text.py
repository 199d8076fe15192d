"""The report's table type, the formatting of titles and numbers, and tables as plain text."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from jaxsocial.evaluation.significance import present
from jaxsocial.report.rungs import RUNG_TITLES
from jaxsocial.users.table import USER_SOURCES

Json = Mapping[str, Any]  # the content of results.json or analysis.json, or a part of it

_TITLES = {
    **{name: f"LING+{name.upper()}" for name in (*USER_SOURCES, "gat")},
    "ling": "LING",
    "random": "LING+random",
    "vectors": "LING+vectors",
    "labels": "LING+GAT on labels",
    "best_text": "Best, text alone",
    **RUNG_TITLES,
}


class ReportTable(NamedTuple):
    title: str
    rows: Sequence[Sequence[str]]
    header: Sequence[str] = ()
    legend: Sequence[str] = ()
    key: str = ""  # its label in LaTeX
    source: str = ""  # the paper's table that it follows


def rows_of(columns: Mapping[str, Sequence[str]]) -> list[Sequence[str]]:
    return list(zip(*columns.values(), strict=True))


def for_corpus(tables: Iterable[ReportTable], data: Json) -> list[ReportTable]:
    """Adds the corpus's name to each title, and drops the tables that have no rows."""
    corpus = corpus_title(data)
    return [table._replace(title=f"{table.title}: {corpus}") for table in tables if table.rows]


def numbered(tables: Iterable[ReportTable]) -> list[ReportTable]:
    """Adds each table's number to its title, and the paper's table that it follows."""
    return [
        table._replace(
            title=f"Table {n}. {table.title}" + f" ({table.source})" * bool(table.source)
        )
        for n, table in enumerate(tables, 1)
    ]


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def as_text(tables: Iterable[ReportTable]) -> str:
    return "\n\n".join(
        "\n".join([table(title, rows, header), *map(printable, legend)])
        for title, rows, header, legend, *_ in tables
    )


def model_title(model: str) -> str:
    """Returns the title of one of `run`'s models, of a rung, or of a rung's member."""
    return _TITLES.get(model, capitalised(model))


def method_title(method: str) -> str:
    """Returns paper B's name for one of `embed`'s methods."""
    return method.upper() if method in ("w2v", "swe") else f"SR-{method.upper()}"


def listed_weights(weights: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {percent(weight)}" for name, weight in weights.items())


def percent(weight: float) -> str:
    return f"{weight:.0%}" if weight > 0.005 else "under 1%"


def interval(gain: Json) -> str:
    return f"{gain['low']:+.3f} to {gain['high']:+.3f}"


def gain_with_interval(gain: Json) -> str:
    return f"{gain['gain']:+.3f} ({interval(gain)})"


def table(title: str, rows: Sequence[Sequence[str]], header: Sequence[str] = ()) -> str:
    lines = [[printable(cell) for cell in row] for row in ([header] if header else []) + [*rows]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    if header:
        lines.insert(1, ["-" * width for width in widths])
    body = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
    return "\n".join([printable(title), *body])


def printable(text: str) -> str:
    """Escapes control characters, which a terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def mean(scores: Sequence[float | None]) -> str:
    return f"{statistics.fmean(present(scores)):.3f}" if present(scores) else "n/a"


def mean_and_deviation(scores: Sequence[float | None]) -> str:
    kept = present(scores)
    deviation = f" ± {statistics.stdev(kept):.3f}" if len(kept) > 1 else ""
    return mean(scores) + deviation + f" ({len(kept)} of {len(scores)})" * (kept != list(scores))


def p_value(p: float | None) -> str:
    return "n/a" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def corpus_title(data: Json) -> str:
    return data["name"] + " (SIMULATED DATA)" * data["simulated"]


def seed_spread(seeds: Sequence[int]) -> str:
    return f"mean ± standard deviation of {len(seeds)} seeds" if len(seeds) > 1 else "one seed"


def score_caveats(results: Json) -> tuple[dict[str, list[str]], list[str]]:
    """Returns columns, and their legend, for copied test texts and truncated posts, if any."""
    records = results["models"].values()
    columns, legend = {}, []
    unseen = [record.get("test_on_unseen_texts", []) for record in records]
    if any(unseen) and (copies := results["data"]["test_copies"]):
        columns["Unseen texts"] = [mean_and_deviation(scores) for scores in unseen]
        legend.append(f"Unseen texts: without the {copies:,} test posts whose text is in training.")
    if any(shares := [record.get("tokens_cut") for record in records]):
        columns["Text cut"] = ["n/a" if share is None else f"{share:.1%}" for share in shares]
        legend.append("Text cut: the share of the test posts' tokens that lie beyond --max_tokens.")
    return columns, legend


def corpus_table(data: Json) -> ReportTable:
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
            (f"edges of type {name}", f"{n['edges']:,} ({n['arcs'] - n['edges']:,} mutual)")
            for name, n in graph.get("types", {}).items()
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
    return ReportTable("Corpus and graph", rows, (), legend, "corpus", "paper A's Table 1")
