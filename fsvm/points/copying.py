"""What a model keeps of points: no more than it needs, and nothing that the caller can change."""

import copy
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import toolz

from fsvm._base.arrays import Array, frozen, object_array
from fsvm._base.matrices import is_sparse, with_stored_values
from fsvm.points.forms import Bags, Point, Points
from fsvm.points.layouts import EVERY_COLUMN, layout_of
from fsvm.points.layouts.base import KeyTest
from fsvm.points.table import Table

_IMMUTABLE_TYPES = {int, float, str, bool}


def private_copy(points: Points) -> Points:
    """Rows that were taken out of the caller's points, with copies of any objects in them.

    Taking rows by their numbers has copied the arrays already, but not the objects that they hold.
    """
    if isinstance(points, Table):
        given = None if points.given is None else _converted_cells(_copied, points.given)
        # The declared levels would tell of rows that are not among these.
        points = replace(points, given=given, categories=())
    if isinstance(points, Bags):
        return _converted_cells(_copied, points)
    return map_objects(_copied, points, lambda key: True)


def map_objects(convert: Callable[[Point], Point], points: Points, is_wanted: KeyTest) -> Points:
    """The points, with each object converted in the wanted columns. Bags hold only numbers.

    Where each point is one object, `is_wanted` is asked about `EVERY_COLUMN`.
    """
    if isinstance(points, Table):
        columns = {
            name: _converted_cells(convert, cells) if is_wanted(name) else cells
            for name, cells in points.columns.items()
        }
        return replace(points, columns=columns)
    if isinstance(points, np.ndarray) and not isinstance(points, Bags) and is_wanted(EVERY_COLUMN):
        return _converted_cells(convert, points)
    return points


def without_given_rows(points: Points) -> Points:
    """The points without the caller's own row objects, which only a user's function needs."""
    return replace(points, given=None) if isinstance(points, Table) else points


def without_rows(points: Points, is_wanted: KeyTest) -> Points:
    """The form of the points alone: no rows, and no name of a column that is not wanted."""
    if isinstance(points, Table):
        points = layout_of(points).only(list(filter(is_wanted, points.names)))
    empty: Points = points[np.arange(0)]
    return empty


def read_only(points: Points) -> Points:
    """The points as a view that a user's function cannot write to.

    A table needs none, since it reaches the function as a frame or as rows of its own.
    """
    if is_sparse(points):
        return with_stored_values(points, frozen(points.data))
    return frozen(points) if isinstance(points, np.ndarray) else points


def _converted_cells(convert: Callable[[Point], Point], cells: Array) -> Array:
    """An array of objects with each one converted. An array of numbers stays as it is."""
    if cells.dtype != object:
        return cells
    return object_array(map(convert, cells.flat)).reshape(cells.shape).view(type(cells))


def _copied(value: Point) -> Point:
    """A deep copy, unless the value is known by its identity, which a copy would not have."""
    kind: Any = type(value)
    if kind in (dict, Counter):
        is_flat = set(map(type, value.values())) <= _IMMUTABLE_TYPES
        return kind(value if is_flat else toolz.valmap(_copied, value))
    if kind in (list, tuple):
        return kind(map(_copied, value))
    if kind in (set, bytearray):
        return kind(value)
    # A class with `copy`, such as a networkx graph, means its instances to be copied.
    is_known_by_identity = kind.__eq__ is object.__eq__ and not hasattr(value, "copy")
    if kind is frozenset or is_known_by_identity:
        return value
    try:
        return copy.deepcopy(value)
    except (TypeError, copy.Error):
        # The value holds something that cannot be copied, such as an open file.
        return value
