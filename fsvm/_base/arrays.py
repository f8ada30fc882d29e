"""Small helpers for numpy arrays."""

import sys
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

EPSILON = float(np.finfo(np.float64).eps)
EPSILON_32 = float(np.finfo(np.float32).eps)


def is_sparse(value: object) -> bool:
    """Whether `value` is a scipy sparse matrix. It cannot be one if scipy was never imported."""
    module = sys.modules.get("scipy.sparse")
    return module is not None and bool(module.issparse(value))


def dense(matrix: Any) -> Array:
    """A sparse matrix as an array; an array as it is."""
    array: Array = matrix.toarray() if is_sparse(matrix) else matrix
    return array


def object_array(items: Iterable[Any]) -> Array:
    """A flat array of `items`, which numpy does not look into."""
    return np.fromiter(items, dtype=object)


def frozen(array: Array) -> Array:
    """A read-only view. The array itself keeps its flags."""
    view = array.view()
    view.flags.writeable = False
    return view


def spans(count: int, size: int) -> list[slice]:
    """Slices of at most `size` that cover `count` positions."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def entry_rows(matrix: Any) -> Array:
    """The row of each value that a CSR matrix stores."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def squared_norms(matrix: Any) -> Array:
    """The squared length of each row of a dense or sparse matrix."""
    if is_sparse(matrix):
        sums, filled = np.zeros(matrix.shape[0]), np.diff(matrix.indptr) > 0
        sums[filled] = np.add.reduceat(matrix.data**2, matrix.indptr[:-1][filled])
        return sums
    norms: Array = np.vecdot(matrix, matrix)
    return norms


def rough_median(matrix: Array) -> Array:
    """A median of each column, from evenly spaced rows. Unlike a mean, it ignores outliers."""
    sample = np.sort(matrix[:: len(matrix) // 64 + 1], axis=0)
    centre: Array = sample[len(sample) // 2] if len(sample) else np.zeros(matrix.shape[1:])
    return centre
