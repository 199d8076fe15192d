"""Paper B's Figure 1: the bias coefficient, and a heat map of each searched grid."""

import itertools

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jaxsocial.nn.regulariser import bias_coefficient
from jaxsocial.report.embedding_tables import SYMBOLS
from jaxsocial.report.text import Json, corpus_title, method_title


def figure_1(results: Json) -> Figure:
    grids = results["grids"]
    figure = Figure(figsize=(4.2 * (len(grids) + 1), 4), layout="constrained")
    first, *others = figure.subplots(1, len(grids) + 1)
    _bias_curves(first, results["config"]["grid_beta"])
    for axes, grid in zip(others, grids, strict=True):
        _heat_map(axes, grid)
    title = f"Validation {results['metric']}: {corpus_title(results['data'])}"
    figure.suptitle(title, parse_math=False)
    return figure


def _bias_curves(axes: Axes, betas: list[float]) -> None:
    friends = np.linspace(0, 4, 200)
    for beta, line in zip(betas, itertools.cycle(("-", "--", ":", "-."))):
        axes.plot(friends, bias_coefficient(friends, 1, beta), ls=line, label=f"β = {beta:g}")
    axes.set(title="Bias coefficient", xlabel="friends / mean friends", ylabel="φ", ylim=(0, 4))
    axes.legend()


def _heat_map(axes: Axes, grid: Json) -> None:
    (down, down_values), (across, across_values) = grid["axes"].items()
    scores = np.array(grid["validation"], float)
    lowest, highest = np.nanmin(scores), np.nanmax(scores)
    axes.imshow(scores, aspect="auto")
    for (row, column), score in np.ndenumerate(scores):
        colour = "white" if score <= lowest + 0.6 * (highest - lowest) else "black"
        axes.text(column, row, f"{score:.3f}", ha="center", va="center", color=colour)
    axes.set_xticks(range(len(across_values)), [f"{value:g}" for value in across_values])
    axes.set_yticks(range(len(down_values)), [f"{value:g}" for value in down_values])
    axes.set(title=method_title(grid["method"]), xlabel=SYMBOLS[across], ylabel=SYMBOLS[down])
