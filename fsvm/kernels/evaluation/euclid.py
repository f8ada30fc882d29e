"""Dot products and squared distances, each as one matrix product."""

from collections.abc import Callable, Hashable, Set
from dataclasses import dataclass
from typing import Any

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import (
    EPSILON_32,
    Array,
    dense,
    entry_rows,
    is_sparse,
    rough_median,
    spans,
    squared_norms,
)
from fsvm.kernels.evaluation.bags import bag_vectors
from fsvm.kernels.evaluation.measure import QUANTITIES, Measure, Pair, Values
from fsvm.points.forms import Bags, Point, Points, as_points
from fsvm.points.matching import like
from fsvm.points.table import Table, fields_of
from fsvm.points.vectors import as_vectors, is_open_ended

CANCELLED = 1e-3  # a squared distance this small beside a squared norm has lost three digits


def as_vector(point: Point) -> Any:
    """One point as a flat vector, or as a sparse row."""
    if type(point) is np.ndarray and point.dtype == float and np.isfinite(point).all():
        return point.ravel()
    rows = as_vectors(as_points([point]))
    return rows if is_sparse(rows) else rows[0]


def two_vectors(x: Point, y: Point) -> tuple[Array, Array]:
    """Two points as dense vectors of one length. Whatever has names is matched by name."""
    if fields_of(x) is not None and fields_of(y) is not None:
        matrix = vectors_like(as_points([x, y]))[0]
        return dense(matrix)[0], dense(matrix)[1]
    u, v = as_vector(x), as_vector(y)
    both_sparse = is_sparse(u) and is_sparse(v)
    if u.shape[-1] != v.shape[-1] and not (both_sparse and any(map(is_open_ended, (x, y)))):
        raise ValueError(f"the points differ in length: {u.shape[-1]} and {v.shape[-1]} features")
    if both_sparse:
        used = np.union1d(u.indices, v.indices)
        u, v = only_columns(u, used), only_columns(v, used)
    return dense(u).ravel(), dense(v).ravel()


def vectors_like(reference: Points, power: int = 2) -> tuple[Any, Callable[[Points], Any]]:
    """The reference as a matrix, and a function that lays other points out in the same way.

    `power` is that of the norm which the measure is built on. Only bags need to know it.
    """
    if isinstance(reference, Bags):
        matrix, arrange = bag_vectors(reference, power)
        return matrix, lambda xs: matrix if xs is reference else arrange(xs)
    matrix = as_vectors(reference)
    layout = (reference if isinstance(reference, Table) else matrix)[np.arange(0)]
    return matrix, lambda xs: matrix if xs is reference else as_vectors(like(layout, xs))


def only_columns(matrix: Any, columns: Array) -> Any:
    """These sorted columns of a CSR matrix, then one that holds the length of all the others.

    Against a point that uses only `columns`, no dot product or distance changes. The work depends
    on the non-zeros alone, so a width of billions costs nothing.
    """
    count, width = matrix.shape[0], len(columns)
    rows = entry_rows(matrix)
    places = np.searchsorted(columns, matrix.indices)
    known = np.append(columns, -1)[places] == matrix.indices
    rest = np.sqrt(np.bincount(rows[~known], matrix.data[~known] ** 2, count))
    spill = np.flatnonzero(rest)
    values = np.concatenate([matrix.data[known], rest[spill]])
    cells = np.append(rows[known], spill), np.append(places[known], np.full(len(spill), width))
    return type(matrix)((values, cells), shape=(count, width + 1))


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
        matrix, arrange = vectors_like(reference)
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
