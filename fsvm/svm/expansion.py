"""Weighted sums of kernel values against support vectors: the arithmetic of every prediction.

A machine's decision is its *kernel expansion* Σⱼ βⱼ·k(vectorⱼ, x), plus a bias. A model of many
classes has many machines, called its *parts*, which share most of their support vectors. So each
kernel value is computed once, and serves every part that needs it.

With a linear kernel φ(x)·φ(y), the sum is w·φ(x) for the *normal* w = Σⱼ βⱼ·φ(vectorⱼ), and no
kernel value is needed.

A *group* is a run of support vectors that the same parts use. The group *serves* those parts.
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
from fsvm.kernels.evaluation.linear import ToImages, is_linear, linear_map
from fsvm.kernels.evaluation.prepared import Prepared, Preparer, prepare
from fsvm.kernels.kernel import Kernel, require_finite
from fsvm.kernels.vector import dot
from fsvm.matrix import tiles
from fsvm.matrix.binding import shared_matrix
from fsvm.matrix.features import InMemory
from fsvm.matrix.matrix import Matrix
from fsvm.points.forms import Points, PointsLike, as_points
from fsvm.points.vectors import as_vectors
from fsvm.svm.plans import suits_batches

# At most this many points are prepared together, which bounds the memory that prediction takes.
POINTS_AT_ONCE = 4096

# The results for one chunk of points hold at most this many values, however many the parts are.
VALUES_AT_ONCE = 2**21

# A linear model forms its normals if they hold no more values than this, or than its vectors do.
MOST_NORMAL_VALUES = 2**24

# A sum of coefficients is taken for rounding if it is below this share of the sum of their sizes.
SUM_ROUNDING = EPSILON**0.5


def in_chunks(function: Callable[[Points], Array], xs: PointsLike, width: int = 1) -> Array:
    """Apply `function` to the points a chunk at a time, to bound memory, and join the results.

    `width` is how many values the function holds for each point. A large one makes chunks smaller.
    """
    size = max(min(POINTS_AT_ONCE, VALUES_AT_ONCE // width), 1)
    # A large array may be on disk, or not in float64, so it is converted a chunk at a time.
    if (type(xs) is np.ndarray or isinstance(xs, np.memmap)) and xs.ndim > 1 and len(xs) > size:
        points: Points = xs
    else:
        points = as_points(xs)
    if points.shape[0] <= size:
        return function(points)
    results = []
    for span in spans(points.shape[0], size):
        # An error names a row by its place in the whole.
        with numbered_as(range(span.start, span.stop)):
            results.append(function(as_points(points[span])))
    return np.concatenate(results)


class GroupInBand(NamedTuple):
    """The rows of a band that one group has, and their coefficients, with a column for each row."""

    group: int
    rows: slice
    coefficients: Array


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
        if self._hyperplanes is not None:
            normals, encode = self._hyperplanes
            with np.errstate(all="ignore"):
                sums = np.asarray(encode(points).matrix @ normals)
            return require_finite(self.kernel, sums)
        sums_by_part = self._add_up_groups(self._sums_by_group(points))
        return require_finite(self.kernel, sums_by_part).T

    @property
    def _part_count(self) -> int:
        return int(self.serves.max()) + 1

    # The next methods compute kernel values.

    def _sums_by_group(self, points: Points) -> Array:
        """The sum over each group's vectors, indexed by group, column of coefficients and point."""
        shared = shared_matrix(self.kernel)
        if shared is not None and suits_batches(shared.matrix):
            return self._sums_looked_up(shared.matrix, np.asarray(points))
        bands, encode, cost = self._prepared_support
        sums = np.zeros((*self.serves.shape, points.shape[0]))
        groups_by_band = self._groups_by_band

        def add(band: int, columns: slice, values: Array) -> None:
            for group, rows, coefficients in groups_by_band[band]:
                sums[group, :, columns] += coefficients @ values[rows]

        tiles.in_strips(add, self.kernel, bands, encode(points), cost)
        return sums

    def _sums_looked_up(self, matrix: Matrix, rows: Array) -> Array:
        """`_sums_by_group`, where the vectors and points are row numbers in a small matrix."""
        values = matrix.block(rows, np.asarray(self.vectors)).T
        edges = pairwise(accumulate(self.sizes, initial=0))
        groups = [slice(start, stop) for start, stop in edges]
        return np.array([self.coefficients[group].T @ values[group] for group in groups])

    def _add_up_groups(self, sums_by_group: Array) -> Array:
        """A row for each part, which totals the sums of the groups that serve it."""
        if self.serves.size == 1:
            return np.asarray(sums_by_group[0])
        sums = sums_by_group.reshape(self.serves.size, -1)
        first_places, *other_places = self._places_in_serves
        totals = sums.take(first_places, axis=0)
        for places in other_places:
            totals += sums.take(places, axis=0)
        return totals

    @cached_property
    def _places_in_serves(self) -> list[Array]:
        """Where `_add_up_groups` finds each part's sums, as positions in the flattened `serves`.

        Item i has a position for each part: that of the i-th group to serve it. In one against one
        there are two items, since two classes serve each part.
        """
        order = np.argsort(self.serves, axis=None, kind="stable")
        places_by_part = order.reshape(self._part_count, -1)
        return list(places_by_part.T.copy())

    @cached_property
    def _prepared_support(self) -> tuple[list[Prepared], Preparer, float]:
        """The vectors in prepared bands, how to prepare new points, and the cost of one value."""
        vectors, encode = prepare(self.kernel, self.vectors)
        bands = [vectors[span] for span in spans(len(vectors), costs.TILE_ROWS)]
        # Each value is computed in float64, and then multiplied by a row of coefficients.
        cost = costs.FLOAT64 * vectors.cost + costs.PRODUCT_TERM * self.serves.shape[1]
        return bands, encode, cost

    @cached_property
    def _groups_by_band(self) -> list[list[GroupInBand]]:
        """For each of those bands, the groups that its vectors are in."""
        group_of_vector = np.repeat(np.arange(len(self.sizes)), self.sizes)
        return [
            _groups_in_band(group_of_vector[span], self.coefficients[span])
            for span in spans(len(group_of_vector), costs.TILE_ROWS)
        ]

    # The next methods serve linear kernels.

    @cached_property
    def _hyperplanes(self) -> tuple[Array, ToImages] | None:
        """Each part's normal as a column, and φ; or None, if not linear or too large to hold."""
        if not is_linear(self.kernel):
            return None
        phi = linear_map(self.kernel, self.vectors)
        features = InMemory(phi.images.matrix)
        if features.shape[1] * self._part_count > max(MOST_NORMAL_VALUES, features.matrix.size):
            return None
        return np.ascontiguousarray(self.normals(features).T), phi.encode

    def normals(self, features: InMemory) -> Array:
        """Each part's w as a row, from the vectors' features.

        Far from the origin, rounding in coefficients that should sum to zero would swamp w. So it
        is found as Σ β·(vector − centre) + (Σβ)·centre, with Σβ taken as 0 if it is only rounding.
        """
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
            is_rounding = np.abs(totals) <= SUM_ROUNDING * absolute_totals
            normals += np.outer(np.where(is_rounding, 0, totals), centre)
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
    """w = Σ β·vector, for the coefficients β."""
    expansion = Expansion.single(dot, vectors, coefficients)
    w: Array = expansion.normals(InMemory(as_vectors(vectors)))[0]
    return w
