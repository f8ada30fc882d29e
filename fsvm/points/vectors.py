"""Points as rows of numbers, or an error that says why they are not."""

import math
import re
from collections.abc import Sequence
from datetime import date, time, timedelta
from typing import NoReturn

import numpy as np

from fsvm._base.arrays import Array, object_array
from fsvm._base.errors import ROW, BadPoint
from fsvm._base.matrices import DenseOrSparse, entry_rows, is_sparse, stored_values
from fsvm.points.cells import (
    BOOLEANS,
    NUMERIC_DTYPES,
    is_missing,
    is_number,
    missing_cells,
    number_in,
    unmasked,
)
from fsvm.points.forms import Bags, Points
from fsvm.points.table import Key, Table, fields_of

_BITS = re.compile("[01]{4,}")
# A float holds about this many decimal digits.
FLOAT_DIGITS = 16


def is_open_ended(points: object) -> bool:
    """Whether the points are `OpenRows`, whose class cannot be imported without scipy."""
    return hasattr(points, "open_ended")


def as_vectors(points: Points) -> DenseOrSparse:
    """The points as rows of a float64 matrix, dense or sparse, in which every value is finite."""
    matrix = as_matrix(points)
    if not np.isfinite(stored_values(matrix)).all():
        _refuse_first_non_finite(points, matrix)
    return matrix


def _refuse_first_non_finite(points: Points, matrix: DenseOrSparse) -> NoReturn:
    """Raise an error that names the row, and if possible the column, of the first bad value."""
    if is_sparse(matrix):
        first = np.isfinite(matrix.data).argmin()
        refuse_value(matrix.data[first], entry_rows(matrix)[first])
    row, column = np.argwhere(~np.isfinite(matrix))[0]
    if not isinstance(points, Table):
        refuse_value(matrix[row, column], row)
    # A column of vectors takes up several columns of the matrix.
    names = [name for name, cells in points.columns.items() for _ in range(np.size(cells[row]))]
    refuse_value(matrix[row, column], row, names[column])


def refuse_value(value: float, row: int, name: Key = None) -> NoReturn:
    """Raise the error for a NaN or an infinity, in this row of the column with this name."""
    where = "the points contain" if name is None else f"column {name!r} contains"
    if np.isnan(value):
        advice = "imputed(learner) fills such gaps"
        raise BadPoint(f"{where} NaN or another gap, first in row {ROW}; {advice}", row)
    raise BadPoint(f"{where} infinity, first in row {ROW}", row)


def as_matrix(points: Points) -> DenseOrSparse:
    """The points as rows of a float64 matrix, dense or sparse, with NaN for each missing value."""
    if isinstance(points, Bags):
        raise ValueError("the points are bags, which have keys but no fixed columns")
    if isinstance(points, np.ndarray):
        numbers = as_numbers(points, "the points are")
        return numbers.reshape(len(numbers), math.prod(numbers.shape[1:]))
    if isinstance(points, Table):
        if not points.columns:
            raise ValueError("the points have no columns")
        return np.column_stack([column_as_numbers(points, name) for name in points.columns])
    assert is_sparse(points)
    return points


def column_as_numbers(table: Table, name: Key) -> Array:
    """One column as floats, or an error that names it."""
    return as_numbers(table.columns[name], f"column {name!r} is")


def as_numbers(values: Array, subject: str) -> Array:
    """An array's cells as floats, with NaN for each missing value. Cells may be rows of numbers.

    An error's message begins with `subject`.
    """
    if values.dtype.kind in NUMERIC_DTYPES:
        return values.astype(float, copy=False)
    cells = values
    if values.dtype == object:
        _refuse_strings_of_bits(values, subject)
        cells = _with_text_read(_stacked_rows(values, subject))
        numbers = _floats_or_none(cells)
        if numbers is not None:
            return numbers
    culprit = next((x for x in cells.flat if not is_number(x) and not is_missing(x)), None)
    raise ValueError(f"{subject} not numeric, but this kernel needs numbers, {_advice(culprit)}")


def _refuse_strings_of_bits(cells: Array, subject: str) -> None:
    """Text such as "0110" would be read as one decimal number. "10" and "1000" may well be one."""
    if not cells.size or not all(isinstance(x, str) and _BITS.fullmatch(x) for x in cells.flat):
        return
    lengths = set(map(len, cells.flat))
    if len(lengths) == 1 and (max(lengths) > FLOAT_DIGITS or any(x[0] == "0" for x in cells.flat)):
        raise ValueError(
            f"{subject} strings of bits, such as {cells.flat[0]!r:.40}, and not numbers; compare "
            "the text with hamming, or give each as a list of 0s and 1s"
        )


def _stacked_rows(values: Array, subject: str) -> Array:
    """If the cells are rows themselves, an array with one more dimension."""
    if values.ndim != 1 or not len(values) or not _is_row(values[0]):
        return values
    sizes = {len(row) if _is_row(row) else 1 for row in values}
    if len(sizes) > 1:
        raise ValueError(f"{subject} ragged: rows have {min(sizes)} to {max(sizes)} features")
    rows = [unmasked(row) if isinstance(row, np.ndarray) else row for row in values]
    return np.array(rows, object)


def _is_row(value: object) -> bool:
    return isinstance(value, Sequence | np.ndarray) and not isinstance(value, str | bytes)


def _with_text_read(cells: Array) -> Array:
    """The cells, with a number in place of each text that spells a number or a boolean."""

    def read(text: str) -> object:
        number = BOOLEANS.get(text, number_in(text))
        return text if number is None else number

    values = (read(cell) if isinstance(cell, str) else cell for cell in cells.flat)
    return object_array(values).reshape(cells.shape)


def _floats_or_none(cells: Array) -> Array | None:
    """The cells as floats with NaN for missing values, or None if one is no number."""
    # numpy would convert bytes, a date or a duration without a word.
    if any(isinstance(cell, str | bytes | np.datetime64 | np.timedelta64) for cell in cells.flat):
        return None
    try:
        return np.array(np.where(missing_cells(cells), np.nan, cells).tolist(), dtype=float)
    except (TypeError, ValueError):
        return None


def _is_like_a_time(value: object) -> bool:
    if isinstance(value, str):
        return bool(re.match(r"\d+([-/.])\d+\1\d|\d+:\d\d|\d+ days?", value))
    return isinstance(value, date | time | timedelta | np.datetime64 | np.timedelta64)


def _advice(culprit: object) -> str:
    """The end of an error's message: what the first unusable cell is, and what to do."""
    if _is_like_a_time(culprit):
        return f"not {culprit!r:.40}; kernel.on(with_calendar(name)) turns times into numbers"
    if isinstance(culprit, str) and re.search(r"^\W\d|^\d[\d.,]* ?\D", culprit):
        return (
            f"not {culprit!r:.40}; automatic reads amounts with units, and overlap compares levels"
        )
    if isinstance(culprit, str | bytes):
        return (
            f"not {culprit!r:.40}; read texts with ngrams, and categories with overlap, as in "
            'radial_bias(1.0).on(columns("age")) + overlap.on(columns("sex"))'
        )
    if fields_of(culprit) is not None:
        return "and mappings that hold more than numbers must all have the same keys"
    return f"not a {type(culprit).__name__}; choose or compute some with kernel.on(...)"
