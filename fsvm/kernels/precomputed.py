"""A kernel that looks its values up in a matrix."""

import hashlib
from abc import abstractmethod
from collections.abc import Callable, Set
from dataclasses import dataclass
from functools import cached_property
from inspect import signature
from typing import Any, cast

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, frozen
from fsvm._base.matrices import dense
from fsvm.kernels.evaluation.measure import Measure, Pair, TwoPoints, Values
from fsvm.kernels.family import curried_family
from fsvm.kernels.kernel import Kernel, vectorized
from fsvm.points.forms import Point, Points, as_points
from fsvm.points.vectors import as_vectors


class RowLookup(Measure):
    """A measure whose points are row numbers, below `size`."""

    @property
    @abstractmethod
    def size(self) -> int: ...

    def _row_numbers(self, points: Points) -> Array:
        numbers = dense(as_vectors(points))
        rows: Array = numbers.astype(np.intp).ravel()
        valid = numbers.shape[1] == 1 and (numbers.ravel() == rows) & (rows >= 0) & (
            rows < self.size
        )
        if not np.all(valid):
            raise ValueError(f"precomputed takes row numbers as points, from 0 to {self.size - 1}")
        return rows

    def between(self, x: Point, y: Point) -> float:
        left, right = (self._row_numbers(as_points([point])) for point in (x, y))
        return float(self.block(left, right, TwoPoints(x, y)).item())

    def encoder(self, reference: Points, sharers: Set[Measure]) -> Callable[[Points], Array]:
        return self._row_numbers

    def cost(self, rows: Array) -> float:
        return costs.LOOKUP

    def narrowed(self, rows: Array) -> Array:
        return rows


@dataclass(frozen=True, eq=False)
class Lookup(RowLookup):
    values: Array

    @property
    def size(self) -> int:
        return len(self.values)

    def __eq__(self, other: object) -> bool:
        is_alike = isinstance(other, Lookup) and hash(self) == hash(other)
        return self is other or (is_alike and self._digest == cast(Lookup, other)._digest)

    def __hash__(self) -> int:
        """Of a few values, which nearly always tell two matrices apart."""
        return hash((self.size, *self.values.flat[:: self.values.size // 7 + 1].tolist()))

    @cached_property
    def _digest(self) -> bytes:
        return hashlib.sha256(np.ascontiguousarray(self.values + 0.0).data).digest()

    def block(self, left: Array, right: Array, pair: Pair) -> Array:
        return np.asarray(self.values.take(left[:, None] * self.size + right))

    def diagonal(self, rows: Array) -> Array:
        return self.values[rows, rows]


@dataclass(frozen=True, repr=False)
class Precomputed(Kernel):
    measure: RowLookup

    def evaluate(self, pair: Pair) -> Values:
        return pair[self.measure]

    def __repr__(self) -> str:
        return f"precomputed(<{self.measure.size}×{self.measure.size} matrix>)"


def precomputed(matrix: Any) -> Kernel:
    """The kernel `matrix[i, j]`, whose points are row numbers. It keeps a copy of the matrix.

    Args:
        matrix: The kernel between all the points, for training and for prediction.

    Returns:
        The kernel.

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


precomputed = curried_family(precomputed, signature(precomputed))


def _carried(left: Points, right: Points) -> Points:
    return right[:, dense(left[:, [0]]).ravel().astype(np.intp)].T


# LIBSVM's form: a point is its serial number from 1, then its values against all training points.
CARRIED = vectorized(_carried, name="precomputed rows")
