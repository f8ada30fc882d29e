"""Dot products and squared distances, each as one matrix product.

A block of squared distances comes from the expansion ‖x − y‖² = ‖x‖² + ‖y‖² − 2·x·y. That is many
times quicker than subtracting every pair, but it cancels digits when a distance is small beside the
norms. So dense points are centred first, and the distances that still suffer are recomputed.
"""

from collections.abc import Callable, Hashable, Set
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import EPSILON_32, MEDIAN_SAMPLE, Array, rough_median, spans
from fsvm._base.matrices import (
    DenseOrSparse,
    Sparse,
    dense,
    is_sparse,
    only_columns,
    squared_norms,
)
from fsvm.kernels.evaluation.measure import QUANTITIES, Measure, Pair, Values
from fsvm.points.forms import Point, Points
from fsvm.points.layouts import layout_of
from fsvm.points.layouts.base import ToVectors
from fsvm.points.pairs import two_vectors

# A squared distance this small beside a squared norm has lost three digits, and is recomputed.
CANCELLED = 1e-3
# Distances are recomputed about this many coordinates at a time, which fit the processor's cache.
COORDINATES_AT_ONCE = 2**16
# A batch has at least this many pairs, so that very wide rows are not taken one at a time.
FEWEST_PAIRS_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class Vectors:
    """Points that are prepared for dot products or distances.

    Attributes:
        matrix: A row for each point, dense or sparse.
        norms: The squared norm of each point.
        padded: Whether each row is [x, ‖x‖², 1], with x measured from a centre. Such a matrix is
            dense, and serves only for distances.
    """

    matrix: Any
    norms: Array
    padded: bool

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.matrix.shape)

    def __getitem__(self, rows: Array | slice) -> "Vectors":
        if self.padded and isinstance(rows, np.ndarray) and rows.dtype != bool:
            # `take` is quicker than indexing, for a matrix that is stored by rows as this one is.
            return Vectors(self.matrix.take(rows, axis=0), self.norms.take(rows), self.padded)
        return Vectors(self.matrix[rows], self.norms[rows], self.padded)


def _unpadded(matrix: DenseOrSparse) -> Vectors:
    return Vectors(matrix, squared_norms(matrix), padded=False)


def _padded(matrix: Array, centre: Array) -> Vectors:
    """The rows [x, ‖x‖², 1], where x is a row of the matrix less the centre."""
    rows = np.empty((len(matrix), len(centre) + 2))
    centred = np.subtract(matrix, centre, out=rows[:, :-2])
    norms = squared_norms(centred)
    rows[:, -2] = norms
    rows[:, -1] = 1
    return Vectors(rows, norms, padded=True)


def _without_empty_columns(rows: Vectors) -> Vectors:
    """The dense rows without the columns that are zero in them all, which add nothing to a product.

    The borders of images are such columns, and so are the one-hot levels that a subset lacks.
    """
    is_used = rows.matrix.any(axis=0)
    if rows.padded:
        is_used[-2:] = True
    if is_used.all():
        return rows
    return Vectors(rows.matrix.compress(is_used, axis=1), rows.norms, rows.padded)


def _mirrored(rows: Vectors) -> Array:
    """The rows [−2x, 1, ‖x‖²]. The dot product of one with a padded row is a squared distance."""
    mirror: Array = -2 * rows.matrix
    mirror[:, -2] = 1
    mirror[:, -1] = rows.norms
    return mirror


def _dense_encoder(
    reference: Array, to_vectors: ToVectors, needs_dot: bool
) -> Callable[[Points], Vectors]:
    """How to prepare dense rows. `reference` is the reference points' matrix, or a sample of it."""
    if needs_dot:
        return lambda points: _unpadded(to_vectors(points))
    # Distances do not depend on the centre, as dot products do, and small norms keep them accurate.
    centre = rough_median(reference)
    return lambda points: _padded(cast(Array, to_vectors(points)), centre)


def _sparse_encoder(
    reference: Sparse, to_vectors: ToVectors, needs_dot: bool
) -> Callable[[Points], Vectors]:
    """How to prepare sparse rows: in the columns that the reference uses, and dense if quicker.

    `only_columns` adds one last column, with the length of what a row has in all the other columns.
    The reference is zero there, so dot products and distances against it stay exact.
    """
    count = reference.shape[0]
    used = np.unique(reference.indices)

    def in_used_columns(points: Points) -> Sparse:
        return only_columns(cast(Sparse, to_vectors(points)), used)

    if reference.nnz < costs.DENSE_ENOUGH * count * len(used):
        return lambda points: _unpadded(in_used_columns(points))
    # Dense rows are centred on the reference's median, and a sample is enough to find that.
    stride = count // MEDIAN_SAMPLE + 1
    sample = dense(only_columns(reference[::stride], used))
    return _dense_encoder(sample, lambda points: dense(in_used_columns(points)), needs_dot)


class _Euclidean(Measure):
    """What the dot product and the squared distance have in common: their prepared `Vectors`."""

    @property
    def space(self) -> Hashable:
        return _Euclidean

    def encoder(self, reference: Points, measures: Set[Measure]) -> Callable[[Points], Vectors]:
        matrix, to_vectors = layout_of(reference).vectors()
        needs_dot = DOT in measures
        if is_sparse(matrix):
            return _sparse_encoder(matrix, to_vectors, needs_dot)
        return _dense_encoder(matrix, to_vectors, needs_dot)

    def __reduce__(self) -> str:
        """The two measures are compared by identity, so each is pickled as its name here."""
        return "DOT" if self is DOT else "DISTANCE"

    def narrowed(self, rows: Vectors) -> Vectors:
        narrow = Vectors(rows.matrix.astype("float32"), rows.norms.astype("float32"), rows.padded)
        return narrow if is_sparse(rows.matrix) else _without_empty_columns(narrow)

    def cost(self, rows: Vectors) -> float:
        if is_sparse(rows.matrix):
            return costs.SPARSE_PRODUCT
        return costs.PRODUCT_TERM * float(rows.matrix.shape[1])


class _Dot(_Euclidean):
    """x·y"""

    def between(self, x: Point, y: Point) -> float:
        u, v = two_vectors(x, y)
        return float(np.dot(u, v))

    def block(self, left: Vectors, right: Vectors, pair: Pair) -> Array:
        return dense(left.matrix @ right.matrix.T)

    def diagonal(self, rows: Vectors) -> Array:
        return rows.norms


class _Distance(_Euclidean):
    """‖x − y‖²"""

    def between(self, x: Point, y: Point) -> float:
        u, v = two_vectors(x, y)
        difference = u - v
        return float(difference @ difference)

    def block(self, left: Vectors, right: Vectors, pair: Pair) -> Array:
        """‖x‖² + ‖y‖² − 2x·y. With padded rows the product adds the norms by itself."""
        if not left.padded:
            # The pair keeps its dot products, which another part of the kernel may need too.
            distances: Array = -2 * pair[DOT]
            distances += left.norms[:, None]
            distances += right.norms
        elif len(left.norms) <= len(right.norms):
            # Mirroring makes a copy, so it is done to the side that has fewer points.
            distances = _mirrored(left) @ right.matrix.T
        else:
            distances = left.matrix @ _mirrored(right).T
        # float32 is chosen for speed, and its error is judged as a whole through `diagonal`.
        if distances.dtype != np.float32:
            _recompute_cancelled(distances, left, right)
        return distances

    def clamped(self, values: Values) -> Values:
        """Distances that rounding cannot have left below 0, since a formula may take their root."""
        return np.abs(values)

    def diagonal(self, rows: Vectors) -> Array:
        """Zero in float64. In float32, the error that the expansion may make in that zero.

        Training compares k(x, x) in the two precisions, to judge whether float32 is good enough.
        """
        relative_error = 2 * EPSILON_32 if rows.norms.dtype == np.float32 else 0
        return rows.norms * relative_error


def _recompute_cancelled(distances: Array, left: Vectors, right: Vectors) -> None:
    """Overwrite the distances that the expansion cancelled away, with direct differences."""
    cancelled = (distances < CANCELLED * left.norms[:, None]).ravel().nonzero()[0]
    batch_size = FEWEST_PAIRS_AT_ONCE + COORDINATES_AT_ONCE // left.matrix.shape[1]
    for span in spans(len(cancelled), batch_size):
        rows, columns = np.divmod(cancelled[span], distances.shape[1])
        differences = left.matrix[rows] - right.matrix[columns]
        without_padding = differences[:, :-2] if left.padded else differences
        distances[rows, columns] = squared_norms(without_padding)


DOT: Measure = _Dot()
DISTANCE: Measure = _Distance()
# A formula asks for these as `pair.dot` and `pair.squared_distance`.
QUANTITIES.update(dot=DOT, squared_distance=DISTANCE)
