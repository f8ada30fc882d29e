"""A point as a time series: a row for each step, and a column for each channel."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fsvm._base.arrays import Array, dense, is_sparse
from fsvm.points.forms import Point, Points, each_point
from fsvm.points.missing import unmasked
from fsvm.points.table import as_floats, fields_of, holds_numbers


def _fields(point: Point) -> Any:
    """Its named channels, or named steps. The index of a pandas Series is neither."""
    return None if getattr(point, "ndim", 0) == 1 else fields_of(point)


def as_series(point: Point) -> Point:
    """A pandas Series as an array, a data frame as a dict of arrays, and anything else as it is."""
    if not hasattr(point, "to_numpy"):
        return point
    return point.to_numpy() if point.ndim == 1 else {k: point[k].to_numpy() for k in point.keys()}  # noqa: SIM118


def _steps(point: Point, names: list[Any] | None) -> Array:
    if (fields := _fields(point)) is not None:
        if missing := [name for name in names or () if name not in fields]:
            raise ValueError(f"the series lacks the column {missing[0]!r}")
        steps = np.array([unmasked(fields[name]) for name in names or fields.keys()]).T
    else:
        steps = dense(point)[0] if is_sparse(point) else unmasked(point)
    if steps.ndim not in (1, 2) or not holds_numbers(steps):
        raise TypeError(f"a series is a sequence of numbers, or of rows of them, not {point!r:.40}")
    if not steps.size:
        raise ValueError("the series is empty")
    steps = as_floats(steps).reshape(len(steps), -1)
    if len(bad := np.flatnonzero(~np.isfinite(steps).all(axis=1))):
        raise ValueError(
            f"the series has NaN or infinity at step {bad[0]}; fill or drop that step, "
            "since lengths may differ"
        )
    return steps


def series_reader(reference: Points) -> Callable[[Point], Array]:
    """How to read a series that must have the channels of the first reference point."""
    first = next(each_point(reference[:1]), None)
    names = None if _fields(first) is None else list(_fields(first).keys())

    def read(point: Point) -> Array:
        steps = _steps(point, names)
        if steps.shape[1] != (wanted := _steps(first, names).shape[1]):
            raise ValueError(
                f"the series has {steps.shape[1]} channels, where others have {wanted}; "
                "each row must be a step"
            )
        return steps

    return read
