"""Nyström's method: features whose dot products approximate any kernel.

Some of the points are chosen as *landmarks*. The features of a point are φ(x) = k(x, landmarks)·M,
where the *mapping* M is such that M·Mᵀ is the pseudo-inverse of the landmarks' own kernel matrix.
Then φ(x)·φ(y) is the kernel's value for x and y, once both are projected on the landmarks' span.
F is the matrix with a row φ(x) for each point.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import inf

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import EPSILON, Array, spans
from fsvm._base.errors import numbered_as, warn
from fsvm._base.matrices import squared_norms
from fsvm.kernels.evaluation.prepared import Prepared, block, prepare
from fsvm.kernels.kernel import Kernel, require_finite
from fsvm.matrix import tiles
from fsvm.matrix.binding import check_for_training
from fsvm.matrix.features import Features, InMemory
from fsvm.matrix.matrix import Factored
from fsvm.matrix.tiles import Checkpoint, never_stop
from fsvm.points.forms import Points, as_points

# An eigenvalue below this share of the largest is only rounding, and its direction is dropped.
NULL_EIGENVALUE = 1e3 * EPSILON

# An eigenvalue that is below zero by more than this share of the largest is no mere rounding.
NEGATIVE_EIGENVALUE = 1e-6

# This many rows are read and prepared together, which bounds the memory that a pass takes.
ROWS_AT_ONCE = 2**14

# A tile has at least this many rows, to repay the calls that compute it.
LEAST_TILE_ROWS = 64

# At worst, the solver holds this many copies of the rows of features that it is working on.
COPIES_IN_A_DESCENT = 1.6

# However little memory is allowed, the solver may hold this many rows for each feature. The free
# support vectors alone can be as many as the features.
LEAST_ROWS_PER_FEATURE = 4


@dataclass(frozen=True, eq=False)
class Streamed(Features):
    """Nyström's features, computed again whenever they are needed, so as to take little memory.

    `prepare_rows(rows)` gives the points with those row numbers, prepared for the kernel.
    `checkpoint` is called before each tile, and may raise an exception to end the pass.
    """

    kernel: Kernel
    landmarks: Prepared
    mapping: Array
    prepare_rows: Callable[[Array], Prepared]
    shape: tuple[int, int]
    most_rows: float = inf
    checkpoint: Checkpoint = never_stop

    def times(self, w: Array) -> Array:
        """F·w, computed as k(x, landmarks)·(M·w), which never forms F."""
        landmark_coefficients = self.mapping @ w

        def tile_times(span: slice, values: Array) -> Array:
            return np.asarray(values @ landmark_coefficients)

        return np.concatenate(self._over_tiles(np.arange(self.shape[0]), tile_times))

    def summed(self, weights: Array) -> Array:
        """weights·F. Only rows of nonzero weight are computed, and M is applied to their sum."""
        used = np.flatnonzero(weights)

        def tile_sum(span: slice, values: Array) -> Array:
            return weights[used[span]] @ values

        total = sum(self._over_tiles(used, tile_sum), start=np.zeros(len(self.mapping)))
        return np.asarray(total @ self.mapping)

    def rows(self, chosen: Array) -> InMemory:
        """The features of the chosen rows, computed and held in memory."""
        matrix = np.empty((len(chosen), self.shape[1]))

        def fill(span: slice, values: Array) -> Array:
            return np.matmul(values, self.mapping, out=matrix[span])

        self._over_tiles(chosen, fill)
        return InMemory(matrix)

    def squared_norms(self) -> Array:
        """φ(x)·φ(x) for each point, which is the diagonal of the approximate matrix."""

        def tile_norms(span: slice, values: Array) -> Array:
            return squared_norms(values @ self.mapping)

        return np.concatenate(self._over_tiles(np.arange(self.shape[0]), tile_norms))

    def _over_tiles(self, rows: Array, task: Callable[[slice, Array], Array]) -> list[Array]:
        """`task(span, k(rows[span], landmarks))` for consecutive spans that cover the rows."""

        def on_tile(side: Prepared, offset: int, span: slice) -> Array:
            """`side` is the points of the rows from position `offset` on, and `span` is of it."""
            self.checkpoint()
            values = block(self.kernel, side[span], self.landmarks)
            return task(slice(offset + span.start, offset + span.stop), values)

        landmark_count = len(self.mapping)
        # TILE_VALUES counts values in float32, and these take twice the room.
        height = max(costs.TILE_VALUES // 2 // landmark_count, LEAST_TILE_ROWS)
        cost = costs.FLOAT64 * self.landmarks.cost
        results = []
        for chunk in spans(len(rows), ROWS_AT_ONCE):
            count = chunk.stop - chunk.start
            results += tiles.map_tiles(
                partial(on_tile, self.prepare_rows(rows[chunk]), chunk.start),
                spans(count, height),
                count * landmark_count,
                cost,
            )
        return results


def nystrom(
    kernel: Kernel, points: Points, chosen: Array, cache_mb: float, checkpoint: Checkpoint
) -> tuple[Factored, Array]:
    """The approximate kernel matrix that the chosen rows give as landmarks, and the mapping M.

    The features are held in memory if they fit in `cache_mb`, and are streamed otherwise.
    `checkpoint` may end this function between tiles. The matrix that it returns never calls it.
    """
    with numbered_as(chosen):
        landmarks, encode = prepare(kernel, as_points(points[chosen]))
        if not kernel.is_trusted:
            check_for_training(kernel, as_points(points[chosen]))
    mapping = _mapping(kernel, landmarks, checkpoint)

    def prepare_rows(rows: Array) -> Prepared:
        with numbered_as(rows):
            return encode(as_points(points[rows]))

    count = points.shape[0]
    width = mapping.shape[1]
    shape = (count, width)
    row_bytes = mapping.itemsize * width
    if count * row_bytes <= cache_mb * 1e6:
        one_pass = Streamed(kernel, landmarks, mapping, prepare_rows, shape, checkpoint=checkpoint)
        features = one_pass.rows(np.arange(count))
        diagonal = require_finite(kernel, squared_norms(features.matrix))
        return Factored(features, diagonal), mapping

    # An array of numbers may be on disk, and is quick to prepare again. Other points are slow to
    # prepare, so that is done once for them all.
    is_numeric_array = isinstance(points, np.ndarray) and points.dtype != object
    side_of_rows = prepare_rows if is_numeric_array else encode(points).__getitem__
    rows_that_fit = int(cache_mb * 1e6 / (row_bytes * COPIES_IN_A_DESCENT))
    most_rows = max(rows_that_fit, LEAST_ROWS_PER_FEATURE * width)
    streamed = Streamed(kernel, landmarks, mapping, side_of_rows, shape, most_rows)
    diagonal = require_finite(kernel, replace(streamed, checkpoint=checkpoint).squared_norms())
    return Factored(streamed, diagonal), mapping


def _mapping(kernel: Kernel, landmarks: Prepared, checkpoint: Checkpoint) -> Array:
    """M = U·Λ^(−½), from the eigenvectors U and positive eigenvalues Λ of the landmarks' matrix."""
    values = tiles.kernel_square(kernel, landmarks, checkpoint=checkpoint)
    checkpoint()
    eigenvalues, eigenvectors = np.linalg.eigh(require_finite(kernel, values))
    largest = max(eigenvalues[-1], 0)
    if eigenvalues[0] < -NEGATIVE_EIGENVALUE * largest:
        warn(f"{kernel} has negative eigenvalues here, and low_rank leaves those directions out")
    is_used = eigenvalues > NULL_EIGENVALUE * largest
    if not is_used.any():
        # The one feature is then zero for every point.
        return np.zeros((len(landmarks), 1))
    return np.asarray(eigenvectors[:, is_used] / np.sqrt(eigenvalues[is_used]))
