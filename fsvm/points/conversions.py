"""Turning points of one form into another. The layouts are built from these steps."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from fsvm._base.arrays import Array, object_array
from fsvm._base.errors import ROW, BadPoint
from fsvm._base.matrices import dense, is_sparse
from fsvm.points.cells import NUMERIC_DTYPES, as_column, as_floats, holds_numbers
from fsvm.points.forms import (
    Points,
    each_point,
    has_names,
    holds_whole_objects,
    is_row,
)
from fsvm.points.table import Key, Table, named_fields


def select_fields(points: Points, names: Iterable[Key], absent_is_zero: bool = False) -> Table:
    """These fields of points that have names. A key that a Counter lacks always counts as 0."""
    wanted = list(names)
    if isinstance(points, Table):
        came_as_columns = points.given is None
        if points.columns.keys() >= set(wanted) or (came_as_columns and not absent_is_zero):
            return points.select(wanted)
    rows = [named_fields(point) for point in each_point(points)]

    def column(name: Key) -> Array:
        for number, row in enumerate(rows):
            if name not in row and not absent_is_zero and not isinstance(row, Counter):
                raise BadPoint(f"the point in row {ROW} lacks the column {name!r}", number)
        return as_column([row.get(name, 0) for row in rows])

    return Table({name: column(name) for name in wanted})


def as_grid(points: Points) -> Array:
    """Points without names as a two-dimensional array, of objects if need be."""
    if not holds_whole_objects(points):
        array = dense(points) if is_sparse(points) else np.asarray(points)
        return array.reshape(len(array), math.prod(array.shape[1:]))
    rows = [point if is_row(point) else [point] for point in each_point(points)]
    widths = set(map(len, rows))
    if len(widths) > 1:
        found = f"rows have {min(widths)} to {max(widths)} features"
        raise ValueError(f"the points are ragged: {found}")
    cells = object_array(cell for row in rows for cell in row)
    return cells.reshape(len(rows), max(widths, default=0))


def columns_of(points: Points) -> dict[Key, Array]:
    """The cells of each column."""
    return dict(points.columns if isinstance(points, Table) else enumerate(as_grid(points).T))


def are_ragged(points: Points) -> bool:
    """Whether the points are rows that differ in length, as time series may."""
    if not holds_whole_objects(points):
        return False
    return len({len(point) if is_row(point) else 1 for point in each_point(points)}) > 1


def in_columns(points: Points) -> Points:
    """The points in a form that has columns, if they have any: tuples and lists become a grid."""
    if not holds_whole_objects(points) or has_names(points):
        return points
    if not all(map(is_row, each_point(points))) or are_ragged(points):
        return points
    grid = as_grid(points)
    return as_floats(grid) if holds_numbers(grid) else grid


def with_column_names(points: Points, names: Iterable[Key]) -> Points:
    """A dense matrix as a table with these names. Points in any other form stay as they are."""
    if not isinstance(points, np.ndarray):
        return points
    return Table(dict(zip(names, points.T, strict=True)))


def without_names(points: Points) -> Points:
    """Records as rows, for a model that knows only positions."""
    if not has_names(points):
        return points
    if not isinstance(points, Table) or not _keys_come_in_one_order(points):
        raise ValueError(
            "the training points had no names, so these are read by position, but their keys "
            "differ or come in differing orders; give them as rows, or train on named points"
        )
    columns = points.columns.values()
    are_numbers = all(column.dtype.kind in NUMERIC_DTYPES for column in columns)
    return np.column_stack([column.astype(float if are_numbers else object) for column in columns])


def _keys_come_in_one_order(table: Table) -> bool:
    """Whether all the caller's rows list their keys alike, so that positions mean something."""
    if table.given is None:
        return True
    return len({tuple(named_fields(row).keys()) for row in table.given}) <= 1


def check_width(expected: int, given: int) -> None:
    """Refuse new points that have more or fewer features than the training points had."""
    if expected != given:
        hint = "; to pass one point, wrap it in a list" if given == 1 else ""
        raise ValueError(f"expected points with {expected} features, but got {given}{hint}")


def example_of_choice(points: Points, keys: Sequence[Key]) -> tuple[Points, Mapping[Key, Key]]:
    """One point shaped like a choice of these columns, and the old key for each of its own.

    Columns that have no names are numbered afresh within it.
    """
    if has_names(points):
        return select_fields(points[:1], keys, absent_is_zero=True), {key: key for key in keys}
    return np.zeros((1, len(keys))), dict(enumerate(keys))
