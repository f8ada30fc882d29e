"""The cells of a table that JSON has no type for, as text."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction

_MICROSECOND = timedelta(microseconds=1)


def _fraction(text: str) -> Fraction:
    # `Fraction` itself would read "1e999999999", and then compute for hours.
    numerator, _, denominator = text.partition("/")
    return Fraction(int(numerator), int(denominator or 1))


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
}


def as_text(value: object) -> tuple[str, str] | None:
    """The kind and the text of such a value, or None for any other.

    A time keeps its offset from UTC but not its zone's name, and is kept to the microsecond.
    """
    if type(value) is float or type(value) is bytes:
        return type(value).__name__, value.hex()
    if type(value) is Decimal or type(value) is Fraction:
        return type(value).__name__.lower(), str(value)
    # pandas has subclasses of these, one of which stands for a missing time.
    if isinstance(value, datetime):
        return None if value != value else ("datetime", value.isoformat())
    if isinstance(value, date | time):
        return "date" if isinstance(value, date) else "time", value.isoformat()
    if isinstance(value, timedelta):
        return "timedelta", str(value // _MICROSECOND)
    return None
