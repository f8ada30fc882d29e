"""Weighted sums of kernel values against support vectors: the arithmetic of every prediction."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import accumulate, pairwise, starmap
from operator import add
from typing import Any

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import EPSILON, Array, rough_median, spans
from fsvm._base.errors import numbered_as
from fsvm._base.matrices import is_sparse
from fsvm.kernels.evaluation.linear import Encoder, feature_map, is_linear
from fsvm.kernels.evaluation.prepared import Prepared, block, prepare
from fsvm.kernels.kernel import Kernel, require_finite
from fsvm.matrix import tiles
from fsvm.points.forms import Points, as_points
from fsvm.points.vectors import as_vectors

POINTS_AT_ONCE = 4096  # prepared together, which bounds the memory that prediction takes
VALUES_AT_ONCE = 2**21  # in one array of a chunk's results
MOST_NORMALS = 2**24  # values in all of a linear model's weight vectors


def in_chunks(function: Callable[[Points], Array], xs: Any, width: int = 1) -> Array:
    """`function` of the points, a few thousand at a time, or fewer if each needs `width` values."""
    size = max(min(POINTS_AT_ONCE, VALUES_AT_ONCE // width), 1)
    is_plain = type(xs) is np.ndarray or isinstance(xs, np.memmap)
    points = xs if is_plain and xs.ndim > 1 else as_points(xs)
    if points.shape[0] <= size:
        return function(as_points(points))
    results = []
    for span in spans(points.shape[0], size):
        with numbered_as(range(span.start, span.stop)):
            results.append(function(as_points(points[span])))
    return np.concatenate(results)


@dataclass(frozen=True, eq=False)
class Expansion:
    """For each part of a model, Σⱼ coefficient·kernel(vectors[j], x).

    The vectors come in consecutive groups of the given `sizes`. Within group g, column c of
    `coefficients` belongs to part `serves[g, c]`. Every part is served by equally many groups.
    """

    kernel: Kernel
    vectors: Points
    coefficients: Array
    sizes: tuple[int, ...]
    serves: Array

    @classmethod
    def single(cls, kernel: Kernel, vectors: Points, coefficients: Array) -> "Expansion":
        return cls(
            kernel, vectors, coefficients[:, None], (len(coefficients),), np.zeros((1, 1), int)
        )

    def __call__(self, points: Points) -> Array:
        """The sums, with a row for each point and a column for each part."""
        if not points.shape[0] or not len(self.coefficients):
            return np.zeros((points.shape[0], self._sources.shape[1]))
        if self._hyperplanes:
            normals, encode = self._hyperplanes
            with np.errstate(all="ignore"):
                return require_finite(self.kernel, np.asarray(encode(points).matrix @ normals))
        sums = self._by_group(points).reshape(self.serves.size, -1)
        totals: Array = reduce(add, (sums[each] for each in self._sources))
        return require_finite(self.kernel, totals).T

    @cached_property
    def _sources(self) -> Array:
        """In each part's column, its places in the flattened `serves`."""
        order = np.argsort(self.serves, axis=None, kind="stable")
        return order.reshape(self.serves.max() + 1, -1).T.copy()

    @property
    def _groups(self) -> list[slice]:
        return list(starmap(slice, pairwise(accumulate(self.sizes, initial=0))))

    def _by_group(self, points: Points) -> Array:
        sums = np.zeros((*self.serves.shape, points.shape[0]))
        bands, encode, cost = self._prepared
        side = encode(points)

        def fill(columns: slice) -> None:
            tile = side[columns]
            for band, members in bands:
                values = block(self.kernel, band, tile)
                for group, rows, coefficients in members:
                    sums[group, :, columns] += coefficients @ values[rows]

        if len(side) == 1:
            fill(slice(None))
        else:
            across = tiles.column_tiles(len(self.coefficients), len(side), cost)
            tiles.over_tiles(fill, across, len(self.coefficients) * len(side), cost)
        return sums

    @cached_property
    def _prepared(self) -> tuple[list[tuple[Prepared, list[Any]]], Any, float]:
        """Bands of vectors, each with its groups' numbers, rows and coefficients."""
        side, encode = prepare(self.kernel, self.vectors)
        groups, bands = np.repeat(np.arange(len(self.sizes)), self.sizes), []
        for span in spans(len(side), costs.TILE_ROWS):
            present, firsts = np.unique(groups[span], return_index=True)
            rows = starmap(slice, pairwise([*firsts.tolist(), None]))
            members = zip(present.tolist(), rows, strict=True)
            bands.append(
                (side[span], [(g, at, self.coefficients[span][at].T) for g, at in members])
            )
        return bands, encode, costs.FLOAT64 * side.cost + costs.PRODUCT_TERM * self.serves.shape[1]

    @cached_property
    def _hyperplanes(self) -> tuple[Array, Encoder] | None:
        """For a linear kernel, a column of weights for each part, and the map to the features."""
        if not is_linear(self.kernel):
            return None
        (matrix, _), encode = feature_map(self.kernel, self.vectors)
        if matrix.shape[1] * (count := self._sources.shape[1]) > max(MOST_NORMALS, matrix.size):
            return None
        centre = None if is_sparse(matrix) else rough_median(matrix)
        matrix = matrix if centre is None else matrix - centre
        normals, totals, sizes = np.zeros((count, matrix.shape[1])), *np.zeros((2, count))
        for parts, rows in zip(self.serves, self._groups, strict=True):
            coefficients = self.coefficients[rows]
            normals[parts] += (matrix[rows].T @ coefficients).T
            totals[parts] += coefficients.sum(axis=0)
            sizes[parts] += np.abs(coefficients).sum(axis=0)
        if centre is not None:
            normals += np.outer(_unless_rounding(totals, sizes), centre)
        return np.ascontiguousarray(normals.T), encode


def _unless_rounding(total: Array, size: Array) -> Array:
    """Far from the origin, rounding in coefficients that should sum to zero would swamp w.

    So the vectors are centred, and a sum that is zero but for rounding is taken as zero.
    """
    return np.where(np.abs(total) <= EPSILON**0.5 * size, 0, total)


def normal(vectors: Points, coefficients: Array) -> Array:
    """w = Σ coefficient·vector."""
    if is_sparse(vectors):
        return np.asarray(vectors.T @ coefficients)
    matrix = as_vectors(vectors)
    centre, total = (
        rough_median(matrix),
        _unless_rounding(coefficients.sum(), np.abs(coefficients).sum()),
    )
    return np.asarray(coefficients @ (matrix - centre) + total * centre)
