"""Dates, times of day and durations, in any type or as text, read as numbers of days.

Habits follow the clock on the wall, so later rows are taken to the zone of the training rows. A
zone is a name, such as "Europe/Paris". Where training saw only offsets from UTC, as in a CSV file,
it lists those: "+01:00", or with summer time "+01:00 +02:00".
"""

import re
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta, tzinfo
from enum import Enum, auto
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import ROW, BadPoint
from fsvm.points.cells import as_python_scalar, is_blank, is_period

_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)
_MICROSECONDS_PER_DAY = 86_400_000_000
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    spelling: number
    for number, name in enumerate(_MONTHS.split(), start=1)
    for spelling in (name, name[:3], name[:4])
}
_LAST_MONTH = 12
# A year of two digits is one of the hundred that begin with this one.
FIRST_SHORT_YEAR = 1940
# The offsets of one place differ by no more than this. Rows from many places keep their own clocks.
SUMMER_TIME = timedelta(hours=1)

_PARTS = {
    "YYYY": r"(?P<year>\d{4})",
    "YEAR": r"(?P<year>\d{4}|\d\d)",
    "MM": r"(?P<month>\d\d?)",
    "MONTH": rf"(?P<month>{'|'.join(_MONTH_NUMBERS)})\.?",
    "DD": r"(?P<day>\d\d?)(?:st|nd|rd|th)?",
    "QUARTER": r"q(?P<quarter>[1-4])",
    # Only the whole column can show which of these two is the day.
    "FIRST": r"(?P<first>\d\d?)",
    "SECOND": r"(?P<second>\d\d?)",
}
# Each date may have a weekday before it, and a time of day after it.
_DATE_FORMATS = (
    "YYYY[-/.]MM[-/.]DD",  # 2024-01-31
    "FIRST[-/]SECOND[-/]YEAR",  # 31/01/2024 or 1/31/24
    r"FIRST\.SECOND\.YYYY",  # 31.1.2024
    r"(?=\d\d\.\d\d)FIRST\.SECOND\.YEAR",  # 31.01.24, but not a version such as 3.1.24
    r"YYYY(?=\d{4}T)MMDD",  # 20240131T093000
    "DD[-/ ]?MONTH[-/, ]*YEAR",  # 31 Jan 2024, or 31/Jan/2024:09:30:00 in a server's log
    "MONTH DD,? YYYY",  # January 31, 2024
    "YYYY[- ]MONTH[- ]DD",  # 2024-Jan-31
    "YYYY年MM月DD日",  # 2024年1月31日
    "(?=19|20)YYYY[-/]MM",  # 2024-01, but not a code such as 4711-3
    "MM[-/](?=19|20)YYYY",  # 01/2024
    "MONTH YYYY",  # Jan 2024
    "MONTH-YEAR",  # Jan-24
    "YYYY[- ]?QUARTER",  # 2024Q1
    "QUARTER[- ]YYYY",  # Q1 2024
    r"(?=19|20)YYYY-?W(?P<week>\d\d)",  # 2024-W05
    r"YYYY-MM-DD/\d{4}-\d\d-\d\d",  # 2024-01-01/2024-01-07, which is how pandas writes a week
    "YYYY",
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_CLOCK = (
    r"(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?|(?<=\d{8}T\d\d)\d{4})"
    r" ?(?P<half>[ap]m)? ?(?P<utc>z|utc|gmt)?(?P<offset>[-+]\d\d(?::?\d\d)?)?"
)


def _compiled(pattern: str) -> re.Pattern[str]:
    spelt_out = re.sub("|".join(_PARTS), lambda part: _PARTS[part[0]], pattern)
    return re.compile(spelt_out, re.ASCII | re.IGNORECASE)


_DATES = [
    _compiled(rf"{_WEEKDAY}{form}(?:(?:,?[ T]+|(?<=/\d{{4}}):){_CLOCK})?") for form in _DATE_FORMATS
]
_TIME_OF_DAY = _compiled(_CLOCK)
# This is how Python and pandas write a duration: "1 day, 2:00:00" and "1 days 02:00:00".
_DURATION = _compiled(rf"(-?\d+) days?(?:,? \+?{_CLOCK})?")
# A stopwatch runs past 23. If "86:15" means minutes, its column is read in proportion all the same.
_STOPWATCH = re.compile(r"(2[4-9]|[3-9]\d|[1-9]\d\d):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")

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
        zone: The time zone that its dates share, if any.
    """

    instants: Array
    local: Array
    kind: TimeKind
    zone: str | None = None


def read_days(cells: Array, day_first: bool | None = None, zone: str | None = None) -> Days:
    """The column's times, taken to `zone`. `day_first` tells how to read "01/02/2024"."""
    if cells.dtype.kind in "Mm":
        is_date = cells.dtype.kind == "M"
        in_microseconds = cells.astype("datetime64[us]" if is_date else "timedelta64[us]")
        days = in_microseconds.astype(np.int64) / _MICROSECONDS_PER_DAY
        days[np.isnat(cells)] = np.nan
        return Days(days, days, TimeKind.DATES if is_date else TimeKind.DURATIONS)
    instants, local = np.full((2, len(cells)), np.nan)
    kinds = set()
    values = []
    for row, cell in enumerate(cells.tolist()):
        if is_blank(cell):
            continue
        try:
            value = _as_time_value(cell, day_first)
        except ValueError as error:
            raise BadPoint(f"in row {ROW}, {cell!r:.40} {error}", row) from error
        if zone is not None and isinstance(value, datetime):
            value = in_zone(value, zone)
        kind, on_the_wall, offset = _since_epoch(value)
        kinds.add(kind)
        values.append(value)
        local[row] = on_the_wall // _MICROSECOND / _MICROSECONDS_PER_DAY
        instants[row] = (on_the_wall - offset) // _MICROSECOND / _MICROSECONDS_PER_DAY
    if TimeKind.DATES in kinds and len(kinds) > 1:
        raise ValueError("dates are mixed with times of day or durations; keep to one kind")
    # As text, a duration of under a day looks like a time of day.
    kind = TimeKind.DURATIONS if TimeKind.DURATIONS in kinds else next(iter(kinds), TimeKind.DATES)
    return Days(instants, local, kind, zone or zone_of(values))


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
    """The cell as one of Python's own values. An error's message is to follow the cell."""
    cell = str(cell) if is_period(cell) else as_python_scalar(cell)
    if isinstance(cell, TimeValue):
        return cell
    text = cell.strip() if isinstance(cell, str) else ""
    if match := _match_of_date(text):
        if "first" in match.re.groupindex and day_first is None:
            raise ValueError("does not show which number is the day; give day_first=")
        try:
            return datetime.combine(_date(match, day_first), _time_of_day(match))
        except ValueError as error:
            raise ValueError(f"is no date ({error}); mend it, or leave it empty") from None
    if match := _DURATION.fullmatch(text):
        _, within_day, _ = _since_epoch(_time_of_day(match))
        return timedelta(days=int(match[1])) + within_day
    if match := _STOPWATCH.fullmatch(text):
        hours, minutes, seconds = map(float, match.groups("0"))
        return timedelta(hours=hours, minutes=minutes, seconds=seconds)
    if match := _TIME_OF_DAY.fullmatch(text):
        return _time_of_day(match)
    raise ValueError(
        "is no date, time or duration; write dates as 2024-01-31, or 2024-01-31 09:30Z"
    )


def _match_of_date(text: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.fullmatch(text) for pattern in _DATES)), None)


def _date(match: re.Match[str], day_first: bool | None) -> date:
    """The date in a match of one of the formats. A longer period stands for its first day."""
    parts = match.groupdict()
    if "first" in parts:
        names = ("day", "month") if day_first else ("month", "day")
        parts.update(zip(names, match.group("first", "second"), strict=True))
    if "quarter" in parts:
        parts["month"] = str(3 * int(parts["quarter"]) - 2)
    year = int(parts["year"])
    if "week" in parts:
        return date.fromisocalendar(year, int(parts["week"]), 1)
    if len(parts["year"]) == 2:
        year = FIRST_SHORT_YEAR + (year - FIRST_SHORT_YEAR) % 100
    month = parts.get("month", "1").lower()
    return date(year, _MONTH_NUMBERS.get(month) or int(month), int(parts.get("day", "1")))


def _time_of_day(match: re.Match[str]) -> time:
    """The time in a match of `_CLOCK`, or midnight if the text has none."""
    if match["hour"] is None:
        return time()
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + (12 if match["half"].lower() == "pm" else 0)
    offset = match["offset"] or ("Z" if match["utc"] else "")
    try:
        return time.fromisoformat(f"{hour:02}{match['rest']}{offset}")
    except ValueError:
        raise ValueError("has no such time of day") from None


def day_comes_first(cells: Array) -> bool | None:
    """For text such as "31/01/2024", whether the day comes first; None if the cells do not show."""
    texts = {cell.strip() for cell in cells if isinstance(cell, str)}
    matches = [x for x in map(_match_of_date, texts) if x and "first" in x.re.groupindex]
    day_is_first = sum(int(match["first"]) > _LAST_MONTH for match in matches)
    day_is_second = sum(int(match["second"]) > _LAST_MONTH for match in matches)
    if day_is_first == day_is_second or (day_is_first > day_is_second and _are_years(matches)):
        return None
    return day_is_first > day_is_second


def _are_years(matches: list[re.Match[str]]) -> bool:
    """Whether the first numbers may be years, as in "24/01/31": years vary less than days do."""
    firsts = {match["first"] for match in matches}
    lasts = {match["year"] for match in matches}
    may_be_days = all(len(last) == 2 and 1 <= int(last) <= 31 for last in lasts)
    return may_be_days and len(firsts) < len(lasts)


def is_time(cell: object) -> bool:
    """Whether the cell is a date, a time or a duration, in at least one order of day and month."""
    for day_first in True, False:
        try:
            _as_time_value(cell, day_first)
        except ValueError:
            continue
        return True
    return False


def zone_of(values: Iterable[object]) -> str | None:
    """The zone that these times share, or None if they have none or several."""
    moments = [value for value in values if isinstance(value, datetime) and value.tzinfo]
    names = {_name(moment.tzinfo) for moment in moments}
    if len(names) == 1 and None not in names:
        return names.pop()
    by_offset = {moment.utcoffset() or timedelta(): moment for moment in moments}
    if not by_offset or max(by_offset) - min(by_offset) > SUMMER_TIME:
        return None
    return " ".join(_offset(by_offset[offset]) for offset in sorted(by_offset))


def in_zone(moment: datetime, zone: str) -> datetime:
    """The same instant by the zone's clock. A time with no zone is taken to be in it already."""
    if moment.tzinfo is None or _name(moment.tzinfo) == zone or _offset(moment) in zone.split():
        return moment
    return moment.astimezone(clock_of(zone))


@cache
def clock_of(zone: str) -> tzinfo | None:
    """The zone as Python knows it. Of two offsets, that is the first."""
    try:
        if zone.startswith(("+", "-")):
            return datetime.strptime(zone.split()[0], "%z").tzinfo
        return ZoneInfo(zone)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{zone!r} is no time zone that is known here, as '+01:00' is") from None


def _name(clock: tzinfo | None) -> str | None:
    """The name of a zone whose offset changes. zoneinfo calls it `key`, and pytz `zone`."""
    if clock is None or clock.utcoffset(None) is not None:
        return None
    return getattr(clock, "key", None) or getattr(clock, "zone", None)


def _offset(moment: datetime) -> str:
    digits = moment.strftime("%z")
    return f"{digits[:3]}:{digits[3:5]}"
