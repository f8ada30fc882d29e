"""Dates, times of day and durations, in any type or as text, read as numbers of days."""

import re
from datetime import date, datetime, time, timedelta
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import BadPoint
from fsvm.points.cells import as_python_scalar
from fsvm.points.missing import is_blank

_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)
_MICROSECONDS_PER_DAY = 86_400_000_000
_MONTHS = 12

_CLOCK = r"(?P<hour>\d\d?)(?P<rest>:\d\d[-+:.,\dZ ]*?) ?(?P<half>[AaPp][Mm])?"
_TIME_OF_DAY = re.compile(_CLOCK, re.ASCII)
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.](\d\d?)[-/.](\d\d?)(?:[ T]{_CLOCK})?", re.ASCII)
_YEAR_LAST = re.compile(rf"(\d\d?)[-/.](\d\d?)[-/.](\d{{4}})(?:[ T]{_CLOCK})?", re.ASCII)
# This is how Python and pandas write a duration: "1 day, 2:00:00" and "1 days 02:00:00".
_DURATION = re.compile(rf"(-?\d+) days?(?:,? \+?{_CLOCK})?", re.ASCII)

TimeValue = date | time | timedelta


class TimeKind(Enum):
    DATES = auto()
    TIMES_OF_DAY = auto()
    DURATIONS = auto()


class Days(NamedTuple):
    """A column of times as numbers of days, with NaN for each missing value.

    Attributes:
        instants: The days since 1970 began in UTC. A time with no zone is taken to be in UTC. A
            time of day counts from midnight, and a duration from zero.
        local: The same by the clock on the wall, which is what daily and weekly habits follow.
        kind: What the column holds.
    """

    instants: Array
    local: Array
    kind: TimeKind


class AmbiguousDates(ValueError):
    """The text of a date does not say whether its day or its month comes first."""


def read_days(cells: Array, day_first: bool | None = None) -> Days:
    """The column's times. `day_first` tells how to read text such as "01/02/2024"."""
    if cells.dtype.kind in "Mm":
        is_date = cells.dtype.kind == "M"
        in_microseconds = cells.astype("datetime64[us]" if is_date else "timedelta64[us]")
        days = in_microseconds.astype(np.int64) / _MICROSECONDS_PER_DAY
        days[np.isnat(cells)] = np.nan
        return Days(days, days, TimeKind.DATES if is_date else TimeKind.DURATIONS)
    instants, local = np.full((2, len(cells)), np.nan)
    kinds = set()
    for row, cell in enumerate(cells.tolist()):
        if is_blank(cell):
            continue
        try:
            value = _as_time_value(cell, day_first)
        except ValueError as error:
            raise BadPoint(f"in row {{row}}, {error}", row) from error
        kind, on_the_wall, offset = _since_epoch(value)
        kinds.add(kind)
        local[row] = on_the_wall // _MICROSECOND / _MICROSECONDS_PER_DAY
        instants[row] = (on_the_wall - offset) // _MICROSECOND / _MICROSECONDS_PER_DAY
    if TimeKind.DATES in kinds and len(kinds) > 1:
        raise ValueError("the column mixes dates with times of day or durations")
    # As text, a duration of under a day looks like a time of day.
    kind = TimeKind.DURATIONS if TimeKind.DURATIONS in kinds else next(iter(kinds), TimeKind.DATES)
    return Days(instants, local, kind)


def _since_epoch(value: TimeValue) -> tuple[TimeKind, timedelta, timedelta]:
    """The value's kind, its distance from its zero by the local clock, and that clock's offset."""
    if isinstance(value, timedelta):
        return (
            TimeKind.DURATIONS,
            timedelta(value.days, value.seconds, value.microseconds),
            timedelta(),
        )
    if isinstance(value, time):
        moment = datetime.combine(_EPOCH, value, tzinfo=None)
        return TimeKind.TIMES_OF_DAY, moment - _EPOCH, value.utcoffset() or timedelta()
    if isinstance(value, datetime):
        moment = datetime.combine(value.date(), value.time())
        return TimeKind.DATES, moment - _EPOCH, value.utcoffset() or timedelta()
    return TimeKind.DATES, value - _EPOCH.date(), timedelta()


def _as_time_value(cell: object, day_first: bool | None) -> TimeValue:
    cell = as_python_scalar(cell)
    if isinstance(cell, date | time | timedelta):
        return cell
    value = _parsed(cell.strip(), day_first) if isinstance(cell, str) else None
    if value is None:
        raise ValueError(f"{cell!r:.40} is no date, time or duration; write dates as 2024-01-31")
    return value


def _parsed(text: str, day_first: bool | None) -> TimeValue | None:
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day = map(int, match.group(1, 2, 3))
        return datetime.combine(date(year, month, day), _time_of_day(match))
    if match := _YEAR_LAST.fullmatch(text):
        if day_first is None:
            raise AmbiguousDates(f"{text!r} may have its day or its month first; give day_first=")
        first, second, year = map(int, match.group(1, 2, 3))
        day, month = (first, second) if day_first else (second, first)
        return datetime.combine(date(year, month, day), _time_of_day(match))
    if match := _DURATION.fullmatch(text):
        _, within_day, _ = _since_epoch(_time_of_day(match))
        return timedelta(days=int(match[1])) + within_day
    if match := _TIME_OF_DAY.fullmatch(text):
        return _time_of_day(match)
    return None


def _time_of_day(match: re.Match[str]) -> time:
    """The time in a match of `_CLOCK`, or midnight if the text has none."""
    if match["hour"] is None:
        return time()
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + (12 if match["half"].lower() == "pm" else 0)
    return time.fromisoformat(f"{hour:02}{match['rest'].replace(' ', '')}")


def day_comes_first(cells: Array) -> bool | None:
    """For text such as "31/01/2024", whether the day comes first; None if no cell shows which."""
    for cell in cells.tolist() if cells.dtype == object else ():
        match = _YEAR_LAST.fullmatch(cell.strip()) if isinstance(cell, str) else None
        if match and max(int(match[1]), int(match[2])) > _MONTHS:
            return int(match[1]) > _MONTHS
    return None


def holds_times(cells: Array) -> bool:
    """Whether every cell is a date, a time, a duration or missing, and has just one reading."""
    if cells.dtype.kind in "Mm":
        return True
    try:
        read_days(cells, day_comes_first(cells))
    except ValueError:
        return False
    return True
