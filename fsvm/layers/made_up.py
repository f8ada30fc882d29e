"""Points that have the form of the training points, and none of their values.

A model keeps a few, to remember the form that a user's function expects. `load` also tries the
function out on them, to tell whether it was handed the right one.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from datetime import date, datetime, timedelta
from decimal import Decimal
from numbers import Integral
from typing import Any

import numpy as np

from fsvm._base.arrays import Array, object_array
from fsvm._base.matrices import Sparse, is_sparse
from fsvm.points.cells import is_boolean, is_missing, is_number
from fsvm.points.forms import Points
from fsvm.points.table import Key, Table, is_named_tuple

# There is a row of about each size, so that some row lies where the function is not flat. Saved
# files hold results for these points, so the points are part of the format.
SIZES = np.array([0.1, 0.5, 2, 10, 100, 5000])
# A sparse row has values in at most this many columns.
SPARSE_VALUES = 100
# Times are some days after this one, which is no special day.
SOME_DAY = datetime(2001, 2, 3, 4, 5)


def made_up_like(points: Points, levels: Mapping[Key, tuple[object, ...]]) -> Points:
    """A few points of the same form. A column with `levels` takes its values from those."""
    if isinstance(points, Table):
        return _table_like(points, levels)
    if is_sparse(points):
        return _sparse_like(points)
    assert isinstance(points, np.ndarray)
    numbers = _numbers(math.prod(points.shape[1:]))
    if points.dtype == object and points.ndim > 1:
        # Each column of such an array may hold another type.
        columns = zip(points.reshape(-1, numbers.shape[1]).T, numbers.T, strict=True)
        numbers = np.column_stack([_cells_like(*column) for column in columns])
        return numbers.reshape(-1, *points.shape[1:])
    return _cells_like(points, numbers.reshape(-1, *points.shape[1:])).view(type(points))


def _numbers(width: int) -> Array:
    """A row for each size, in which no two columns are equal."""
    return np.outer(SIZES, 1 + np.sin(np.arange(width)) / 2)


def _sparse_like(points: Sparse) -> Sparse:
    width = points.shape[1]
    columns = np.linspace(0, width - 1, min(width, SPARSE_VALUES)).astype(int)
    row_starts = len(columns) * np.arange(len(SIZES) + 1)
    contents = _numbers(len(columns)).ravel(), np.tile(columns, len(SIZES)), row_starts
    build: Any = type(points)
    rows: Sparse = build(contents, shape=(len(SIZES), width))
    return rows


def _table_like(points: Table, levels: Mapping[Key, tuple[object, ...]]) -> Table:
    columns = {}
    for (name, cells), numbers in zip(
        points.columns.items(), _numbers(len(points.columns)).T, strict=True
    ):
        if levels.get(name):
            columns[name] = np.resize(object_array(levels[name]), len(SIZES))
        else:
            columns[name] = _cells_like(cells, numbers)
    table = Table(columns, points.frame, points.header, points.categorical)
    if not len(points) or not is_named_tuple(first := points[0]):
        return table
    row_type: Any = type(first)
    return replace(table, given=object_array(row_type(*row.values()) for row in table))


def _cells_like(cells: Array, numbers: Array) -> Array:
    """A cell of this array's type for each number."""
    if cells.dtype == object:
        example = next((cell for cell in cells if not is_missing(cell)), None)
        return object_array(_value_like(example, number) for number in numbers.tolist())
    if cells.dtype.kind in "Mm":
        days = np.ceil(numbers).astype(int) * np.timedelta64(1, "D")
        times: Array = days if cells.dtype.kind == "m" else np.datetime64(SOME_DAY) + days
        return times.astype(cells.dtype)
    if cells.dtype.kind == "f":
        return numbers.astype(cells.dtype)
    whole: Array = numbers > 1 if cells.dtype.kind == "b" else numbers.astype(int)
    return whole.astype(cells.dtype)


def _value_like(example: object, number: float) -> object:
    """A value of the example's type, which depends on nothing but that type and the number."""
    if is_boolean(example):
        return number > 1
    if is_number(example):
        if isinstance(example, Decimal):
            return Decimal(f"{number:.2f}")
        return int(number) if isinstance(example, Integral) else number
    if isinstance(example, str):
        return f"Made up text {int(number)}"
    if isinstance(example, datetime):
        return SOME_DAY.replace(tzinfo=example.tzinfo) + timedelta(int(number))
    if isinstance(example, date):
        return SOME_DAY.date() + timedelta(int(number))
    if isinstance(example, tuple | list):
        items = [_value_like(item, number + place) for place, item in enumerate(example)]
        return tuple(items) if isinstance(example, tuple) else items
    if isinstance(example, np.ndarray) and example.dtype.kind in "iuf":
        return (number + np.arange(example.size)).astype(example.dtype).reshape(example.shape)
    # The keys of a mapping may be values too, as the words of a bag are.
    return {"made up": number} if isinstance(example, Mapping) else None
