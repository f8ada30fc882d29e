"""Two points, or two sets of points, that a caller gave separately, brought into one form."""

import numpy as np

from fsvm._base.arrays import Array, object_array
from fsvm._base.matrices import DenseOrSparse, dense, is_sparse, only_columns
from fsvm.points.conversions import in_columns
from fsvm.points.forms import Bags, Point, Points, as_points, each_point, has_names
from fsvm.points.layouts import layout_of
from fsvm.points.table import Table, fields_of, named_fields
from fsvm.points.vectors import as_vectors, is_open_ended


def two_vectors(x: Point, y: Point) -> tuple[Array, Array]:
    """Two points as dense vectors of one length, for `kernel(x, y)`. Fields are matched by name."""
    if fields_of(x) is not None and fields_of(y) is not None:
        matrix, _ = layout_of(as_points([x, y])).vectors()
        u, v = dense(matrix)
        return u, v
    left = _as_vector(x)
    right = _as_vector(y)
    if is_sparse(left) and is_sparse(right):
        if not is_open_ended(x) and not is_open_ended(y):
            _check_lengths(left, right)
        used = np.union1d(left.indices, right.indices)
        return dense(only_columns(left, used)).ravel(), dense(only_columns(right, used)).ravel()
    _check_lengths(left, right)
    return dense(left).ravel(), dense(right).ravel()


def _as_vector(point: Point) -> DenseOrSparse:
    """One point as a flat vector, or as a sparse row."""
    if type(point) is np.ndarray and point.dtype == float and np.isfinite(point).all():
        return point.ravel()
    rows = as_vectors(as_points([point]))
    return rows if is_sparse(rows) else rows.ravel()


def _check_lengths(left: DenseOrSparse, right: DenseOrSparse) -> None:
    if left.shape[-1] != right.shape[-1]:
        found = f"{left.shape[-1]} and {right.shape[-1]} features"
        raise ValueError(f"the points differ in length: {found}")


def alike(points: Points, others: Points) -> tuple[Points, Points]:
    """Both sets in one form, and with any columns that they share in one order."""
    points = in_columns(points)
    others = in_columns(others)
    if has_names(points) != has_names(others):
        raise ValueError(
            "only one of the two sets of rows has named columns; give both alike, "
            "and one row of a data frame as frame.iloc[[i]]"
        )
    if has_names(points) and not _are_tables_of_one_kind(points, others):
        return _as_records(points, others)
    if is_sparse(points):
        return points, layout_of(points).conform(others)
    return points, layout_of(points).as_in_training(others)


def _are_tables_of_one_kind(points: Points, others: Points) -> bool:
    """Whether both are tables, and not dicts that happen to leave out the same keys."""
    if not isinstance(points, Table) or not isinstance(others, Table):
        return False
    # `given` holds the caller's own rows, and is None for a table that came as columns.
    if points.given is None or not isinstance(points.given[0], dict):
        # A frame or a named tuple always has all of its columns.
        return True
    if others.given is None:
        # Dicts beside a frame are its rows if they have all its columns, and perhaps more.
        return points.columns.keys() >= others.columns.keys()
    # Dicts beside dicts are rows of one table only if they have the same keys.
    return points.columns.keys() == others.columns.keys()


def _as_records(points: Points, others: Points) -> tuple[Points, Points]:
    """Both sets as arrays of mappings, which are bags if they would be so together."""
    rows = [named_fields(each[row]) for each in (points, others) for row in range(each.shape[0])]
    records = object_array(rows)
    together = records.view(Bags) if isinstance(as_points(records), Bags) else np.asarray(records)
    return together[: points.shape[0]], together[points.shape[0] :]


def comparable_with(points: Points, others: Points) -> Points:
    """The points, as bags if they are dicts of numbers whose keys differ from the others' keys."""
    if not isinstance(points, Table) or points.given is None or not has_names(others):
        return points
    together = as_points([*points.given, *each_point(others)])
    return together[: len(points)] if isinstance(together, Bags) else points
