"""The report's figures."""

import base64
import io
import math
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, cast

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jaxsocial.evaluation.significance import present
from jaxsocial.report.text import Json, printable

# Okabe and Ito's colours, which colour-blind readers can tell apart. Each has its own marker too.
_COLOURS = ("#0072B2", "#E69F00", "#000000", "#CC79A7", "#009E73", "#56B4E9", "#D55E00", "#F0E442")
_MARKERS, _LINES = "o^sDvPX*", ("-", "--", ":")
_GREY, _PAGE_WIDTH, _DPI = "#AAAAAA", 9.7, 200
_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",  # the browser has fonts for every script
    "svg.hashsalt": "jaxsocial",
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


class Picture(NamedTuple):
    name: str  # of its PDF file
    caption: str
    figure: Figure

    def rendered(self, kind: str) -> bytes:
        """Returns the figure as svg, pdf or png, with no date so that the bytes repeat."""
        undated = {"Date" if kind == "svg" else "CreationDate": None, "Creator": None}
        with styled():
            self.figure.savefig(file := io.BytesIO(), format=kind, metadata=undated, dpi=_DPI)
        self.figure.set_layout_engine("none")  # it is laid out now
        return file.getvalue()

    @property
    def data_url(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.rendered('svg')).decode()}"


@contextmanager
def styled() -> Iterator[None]:
    """Applies the report's style, and silences matplotlib's warnings about missing glyphs."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
        yield


def panels(
    name: str,
    caption: str,
    items: Mapping[str, Any],
    draw: Callable[[Axes, Any], None],
    size: tuple[float, float] = (3.2, 2.9),
) -> list[Picture]:
    """Draws one picture with a panel of this `size` for each non-empty item, or else none."""
    if not (items := {title: item for title, item in items.items() if item}):
        return []
    columns = min(len(items), int(_PAGE_WIDTH / size[0]))
    rows = math.ceil(len(items) / columns)
    with styled():
        figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
        for number, (title, item) in enumerate(items.items(), 1):
            axes = figure.add_subplot(rows, columns, number)
            axes.set_title(shortened(title, int(11 * size[0])), size=10)
            draw(axes, item)
    return [Picture(name, caption, figure)]


def intervals(axes: Axes, rows: Mapping[str, Sequence[float]]) -> None:
    """Draws a forest plot. A row is a value, its interval's ends, and perhaps a reference line."""
    for row, (value, low, high, *marks) in enumerate(rows.values()):
        axes.hlines(row, low, high, _COLOURS[0], lw=2)
        axes.scatter(value, row, 45, _COLOURS[0], zorder=3)
        text = f"{value:+.3f}" if marks else f"{value:.3f}"
        axes.annotate(text, (value, row), (0, 7), textcoords="offset points", ha="center")
        for mark in marks:
            axes.axvline(mark, color=_GREY, lw=1, ls="--", zorder=0)
    axes.set_yticks(range(len(rows)), list(rows))
    axes.set_ylim(len(rows) - 0.5, -0.7)
    axes.margins(x=0.12)
    axes.locator_params(axis="x", nbins=4)


def seed_scores(axes: Axes, scores: Mapping[str, Sequence[float | None]]) -> None:
    for row, values in enumerate(map(present, scores.values())):
        axes.scatter(
            values, row + np.linspace(-0.15, 0.15, len(values)), 16, _COLOURS[0], alpha=0.7
        )
        axes.vlines(np.mean(values), row - 0.3, row + 0.3, "black")
    axes.set_yticks(range(len(scores)), list(scores))
    axes.set_ylim(len(scores) - 0.5, -0.5)
    axes.locator_params(axis="x", nbins=5)
    axes.grid(axis="x", alpha=0.3)


def scores_by_labels(axes: Axes, rungs: Mapping[str, Json], labels: Sequence[int]) -> None:
    lines = {}
    for number, (name, rung) in enumerate(rungs.items()):
        style = _line_style(number)
        axes.fill_between(labels, rung["low"], rung["high"], color=style["color"], alpha=0.12, lw=0)
        (lines[name],) = axes.plot(labels, rung["score"], **style)
    axes.set(xscale="log", xlabel="labelled posts")
    axes.set_xticks(labels, [f"{count:,}" for count in labels])
    axes.minorticks_off()
    legend_below(axes, lines, 3)


def training_curves(
    axes: Axes, curves: Mapping[str, Sequence[Sequence[float | None] | None]]
) -> None:
    """Draws one or two kinds of curve by epoch, with a line for each seed."""
    lines = {}
    for number, (name, by_seed) in enumerate(curves.items()):
        for curve in filter(None, by_seed):
            style: Any = _line_style(number) | {"alpha": 0.6, "lw": 1, "ms": 2 * (len(curve) < 30)}
            (lines[name],) = axes.plot(range(1, len(curve) + 1), np.array(curve, float), **style)
    axes.set(xlabel="epoch")
    axes.locator_params(axis="x", integer=True, nbins=5)
    if len(lines) > 1:
        legend_below(axes, lines)


def confusion(axes: Axes, counts: Sequence[Sequence[float]], classes: Sequence[str]) -> None:
    used = np.flatnonzero(np.sum(counts, axis=0) + np.sum(counts, axis=1))
    cells = np.array(counts)[np.ix_(used, used)]
    shares = cells / np.maximum(cells.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    size = min(9, 45 / len(cells))
    for (row, column), count in np.ndenumerate(cells):
        colour = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, f"{count:,.0f}", ha="center", va="center", c=colour, size=size)
    names = [shortened(classes[label]) for label in used.tolist()]
    is_crowded = len(names) * max(map(len, names)) > 28
    axes.set_xticks(range(len(names)), names, rotation=90 * is_crowded)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="predicted", ylabel="true")


def precision_recall(axes: Axes, curves: Mapping[str, Json]) -> None:
    lines = {}
    for number, (name, curve) in enumerate(curves.items()):
        (lines[f"{name} (AP {curve['average']:.2f})"],) = axes.plot(
            curve["recall"], curve["precision"], color=colour_of(number), ls=_LINES[number]
        )
    axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02))
    legend_below(axes, lines, columns=1)


def users_in_plane(axes: Axes, space: Json, classes: Sequence[str]) -> None:
    """Draws a scatter plot of users, coloured by label, with their edges if there are any."""
    points, labels = np.array(space["points"]), np.array(space["labels"])
    edges = points[np.array(space.get("edges", ()), int).reshape(-1, 2)]
    # One line, broken by NaN after each edge.
    path = np.pad(edges, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 2)
    axes.plot(*path.T, c="#DDDDDD", lw=0.4, zorder=1)
    shown = np.where(labels < len(_COLOURS), labels, -2)
    dots = {}
    for label, _ in Counter(shown.tolist()).most_common():
        name = {-1: "no label", -2: "other labels"}.get(label) or shortened(classes[label])
        x, y = points[shown == label].T
        marker = marker_of(label)
        dots[name] = axes.scatter(x, y, 14, colour_of(label), marker=marker, lw=0, zorder=2)
    axes.legend([*dots.values()], [*dots], loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0)
    axes.set_axis_off()


def attention(axes: Axes, example: Json, classes: Sequence[str]) -> None:
    """Draws an author amid their neighbours, with lines as wide as the attention weights."""
    author, neighbours = example["author"], example["neighbours"]
    heaviest = max(user["weight"] for user in (author, *neighbours))
    angles = 0.3 + np.linspace(0, 2 * np.pi, len(neighbours), endpoint=False)
    places = [(0.0, 0.0), *zip(np.sin(angles), np.cos(angles), strict=True)]
    dots = {}
    for user, (x, y) in zip((author, *neighbours), places, strict=True):
        label, is_author = user["label"], user is author
        axes.plot([0, x], [0, y], color=_GREY, lw=0.3 + 6 * user["weight"] / heaviest, zorder=1)
        dots[label] = axes.scatter(
            x, y, 130, colour_of(label), marker=marker_of(label), edgecolors="white", zorder=2
        )
        text = (
            f"self {user['weight']:.1%}"
            if is_author
            else f"{shortened(user['id'], 12)}\n{user['weight']:.1%}"
        )
        box = {"color": "white", "alpha": 0.85, "pad": 1} if is_author else None
        spot = (0, -0.2) if is_author else (1.42 * x, 1.24 * y)
        axes.annotate(text, spot, ha="center", va="center", size=7.5, bbox=box)
    names = [shortened(classes[label]) if label >= 0 else "no label" for label in sorted(dots)]
    handles = [dots[label] for label in sorted(dots)]
    axes.legend(handles, names, loc="lower center", ncols=4, markerscale=0.7, handletextpad=0)
    axes.set(xlim=(-2, 2), ylim=(-1.85, 1.5))
    axes.set_axis_off()


def legend_below(axes: Axes, entries: Mapping[str, Any], columns: int = 2) -> None:
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.25), "ncols": columns}
    axes.legend([*entries.values()], [*entries], **cast(Any, place))


def _line_style(number: int) -> dict[str, Any]:
    return {"color": colour_of(number), "ls": _LINES[number], "marker": marker_of(number)}


def colour_of(label: int) -> str:
    return _GREY if label < 0 else _COLOURS[label % len(_COLOURS)]


def marker_of(label: int) -> Any:
    return "<h"[label] if label < 0 else _MARKERS[label % len(_MARKERS)]


def shortened(text: str, length: int = 20) -> str:
    text = printable(text)
    return text if len(text) <= length else f"{text[: length // 2]}…{text[1 - length // 2 :]}"
