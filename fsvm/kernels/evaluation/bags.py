"""Bags as rows of a matrix, with a column for each key that the reference points use."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from importlib.util import find_spec
from itertools import chain, count, repeat
from typing import Any

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import require
from fsvm.points.forms import Bags, Points
from fsvm.points.matching import like
from fsvm.points.vectors import refuse_value

MOST_DENSE_KEYS = 4096  # more distinct keys than this need a sparse matrix, and so scipy
FEW_CELLS = 2**20  # a matrix this small is quicker dense


def bag_vectors(reference: Bags, power: int) -> tuple[Any, Callable[[Points], Any]]:
    """The reference as a matrix, and a function that lays other bags out in the same way.

    The last column holds the `power`-norm of the keys that the reference lacks. So those still
    count in lengths and distances, and match nothing.
    """
    places: defaultdict[Hashable, int] = defaultdict(count().__next__)
    columns = np.fromiter(map(places.__getitem__, chain.from_iterable(reference)), np.int32)
    width, layout = len(places) + 1, reference[:0]
    places.default_factory = None
    is_small = len(reference) * width <= FEW_CELLS or find_spec("scipy") is None
    is_dense = width <= MOST_DENSE_KEYS + 1 and is_small

    def matrix_of(bags: Bags, columns: Array) -> Any:
        rows = np.repeat(np.arange(len(bags), dtype=np.int32), list(map(len, bags)))
        values = _values(bags, rows)
        if (unknown := columns < 0).any():
            rest = np.bincount(rows[unknown], np.abs(values[unknown]) ** power, len(bags))
            extra = np.flatnonzero(rest)
            rows = np.append(rows[~unknown], extra)
            columns = np.append(columns[~unknown], np.full(len(extra), width - 1))
            values = np.append(values[~unknown], rest[extra] ** (1 / power))
        if not is_dense:
            csr_array = require("scipy.sparse", "sparse").csr_array
            return csr_array((values, (rows, columns)), shape=(len(bags), width))
        matrix = np.zeros((len(bags), width))
        matrix[rows, columns] = values
        return matrix

    def arrange(points: Points) -> Any:
        bags = like(layout, points)
        found = map(places.get, chain.from_iterable(bags), repeat(-1))
        return matrix_of(bags, np.fromiter(found, np.int32))

    return matrix_of(reference, columns), arrange


def _values(bags: Bags, rows: Array) -> Array:
    try:
        values = np.fromiter(chain.from_iterable(bag.values() for bag in bags), float, len(rows))
    except (TypeError, ValueError) as error:
        raise ValueError(f"a bag must map each key to a number: {error}") from None
    if not np.isfinite(values).all():
        at = np.isfinite(values).argmin()
        refuse_value(values[at], rows[at])
    return values
