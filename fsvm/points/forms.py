"""What a point is. `as_points` decides, for everything that a caller may pass.

| form                     | points                                                              |
|--------------------------|---------------------------------------------------------------------|
| a numeric array, or CSR  | vectors                                                             |
| a `Table`                | records: frames, structured arrays, named tuples, same-keyed dicts  |
| `Bags`                   | Counters, and dicts of numbers whose keys differ                    |
| an array of objects      | anything else                                                       |

Outside this folder, code only counts points and takes some of their rows. For anything more, it
asks one of the questions below, or their `Layout`. Missing values are not checked here, since only
the kernel knows what it reads.
"""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, Protocol, SupportsIndex, TypeAlias

import numpy as np
import toolz

from fsvm._base import schema
from fsvm._base.arrays import Array, frozen, object_array
from fsvm._base.matrices import Sparse, is_sparse
from fsvm.points.cells import (
    EXACT_INTEGERS,
    NUMERIC_DTYPES,
    as_column,
    as_objects,
    is_number,
    unmasked,
)
from fsvm.points.table import Key, Table, fields_of, named_fields

# A kernel may compare values of any type at all, and a user's function says which it takes.
Point: TypeAlias = Any

# Whatever a caller passes for a set of points. `as_points` checks it.
PointsLike: TypeAlias = object


class Points(Protocol):
    """A set of points in one of the four forms. It has `shape[0]` of them."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: Any, /) -> Any:
        """The points in these rows, in the same form."""


class Bags(np.ndarray[Any, Any]):
    """An array of mappings, each a sparse vector in which an absent key is 0."""

    def __reduce_ex__(self, protocol: SupportsIndex) -> schema.Reduction:
        return schema.pickled("bags", mappings=self.tolist())


@schema.pickled_as("bags")
def as_bags(mappings: Iterable[Mapping[Any, object]]) -> Bags:
    """Mappings as an array that is marked as bags."""
    return object_array(mappings).view(Bags)


def as_points(xs: PointsLike) -> Points:
    """The caller's points in one of the four forms, without a copy where possible."""
    if isinstance(xs, Table | Bags):
        return xs
    if is_sparse(xs):
        return _canonical_csr(xs)
    if isinstance(xs, np.ndarray):
        return _from_structured_array(xs) if xs.dtype.names else _from_array(unmasked(xs))
    if is_frame(xs):
        # Only a program that has frames need load the code for them.
        from fsvm.points.frames import from_frame

        return from_frame(xs)
    if isinstance(xs, str | bytes | Mapping) or not isinstance(xs, Iterable):
        raise TypeError(f"expected a sequence of points, not a {type(xs).__name__}; try [x]")
    # This is numpy's own protocol, by which a pandas Series or a tensor converts itself.
    if hasattr(xs, "__array__"):
        return _from_array(np.asarray(xs))
    return _from_list(list(xs))


def is_frame(value: object) -> bool:
    """Whether this is a data frame, of any library."""
    # The class is asked first, since a lazy frame would have to do work to list its columns.
    return hasattr(type(value), "columns") or hasattr(value, "columns")


def as_one_point(x: Point) -> Points:
    """A set that holds this point. A frame or a sparse matrix is a set of its rows already."""
    return as_points(x if is_frame(x) or is_sparse(x) else [x])


def as_images(items: list[Point]) -> Points:
    """What a feature gave. Dicts of numbers are bags, even if these few have the same keys."""
    if items and all(isinstance(item, Mapping) for item in items) and _are_bags(items):
        return as_bags(items)
    return as_points(items)


def is_stored_form(value: object) -> bool:
    """Whether a value that came from a saved model is in one of the four forms."""
    return isinstance(value, np.ndarray | Table) or is_sparse(value)


def as_given(points: PointsLike) -> PointsLike:
    """The points as a user's own learner or model expects them: a data frame as a data frame."""
    if isinstance(points, Bags):
        return np.asarray(points)
    if isinstance(points, Table):
        from fsvm.points.frames import to_frame

        return to_frame(points, points.frame) if points.frame else object_array(points)
    return points


def each_point(points: Points) -> Iterator[Point]:
    """The points one by one, read-only, as a user's function receives them."""
    if isinstance(points, np.ndarray):
        return iter(points.tolist() if points.ndim == 1 else frozen(points))
    if isinstance(points, Table):
        return iter(points)
    return (points[row : row + 1] for row in range(points.shape[0]))


def holds_whole_objects(points: Points) -> bool:
    """Whether this is a flat array with one object for each point."""
    return isinstance(points, np.ndarray) and points.dtype == object and points.ndim == 1


def is_row(point: object) -> bool:
    return isinstance(point, tuple | list | np.ndarray)


def has_names(points: Points) -> bool:
    """Whether the points' fields are known by name."""
    if isinstance(points, Table | Bags):
        return True
    if not holds_whole_objects(points) or not points.shape[0]:
        return False
    return all(fields_of(point) is not None for point in np.asarray(points))


def has_columns(points: Points) -> bool:
    """Whether a point is made of fields, unlike a single number or a string."""
    return len(points.shape) > 1 or has_names(points)


def is_opaque(points: Points) -> bool:
    """Whether each point is one object, such as a string or a graph, and not numbers."""
    return holds_whole_objects(points) and not has_names(points)


def holds_strings(points: Points) -> bool:
    """Whether whole points are strings."""
    return holds_whole_objects(points) and any(isinstance(x, str | bytes) for x in points[:])


def has_fixed_columns(points: Points) -> bool:
    """Whether every point has the same columns, as bags do not."""
    return not (holds_whole_objects(points) and has_names(points))


def leaves_out_zeros(points: Points) -> bool:
    """Whether only the values that are not 0 are stored, as in sparse rows and bags."""
    return is_sparse(points) or isinstance(points, Bags)


def declared_categories(points: Points) -> Sequence[Key]:
    """The columns that the caller declared to hold levels."""
    return points.categorical if isinstance(points, Table) else ()


def column_names(points: Points) -> list[Key]:
    """The names of the columns that these points hold. Only a table has any."""
    return list(points.columns) if isinstance(points, Table) else []


def is_cut_from(points: Points, width: int) -> bool:
    """Whether the points hold only some of the columns of a table that had `width` of them."""
    return isinstance(points, Table) and len(points.columns) < len(points.names) == width


def _from_structured_array(records: Array) -> Table:
    """A table with a column for each of the array's named fields."""
    columns: dict[Key, Array] = {}
    for name in records.dtype.names or ():
        cells = unmasked(records[name])
        is_text_or_vectors = cells.dtype.kind in "UST" or cells.ndim > 1
        columns[name] = object_array(cells.tolist()) if is_text_or_vectors else cells
    return Table(columns, given=object_array(records))


def _from_list(items: list[Point]) -> Points:
    """Sparse rows as one matrix; numbers or rows of them as an array; or else objects."""
    if items and all(map(is_sparse, items)):
        rows = [item.reshape(1, -1) for item in items]
        return _canonical_csr(sys.modules["scipy.sparse"].vstack(rows))
    if items and isinstance(items[0], list | np.ndarray | Real | np.bool_):
        plain = [unmasked(x) if isinstance(x, np.ma.MaskedArray) else x for x in items]
        try:
            array = np.array(plain)
        except ValueError:
            # The rows differ in length. That suits some kernels, and the others will say so.
            return object_array(plain)
        if np.issubdtype(array.dtype, np.complexfloating) or array.dtype.kind in NUMERIC_DTYPES:
            return _from_array(array)
    return _from_objects(object_array(items))


def _from_array(array: Array) -> Points:
    """A numeric array as vectors or scalars, and any other as objects."""
    _refuse_complex(array.dtype)
    if array.dtype.kind not in NUMERIC_DTYPES:
        return _from_objects(as_objects(array))
    # Scalars keep their type, for they may be row numbers. Vectors of bytes would overflow.
    if array.ndim <= 1:
        return array
    _refuse_rounded_integers(array)
    return array.astype(float, copy=False)


def _refuse_rounded_integers(array: Array) -> None:
    """A float has 53 bits, so it would silently drop the low bits of a longer word."""
    if array.dtype.kind not in "iu" or array.itemsize < 8:
        return
    large = array[(array > EXACT_INTEGERS) | (array < -EXACT_INTEGERS)].tolist()
    # Python compares an integer with a float exactly.
    if any(float(value) != value for value in large):
        raise ValueError(
            "the points hold integers too large for a float to keep exactly; if they are packed "
            "bits, spread them with np.unpackbits; if they are amounts, use .astype(float)"
        )


def _from_objects(items: Array) -> Points:
    """A table if the items are records with the same fields; bags if they are bags; else as is."""
    if items.ndim != 1 or not len(items) or any(fields_of(item) is None for item in items):
        return items
    rows = list(map(named_fields, items))
    names = list(rows[0].keys())
    first_keys = set(names)
    have_same_keys = all(set(row.keys()) == first_keys for row in rows)
    # A Counter leaves out whatever it counted no times, so equal keys are only a coincidence.
    if names and have_same_keys and not any(isinstance(row, Counter) for row in rows):
        return Table({name: as_column([row[name] for row in rows]) for name in names}, given=items)
    if all(isinstance(item, Mapping) for item in items) and _are_bags(rows):
        return items.view(Bags)
    return items


def _are_bags(mappings: Sequence[Mapping[Key, object]]) -> bool:
    """Whether every value is a number. A Counter's are taken on trust, which saves much time."""
    values = toolz.concat(each.values() for each in mappings if not isinstance(each, Counter))
    return all(map(is_number, toolz.unique(values, key=type)))


def _canonical_csr(matrix: Any) -> Sparse:
    """Any of scipy's sparse formats as CSR of float64, with sorted columns and no cell twice."""
    _refuse_complex(matrix.dtype)
    if matrix.ndim == 1:
        matrix = matrix.reshape(1, -1)
    matrix = matrix.tocsr().astype(float, copy=False)
    if not matrix.has_canonical_format:
        # The next step works in place, and the matrix may still be the caller's.
        matrix = matrix.copy()
        matrix.sum_duplicates()
    canonical: Sparse = matrix
    return canonical


def _refuse_complex(dtype: np.dtype[np.generic]) -> None:
    if dtype.kind == "c":
        raise ValueError("the points hold complex numbers, which are not supported")
