"""Parses a column of times in any unambiguous format."""

import functools
import itertools
import re
import warnings
import zoneinfo
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import numpy as np
from dateutil import parser

from jaxsocial.errors import InputError

_DAY_AND_MONTH = re.compile(r"\b(?<![./-])(\d{1,2})[./-](\d{1,2})[./-]\d{2,4}\b")
_NUMBER = re.compile(r"(?!\d\d?\.\d{4}$)-?\d+(\.\d*)?")  # but not a month and its year
_UNIX_TIME, _COUNT = re.compile(r"(\d{9,10}|\d{13})(\.\d*)?"), re.compile(r"-?\d{1,7}(\.\d*)?")
_AMBIGUOUS_YEAR = re.compile(r"\d\d-\d\d-\d\d\b")
_MIN_MILLISECONDS = 1e11
_AMERICAN_ZONES = {
    f"{zone}{kind}T": 3600 * (hours + (kind == "D"))
    for zone, hours in zip("ECMP", range(-5, -9, -1), strict=True)
    for kind in "SD"
}
_UNIVERSAL = {"UTC": 0, "GMT": 0}
_ZONE = re.compile(r"(?<![A-Za-z])[A-Z]{1,3}[A-Z][TK]\b")
# In GMT+0200 the parser would take the sign as POSIX does, the other way round.
_OFFSET = re.compile(r"(?i)(?:GMT|UTC) ?([+-])(\d\d?):?(\d\d)?\b(?: *\([^()]*\))?")
_LONGEST_TIME = 200
_DEFAULTS = datetime(1970, 1, 1), datetime(1971, 1, 1)


def seconds_of(
    written: Sequence[str], names: Iterable[str], time_format: str | None, like: Sequence[str] = ()
) -> np.ndarray:
    """Converts times to seconds. Plain numbers may be seconds, milliseconds or a counter.

    Times with no zone count as UTC. `names` say whose each time is, for messages. `like` holds the
    times that these will be compared with, so that both are read the same way.
    """
    if not time_format and all(map(_NUMBER.fullmatch, (*written, *like))):
        return np.array([_number_to_seconds(time) for time in written])
    day_first, seconds = not time_format and _day_comes_first([*written, *like]), []
    zones = _zones({name for time in (*written, *like) for name in _ZONE.findall(time)})
    are_counts = not time_format and like and all(map(_COUNT.fullmatch, like))
    for name, time in zip(names, written, strict=True):
        try:
            if are_counts or len(time) > _LONGEST_TIME:
                raise ValueError(time)
            seconds.append(_seconds(time, time_format, day_first, zones))
        except (ValueError, ArithmeticError, parser.UnknownTimezoneWarning) as error:
            problem = f"the time {time[:60]!r}, which cannot be read" if time else "no time"
            beside = f" beside the posts', such as {like[0]!r}" if like else ""
            raise InputError(
                f"{name} has {problem}{beside}. See --time_column and --time_format."
            ) from error
    return np.array(seconds)


def days_of(written: Sequence[str], time_format: str | None) -> np.ndarray:
    """Converts times to days in UTC. A plain number must be a date or a Unix time."""
    if not time_format and all(map(_NUMBER.fullmatch, written)):
        time_format = "%Y%m%d"
    seconds = seconds_of(written, ["a post"] * len(written), time_format)
    return np.floor(seconds).astype("datetime64[s]").astype("datetime64[D]")


def _zones(names: set[str]) -> dict[str, int]:
    """Maps time zone names to offsets in seconds. An ambiguous name is allowed only alone.

    If all times have the same zone, its meaning does not change their order.
    """
    if names <= _AMERICAN_ZONES.keys() | _UNIVERSAL.keys():
        return _AMERICAN_ZONES | _UNIVERSAL
    meanings = {name: offsets for name in names if (offsets := _offsets_by_name().get(name))}
    for name, offsets in meanings.items():
        if len(offsets) > 1 and len(meanings) > 1:
            raise InputError(
                f"the time zone {name} has {len(offsets)} meanings, and not all "
                "times are in it. Write each time with its offset, as in 2024-03-01 08:00+05:30."
            )
    return {name: max(offsets) for name, offsets in meanings.items()}


@functools.cache
def _offsets_by_name() -> dict[str | None, set[int]]:
    found: dict[str | None, set[int]] = {}
    for zone, month in itertools.product(zoneinfo.available_timezones(), (1, 7)):
        moment = datetime(2020, month, 1, tzinfo=zoneinfo.ZoneInfo(zone))
        offset = moment.utcoffset() or timedelta()
        found.setdefault(moment.tzname(), set()).add(int(offset.total_seconds()))
    return found


def _seconds(time: str, time_format: str | None, day_first: bool, zones: dict[str, int]) -> float:
    """Parses one time. Unix and ISO times are read whatever the format, as tables may differ."""
    moment = None
    if time_format:
        with suppress(ValueError):
            moment = datetime.strptime(time, time_format)
    if not moment and _UNIX_TIME.fullmatch(time):
        return _number_to_seconds(time)
    moment = moment or (
        datetime.fromisoformat(time) if time_format else _parse(time, day_first, zones)
    )
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _number_to_seconds(time: str) -> float:
    return float(time) / (1000 if float(time) > _MIN_MILLISECONDS else 1)


def _day_comes_first(written: Sequence[str]) -> bool:
    dates = [date for time in written if (date := _DAY_AND_MONTH.search(time))]
    first, second = (any(int(date[part]) > 12 for date in dates) for part in (1, 2))
    if dates and (first == second or _AMBIGUOUS_YEAR.match(dates[0][0])):
        raise InputError(
            f"the dates do not show which part of {dates[0][0]} is the day. "
            "Say so with --time_format, such as --time_format='%d/%m/%Y %H:%M'."
        )
    return first


def _parse(time: str, day_first: bool, zones: dict[str, int]) -> datetime:
    try:
        return datetime.fromisoformat(time)
    except ValueError:
        if time.replace(".", "", 1).isdigit():
            raise
    day_first = day_first and bool(_DAY_AND_MONTH.search(time))
    time = _OFFSET.sub(lambda found: f"{found[1]}{found[2]:0>2}:{found[3] or '00'}", time)
    parse = functools.partial(parser.parse, time, dayfirst=day_first, tzinfos=zones)
    with warnings.catch_warnings(action="error"):
        moment = parse(default=_DEFAULTS[0])
        if moment.year == _DEFAULTS[0].year != parse(default=_DEFAULTS[1]).year:
            raise ValueError("no year")
    return moment
