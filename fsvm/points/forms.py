"""What a point is. `as_points` decides, for everything that a caller may pass.

| form                     | points                                                              |
|--------------------------|---------------------------------------------------------------------|
| a numeric array, or CSR  | vectors                                                             |
| a `Table`                | records: frames, structured arrays, named tuples, same-keyed dicts  |
| `Bags`                   | Counters, and dicts of numbers whose keys differ                    |
| an array of objects      | anything else                                                       |

All have `.shape[0]` points, and are indexed by row numbers. Nothing is checked for gaps here, since
only the kernel knows which values it reads.
"""

import copy
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import toolz

from fsvm._base.arrays import Array, frozen, is_sparse, object_array
from fsvm.points.missing import unmasked
from fsvm.points.table import Table, as_column, fields_of, is_number

Point: TypeAlias = Any
Points: TypeAlias = Any
PointsLike: TypeAlias = object  # whatever a caller passes, which `as_points` checks


class Bags(np.ndarray[Any, Any]):
    """An array of mappings, each a sparse vector in which an absent key is 0."""


def as_points(xs: Any) -> Points:
    """The caller's points in one of the four forms, without a copy where possible."""
    if isinstance(xs, Table | Bags):
        return xs
    if is_sparse(xs):
        return _csr(xs)
    if hasattr(xs, "columns") and not isinstance(xs, np.ndarray):
        return _from_frame(xs)
    if isinstance(xs, str | bytes | Mapping) or not isinstance(xs, Iterable):
        raise TypeError(f"expected a sequence of points, not a {type(xs).__name__}; try [x]")
    if isinstance(xs, np.ndarray) and xs.dtype.names:
        columns: Any = {name: _field(unmasked(xs[name])) for name in xs.dtype.names}
        return Table(columns, given=object_array(xs))
    array = unmasked(xs) if hasattr(xs, "__array__") else _from_list(list(xs))
    if is_sparse(array):
        return _csr(array)
    if array.dtype.kind == "c":
        raise ValueError("the points hold complex numbers, which are not supported")
    if array.dtype.kind not in "biuf":
        return _from_objects(array.astype(object, copy=False))
    # Scalars keep their type, for they may be row numbers. Vectors of bytes would overflow.
    return array.astype(float, copy=False) if array.ndim > 1 else array


def is_stored_form(value: object) -> bool:
    """Whether a value that came from a saved model is in one of the four forms."""
    return isinstance(value, np.ndarray | Table) or is_sparse(value)


def in_current_form(stored: Points) -> Points:
    """A model's points in today's forms. A model of 1.0.0 may hold an array of plain dicts."""
    holds_objects = isinstance(stored, np.ndarray) and stored.dtype == object
    return as_points(stored) if holds_objects else stored


def as_images(items: list[Any]) -> Points:
    """What a feature gave. Dicts of numbers are bags, even if these few have the same keys."""
    if items and all(isinstance(item, Mapping) for item in items) and _are_bags(items):
        return object_array(items).view(Bags)
    return as_points(items)


def _from_frame(frame: Any) -> Table:
    if len(set(frame.columns)) < len(frame.columns):
        raise ValueError("the data frame has two columns with the same name")
    series = {name: frame[name] for name in frame.columns}
    levels = tuple(name for name, cells in series.items() if str(cells.dtype) == "category")
    return Table(toolz.valmap(np.asarray, series), type(frame), categorical=levels)


def _field(cells: Array) -> Array:
    return (
        cells if cells.ndim == 1 and cells.dtype.kind not in "US" else object_array(cells.tolist())
    )


def _from_list(items: list[Any]) -> Any:
    if items and all(map(is_sparse, items)):
        return sys.modules["scipy.sparse"].vstack([item.reshape(1, -1) for item in items])
    if items and isinstance(items[0], list | np.ndarray | Real | np.bool_):
        plain = [unmasked(x) if isinstance(x, np.ma.MaskedArray) else x for x in items]
        try:
            array = np.array(plain)
        except ValueError:  # ragged: fine for some kernels, and the others will say so
            return object_array(plain)
        if array.dtype.kind in "biufc":
            return array
    return object_array(items)


def _from_objects(items: Array) -> Points:
    if items.ndim != 1 or not len(items) or fields_of(items[0]) is None:
        return items
    rows = list(map(fields_of, items))
    if any(row is None for row in rows):
        return items
    names = list(rows[0].keys())
    wanted, any_counter = set(names), any(isinstance(row, Counter) for row in rows)
    if names and not any_counter and all(wanted == set(row.keys()) for row in rows):
        return Table({name: as_column([row[name] for row in rows]) for name in names}, given=items)
    return (
        items.view(Bags)
        if all(isinstance(x, Mapping) for x in items) and _are_bags(rows)
        else items
    )


def _are_bags(mappings: list[Any]) -> bool:
    plain = (mapping.values() for mapping in mappings if not isinstance(mapping, Counter))
    return all(map(is_number, toolz.unique(toolz.concat(plain), key=type)))


def _csr(matrix: Any) -> Any:
    rows = matrix.reshape(1, -1) if matrix.ndim == 1 else matrix
    if rows.dtype.kind == "c":
        raise ValueError("the points hold complex numbers, which are not supported")
    rows = rows.tocsr().astype(float, copy=False)
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows


def as_given(points: Points) -> Any:
    """The points as a user's own learner or model expects them: a data frame as a data frame."""
    if not isinstance(points, Table):
        return np.asarray(points) if isinstance(points, Bags) else points
    if not points.frame:
        return object_array(points)
    frame = points.frame(dict(points.columns))
    levels = dict.fromkeys(points.categorical, "category")
    return frame.astype(levels) if levels else frame


def each_point(points: Points) -> Iterator[Point]:
    """The points one by one, read-only, as a user's function receives them."""
    if is_sparse(points):
        return (points[row : row + 1] for row in range(points.shape[0]))
    if isinstance(points, Table):
        return iter(points)
    return iter(points.tolist() if points.ndim == 1 else frozen(points))


def private_copy(points: Points) -> Points:
    """Rows that were taken out of the caller's points, with nothing in them that can change."""
    if isinstance(points, Table):
        given = None if points.given is None else private_copy(points.given)
        return replace(points, columns=toolz.valmap(private_copy, points.columns), given=given)
    if points.dtype != object:
        return points
    return object_array(map(_copied, points.flat)).reshape(points.shape).view(type(points))


def _copied(value: Any) -> Any:
    """A copy, unless the value is known by its identity, which a copy would not have."""
    kind: Any = type(value)
    if kind in (dict, Counter):
        plain = set(map(type, value.values())) <= {int, float, str, bool}
        return kind(value if plain else toolz.valmap(_copied, value))
    if kind in (list, tuple):
        return kind(map(_copied, value))
    if kind in (set, bytearray):
        return kind(value)
    if kind is frozenset or (kind.__eq__ is object.__eq__ and not hasattr(value, "copy")):
        return value
    try:
        return copy.deepcopy(value)
    except (TypeError, copy.Error):  # it holds something that cannot be copied, such as a file
        return value
