"""Time zones, as text that a model can print and save.

Habits follow the clock on the wall, so later rows are taken to the zone of the training rows. A
zone is a name, such as "Europe/Paris". Where training saw only offsets from UTC, as in a CSV file,
it lists those: "+01:00", or with summer time "+01:00 +02:00".
"""

from collections.abc import Iterable
from datetime import datetime, timedelta, tzinfo
from functools import cache
from zoneinfo import ZoneInfo

# The offsets of one place differ by no more than this. Rows from many places keep their own clocks.
SUMMER_TIME = timedelta(hours=1)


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
