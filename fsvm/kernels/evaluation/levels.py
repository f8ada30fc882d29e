"""Measures that ask only whether two values are equal: categories, or the letters of strings.

Each field's levels are numbered once. A block then compares small integers, field by field, so its
cost does not depend on how many levels there are.
"""

from collections.abc import Callable, Hashable, Set
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array
from fsvm.kernels.evaluation.measure import Measure, Pair, Reads
from fsvm.points.cells import BOOLEANS
from fsvm.points.forms import Point, Points, as_points
from fsvm.points.layouts import layout_of
from fsvm.points.missing import is_missing

UNSEEN = -1  # the code of a level that the reference points lack


def level_of(value: Any) -> Hashable:
    """One spelling for each level, since a frame and a CSV file give it in different types.

    >>> [level_of(value) for value in ("7", 7.0, "07", "True", "", float("nan"))]
    [7, 7.0, '07', 1.0, None, None]
    """
    if is_missing(value):
        return None
    if isinstance(value, date | np.datetime64):
        is_naive = getattr(value, "tzinfo", None) is None
        return str(np.array(value, "datetime64[us]")) if is_naive else value
    if not isinstance(value, str):
        return value  # type: ignore[no-any-return]
    for kind in int, float:
        with suppress(ValueError):
            if repr(number := kind(value)) == value and number == number:
                return number
    return BOOLEANS.get(value, value or None)


def distinct_levels(column: Array, name: Hashable) -> tuple[list[Hashable], Array]:
    """The level of each distinct cell, and each cell's position among those."""
    if column.dtype != object:
        values, positions = np.unique(column, return_inverse=True)
        cells = list(values) if column.dtype.kind in "mM" else values.tolist()
        return list(map(level_of, cells)), positions
    places: dict[Any, int] = {}
    try:
        positions = np.array([places.setdefault(cell, len(places)) for cell in column], int)
    except TypeError as error:
        raise ValueError(f"column {name!r} holds a value that is no category: {error}") from None
    return list(map(level_of, places)), positions


def level_coder(reference: Points) -> Callable[[Points], Array]:
    """How to number each field's levels, from 0 for those that the reference has."""
    layout = layout_of(reference)
    known = {}
    for name, column in layout.all_fields(reference).columns.items():
        levels = dict.fromkeys(distinct_levels(column, name)[0])
        known[name] = {level: code for code, level in enumerate(levels)}
    if not known:
        raise ValueError("the points have no fields to compare")
    dtype = np.min_scalar_type(-max(map(len, known.values())) - 1)

    def code(points: Points) -> Array:
        codes = np.empty((points.shape[0], len(known)), dtype)
        for at, (name, column) in enumerate(layout.all_fields(points).columns.items()):
            levels, positions = distinct_levels(column, name)
            codes[:, at] = np.array([known[name].get(each, UNSEEN) for each in levels])[positions]
        return codes

    return code


def _letter_coder(reference: Points) -> Callable[[Points], Array]:
    def code(points: Points) -> Array:
        texts = [*reference[:1], *points]
        if odd := [x for x in texts if not isinstance(x, str | bytes)]:
            raise TypeError(f"this kernel compares strings, but a point is {odd[0]!r:.40}")
        if len(lengths := set(map(len, texts))) > 1:
            raise ValueError(
                f"hamming needs strings of one length, not {min(lengths)} to {max(lengths)}; "
                "spectrum takes any, and overlap compares them whole"
            )
        joined = "".join(x if isinstance(x, str) else x.decode("latin-1") for x in texts[1:])
        letters = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.uint32)
        narrow = letters.astype(np.min_scalar_type(letters.max(initial=0)))
        return narrow.reshape(len(points), lengths.pop())

    return code


@dataclass(frozen=True, eq=False)
class Codes:
    """A row of integers for each point, and the precision in which blocks are wanted."""

    codes: Array
    dtype: str = "float64"

    @property
    def shape(self) -> tuple[int, ...]:
        return self.codes.shape

    def __getitem__(self, rows: Any) -> "Codes":
        return Codes(self.codes[rows], self.dtype)

    def astype(self, dtype: str) -> "Codes":
        return Codes(self.codes, dtype)


def _agreements(left: Codes, right: Codes) -> Array:
    shape, width = (left.shape[0], right.shape[0]), left.shape[1]
    counts, equal = np.zeros(shape, np.min_scalar_type(width)), np.empty(shape, bool)
    for xs, ys in zip(left.codes.T, np.ascontiguousarray(right.codes.T), strict=True):
        np.equal(xs[:, None], ys, out=equal)
        counts += equal.view(np.uint8)
    return counts


class _ByField(Measure):
    reads = Reads.LEVELS

    def between(self, x: Point, y: Point) -> float:
        points = as_points([x, y])
        rows = self.encoder(points, {self})(points)
        return float(self.block(rows[:1], rows[1:], None)[0, 0])  # type: ignore[arg-type]

    def cost(self, rows: Codes) -> float:
        return costs.FIELD * rows.shape[1]


@dataclass(frozen=True)
class Agreement(_ByField):
    """The share of fields that are equal. A string is one field."""

    def encoder(self, reference: Points, sharers: Set[Measure]) -> Callable[[Points], Codes]:
        code = level_coder(reference)
        return lambda points: Codes(code(points))

    def block(self, left: Codes, right: Codes, pair: Pair) -> Array:
        return np.divide(_agreements(left, right), left.shape[1], dtype=left.dtype)

    def diagonal(self, rows: Codes) -> Array:
        return np.ones(rows.shape[0], rows.dtype)


@dataclass(frozen=True)
class Mismatches(_ByField):
    """The number of fields that differ. A string's fields are its letters."""

    def encoder(self, reference: Points, sharers: Set[Measure]) -> Callable[[Points], Codes]:
        code = (_letter_coder if layout_of(reference).holds_strings else level_coder)(reference)
        return lambda points: Codes(code(points))

    def block(self, left: Codes, right: Codes, pair: Pair) -> Array:
        return np.subtract(left.shape[1], _agreements(left, right), dtype=left.dtype)

    def diagonal(self, rows: Codes) -> Array:
        return np.zeros(rows.shape[0], rows.dtype)
