"""Two single points as vectors, for a kernel that is called as `kernel(x, y)`."""

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.matrices import DenseOrSparse, dense, is_sparse, only_columns
from fsvm.points.forms import Point, as_points
from fsvm.points.layouts import layout_of
from fsvm.points.table import fields_of
from fsvm.points.vectors import as_vectors, is_open_ended


def two_vectors(x: Point, y: Point) -> tuple[Array, Array]:
    """Two points as dense vectors of one length. Whatever has names is matched by name."""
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
