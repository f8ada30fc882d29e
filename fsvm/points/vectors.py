"""Points as rows of numbers, or an error that says why they are not."""

import math
from collections.abc import Hashable, Sequence
from typing import Any, NoReturn

import numpy as np

from fsvm._base.arrays import Array, is_sparse, object_array
from fsvm._base.errors import BadPoint
from fsvm.points.forms import Bags, Points
from fsvm.points.missing import is_missing, missing_cells, unmasked
from fsvm.points.table import Table, fields_of, is_number

# How a CSV file writes a boolean.
BOOLEANS = {"True": 1.0, "TRUE": 1.0, "true": 1.0, "False": 0.0, "FALSE": 0.0, "false": 0.0}


def is_open_ended(points: Points) -> bool:
    """Whether the points are sparse rows whose later columns all count as zero."""
    return hasattr(points, "open_ended")


def as_vectors(points: Points) -> Any:
    """The points as rows of a float64 matrix, dense or sparse, with no gap in it."""
    matrix = as_matrix(points)
    if not np.isfinite(matrix.data if is_sparse(matrix) else matrix).all():
        _refuse_first_gap(points, matrix)
    return matrix


def _refuse_first_gap(points: Points, matrix: Any) -> NoReturn:
    if is_sparse(matrix):
        at = int(np.isfinite(matrix.data).argmin())
        refuse_value(matrix.data[at], int(np.searchsorted(matrix.indptr, at, "right")) - 1)
    row, column = np.argwhere(~np.isfinite(matrix))[0]
    names = list(points.columns) if isinstance(points, Table) else []
    refuse_value(matrix[row, column], row, names[column] if len(names) > column else None)


def refuse_value(value: float, row: int, name: Hashable = None) -> NoReturn:
    where = "the points contain" if name is None else f"column {name!r} contains"
    if np.isnan(value):
        advice = "imputed(learner) fills such gaps"
        raise BadPoint(f"{where} NaN or another gap, first in row {{row}}; {advice}", row)
    raise BadPoint(f"{where} infinity, first in row {{row}}", row)


def as_matrix(points: Points) -> Any:
    """The points as rows of a float64 matrix, dense or sparse, with NaN for each gap."""
    if is_sparse(points):
        return points
    if isinstance(points, Bags):
        raise ValueError("the points are bags, which have keys but no fixed columns")
    if isinstance(points, Table):
        if not points.columns:
            raise ValueError("the points have no columns")
        return np.column_stack(
            [as_numbers(c, f"column {n!r} is") for n, c in points.columns.items()]
        )
    if points.dtype == object:
        points = as_numbers(points, "the points are")
    return points.astype(float, copy=False).reshape(len(points), math.prod(points.shape[1:]))


def as_numbers(values: Array, subject: str) -> Array:
    """An array's cells as floats, with NaN for each gap. Cells may be rows of equal length."""
    if values.dtype.kind in "biuf":
        return values.astype(float, copy=False)
    cells = values
    if values.dtype == object and values.ndim == 1 and len(values) and _is_row(values[0]):
        if len(sizes := {len(row) if _is_row(row) else 1 for row in values}) > 1:
            raise ValueError(f"{subject} ragged: rows have {min(sizes)} to {max(sizes)} features")
        cells = np.array([unmasked(r) if isinstance(r, np.ndarray) else r for r in values], object)
    if cells.dtype == object:
        cells = object_array(
            BOOLEANS.get(c, c) if type(c) is str else c for c in cells.flat
        ).reshape(cells.shape)
        if not any(isinstance(cell, str | bytes | np.datetime64) for cell in cells.flat):
            try:
                return np.array(np.where(missing_cells(cells), np.nan, cells).tolist(), dtype=float)
            except (TypeError, ValueError):
                pass
    odd = next((cell for cell in cells.flat if not is_number(cell) and not is_missing(cell)), None)
    raise ValueError(f"{subject} not numeric, but this kernel needs numbers, {_advice(odd)}")


def _is_row(value: Any) -> bool:
    return isinstance(value, Sequence | np.ndarray) and not isinstance(value, str | bytes)


def _advice(odd: Any) -> str:
    if isinstance(odd, str | bytes):
        return (
            f"not {odd!r:.40}; compare categories with overlap, as in "
            'radial_bias(1.0).on(columns("age")) + overlap.on(columns("sex"))'
        )
    if fields_of(odd) is not None:
        return "and mappings that hold more than numbers must all have the same keys"
    return f"not a {type(odd).__name__}; choose or compute some with kernel.on(...)"
