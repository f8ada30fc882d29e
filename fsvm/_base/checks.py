"""Checks of numeric arguments. Each gives a plain number, or an error that names it."""

import math
from numbers import Integral, Real


def number(name: str, value: object, *, infinite: bool = False) -> float:
    """`value` as a float, which must be finite unless `infinite`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {type(value).__name__}")
    if math.isnan(value) or (math.isinf(value) and not infinite):
        raise ValueError(f"{name} must be a finite number, not {value}")
    return float(value)


def positive(name: str, value: object, *, infinite: bool = False) -> float:
    """`value` as a float above zero."""
    checked = number(name, value, infinite=infinite)
    if checked <= 0:
        raise ValueError(f"{name} must be positive, not {value}")
    return checked


def non_negative(name: str, value: object, *, infinite: bool = False) -> float:
    """`value` as a float that is zero or more."""
    checked = number(name, value, infinite=infinite)
    if checked < 0:
        raise ValueError(f"{name} must not be negative, but is {value}")
    return checked


def share(name: str, value: float) -> float:
    """The value, which must be above 0 and at most 1."""
    if positive(name, value) > 1:
        raise ValueError(f"{name} is a share, so it must be at most 1, not {value}")
    return float(value)


def whole(name: str, value: object, least: int = 1) -> int:
    """`value` as an integer that is at least `least`."""
    checked = number(name, value)
    if not checked.is_integer() or checked < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value}")
    # A float would round a very large integer, such as a seed.
    return int(value) if isinstance(value, Integral) else int(checked)
