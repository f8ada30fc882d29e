"""Giving points columns that they lack, and taking those away again."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import toolz

from fsvm._base.arrays import Array
from fsvm._base.matrices import is_sparse
from fsvm.points.cells import as_column
from fsvm.points.conversions import as_grid
from fsvm.points.forms import Bags, Points, as_points, each_point, has_names
from fsvm.points.layouts import layout_of
from fsvm.points.table import Key, Table, named_fields


def with_named_columns(points: Points, added: Mapping[Key, Array]) -> Table:
    """The points as a table with more columns. Columns with no names are keyed by position."""
    return layout_of(points).whole_table(points).with_columns(added)


def with_appended_columns(points: Points, added: Mapping[Key, Array]) -> Points:
    """The points in their own form, with more columns at the end."""
    if has_names(points):
        return with_named_columns(points, added)
    return np.column_stack([as_grid(points), *added.values()])


def without_added_columns(form: Points, points: Points, added: Collection[Key]) -> Points:
    """The inverse of either of those, for points that first had this form."""
    if isinstance(form, Table):
        assert isinstance(points, Table)
        table = points.select(name for name in points.columns if name not in added)
        return replace(table, header=form.header)
    width = math.prod(form.shape[1:])
    if isinstance(points, Table):
        # A model keeps only the columns that it reads, so the others come back as missing.
        absent = np.full(len(points), np.nan)
        grid = np.column_stack([points.columns.get(key, absent) for key in range(width)])
    else:
        grid = as_grid(points)[:, :width]
    return as_points(grid.reshape(-1, *form.shape[1:]))


def are_incomplete_records(points: Points) -> bool:
    """Whether these are mappings whose keys differ only as those of records with missing values do.

    Mappings of numbers might be bags instead, such as counts of words. In records, most of the
    entries have a key that most of the points have.
    """
    if isinstance(points, Table) or not has_names(points):
        return False
    if not isinstance(points, Bags):
        return True
    if any(isinstance(bag, Counter) for bag in points):
        return False
    counts = np.array(list(toolz.frequencies(toolz.concat(points)).values()))
    return bool(counts[counts > len(points) / 2].sum() > counts.sum() / 2)


def are_arrays(points: Points) -> bool:
    """Whether each point has more than one dimension, as an image has."""
    return len(points.shape) > 2


def table_form(points: Points) -> Points:
    """Incomplete records, images or sparse rows, as points with no rows that `tabulate` can use."""
    if is_sparse(points):
        return np.zeros((0, points.shape[1]))
    if are_arrays(points):
        return np.asarray(points)[np.arange(0)]
    return Table({key: np.zeros(0) for key in layout_of(points).keys})


def tabulate(form: Points, points: Points) -> Points:
    """Images or sparse rows as dense rows; or records as a table, with absent keys missing."""
    if not isinstance(form, Table):
        return as_grid(layout_of(form).conform(points))
    came_as_columns = isinstance(points, Table) and points.given is None
    if came_as_columns or not has_names(points):
        return points
    rows = [named_fields(point) for point in each_point(points)]
    for row, fields in enumerate(rows):
        if fields and not fields.keys() & form.columns.keys():
            raise ValueError(f"the point in row {row} has none of the keys {list(form.columns)}")
    return Table({key: as_column([row.get(key) for row in rows]) for key in form.columns})


def untabulate(form: Points, points: Points) -> Points:
    """Flat rows as images again. A table is a form of records already."""
    return points if isinstance(form, Table) else as_grid(points).reshape(-1, *form.shape[1:])
