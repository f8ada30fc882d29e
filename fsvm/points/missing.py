"""Gaps: the many ways to write that a value is missing."""

from typing import Any

import numpy as np

from fsvm._base.arrays import Array


def is_missing(value: Any) -> bool:
    """Whether a value is None, NaN, NaT, masked, or pandas' NA."""
    if isinstance(value, float | np.floating | np.datetime64 | np.timedelta64):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant")


def missing_cells(values: Array) -> Array:
    """Which cells of an array are gaps."""
    if values.dtype != object:
        return np.asarray(values != values)
    return np.fromiter(map(is_missing, values.flat), bool, values.size).reshape(values.shape)


def unmasked(values: Any) -> Array:
    """An array in which masked cells have become NaN, or None if they are not numbers."""
    if not isinstance(values, np.ma.MaskedArray) or not np.ma.is_masked(values):
        return np.asarray(values)
    if values.dtype.kind in "biuf":
        return np.where(np.ma.getmaskarray(values), np.nan, values.data)
    cells = np.array(values.data, dtype=object)
    cells[np.ma.getmaskarray(values)] = None
    return cells
