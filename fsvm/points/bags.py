"""Bags as rows of a matrix, with a column for each key that the training points use."""

from collections import defaultdict
from collections.abc import Callable
from importlib.util import find_spec
from itertools import chain, count, repeat

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import require
from fsvm._base.matrices import DenseOrSparse, Sparse
from fsvm.points.forms import Bags
from fsvm.points.table import Key
from fsvm.points.vectors import refuse_value

# More distinct keys than this need a sparse matrix, and so scipy.
MOST_DENSE_KEYS = 4096
# A matrix with no more cells than this is quicker dense.
FEW_CELLS = 2**20
# This stands for the column of a key that no training point has.
UNKNOWN = -1


def bag_vectors(
    training: Bags, norm_order: int
) -> tuple[DenseOrSparse, Callable[[Bags], DenseOrSparse]]:
    """The training bags as a matrix, and a function that lays other bags out in the same way.

    One more column holds the p-norm of all the keys that the training bags lack, where p is
    `norm_order`. So those keys still count in lengths and distances, but match nothing.
    """
    # Looking a new key up gives it the next free column, with no loop in Python.
    column_of: defaultdict[Key, int] = defaultdict(count().__next__)
    keys = chain.from_iterable(training)
    training_columns = np.fromiter(map(column_of.__getitem__, keys), np.int32)
    width = len(column_of) + 1
    prefers_dense = len(training) * width <= FEW_CELLS or find_spec("scipy") is None
    is_dense = prefers_dense and len(column_of) <= MOST_DENSE_KEYS

    def matrix_of(bags: Bags, columns: Array) -> DenseOrSparse:
        """A row for each bag. `columns` has the column of each key, one bag after another."""
        rows = np.repeat(np.arange(len(bags), dtype=np.int32), list(map(len, bags)))
        values = _finite_values(bags, rows)
        is_unknown = columns == UNKNOWN
        if is_unknown.any():
            powers = np.abs(values[is_unknown]) ** norm_order
            norms = np.bincount(rows[is_unknown], powers, len(bags)) ** (1 / norm_order)
            affected = np.flatnonzero(norms)
            rows = np.append(rows[~is_unknown], affected)
            columns = np.append(columns[~is_unknown], np.full(len(affected), width - 1))
            values = np.append(values[~is_unknown], norms[affected])
        shape = (len(bags), width)
        if is_dense:
            matrix = np.zeros(shape)
            matrix[rows, columns] = values
            return matrix
        csr_array: type[Sparse] = require("scipy.sparse", "sparse").csr_array
        return csr_array((values, (rows, columns)), shape=shape)

    def to_vectors(bags: Bags) -> DenseOrSparse:
        columns = map(column_of.get, chain.from_iterable(bags), repeat(UNKNOWN))
        return matrix_of(bags, np.fromiter(columns, np.int32))

    return matrix_of(training, training_columns), to_vectors


def _finite_values(bags: Bags, rows: Array) -> Array:
    """The values of all the bags, one after another. `rows` tells which bag each comes from."""
    try:
        values = np.fromiter(chain.from_iterable(bag.values() for bag in bags), float, len(rows))
    except (TypeError, ValueError) as error:
        raise ValueError(f"a bag must map each key to a number: {error}") from None
    if not np.isfinite(values).all():
        first = np.isfinite(values).argmin()
        refuse_value(values[first], rows[first])
    return values
