"""The many ways to write that a value is missing."""

from decimal import Decimal

import numpy as np

from fsvm._base.arrays import Array

# These are known by their types' names, so that pandas need not be imported.
_MISSING_TYPES = ("NAType", "NaTType", "MaskedConstant")
# These are how files mark a missing value, in any letter case.
MISSING_MARKS = frozenset({"", "?", "nan", "na", "n/a", "#n/a", "null", "none", "nat", "<na>"})


def is_missing(value: object) -> bool:
    """Whether a value is None, NaN, NaT, masked, or pandas' NA."""
    if isinstance(value, float | np.floating | np.datetime64 | np.timedelta64):
        # NaN and NaT are the only values that differ from themselves.
        return bool(value != value)
    if type(value) is Decimal:
        return value.is_nan()
    return value is None or type(value).__name__ in _MISSING_TYPES


def is_blank(value: object) -> bool:
    """Whether a value is missing, or is text that marks a missing value in a file."""
    return value.strip().lower() in MISSING_MARKS if isinstance(value, str) else is_missing(value)


def missing_cells(values: Array) -> Array:
    """Which cells of an array are missing."""
    if values.dtype != object:
        return np.asarray(values != values)
    return np.fromiter(map(is_missing, values.flat), bool, values.size).reshape(values.shape)


def unmasked(values: object) -> Array:
    """An array in which masked cells have become NaN, or None if they are not numbers."""
    if not isinstance(values, np.ma.MaskedArray) or not np.ma.is_masked(values):
        return np.asarray(values)
    mask = np.ma.getmaskarray(values)
    if values.dtype.kind in "biuf":
        return np.where(mask, np.nan, values.data)
    cells = np.array(values.data, dtype=object)
    cells[mask] = None
    return cells
