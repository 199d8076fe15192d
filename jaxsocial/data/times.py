"""Reads a column of times, however they are spelled, as long as that is beyond doubt."""

import re
import warnings
from collections.abc import Sequence
from datetime import UTC, datetime

from dateutil import parser

from jaxsocial.data.dataset import Post
from jaxsocial.errors import InputError

_DAY_AND_MONTH = re.compile(r"\b(?<![./-])(\d{1,2})[./-](\d{1,2})[./-]\d{2,4}\b")
_NUMBER = re.compile(r"(?!\d\d?\.\d{4}$)-?\d+(\.\d*)?")  # but not a month and its year
_YEAR_IN_DOUBT = re.compile(r"\d\d-\d\d-\d\d\b")
_LEAST_MILLISECONDS = 1e11
_ZONES = {
    f"{zone}{kind}T": 3600 * (hours + (kind == "D"))
    for zone, hours in zip("ECMP", range(-5, -9, -1), strict=True)
    for kind in "SD"
}
_DEFAULTS = datetime(1970, 1, 1), datetime(1971, 1, 1)


def seconds_of(posts: Sequence[Post], time_format: str | None) -> list[float]:
    """Times with no zone count as UTC. Plain numbers may be seconds, milliseconds or a count."""
    written = [post.time or "" for post in posts]
    if not time_format and all(map(_NUMBER.fullmatch, written)):
        numbers = list(map(float, written))
        return [number / 1000 if number > _LEAST_MILLISECONDS else number for number in numbers]
    day_first = not time_format and _day_comes_first(written)
    seconds = []
    for post, time in zip(posts, written, strict=True):
        try:
            moment = (
                datetime.strptime(time, time_format) if time_format else _parse(time, day_first)
            )
        except (ValueError, OverflowError, parser.UnknownTimezoneWarning) as error:
            problem = f"the time {time[:60]!r}, which cannot be read" if time else "no time"
            raise InputError(
                f"--split=time: the post {post.id or post.text[:40]} has {problem}. See "
                "--time_column and --time_format."
            ) from error
        seconds.append(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    return seconds


def _day_comes_first(written: Sequence[str]) -> bool:
    dates = [date for time in written if (date := _DAY_AND_MONTH.search(time))]
    first, second = (any(int(date[part]) > 12 for date in dates) for part in (1, 2))
    if dates and (first == second or _YEAR_IN_DOUBT.match(dates[0][0])):
        raise InputError(
            f"--split=time: the dates do not show which part of {dates[0][0]} is the day. "
            "Say so with --time_format, such as --time_format='%d/%m/%Y %H:%M'."
        )
    return first


def _parse(time: str, day_first: bool) -> datetime:
    try:
        return datetime.fromisoformat(time)
    except ValueError:
        if time.replace(".", "", 1).isdigit():
            raise
    day_first = day_first and bool(_DAY_AND_MONTH.search(time))
    with warnings.catch_warnings(action="error"):
        moment = parser.parse(time, default=_DEFAULTS[0], dayfirst=day_first, tzinfos=_ZONES)
    if moment.year == _DEFAULTS[0].year != parser.parse(time, default=_DEFAULTS[1]).year:
        raise ValueError("no year")
    return moment
