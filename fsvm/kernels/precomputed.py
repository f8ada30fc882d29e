"""A kernel that looks its values up in a matrix. Its points are row numbers of that matrix."""

import hashlib
from abc import abstractmethod
from collections.abc import Callable, Set
from dataclasses import dataclass
from functools import cached_property
from inspect import signature
from typing import Any

import numpy as np

from fsvm._base import costs, schema
from fsvm._base.arrays import Array, frozen
from fsvm._base.matrices import DenseOrSparse, dense
from fsvm.kernels.evaluation.measure import Measure, Pair, Reads, Values
from fsvm.kernels.family import curried_family
from fsvm.kernels.kernel import Kernel, vectorized
from fsvm.points.forms import Points
from fsvm.points.table import Table
from fsvm.points.vectors import as_vectors

# A matrix is hashed for every tile, so only about this many of its values count.
VALUES_HASHED = 7


class RowLookup(Measure):
    """A measure whose points are row numbers below `size`."""

    # A row number only names a point, so no layer should scale it.
    reads = Reads.LEVELS

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of rows that can be looked up."""

    def _is_mask(self, points: Points) -> bool:
        """Whether the points are booleans, either flat or in one column."""
        if isinstance(points, np.ndarray) and points.dtype == float and points.shape[1:] == (1,):
            # Booleans in such an array have become 0.0 and 1.0, so only their repeats betray them.
            return 2 < len(points) <= self.size and bool(np.isin(points, (0, 1)).all())
        arrays = points.columns.values() if isinstance(points, Table) else [points]
        firsts = (array.flat[0] for array in arrays if isinstance(array, np.ndarray) and array.size)
        return any(isinstance(first, bool | np.bool_) for first in firsts)

    def _row_numbers(self, points: Points) -> Array:
        """The points as integers, if each is one whole number within the matrix."""
        if self._is_mask(points):
            raise ValueError("precomputed takes row numbers, not a mask; use np.flatnonzero(mask)")
        numbers = dense(as_vectors(points))
        rows: Array = numbers.astype(np.intp).ravel()
        is_valid = (numbers.ravel() == rows) & (rows >= 0) & (rows < self.size)
        if numbers.shape[1] != 1 or not is_valid.all():
            raise ValueError(f"precomputed takes row numbers as points, from 0 to {self.size - 1}")
        return rows

    def encoder(self, reference: Points, measures: Set[Measure]) -> Callable[[Points], Array]:
        return self._row_numbers

    def cost(self, rows: Array) -> float:
        return costs.LOOKUP

    def narrowed(self, rows: Array) -> Array:
        """Other measures convert their points to float32 here, but row numbers stay integers."""
        return rows


@schema.saved_as("lookup", values=schema.array("f", dimensions=2))
@dataclass(frozen=True, eq=False)
class Lookup(RowLookup):
    """The entries of a square matrix. Two lookups are equal if their matrices are."""

    values: Array

    @property
    def size(self) -> int:
        return len(self.values)

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        # The hashes are cheap, and nearly always spare us from reading two whole matrices.
        if not isinstance(other, Lookup) or hash(self) != hash(other):
            return False
        return self.digest == other.digest

    def __hash__(self) -> int:
        stride = self.values.size // VALUES_HASHED + 1
        return hash((self.size, *self.values.flat[::stride].tolist()))

    @cached_property
    def digest(self) -> bytes:
        """A hash of the whole matrix, so that it is read once however often it is compared."""
        # Adding 0.0 turns −0.0 into 0.0, which is equal to it but has other bytes.
        return hashlib.sha256(np.ascontiguousarray(self.values + 0.0).data).digest()

    def block(self, left: Array, right: Array, pair: Pair) -> Array:
        flat_positions = left[:, None] * self.size + right
        return np.asarray(self.values.take(flat_positions))

    def diagonal(self, rows: Array) -> Array:
        return self.values[rows, rows]


@schema.saved_as("precomputed", measure=Lookup)
@dataclass(frozen=True, repr=False)
class Precomputed(Kernel):
    """The kernel whose values are those of a lookup."""

    measure: RowLookup
    is_trusted = False

    def evaluate(self, pair: Pair) -> Values:
        return pair[self.measure]

    def __repr__(self) -> str:
        return f"precomputed(<{self.measure.size}×{self.measure.size} matrix>)"


def precomputed(matrix: Any) -> Kernel:
    """The kernel `matrix[i, j]`, whose points are row numbers. It keeps a copy of the matrix.

    Args:
        matrix: The kernel between all the points, for training and for prediction.

    Raises:
        ValueError: If the matrix is not square and finite.

    Examples:
        >>> precomputed([[2, 1], [1, 3]])(0, 1)
        1.0
    """
    values = np.array(dense(matrix), dtype=float, order="C")
    if values.ndim != 2 or values.shape[0] != values.shape[1]:
        raise ValueError(f"precomputed needs a square matrix over all points, not {values.shape}")
    if not np.isfinite(values).all():
        raise ValueError("the precomputed matrix contains NaN or infinity")
    return Precomputed(Lookup(frozen(values)))


# Like any family, it may be given the points too, as in `precomputed(matrix, 0, 1)`.
precomputed = curried_family(precomputed, signature(precomputed))


def _carried(left: DenseOrSparse, right: DenseOrSparse) -> DenseOrSparse:
    """The kernel between training points and any others, which carry their own kernel values.

    This is LIBSVM's form. A point holds its serial number, counted from 1, and then its values
    against all the training points. So its value against training point s is in its column s.
    """
    serial_numbers = dense(left[:, [0]]).ravel().astype(np.intp)
    return right[:, serial_numbers].T


CARRIED = vectorized(_carried, name="precomputed rows")
