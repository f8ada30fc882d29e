"""Nyström's features: φ(x) = k(x, landmarks)·M, where M·Mᵀ inverts the landmarks' own matrix."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import EPSILON, Array, spans
from fsvm._base.errors import numbered_as, warn
from fsvm._base.matrices import squared_norms
from fsvm.kernels.evaluation.prepared import Prepared, block, prepare
from fsvm.kernels.kernel import Kernel, require_finite
from fsvm.matrix import threads, tiles
from fsvm.matrix.factored import Factored
from fsvm.matrix.features import Features, InMemory
from fsvm.points.forms import Points, as_points

NULL = 1e3 * EPSILON  # of the largest eigenvalue. A smaller one is rounding, and is dropped.
NEGATIVE = 1e-6  # of the largest eigenvalue. One further below zero is no rounding.
ROWS_AT_ONCE = 2**14  # that are prepared together
COPIES = 1.6  # of its rows, that a descent holds at worst


def whitening(values: Array) -> tuple[Array, bool]:
    """M, for the landmarks' matrix; and whether that has eigenvalues that are truly negative."""
    sizes, directions = np.linalg.eigh(values)
    if not (used := sizes > NULL * max(sizes[-1], 0)).any():
        return np.zeros((len(values), 1)), bool(sizes[0] < 0)
    return directions[:, used] / np.sqrt(sizes[used]), bool(sizes[0] < -NEGATIVE * sizes[-1])


@dataclass(eq=False)
class Streamed(Features):
    """Features that are computed again whenever they are needed."""

    kernel: Kernel
    landmarks: Prepared
    mapping: Array
    side: Callable[[Array], Prepared]  # of some rows
    shape: tuple[int, int]
    most_rows: float = inf

    def _each(self, rows: Array, task: Callable[[slice, Array], Array]) -> list[Array]:
        """`task(span, values)`, for spans of the rows and their values against the landmarks."""
        height, results = max(costs.TILE_VALUES // 2 // len(self.mapping), 64), []
        cost = self.landmarks.cost * costs.FLOAT64 * len(self.mapping)
        for chunk in spans(len(rows), ROWS_AT_ONCE):
            side = self.side(rows[chunk])

            def tile(span: slice, side: Prepared = side, first: int = chunk.start) -> Array:
                values = block(self.kernel, side[span], self.landmarks)
                return task(slice(first + span.start, first + span.stop), values)

            work = 0 if self.landmarks.cost >= costs.PYTHON_CALL else len(side) * cost
            results += threads.mapped(tile, spans(len(side), height), work)
        return results

    def times(self, w: Array) -> Array:
        weights, everyone = self.mapping @ w, np.arange(self.shape[0])
        return np.concatenate(self._each(everyone, lambda _, values: values @ weights))

    def summed(self, weights: Array) -> Array:
        used = np.flatnonzero(weights)
        sums = self._each(used, lambda span, values: weights[used[span]] @ values)
        return np.asarray(sum(sums, np.zeros(len(self.mapping))) @ self.mapping)

    def rows(self, chosen: Array) -> InMemory:
        matrix = np.empty((len(chosen), self.shape[1]))
        self._each(chosen, lambda span, values: np.matmul(values, self.mapping, out=matrix[span]))
        return InMemory(matrix)

    def norms(self) -> Array:
        everyone = np.arange(self.shape[0])
        return np.concatenate(self._each(everyone, lambda _, k: squared_norms(k @ self.mapping)))


def nystrom(
    kernel: Kernel, points: Points, chosen: Array, cache_mb: float
) -> tuple[Factored, Array]:
    """The matrix that the chosen rows give as landmarks, and M."""
    with numbered_as(chosen):
        landmarks, encode = prepare(kernel, as_points(points[chosen]))
    values = require_finite(
        kernel, tiles.filled_square(kernel, landmarks, costs.FLOAT64 * landmarks.cost)
    )
    mapping, is_indefinite = whitening(values)
    if is_indefinite:
        warn(f"{kernel} has negative eigenvalues here, and low_rank leaves those directions out")

    def encoded(rows: Array) -> Prepared:
        with numbered_as(rows):
            return encode(as_points(points[rows]))

    count, width = points.shape[0], mapping.shape[1]
    streamed = Streamed(kernel, landmarks, mapping, encoded, (count, width))
    if 8 * count * width <= cache_mb * 1e6:
        features = streamed.rows(np.arange(count))
        return Factored(features, require_finite(kernel, squared_norms(features.matrix))), mapping
    if not isinstance(points, np.ndarray) or points.dtype == object:
        streamed.side = encode(points).__getitem__  # objects are slow to prepare again
    streamed.most_rows = max(int(cache_mb * 1e6 / (8 * width * COPIES)), 4 * width)
    return Factored(streamed, require_finite(kernel, streamed.norms())), mapping
