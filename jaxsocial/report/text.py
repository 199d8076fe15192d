"""Plain-text tables."""

import statistics
from collections.abc import Mapping, Sequence
from typing import Any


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


def mean_and_deviation(scores: Sequence[float]) -> str:
    mean = f"{statistics.fmean(scores):.3f}"
    return f"{mean} ± {statistics.stdev(scores):.3f}" if len(scores) > 1 else mean


def p_value(p: float | None) -> str:
    return "n/a" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def corpus_title(data: Mapping[str, Any]) -> str:
    return data["name"] + " (SIMULATED DATA)" * data["simulated"]


def notes_section(notes: Sequence[str]) -> str:
    return "\n".join(["Notes", *(f"- {printable(note)}" for note in notes)]) if notes else ""
