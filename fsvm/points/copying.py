"""Copies of points, so that a model does not change when the caller's data does."""

import copy
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import toolz

from fsvm._base.arrays import Array, object_array
from fsvm.points.forms import Point, Points
from fsvm.points.table import Table

_IMMUTABLE_TYPES = {int, float, str, bool}


def private_copy(points: Points) -> Points:
    """Rows that were taken out of the caller's points, with copies of any objects in them.

    Taking rows by their numbers has copied the arrays already, but not the objects that they hold.
    """
    if isinstance(points, Table):
        columns = toolz.valmap(_with_copied_objects, points.columns)
        given = None if points.given is None else _with_copied_objects(points.given)
        return replace(points, columns=columns, given=given)
    return _with_copied_objects(points) if isinstance(points, np.ndarray) else points


def _with_copied_objects(cells: Array) -> Array:
    if cells.dtype != object:
        return cells
    return object_array(map(_copied, cells.flat)).reshape(cells.shape).view(type(cells))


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
