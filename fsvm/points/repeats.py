"""Finding the rows that repeat, so that their kernel values need be computed only once."""

from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.matrices import DenseOrSparse, entry_rows, is_sparse
from fsvm.points.forms import Points

# If a larger share of the rows is distinct, then looking values up costs more than it saves.
MOST_DISTINCT = 0.98


class Distinct(NamedTuple):
    """The numbers of the distinct rows, and each point's place among them."""

    rows: Array
    places: Array


def distinct_rows(points: Points) -> Distinct | None:
    """The distinct rows of a numeric matrix, or None if hardly any repeat or it is not one."""
    is_dense_matrix = isinstance(points, np.ndarray) and points.dtype.kind == "f"
    if len(points.shape) != 2 or not (is_dense_matrix or is_sparse(points)):
        return None
    count = points.shape[0]
    keys = _fingerprints(points if is_sparse(points) else np.asarray(points))
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    if len(firsts) > MOST_DISTINCT * count:
        return None
    # Equal fingerprints only suggest equal rows, so each suspect is compared with its original.
    originals = firsts[places]
    suspects = np.flatnonzero(originals != np.arange(count))
    differences = (points[suspects] != points[originals[suspects]]).sum(axis=1)
    unequal = suspects[np.asarray(differences).ravel() > 0]
    originals[unequal] = unequal
    return Distinct(*np.unique(originals, return_inverse=True))


def _fingerprints(matrix: DenseOrSparse) -> Array:
    """Each row's dot product with a fixed irregular vector, which different rows seldom share."""
    if is_sparse(matrix):
        terms = matrix.data * np.sin(matrix.indices + 1.0)
        return np.bincount(entry_rows(matrix), terms, matrix.shape[0])
    return np.asarray(np.vecdot(matrix, np.sin(np.arange(matrix.shape[1]) + 1.0)))
