"""Plots of class shares, over time or by group."""

from collections.abc import Mapping, Sequence
from functools import partial

import matplotlib.dates
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from jaxsocial.data.groups import stray_periods
from jaxsocial.evaluation.shares import Shares
from jaxsocial.report.figures import Picture, colour_of, legend_below, marker_of, panels, shortened
from jaxsocial.report.share_tables import Estimate

_MOST_GROUPS, _MOST_CLASSES = 40, 8


def shares_picture(
    estimates: Mapping[str, Estimate], classes: Sequence[str], period: str | None
) -> Picture:
    """Plots the shares. If there are too many, it keeps common classes and narrow intervals."""
    groups = {name: estimate.shares for name, estimate in estimates.items() if estimate.shares}
    remark = "with 95% intervals" if groups else "as a plain count of predictions"
    groups = groups or {name: Shares(*[one.counted] * 3) for name, one in estimates.items()}
    shown = np.sort(np.argsort(-sum(group.share for group in groups.values()))[:_MOST_CLASSES])
    dated = [name for name in groups if "0002" < name < "9998"] if period else []
    names = sorted({*dated} - {*stray_periods(dated)})
    draw, size, title = _over_time, (7.0, 3.8), f"Class shares by {period}"
    if not names:
        surest = sorted(groups, key=lambda name: np.sum(groups[name].high - groups[name].low))
        names = [name for name in groups if name in {*surest[:_MOST_GROUPS]}]
        draw, size = _by_group, (7.0, 1.6 + 0.18 * len(names) * len(shown))
        title = "Class shares" + f" of {len(names)} groups" * (len(names) < len(groups))
    values = np.array([groups[name] for name in names])
    curves = {shortened(classes[label]): values[..., label].T for label in shown}
    items = {f"{title}, {remark}": curves}
    return panels("shares", f"{title}, {remark}.", items, partial(draw, names=names), size)[0]


def _over_time(axes: Axes, curves: Mapping[str, np.ndarray], names: Sequence[str]) -> None:
    days, lines = np.array(names, "datetime64[D]"), {}
    for number, (label, (share, low, high)) in enumerate(curves.items()):
        axes.fill_between(days, low, high, color=colour_of(number), alpha=0.15, lw=0)
        (lines[label],) = axes.plot(
            days, share, color=colour_of(number), marker=marker_of(number), ms=4 * (len(days) < 80)
        )
    locator = matplotlib.dates.AutoDateLocator(minticks=2)
    axes.xaxis.set(
        major_locator=locator, major_formatter=matplotlib.dates.ConciseDateFormatter(locator)
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylim(bottom=0)
    legend_below(axes, lines, 4)


def _by_group(axes: Axes, curves: Mapping[str, np.ndarray], names: Sequence[str]) -> None:
    points = {}
    for number, (label, (share, low, high)) in enumerate(curves.items()):
        rows = np.arange(len(names)) + 0.7 * ((number + 0.5) / len(curves) - 0.5)
        axes.hlines(rows, low, high, colour_of(number), lw=1.5)
        points[label] = axes.scatter(
            share, rows, 22, colour_of(number), marker=marker_of(number), zorder=3
        )
    axes.set_yticks(range(len(names)), [shortened(name, 30) for name in names])
    axes.set(ylim=(len(names) - 0.5, -0.5), xlim=(-0.01, 1.01))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="x", alpha=0.3)
    axes.legend([*points.values()], [*points], loc="upper left", bbox_to_anchor=(1, 1))
