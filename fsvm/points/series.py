"""A point as a time series: a row for each step, and a column for each channel."""

from collections.abc import Callable, Mapping

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.matrices import dense, is_sparse
from fsvm.points.cells import as_floats, holds_numbers, unmasked
from fsvm.points.forms import Point, Points, each_point
from fsvm.points.table import Key, fields_of


def as_series(point: Point) -> Point:
    """A pandas Series as an array, a data frame as a dict of arrays, and anything else as it is."""
    if not hasattr(point, "to_numpy"):
        return point
    if point.ndim == 1:
        return point.to_numpy()
    return {name: point[name].to_numpy() for name in point.columns}


def series_reader(training: Points) -> Callable[[Point], Array]:
    """How to read a series that must have the channels of the first training point."""
    first = next(each_point(training[:1]), None)
    first_channels = _named_channels(first)
    names = None if first_channels is None else list(first_channels.keys())

    def read(point: Point) -> Array:
        steps = _steps(point, names)
        expected = _steps(first, names).shape[1]
        if steps.shape[1] != expected:
            raise ValueError(
                f"the series has {steps.shape[1]} channels, where others have {expected}; "
                "each row must be a step"
            )
        return steps

    return read


def _named_channels(point: Point) -> Mapping[Key, object] | None:
    """The point's fields, unless it is a pandas Series, whose index names no channels."""
    return None if getattr(point, "ndim", 0) == 1 else fields_of(point)


def _steps(point: Point, names: list[Key] | None) -> Array:
    """One series as a finite matrix. Named channels come in the order of `names`, if given."""
    channels = _named_channels(point)
    if channels is None:
        steps = dense(point)[0] if is_sparse(point) else unmasked(point)
    else:
        if absent := [name for name in names or () if name not in channels]:
            raise ValueError(f"the series lacks the column {absent[0]!r}")
        steps = np.array([unmasked(channels[name]) for name in names or channels.keys()]).T
    if steps.ndim not in (1, 2) or not holds_numbers(steps):
        raise TypeError(f"a series is a sequence of numbers, or of rows of them, not {point!r:.40}")
    if not steps.size:
        raise ValueError("the series is empty")
    steps = as_floats(steps).reshape(len(steps), -1)
    is_finite = np.isfinite(steps).all(axis=1)
    if not is_finite.all():
        raise ValueError(
            f"the series has NaN or infinity at step {is_finite.argmin()}; fill or drop that step, "
            "since lengths may differ"
        )
    return steps
