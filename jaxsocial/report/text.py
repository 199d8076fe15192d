"""Plain-text tables."""

import statistics
from collections.abc import Mapping, Sequence
from typing import Any

from jaxsocial.evaluation.significance import present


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


def corpus_table(data: Mapping[str, Any]) -> str:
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
        ("density", f"{graph['density']:.2g}"),
        ("components", f"{graph['components']:,}"),
        ("homophily", homophily),
    ]
    return table(f"Table 1. Corpus and graph: {corpus_title(data)}", rows)


def notes_section(notes: Sequence[str]) -> str:
    return "\n".join(["Notes", *(f"- {printable(note)}" for note in notes)]) if notes else ""
