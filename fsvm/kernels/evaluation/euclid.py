"""Dot products and squared distances, each as one matrix product."""

from collections.abc import Callable, Hashable, Set
from dataclasses import dataclass
from typing import Any

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import EPSILON_32, Array, rough_median, spans
from fsvm._base.matrices import dense, is_sparse, only_columns, squared_norms
from fsvm.kernels.evaluation.measure import QUANTITIES, Measure, Pair, Values
from fsvm.points.forms import Point, Points
from fsvm.points.layouts import layout_of
from fsvm.points.pairs import two_vectors

CANCELLED = 1e-3  # a squared distance this small beside a squared norm has lost three digits


@dataclass(frozen=True, eq=False)
class Vectors:
    """Prepared vectors. If `padded`, each row is [x − centre, its squared norm, 1]."""

    matrix: Any
    norms: Array
    padded: bool

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.matrix.shape)

    def __getitem__(self, rows: Any) -> "Vectors":
        return Vectors(self.matrix[rows], self.norms[rows], self.padded)

    def astype(self, dtype: str) -> "Vectors":
        return Vectors(self.matrix.astype(dtype), self.norms.astype(dtype), self.padded)


def _padded(matrix: Array, centre: Array) -> Vectors:
    rows = np.empty((len(matrix), len(centre) + 2))
    norms = squared_norms(np.subtract(matrix, centre, out=rows[:, :-2]))
    rows[:, -2], rows[:, -1] = norms, 1
    return Vectors(rows, norms, padded=True)


class _Euclidean(Measure):
    @property
    def space(self) -> Hashable:
        return _Euclidean

    def encoder(self, reference: Points, sharers: Set[Measure]) -> Callable[[Points], Vectors]:
        matrix, arrange = layout_of(reference).vectors()
        if is_sparse(matrix):
            used, sparse_rows = np.unique(matrix.indices), arrange
            finish = (
                dense if matrix.nnz >= costs.DENSE_ENOUGH * matrix.shape[0] * len(used) else _same
            )

            def arrange(points: Points) -> Any:
                return finish(only_columns(sparse_rows(points), used))

            matrix = finish(only_columns(matrix[:: matrix.shape[0] // 64 + 1], used))
        if DOT in sharers or is_sparse(matrix):
            return lambda points: Vectors(rows := arrange(points), squared_norms(rows), False)
        centre = rough_median(matrix)  # distances ignore it, and small norms keep them accurate
        return lambda points: _padded(arrange(points), centre)

    def __reduce__(self) -> str:
        return "DOT" if self is DOT else "DISTANCE"

    def cost(self, rows: Vectors) -> float:
        dense_cost = costs.PRODUCT_TERM * float(rows.matrix.shape[1])
        return costs.SPARSE_PRODUCT if is_sparse(rows.matrix) else dense_cost


def _same(matrix: Any) -> Any:
    return matrix


class _Dot(_Euclidean):
    def between(self, x: Point, y: Point) -> float:
        return float(np.dot(*two_vectors(x, y)))

    def block(self, left: Vectors, right: Vectors, pair: Pair) -> Array:
        return dense(left.matrix @ right.matrix.T)

    def diagonal(self, rows: Vectors) -> Array:
        return rows.norms


class _Distance(_Euclidean):
    def between(self, x: Point, y: Point) -> float:
        difference = np.subtract(*two_vectors(x, y))
        return float(difference @ difference)

    def block(self, left: Vectors, right: Vectors, pair: Pair) -> Array:
        """‖x‖² + ‖y‖² − 2x·y. With padded rows the product adds the norms by itself."""
        if not left.padded:
            distances = -2 * pair[DOT]
            distances += left.norms[:, None]
            distances += right.norms
        elif len(left.norms) <= len(right.norms):
            distances = _mirrored(left) @ right.matrix.T
        else:
            distances = left.matrix @ _mirrored(right).T
        return distances if distances.dtype == np.float32 else _repaired(distances, left, right)

    def clamped(self, values: Values) -> Values:
        return np.abs(values)

    def diagonal(self, rows: Vectors) -> Array:
        """Zero. In float32, what rounding may make of zero, so that the harm can be judged."""
        return rows.norms * (2 * EPSILON_32 if rows.norms.dtype == np.float32 else 0)


def _mirrored(rows: Vectors) -> Array:
    """[−2x, 1, ‖x‖²], whose dot product with a padded row is their squared distance."""
    mirror: Array = -2 * rows.matrix
    mirror[:, -2], mirror[:, -1] = 1, rows.norms
    return mirror


def _repaired(distances: Array, left: Vectors, right: Vectors) -> Array:
    """Recompute by direct differences the distances that the expansion cancelled away."""
    suspects = np.flatnonzero(distances < CANCELLED * left.norms[:, None])
    for span in spans(len(suspects), 256 + 2**16 // left.matrix.shape[1]):
        i, j = np.divmod(suspects[span], distances.shape[1])
        differences = left.matrix[i] - right.matrix[j]
        distances[i, j] = squared_norms(differences[:, :-2] if left.padded else differences)
    return distances


DOT: Measure = _Dot()
DISTANCE: Measure = _Distance()
QUANTITIES.update(dot=DOT, squared_distance=DISTANCE)
