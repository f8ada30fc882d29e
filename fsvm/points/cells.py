"""What one cell holds, whatever its type: a number, text that spells one, or nothing at all."""

import math
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, TypeGuard

import numpy as np

from fsvm._base.arrays import Array, object_array

# numpy's codes for booleans, signed and unsigned integers, and floats.
NUMERIC_DTYPES = "biuf"
# A float holds every integer below this exactly.
EXACT_INTEGERS = 2**53

# These are known by their types' names, so that pandas need not be imported.
_MISSING_TYPES = ("NAType", "NaTType", "MaskedConstant")
# These are how files mark a missing value, in any letter case.
MISSING_MARKS = frozenset({"", "?", "nan", "na", "n/a", "#n/a", "null", "none", "nat", "<na>"})

# How a CSV file writes a boolean.
BOOLEANS = {"True": 1.0, "TRUE": 1.0, "true": 1.0, "False": 0.0, "FALSE": 0.0, "false": 0.0}

_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?)", re.ASCII | re.IGNORECASE)
# Nobody writes an amount with a leading zero, so "007" is a code.
PADDED = re.compile(r"\s*0\d+\s*", re.ASCII)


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
    if values.dtype.kind in NUMERIC_DTYPES:
        return np.where(mask, np.nan, values.data)
    cells = np.array(values.data, dtype=object)
    cells[mask] = None
    return cells


def is_number(value: object) -> bool:
    """Whether a value is a real number or a boolean. numpy counts a duration as one; we do not."""
    return isinstance(value, Real | np.bool_ | Decimal) and not isinstance(value, np.timedelta64)


def is_boolean(value: object) -> bool:
    return isinstance(value, bool | np.bool_)


def pandas_type(value: object) -> str | None:
    """The name of the value's class, if that is one of pandas'."""
    return type(value).__name__ if type(value).__module__.startswith("pandas") else None


def is_interval(value: object) -> TypeGuard[Any]:
    """Whether this is a range of values, as `pd.cut` gives. It names a level."""
    return pandas_type(value) == "Interval"


def is_period(value: object) -> bool:
    """Whether this is one of pandas' months, quarters or other periods, which print as dates."""
    return pandas_type(value) == "Period"


def as_python_scalar(value: object) -> object:
    """One of numpy's scalars in Python's own type. Any other value stays as it is."""
    # `item` would turn a time of a finer precision than Python has into a plain integer.
    if isinstance(value, np.datetime64):
        return value.astype("datetime64[us]").item()
    if isinstance(value, np.timedelta64):
        return value.astype("timedelta64[us]").item()
    return value.item() if isinstance(value, np.generic) else value


def number_in(text: str) -> float | None:
    """The number that a text spells; NaN if it marks a missing value; or else None."""
    text = text.strip()
    if _NUMBER.fullmatch(text):
        return float(text)
    return math.nan if text.lower() in MISSING_MARKS else None


def as_seen(text: str) -> str:
    """The text without what a reader cannot see: outer spaces, and how accents are encoded."""
    return unicodedata.normalize("NFC", text.strip() or text)


def text_key(text: str) -> str:
    """What all the spellings of one text share.

    >>> text_key("Zürich") == text_key(" ZU\\u0308RICH")
    True
    """
    return as_seen(as_seen(text).casefold())


def as_column(values: Sequence[object]) -> Array:
    """An array of numbers if that changes none of the values, or else of the values themselves."""
    one_of_each_type = dict(zip(map(type, values), values, strict=True)).values()
    if not all(map(is_number, one_of_each_type)):
        return object_array(values)
    # A missing value is often NaN, beside which numpy would turn booleans into amounts.
    if any(map(is_boolean, one_of_each_type)) and not all(map(is_boolean, one_of_each_type)):
        return object_array(values)
    column = np.array(values)
    has_integers = any(isinstance(value, Integral) for value in one_of_each_type)
    if has_integers and column.dtype.kind == "f" and (np.abs(column) >= EXACT_INTEGERS).any():
        # Floats would merge large ids that differ only in their last digits.
        return object_array(values)
    return column


def in_one_dtype(first: Array, second: Array) -> tuple[Array, Array]:
    """Two arrays in a dtype that holds the cells of both, and changes the meaning of none."""
    if first.dtype == second.dtype:
        return first, second
    if _are_exact_as_floats(first) and _are_exact_as_floats(second):
        return first.astype(float), second.astype(float)
    return as_objects(first), as_objects(second)


def _are_exact_as_floats(cells: Array) -> bool:
    if cells.dtype.kind in "iu":
        return bool((np.abs(cells) < EXACT_INTEGERS).all())
    return cells.dtype.kind == "f"


def as_objects(cells: Array) -> Array:
    """The same cells in an array of objects."""
    # `astype` would turn a time of a finer precision than Python has into a plain integer.
    if cells.dtype.kind in "Mm":
        return object_array(cells.flat).reshape(cells.shape)
    return cells.astype(object, copy=False)


def holds_numbers(column: Array) -> bool:
    """Whether every cell is a number or missing."""
    if column.dtype != object:
        return column.dtype.kind in NUMERIC_DTYPES
    return all(is_number(cell) or is_missing(cell) for cell in column.flat)


def spells_numbers(column: Array) -> bool:
    """Whether every cell is a number or missing, once any text in it has been read."""
    if column.dtype != object:
        return holds_numbers(column)
    return all(
        number_in(cell) is not None
        if isinstance(cell, str)
        else is_number(cell) or is_missing(cell)
        for cell in column.flat
    )


def as_floats(column: Array) -> Array:
    """The cells of a column that `spells_numbers`, with NaN for each missing value."""
    if column.dtype == object:
        read = (number_in(cell) if isinstance(cell, str) else cell for cell in column.flat)
        cells = object_array(read).reshape(column.shape)
        column = np.where(missing_cells(cells), np.nan, cells)
    return column.astype(float, copy=False)
