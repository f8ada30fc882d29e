"""Laying new points out as the training points were: by name where there are names."""

import math
import sys
from collections import Counter
from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from fsvm._base.arrays import Array, dense, is_sparse, object_array
from fsvm._base.errors import BadPoint
from fsvm.points.forms import Bags, Points, each_point
from fsvm.points.table import Table, as_column, fields_of
from fsvm.points.vectors import as_matrix, as_numbers, is_open_ended


def has_names(points: Points) -> bool:
    """Whether the points' fields are known by name."""
    if isinstance(points, Table | Bags):
        return True
    flat = points.dtype == object and points.ndim == 1
    return flat and len(points) > 0 and all(fields_of(point) is not None for point in points)


def fields(points: Points, names: Iterable[Hashable], absent_is_zero: bool = False) -> Table:
    """These fields of points that have names."""
    wanted = list(names)
    is_frame = isinstance(points, Table) and points.given is None and not absent_is_zero
    if is_frame or (isinstance(points, Table) and points.columns.keys() >= set(wanted)):
        return points.select(wanted)  # type: ignore[no-any-return]
    rows = list(map(fields_of, each_point(points)))

    def column(name: Hashable) -> Array:
        for at, row in enumerate(rows):
            if name not in row and not absent_is_zero and not isinstance(row, Counter):
                raise BadPoint(f"the point in row {{row}} lacks the column {name!r}", at)
        return as_column([row.get(name, 0) for row in rows])

    return Table({name: column(name) for name in wanted})


def as_grid(points: Points) -> Array:
    """Points without names as a two-dimensional array, of objects if need be."""
    if is_sparse(points) or points.dtype != object or points.ndim > 1:
        return dense(points).reshape(points.shape[0], math.prod(points.shape[1:]))
    rows = [x if isinstance(x, tuple | list | np.ndarray) else [x] for x in points]
    if len(widths := set(map(len, rows))) > 1:
        raise ValueError(
            f"the points are ragged: rows have {min(widths)} to {max(widths)} features"
        )
    return object_array(cell for row in rows for cell in row).reshape(
        len(rows), max(widths, default=0)
    )


def with_names(reference: Table, points: Points) -> Points:
    """The points as they are if they have names; else named by position, as `reference` is."""
    if has_names(points):
        return points
    if is_open_ended(points):
        points = widened(points, len(reference.names))
    grid = as_grid(points)
    same_width(len(reference.names), grid.shape[1])
    named = zip(reference.names, grid.T, strict=True)
    return Table({name: cells for name, cells in named if name in reference.columns})


def without_names(points: Points) -> Points:
    """Records as rows, for a model that knows only positions."""
    if not has_names(points):
        return points
    given = points.given if isinstance(points, Table) else points
    orders = {tuple(fields_of(point).keys()) for point in ([] if given is None else given)}
    if len(orders) > 1 or not isinstance(points, Table):
        raise ValueError(
            "the training points had no names, so these are read by position, but their keys "
            "differ or come in differing orders; give them as rows, or train on named points"
        )
    plain = all(column.dtype.kind in "biuf" for column in points.columns.values())
    columns = [c.astype(float if plain else object) for c in points.columns.values()]
    return np.column_stack(columns)


def like(reference: Points, points: Points) -> Points:
    """Points with the form and the columns of `reference`, for a kernel that reads them all."""
    if isinstance(reference, Table):
        points = with_names(reference, points)
        if isinstance(points, Bags) and (extra := _counted_elsewhere(reference, points)):
            raise ValueError(f"the training points were records, so {extra[0]!r} cannot be counted")
        return fields(points, reference.columns)
    if isinstance(reference, Bags):
        if not has_names(points):
            raise ValueError("the training points were bags, so these must be Counters or dicts")
        return (
            points if isinstance(points, Bags) else object_array(map(fields_of, points)).view(Bags)
        )
    if has_names(reference):
        return points
    points = without_names(points)
    if reference.dtype == object:
        return points
    matrix, expected = as_matrix(points), math.prod(reference.shape[1:])
    if is_sparse(reference) and not is_sparse(matrix):
        matrix = sys.modules["scipy.sparse"].csr_array(matrix)
    if is_open_ended(reference) or is_open_ended(matrix):
        matrix = widened(matrix, expected)
    if not (is_sparse(reference) and (is_open_ended(reference) or is_open_ended(matrix))):
        same_width(expected, matrix.shape[1])
    return matrix if is_sparse(reference) else dense(matrix).reshape(-1, *reference.shape[1:])


def _counted_elsewhere(reference: Table, bags: Bags) -> list[Hashable]:
    counters = (bag for bag in bags if isinstance(bag, Counter))
    return [key for bag in counters for key in bag if key not in reference.columns]


def for_function(reference: Points, points: Points) -> Points:
    """Points in the form that a user's function met in training. What they hold is its business."""
    if isinstance(reference, Table):
        points = with_names(reference, points)
        if not isinstance(points, Table):
            return points
        present = [name for name in reference.columns if name in points.columns]
        first = reference[0] if len(reference) else None
        if points.given is not None and type(points.given[0]) is type(first):
            return points
        table = points.select(present) if present else points
        if hasattr(first, "_fields") and len(present) == len(reference.columns):
            return replace(table, given=object_array(type(first)(**row) for row in table))
        return table
    if has_names(reference) or reference.dtype == object:
        return points
    points = without_names(points)
    if is_sparse(reference) or is_sparse(points):
        matrix = sys.modules["scipy.sparse"].csr_array(as_matrix(points))
        if is_open_ended(reference) or is_open_ended(points):
            matrix = widened(matrix, math.prod(reference.shape[1:]))
        return type(reference)(matrix) if is_sparse(reference) else dense(matrix)
    with suppress(ValueError):  # rows of other lengths, say, stay as they are
        points = as_numbers(points, "") if points.dtype == object else points
    same_size = math.prod(points.shape[1:]) == math.prod(reference.shape[1:])
    return (
        points.reshape(-1, *reference.shape[1:]) if same_size and points.dtype != object else points
    )


def widened(matrix: Any, width: int) -> Any:
    """A CSR matrix with empty columns added, so that it has at least this many."""
    if matrix.shape[1] >= width:
        return matrix
    cells = matrix.data, matrix.indices, matrix.indptr
    return type(matrix)(cells, shape=(matrix.shape[0], width))


def same_width(expected: int, given: int) -> None:
    if expected != given:
        hint = "; to pass one point, wrap it in a list" if given == 1 else ""
        raise ValueError(f"expected points with {expected} features, but got {given}{hint}")
