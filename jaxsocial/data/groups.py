"""--group_by: sorts posts into groups by a column, or by day, week or month."""

from collections.abc import Sequence
from statistics import median_high, median_low
from typing import NamedTuple

import numpy as np

from jaxsocial.data.config import PERIODS
from jaxsocial.data.new_posts import NewPosts
from jaxsocial.data.tables.headers import in_natural_order, plain
from jaxsocial.data.times import days_of
from jaxsocial.errors import InputError

ALL, BLANK = "all", "(blank)"
_MOST_GROUPS = 20_000


def stray_periods(names: Sequence[str]) -> list[str]:
    """Returns the periods that lie decades from the others, as a date for "unknown" does."""
    years = {name: int(name[:4]) for name in names if name[:4].isdigit()}
    middle = median_high(years.values()) if years else 0
    spread = median_low(abs(year - middle) for year in years.values()) if years else 0
    return [name for name, year in years.items() if abs(year - middle) > 20 + 10 * spread]


class Grouping(NamedTuple):
    column: str | None = None
    period: str | None = None
    time_format: str | None = None

    @classmethod
    def of(cls, group_by: str | None, posts: NewPosts) -> "Grouping":
        """Resolves --group_by. A column that is named like a period, such as week, comes first."""
        columns = set(map(plain, posts.column_names)) if plain(group_by) in PERIODS else set()
        if not columns or (plain(group_by) in columns and not posts.given.time_column):
            return cls(group_by)
        for name in posts.spellings("time"):
            if {name, name.partition(".")[0]} & columns:
                return cls(name, plain(group_by), posts.reading.time_format)
        raise InputError(
            f"--group_by={group_by}: {posts.source} has no '{posts.spellings('time')[0]}' column. "
            "Name the posts' times with --time_column."
        )

    @property
    def columns(self) -> list[str]:
        return [self.column] if self.column else []

    def groups(self, written: Sequence[str]) -> tuple[list[str], np.ndarray]:
        """Returns the groups' names in order, and the number of each value's group.

        Letter case does not count, and a week is named after its Monday.
        """
        named = dict(zip(written, written, strict=True)) | {"": BLANK if self.column else ALL}
        if self.period and (times := list(filter(None, written))):
            days = days_of(times, self.time_format)
            mondays = np.busday_offset(days, 0, roll="backward", weekmask="Mon")
            starts = {"day": days, "week": mondays, "month": days.astype("datetime64[M]")}
            named |= zip(times, map(str, starts[self.period]), strict=True)
        first = {plain(named[value]): named[value] for value in reversed(written)}
        if len(first) > _MOST_GROUPS:
            raise InputError(
                f"--group_by gives {len(first):,} groups; the limit is {_MOST_GROUPS:,}."
            )
        keys = sorted(first, key=in_natural_order)
        numbers = {key: number for number, key in enumerate(keys)}
        group_of_value = np.array([numbers[plain(named[value])] for value in written])
        return [first[key] for key in keys], group_of_value
