"""The report's figures."""

import base64
import io
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jaxsocial.evaluation.significance import present
from jaxsocial.report.text import printable

Json = Mapping[str, Any]

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#000000", "#F0E442")
_GREY, _PANELS_IN_ROW = "#999999", 3
_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",  # the browser has fonts for every script
    "svg.hashsalt": "jaxsocial",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


class Picture(NamedTuple):
    caption: str
    address: str  # holds the picture itself

    @classmethod
    def of(cls, caption: str, kind: str, content: bytes) -> "Picture":
        return cls(caption, f"data:image/{kind};base64,{base64.b64encode(content).decode()}")


def panels(
    caption: str, items: Mapping[str, Any], draw: Callable[[Axes, Any], None], wide: bool = False
) -> list[Picture]:
    """One picture with a titled panel for each item, or none if there are no items."""
    if not items:
        return []
    columns = min(len(items), 2 if wide else _PANELS_IN_ROW)
    rows, (width, height) = math.ceil(len(items) / columns), (4.8, 3.8) if wide else (3.2, 2.7)
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):  # of glyphs
        figure = Figure(figsize=(width * columns, height * rows), layout="constrained")
        for number, (title, item) in enumerate(items.items(), 1):
            draw(figure.add_subplot(rows, columns, number, title=_short(title, 60)), item)
        figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    return [Picture.of(caption, "svg+xml", svg.getvalue())]


def seed_scores(axes: Axes, scores: Mapping[str, Sequence[float | None]]) -> None:
    for row, values in enumerate(map(present, scores.values())):
        axes.scatter(
            values, row + np.linspace(-0.15, 0.15, len(values)), 16, _COLOURS[0], alpha=0.7
        )
        axes.vlines(np.mean(values), row - 0.3, row + 0.3, "black")
    axes.set_yticks(range(len(scores)), list(scores))
    axes.set_ylim(len(scores) - 0.5, -0.5)
    axes.grid(axis="x", alpha=0.3)


def learning_curves(axes: Axes, curves: Sequence[Sequence[float] | None]) -> None:
    for curve in filter(None, curves):
        axes.plot(range(1, len(curve) + 1), curve, ".-", color=_COLOURS[0], alpha=0.5, lw=1, ms=3)
    axes.set(xlabel="epoch")
    axes.locator_params(axis="x", integer=True)


def confusion(axes: Axes, counts: Sequence[Sequence[float]], classes: Sequence[str]) -> None:
    used = np.flatnonzero(np.sum(counts, axis=0) + np.sum(counts, axis=1))
    cells = np.array(counts)[np.ix_(used, used)]
    shares = cells / np.maximum(cells.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    for (row, column), share in np.ndenumerate(shares):
        colour = "white" if share > 0.6 else "black"
        axes.text(column, row, f"{cells[row, column]:,.0f}", ha="center", va="center", c=colour)
    names = [_short(classes[label]) for label in used.tolist()]
    axes.set_xticks(range(len(names)), names, rotation=45 * (len(names) > 3))
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="predicted", ylabel="true")


def precision_recall(axes: Axes, curves: Mapping[str, Json]) -> None:
    for number, (name, curve) in enumerate(curves.items()):
        label = f"{name} (AP {curve['average']:.2f})"
        axes.plot(curve["recall"], curve["precision"], color=_colour(number), label=label)
    axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02))
    axes.legend()


def user_space(axes: Axes, space: Json, classes: Sequence[str]) -> None:
    points, labels = np.array(space["points"]), np.array(space["labels"])
    commonest = np.argsort(-np.bincount(labels), kind="stable")[: len(set(labels.tolist()))]
    x, y = points.T
    dots = [
        axes.scatter(x[labels == one], y[labels == one], s=12, c=_colour(one), lw=0)
        for one in commonest
    ]
    names = [_short(classes[one]) for one in commonest[: len(_COLOURS)]]
    axes.legend(dots[: len(names)], names, loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0)
    axes.set_axis_off()


def attention(axes: Axes, example: Json, classes: Sequence[str]) -> None:
    """The author is in the middle, and a line's width follows its weight."""
    author, neighbours = example["author"], example["neighbours"]
    heaviest = max(user["weight"] for user in (author, *neighbours))
    angles = 0.3 + np.linspace(0, 2 * np.pi, len(neighbours), endpoint=False)
    places = [(0.0, 0.0), *zip(np.sin(angles), np.cos(angles), strict=True)]
    dots = {}
    for user, (x, y) in zip((author, *neighbours), places, strict=True):
        label, is_author = user["label"], user is author
        axes.plot([0, x], [0, y], color=_GREY, lw=0.3 + 6 * user["weight"] / heaviest, zorder=1)
        dots[label] = axes.scatter(x, y, 130, _colour(label), edgecolors="white", zorder=2)
        text = (
            f"self {user['weight']:.2f}"
            if is_author
            else f"{_short(user['id'])}\n{user['weight']:.2f}"
        )
        box = {"color": "white", "alpha": 0.85, "pad": 1} if is_author else None
        spot = (0, -0.2) if is_author else (1.42 * x, 1.24 * y)
        axes.annotate(text, spot, ha="center", va="center", size=7.5, bbox=box)
    names = [_short(classes[label]) if label >= 0 else "no label" for label in sorted(dots)]
    handles = [dots[label] for label in sorted(dots)]
    axes.legend(handles, names, loc="lower center", ncols=4, markerscale=0.7, handletextpad=0)
    axes.set(xlim=(-2, 2), ylim=(-1.85, 1.5))
    axes.set_axis_off()


def _colour(label: int) -> str:
    return _GREY if label < 0 else _COLOURS[label % len(_COLOURS)]


def _short(text: str, length: int = 20) -> str:
    text = printable(text)
    return text if len(text) <= length else f"{text[: length // 2]}…{text[1 - length // 2 :]}"
