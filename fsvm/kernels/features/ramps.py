"""The feature that cuts a column's range into ramps, so that a linear model of it can bend.

A *ramp* is flat, then rises by 1 between two *knots*, and then is flat again. A weighted sum of a
column's ramps is any broken line with corners at the knots. So `dot` on the ramps of several
columns is an additive model: a curve for each column, and their sum.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from fsvm._base import checks, schema
from fsvm._base.arrays import Array
from fsvm.kernels.evaluation.measure import Feature
from fsvm.kernels.features.selection import Columns, as_key, column_adder, is_key, quick_hash
from fsvm.points.forms import Point, Points
from fsvm.points.table import Key, Table
from fsvm.points.vectors import as_matrix


def ramps_name(key: Key) -> str:
    return f"ramps({key})"


def ramps(values: Array, knots: Iterable[float]) -> Array:
    """A row for each value, and a column for each pair of neighbouring knots.

    Each ramp is 0 where the value is 0. For a standardised column that is its mean, so dot products
    of ramps stay small, and lose no digits.
    """
    corners = np.array(list(knots))
    starts = corners[:-1]
    ends = corners[1:]
    rise = values[:, None].clip(starts, ends) - np.clip(0, starts, ends)
    # Infinity is an error in the data, and is left for the kernel to name.
    return np.where(np.isinf(values)[:, None], np.inf, rise / (ends - starts))


@schema.saved_as(
    "with_ramps",
    keys=schema.tuple_of(is_key),
    knots=schema.tuple_of(schema.tuple_of(schema.number)),
)
@dataclass(frozen=True, repr=False)
class WithRamps(Feature):
    """A record with more fields: for each of `keys`, the vector of its ramps between `knots`."""

    keys: tuple[Key, ...]
    knots: tuple[tuple[float, ...], ...]

    # It passes the columns on, so they are read however the kernel inside reads them.
    reads = None

    def __post_init__(self) -> None:
        for key, knots in zip(self.keys, self.knots, strict=True):
            if len(knots) < 2 or any(low >= high for low, high in pairwise(knots)):
                raise ValueError(f"column {key!r} needs two or more knots, in rising order")

    def __hash__(self) -> int:
        return quick_hash(self.keys)

    def __repr__(self) -> str:
        return f"with_ramps({dict(zip(self.keys, map(list, self.knots), strict=True))})"

    def sources(self, points: Points) -> dict[Key, Key]:
        keys = Columns(self.keys).keys_in(points)
        return dict(zip(map(ramps_name, self.keys), keys, strict=True))

    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        sources = self.sources(reference)

        def ramp_columns(table: Table) -> Iterable[Array]:
            values = np.asarray(as_matrix(table.select(sources.values())))
            if values.shape[1] != len(sources):
                raise ValueError("with_ramps needs columns that hold one number in each row")
            return map(ramps, values.T, self.knots)

        return column_adder("with_ramps", reference, list(sources), ramp_columns)


def with_ramps(knots: Mapping[Any, Iterable[float]]) -> Callable[[Point], Point]:
    """The feature that adds a field `ramps(name)` to a record, for each of some columns.

    The field is a vector, with an entry that rises by 1 between each two knots. `dot` on those
    learns a broken line in each column, which is flat beyond the outer knots. `scaled` gives all
    the ramps of a column one factor.

    Args:
        knots: For each column's name or position, some values in rising order. Quantiles of the
            training rows are a good choice.

    Returns:
        A feature, for `kernel.on`.

    Raises:
        ValueError: If a column's knots do not rise.

    Examples:
        >>> with_ramps({"age": [0, 20, 60, 100]})({"age": 30})
        {'age': 30, 'ramps(age)': [1.0, 0.25, 0.0]}
    """
    if not isinstance(knots, Mapping) or not knots:
        raise TypeError("with_ramps takes a dict with the knots of one or more columns")
    return WithRamps(tuple(map(as_key, knots)), tuple(map(_checked, knots.values())))


def _checked(knots: Iterable[object]) -> tuple[float, ...]:
    return tuple(checks.number("a knot", knot) for knot in knots)
