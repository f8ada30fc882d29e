"""Weighted sums of kernel values against support vectors: the arithmetic of every prediction.

A machine's decision is its *kernel expansion* Σⱼ βⱼ·k(vectorⱼ, x), plus a bias. A model of many
classes has many machines, called its *parts*, which share most of their support vectors. So each
kernel value is computed once, and serves every part that needs it.

With a linear kernel φ(x)·φ(y), the sum is w·φ(x) for the *normal* w = Σⱼ βⱼ·φ(vectorⱼ), and no
kernel value is needed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import EPSILON, Array, spans
from fsvm._base.errors import numbered_as
from fsvm.kernels.evaluation.linear import Encoder, feature_map, is_linear
from fsvm.kernels.evaluation.prepared import Prepared, block, prepare
from fsvm.kernels.kernel import Kernel, require_finite
from fsvm.matrix import tiles
from fsvm.matrix.features import InMemory
from fsvm.points.forms import Points, PointsLike, as_points
from fsvm.points.vectors import as_vectors

# At most this many points are prepared together, which bounds the memory that prediction takes.
POINTS_AT_ONCE = 4096

# The results for one chunk of points hold at most this many values, however many the parts are.
VALUES_AT_ONCE = 2**21

# A linear model forms its normals if they hold no more values than this, or than its vectors do.
MOST_NORMAL_VALUES = 2**24

# A sum of coefficients is taken for rounding if it is below this share of the sum of their sizes.
SUM_ROUNDING = EPSILON**0.5


def in_chunks(function: Callable[[Points], Array], xs: PointsLike, width: int = 1) -> Array:
    """`function` of the points, a few thousand at a time, or fewer if each needs `width` values."""
    size = max(min(POINTS_AT_ONCE, VALUES_AT_ONCE // width), 1)
    # A large array may be on disk, or not in float64, so it is converted a chunk at a time.
    if (type(xs) is np.ndarray or isinstance(xs, np.memmap)) and xs.ndim > 1 and len(xs) > size:
        return _chunk_by_chunk(function, xs, size)
    points = as_points(xs)
    if points.shape[0] > size:
        return _chunk_by_chunk(function, points, size)
    return function(points)


def _chunk_by_chunk(function: Callable[[Points], Array], points: Points, size: int) -> Array:
    results = []
    for span in spans(points.shape[0], size):
        with numbered_as(range(span.start, span.stop)):
            results.append(function(as_points(points[span])))
    return np.concatenate(results)


class GroupInBand(NamedTuple):
    """The rows of a band that one group has, and their coefficients, with a column for each row."""

    group: int
    rows: slice
    coefficients: Array


class SupportBand(NamedTuple):
    """As many consecutive support vectors as a tile has rows, and the groups that they are in."""

    vectors: Prepared
    groups: list[GroupInBand]


class PreparedSupport(NamedTuple):
    """The support vectors, how to prepare points to meet them, and each value's nanoseconds."""

    bands: list[SupportBand]
    encode: Callable[[Points], Prepared]
    cost: float


class LinearParts(NamedTuple):
    """The normal of each part as a column, and the map φ from points to their features."""

    normals: Array
    encode: Encoder


@dataclass(frozen=True, eq=False)
class Expansion:
    """For each part of a model, Σⱼ coefficient·kernel(vectors[j], x).

    The vectors come in consecutive groups of the given `sizes`. Within group g, column c of
    `coefficients` belongs to part `serves[g, c]`. Every part is served by equally many groups.

    For example, one against one has a group for each class. With three classes, the parts separate
    0 from 1, 0 from 2 and 1 from 2, and `serves` is [[0, 1], [0, 2], [1, 2]].
    """

    kernel: Kernel
    vectors: Points
    coefficients: Array
    sizes: tuple[int, ...]
    serves: Array

    @classmethod
    def single(cls, kernel: Kernel, vectors: Points, coefficients: Array) -> "Expansion":
        """The expansion of one machine: one group, which serves one part."""
        return cls(
            kernel=kernel,
            vectors=vectors,
            coefficients=coefficients[:, None],
            sizes=(len(coefficients),),
            serves=np.zeros((1, 1), int),
        )

    def __call__(self, points: Points) -> Array:
        """The sums, with a row for each point and a column for each part."""
        if not points.shape[0] or not len(self.coefficients):
            return np.zeros((points.shape[0], self._part_count))
        linear = self._linear_parts
        if linear is not None:
            with np.errstate(all="ignore"):
                sums = np.asarray(linear.encode(points).matrix @ linear.normals)
            return require_finite(self.kernel, sums)
        sums_by_part = self._add_up_groups(self._sums_by_group(points))
        return require_finite(self.kernel, sums_by_part).T

    @property
    def _part_count(self) -> int:
        return int(self.serves.max()) + 1

    # The next methods compute kernel values.

    def _sums_by_group(self, points: Points) -> Array:
        """The sum over each group's vectors, indexed by group, column of coefficients and point."""
        support = self._prepared_support
        side = support.encode(points)
        count = points.shape[0]
        sums = np.zeros((*self.serves.shape, count))
        if count == 1:
            # Planning tiles and threads would take longer than the prediction of a single row.
            self._add_sums(side, out=sums)
            return sums

        def fill(columns: slice) -> None:
            self._add_sums(side[columns], out=sums[:, :, columns])

        vector_count = len(self.coefficients)
        column_spans = tiles.column_tiles(vector_count, count, support.cost)
        tiles.over_tiles(fill, column_spans, vector_count * count, support.cost)
        return sums

    def _add_sums(self, side: Prepared, out: Array) -> None:
        """Add each group's sums for these prepared points to `out`, a tile at a time."""
        for band in self._prepared_support.bands:
            values = block(self.kernel, band.vectors, side)
            for group, rows, coefficients in band.groups:
                out[group] += coefficients @ values[rows]

    def _add_up_groups(self, sums_by_group: Array) -> Array:
        """A row for each part, which totals the sums of the groups that serve it."""
        sums = sums_by_group.reshape(self.serves.size, -1)
        first_places, *other_places = self._places_in_serves
        totals = sums.take(first_places, axis=0)
        for places in other_places:
            totals += sums.take(places, axis=0)
        return totals

    @cached_property
    def _places_in_serves(self) -> list[Array]:
        """Item i says where each part occurs for the i-th time in the flattened `serves`."""
        order = np.argsort(self.serves, axis=None, kind="stable")
        places_by_part = order.reshape(self._part_count, -1)
        return list(places_by_part.T.copy())

    @cached_property
    def _prepared_support(self) -> PreparedSupport:
        side, encode = prepare(self.kernel, self.vectors)
        group_of_vector = np.repeat(np.arange(len(self.sizes)), self.sizes)
        bands = [
            SupportBand(side[span], _groups_in_band(group_of_vector[span], self.coefficients[span]))
            for span in spans(len(side), costs.TILE_ROWS)
        ]
        # Each value is computed in float64, and then multiplied by a row of coefficients.
        cost = costs.FLOAT64 * side.cost + costs.PRODUCT_TERM * self.serves.shape[1]
        return PreparedSupport(bands, encode, cost)

    # The next methods serve linear kernels.

    @cached_property
    def _linear_parts(self) -> LinearParts | None:
        """The parts as hyperplanes, or None if the kernel is not linear or they are too large."""
        if not is_linear(self.kernel):
            return None
        images, encode = feature_map(self.kernel, self.vectors)
        features = InMemory(images.matrix)
        if features.shape[1] * self._part_count > max(MOST_NORMAL_VALUES, features.matrix.size):
            return None
        return LinearParts(np.ascontiguousarray(self._normals(features).T), encode)

    def _normals(self, features: InMemory) -> Array:
        """Each part's w as a row, from the vectors' features. `normal` explains the centring."""
        centre = features.rough_centre()
        matrix = features.matrix if centre is None else features.matrix - centre
        normals = np.zeros((self._part_count, features.shape[1]))
        totals = np.zeros(self._part_count)
        absolute_totals = np.zeros(self._part_count)
        group_edges = accumulate(self.sizes, initial=0)
        for parts, (start, stop) in zip(self.serves, pairwise(group_edges), strict=True):
            coefficients = self.coefficients[start:stop]
            normals[parts] += (matrix[start:stop].T @ coefficients).T
            totals[parts] += coefficients.sum(axis=0)
            absolute_totals[parts] += np.abs(coefficients).sum(axis=0)
        if centre is not None:
            normals += np.outer(_zero_if_rounding(totals, absolute_totals), centre)
        return normals


def _groups_in_band(group_of_vector: Array, coefficients: Array) -> list[GroupInBand]:
    """The run of rows that each group has among some consecutive vectors."""
    groups, starts = np.unique(group_of_vector, return_index=True)
    edges = [*starts.tolist(), len(group_of_vector)]
    return [
        GroupInBand(group, slice(start, stop), coefficients[start:stop].T)
        for group, (start, stop) in zip(groups.tolist(), pairwise(edges), strict=True)
    ]


def normal(vectors: Points, coefficients: Array) -> Array:
    """w = Σ β·vector, for the coefficients β.

    Far from the origin, rounding in coefficients that should sum to zero would swamp w. So it is
    found as Σ β·(vector − centre) + (Σβ)·centre, with Σβ taken as zero if it is only rounding.
    """
    features = InMemory(as_vectors(vectors))
    centre = features.rough_centre()
    if centre is None:
        return np.asarray(features.matrix.T @ coefficients)
    total = _zero_if_rounding(coefficients.sum(), np.abs(coefficients).sum())
    return np.asarray(coefficients @ (features.matrix - centre) + total * centre)


def _zero_if_rounding(total: Array, absolute_total: Array) -> Array:
    """A sum, or zero where it is negligible beside the sum of its terms' sizes."""
    return np.where(np.abs(total) <= SUM_ROUNDING * absolute_total, 0, total)
