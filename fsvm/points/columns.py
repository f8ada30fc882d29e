"""The numeric columns of points in any form. A column's key is its name, or else its position."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from fsvm._base.arrays import Array, entry_rows, is_sparse, object_array
from fsvm._base.errors import BadPoint
from fsvm.points.forms import Bags, Points, as_points
from fsvm.points.matching import as_grid, has_names, like, same_width, with_names, without_names
from fsvm.points.missing import is_missing
from fsvm.points.table import Table, as_floats, fields_of, holds_numbers, is_number
from fsvm.points.vectors import as_numbers

# From the values of some entries, and each one's place among the keys, to their new values.
Change = Callable[[Array, Array], Array]


class Entries(NamedTuple):
    """Numbers, or NaN for gaps, by column. Dense entries are a matrix, and have no `rows`."""

    keys: Array
    values: Array
    places: Array  # of each value's column, among the keys
    rows: Array | None = None


def in_columns(points: Points) -> Points:
    """The points in a form that has columns. Tuples and lists become a grid of objects."""
    flat = isinstance(points, np.ndarray) and points.dtype == object and points.ndim == 1
    if (
        flat
        and not has_names(points)
        and all(isinstance(x, tuple | list | np.ndarray) for x in points)
    ):
        grid = as_grid(points)
        return as_floats(grid) if holds_numbers(grid) else grid
    return points


def numeric_entries(points: Points, wanted: Callable[[Hashable], bool]) -> Entries:
    """The wanted columns that hold numbers. Of sparse points and bags, only the stored entries."""
    if is_sparse(points):
        keys, places = np.unique(points.indices, return_inverse=True)
        return _only(Entries(keys, points.data, places, entry_rows(points)), wanted)
    if isinstance(points, Table):
        candidates = (n for n in points.columns if wanted(n) and n not in points.categorical)
        names = [name for name in candidates if holds_numbers(points.columns[name])]
        values = np.array([as_floats(points.columns[name]) for name in names]).T
        return Entries(object_array(names), values.reshape(len(points), -1), np.arange(len(names)))
    if has_names(points):
        return _only(_named_entries(points), wanted)
    grid = as_grid(points)
    chosen = [at for at in range(grid.shape[1]) if wanted(at) and holds_numbers(grid[:, at])]
    values = as_floats(grid if len(chosen) == grid.shape[1] else grid[:, chosen])
    return Entries(np.array(chosen, int), values, np.arange(len(chosen)))


def _named_entries(points: Points) -> Entries:
    places: dict[Hashable, int] = {}
    cells = [
        (np.nan if is_missing(value) else value, places.setdefault(key, len(places)), row)
        for row, point in enumerate(points)
        for key, value in fields_of(point).items()
        if is_number(value) or is_missing(value)
    ]
    values, columns, rows = np.array(cells, float).reshape(-1, 3).T
    return Entries(object_array(places), values, columns.astype(int), rows.astype(int))


def _only(entries: Entries, wanted: Callable[[Hashable], bool]) -> Entries:
    assert entries.rows is not None
    chosen = np.fromiter(map(wanted, entries.keys.tolist()), bool, len(entries.keys))
    at, places = chosen[entries.places], np.cumsum(chosen) - 1
    return Entries(
        entries.keys[chosen], entries.values[at], places[entries.places[at]], entries.rows[at]
    )


def changed(layout: Points, points: Points, keys: Array, change: Change) -> Points:
    """The points, in the form of `layout`, with the columns of these keys changed.

    A column that is absent is left so: only the kernel may demand one.
    """
    if isinstance(layout, Table):
        points = with_names(layout, points)
    elif isinstance(layout, Bags) or layout.dtype != object:
        points = like(layout, points)
    elif layout.ndim > 1:
        points = as_grid(without_names(points)).astype(object)
        same_width(layout.shape[1], points.shape[1])
    if is_sparse(points):
        return _changed_sparse(points, keys, change)
    if isinstance(points, Table):
        present = [(at, key) for at, key in enumerate(keys.tolist()) if key in points.columns]
        columns = ((at, k, as_numbers(points.columns[k], f"column {k!r} is")) for at, k in present)
        return points.with_columns({key: change(cells, np.array(at)) for at, key, cells in columns})
    if has_names(points):
        places = {key: at for at, key in enumerate(keys.tolist())}
        result = object_array(
            _changed_fields(point, places, change, at) for at, point in enumerate(points)
        )
        return result.view(type(points))
    grid = as_grid(points)
    grid = grid.astype(object if grid.dtype == object else float)
    grid[:, keys] = change(as_numbers(grid[:, keys], "the points are"), np.arange(len(keys)))
    return as_points(grid.reshape(-1, *layout.shape[1:]))


def _changed_sparse(points: Any, keys: Array, change: Change) -> Any:
    places = np.searchsorted(keys, points.indices)
    known = np.append(keys, -1)[places] == points.indices
    values = points.data.copy()
    values[known] = change(values[known], places[known])
    return type(points)((values, points.indices, points.indptr), shape=points.shape)


def _changed_fields(point: Any, places: Mapping[Hashable, int], change: Change, row: int) -> Any:
    given = dict(fields_of(point))
    keys = [key for key in given if key in places]
    try:
        values = as_numbers(object_array(given[key] for key in keys), "a field is")
    except ValueError as error:
        raise BadPoint(f"in row {{row}}, {error}", row) from None
    new = change(values, np.array([places[key] for key in keys], int))
    given.update(zip(keys, new.tolist(), strict=True))
    return type(point)(given) if type(point).__name__ == "Counter" else given
