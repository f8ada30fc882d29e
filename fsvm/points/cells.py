"""Cells that hold numbers, and columns of them."""

from collections.abc import Sequence
from numbers import Real

import numpy as np

from fsvm._base.arrays import Array, object_array
from fsvm.points.missing import is_missing, missing_cells

# numpy's codes for booleans, signed and unsigned integers, and floats.
NUMERIC_DTYPES = "biuf"

# How a CSV file writes a boolean.
BOOLEANS = {"True": 1.0, "TRUE": 1.0, "true": 1.0, "False": 0.0, "FALSE": 0.0, "false": 0.0}


def is_number(value: object) -> bool:
    """Whether a value is a real number or a boolean. numpy counts a duration as one; we do not."""
    return isinstance(value, Real | np.bool_) and not isinstance(value, np.timedelta64)


def as_column(values: Sequence[object]) -> Array:
    """An array of numbers if all the values are numbers, or else of the objects themselves."""
    one_of_each_type = dict(zip(map(type, values), values, strict=True)).values()
    return np.array(values) if all(map(is_number, one_of_each_type)) else object_array(values)


def holds_numbers(column: Array) -> bool:
    """Whether every cell is a number or missing."""
    if column.dtype != object:
        return column.dtype.kind in NUMERIC_DTYPES
    return all(is_number(cell) or is_missing(cell) for cell in column.flat)


def as_floats(column: Array) -> Array:
    """The cells of a column that `holds_numbers`, with NaN for each missing value."""
    if column.dtype == object:
        column = np.where(missing_cells(column), np.nan, column)
    return column.astype(float, copy=False)
