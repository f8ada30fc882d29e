"""The cells of a table that JSON has no type for, as text."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from fsvm.points.cells import is_period, pandas_type

_MICROSECOND = timedelta(microseconds=1)


def _fraction(text: str) -> Fraction:
    # `Fraction` itself would read "1e999999999", and then compute for hours.
    numerator, _, denominator = text.partition("/")
    return Fraction(int(numerator), int(denominator or 1))


def _timestamp(text: str) -> object:
    moment, _, zone = text.partition(" ")
    timestamp = import_module("pandas").Timestamp(moment)
    return timestamp.tz_convert(ZoneInfo(zone)) if zone else timestamp


def _timedelta64(text: str) -> object:
    count, dtype = text.split()
    unit: Any = np.datetime_data(np.dtype(dtype))
    return np.timedelta64(int(count), unit)


def _period(text: str) -> object:
    ordinal, frequency = text.split()
    return import_module("pandas").Period(ordinal=int(ordinal), freq=frequency)


# For each kind of node, this is how to read its text.
READERS: dict[str, Callable[[str], object]] = {
    "float": float.fromhex,
    "bytes": bytes.fromhex,
    "decimal": Decimal,
    "fraction": _fraction,
    "datetime": datetime.fromisoformat,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "timedelta": lambda text: int(text) * _MICROSECOND,
    "timestamp": _timestamp,
    "duration": lambda text: import_module("pandas").Timedelta(text),
    "period": _period,
    "datetime64": np.datetime64,
    "timedelta64": _timedelta64,
}


def as_text(value: object) -> tuple[str, str] | None:
    """The kind and the text of such a value, or None for any other.

    One of pandas' times is saved as Python's own if that can hold it, so that the file opens
    without pandas. It then keeps its offset from UTC, but not its zone's name.
    """
    if type(value) is float or type(value) is bytes:
        return type(value).__name__, value.hex()
    if type(value) is Decimal or type(value) is Fraction:
        return type(value).__name__.lower(), str(value)
    if isinstance(value, np.datetime64):
        return "datetime64", str(value)
    if isinstance(value, np.timedelta64):
        return "timedelta64", f"{value.astype(np.int64)} {value.dtype}"
    if is_period(value) or _has_nanoseconds(value):
        return as_pandas_text(value)
    # pandas has subclasses of these, one of which stands for a missing time.
    if isinstance(value, datetime):
        return None if value != value else ("datetime", value.isoformat())
    if isinstance(value, date | time):
        return "date" if isinstance(value, date) else "time", value.isoformat()
    if isinstance(value, timedelta):
        return "timedelta", str(value // _MICROSECOND)
    return None


def as_pandas_text(value: Any) -> tuple[str, str] | None:
    """The kind and the text that bring back one of pandas' times as it is, or else None."""
    match pandas_type(value):
        case "Timestamp":
            # The zones of the standard library have a `key`, and those of pytz have a `zone`.
            zone = getattr(value.tz, "key", None) or getattr(value.tz, "zone", "")
            return "timestamp", f"{value.isoformat()} {zone or ''}".strip()
        case "Timedelta":
            return "duration", str(value)
        case "Period":
            return "period", f"{value.ordinal} {value.freqstr}"
    return None


def _has_nanoseconds(value: Any) -> bool:
    """Whether this is one of pandas' times, and is too fine for Python's own."""
    match pandas_type(value):
        case "Timestamp":
            return bool(value.nanosecond)
        case "Timedelta":
            return bool(value.nanoseconds)
    return False
