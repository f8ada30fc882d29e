"""What the solver may ask of a kernel matrix K, and the three kinds that call no kernel."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import EPSILON, Array, frozen, spans
from fsvm._base.matrices import dense
from fsvm.matrix.features import Chosen, Features

# A matrix holds its values in float64, and each takes this many bytes.
VALUE_BYTES = 8

# Picking single values from a stored matrix is about this many times slower than copying rows.
PICKING_SLOWDOWN = 3

# The features of at most this many columns of K are copied out at a time, which bounds the memory.
COLUMNS_AT_ONCE = 8192


def is_everything(index: Array, count: int) -> bool:
    """Whether the index lists all of `count` points, in their order."""
    return len(index) == count and np.array_equal(index, np.arange(count))


class Chunk(NamedTuple):
    """Some columns of a matrix, with which products will be taken again and again.

    Attributes:
        points: The numbers of the columns, in increasing order.
        product: Given rows, their weights and the places in `points` that are wanted, it is
            weights · K[rows, points[wanted]].
    """

    points: Array
    product: Callable[[Array, Array, Array], Array]


class Matrix(ABC):
    """A symmetric matrix that need not exist in memory.

    Attributes:
        diagonal: K[i, i] for each point, in float64.
        noise: The typical rounding error of K[i, j], divided by √(K[i, i]·K[j, j]).
        worst_noise: The same for the worst point. It is infinite if that is unknown.
        by_rows: Whether values are so expensive that only the rows in use should be computed.
        features: F, if the matrix is known to be F·Fᵀ.
        dtype: The precision in which values are computed.
        cost: The nanoseconds that computing one value takes, if they are computed in tiles.
        pool_bytes: The memory that the solver may fill with the matrix of a pool of the points.
    """

    diagonal: Array
    noise: float = EPSILON
    worst_noise: float = EPSILON
    by_rows: bool = False
    features: Features | None = None
    dtype: type = np.float64
    cost: float = 0.0
    pool_bytes: int = 0

    @abstractmethod
    def block(self, rows: Array, columns: Array) -> Array:
        """K[rows, columns], in float64."""

    @abstractmethod
    def product(self, rows: Array, weights: Array, columns: Array | None = None) -> Array:
        """weights · K[rows, columns], by which the solver updates its predictions.

        It is for all the columns unless some are given. No row comes twice.
        """

    def tile(self, rows: Array, columns: Array) -> Array:
        """A small block, computed on the calling thread alone, and left in `dtype`."""
        return self.block(rows, columns)

    def square(self, rows: Array) -> Array:
        """K[rows, rows]."""
        return self.block(rows, rows)

    def __getitem__(self, rows: int | Array) -> Array:
        """One whole row, or several."""
        values = frozen(self.block(np.atleast_1d(rows), np.arange(len(self))))
        is_one_row = np.ndim(rows) == 0
        return values[0] if is_one_row else values

    def item(self, row: int, column: int) -> float:
        """One value. An array has this method too, so a step of SMO can use either."""
        return float(self[row][column])

    def __len__(self) -> int:
        return len(self.diagonal)

    def subset(self, index: Array) -> "Matrix":
        """The matrix of some points, which may repeat."""
        return View(self, index)

    def uncached_subset(self, index: Array) -> "Matrix":
        """A subset that keeps no values, and whose products touch no points but its own."""
        return self.subset(index)

    @property
    def float32(self) -> "Matrix":
        """A quicker, less exact copy for the solver to try first, or else the matrix itself."""
        return self

    @property
    def identity(self) -> Array:
        """A number for each point, equal only where the points are known to be equal.

        The solver uses it to merge duplicates into one variable.
        """
        return np.arange(len(self))

    def chunks(self) -> list[Chunk]:
        """The points in random chunks. There are several only if a pool would save time."""
        return [Chunk(np.arange(len(self)), self.product)]


class Stored(Matrix):
    """A matrix that is all in memory."""

    def __init__(self, values: Array) -> None:
        self.values = frozen(values)
        self.diagonal = values.diagonal().copy()

    def block(self, rows: Array, columns: Array) -> Array:
        """K[rows, columns]. For many columns, it is quicker to copy whole rows first."""
        if PICKING_SLOWDOWN * len(columns) > len(self):
            whole_rows = self.values.take(rows, axis=0)
            return whole_rows.take(columns, axis=1)
        flat_positions = rows[:, None] * len(self) + columns
        return np.asarray(self.values.take(flat_positions))

    def square(self, rows: Array) -> Array:
        """K[rows, rows]. The whole matrix is handed out without a copy, since it is read-only."""
        return self.values if is_everything(rows, len(self)) else self.block(rows, rows)

    def product(self, rows: Array, weights: Array, columns: Array | None = None) -> Array:
        """weights · K[rows, columns], in whichever of three ways is quickest for the shape."""
        if columns is not None and PICKING_SLOWDOWN * len(columns) < len(self):
            return np.asarray(weights @ self.block(rows, columns))
        if len(rows) > costs.WORTH_A_COPY * len(self):
            # Giving the other rows a factor of zero is quicker than copying so many rows out.
            all_weights = np.bincount(rows, weights, minlength=len(self))
            total = all_weights @ self.values
        else:
            total = weights @ self.values[rows]
        return np.asarray(total if columns is None else total[columns])

    def subset(self, index: Array) -> Matrix:
        """The matrix of some points: a copy if they are few, and otherwise a view.

        Repeated points always get a view, since its `identity` tells the solver that they are
        equal.
        """
        if len(index) > costs.SMALL or len(np.unique(index)) < len(index):
            return View(self, index)
        return Stored(self.square(index))

    def __getitem__(self, rows: int | Array) -> Array:
        return frozen(self.values[rows])


class Factored(Matrix):
    """F·Fᵀ, for a kernel that is a dot product of features. A product is F·w, for w = weights·F."""

    features: Features

    def __init__(self, features: Features, diagonal: Array) -> None:
        self.features = features
        self.diagonal = diagonal

    def block(self, rows: Array, columns: Array) -> Array:
        values = np.empty((len(rows), len(columns)))
        left = self.features.rows(rows).matrix
        for span in spans(len(columns), COLUMNS_AT_ONCE):
            right = self.features.rows(columns[span]).matrix
            values[:, span] = dense(left @ right.T)
        return values

    def square(self, rows: Array) -> Array:
        """K[rows, rows], for which the features need be copied out only once."""
        return self.features.rows(rows).row_products()

    def product(self, rows: Array, weights: Array, columns: Array | None = None) -> Array:
        all_weights = np.bincount(rows, weights, minlength=len(self))
        w = self.features.summed(all_weights)
        if columns is None:
            return self.features.times(w)
        # If few columns are wanted, copying out their features is quicker than using all of F.
        if len(columns) < min(costs.WORTH_A_COPY * len(self), COLUMNS_AT_ONCE):
            return self.features.rows(columns).times(w)
        return self.features.times(w)[columns]

    def subset(self, index: Array) -> Matrix:
        """A matrix with its own copy of the features, unless that would take too much memory."""
        if is_everything(index, len(self)):
            return self
        if len(index) > min(self.features.most_rows, len(self)):
            return View(self, index)
        return Factored(self.features.rows(index), self.diagonal[index])


class View(Matrix):
    """Chosen points of another matrix, whose values and cache it shares.

    Point i of the view is point `index[i]` of the whole. A point may be chosen more than once.
    """

    def __init__(self, whole: Matrix, index: Array) -> None:
        self.whole = whole
        self.index = index
        self.diagonal = whole.diagonal[index]
        self.noise = whole.noise
        self.worst_noise = whole.worst_noise
        self.by_rows = whole.by_rows
        self.dtype = whole.dtype
        self.cost = whole.cost
        self.pool_bytes = whole.pool_bytes
        self.features = None if whole.features is None else Chosen(whole.features, index)

    def block(self, rows: Array, columns: Array) -> Array:
        return self.whole.block(self.index[rows], self.index[columns])

    def tile(self, rows: Array, columns: Array) -> Array:
        return self.whole.tile(self.index[rows], self.index[columns])

    def square(self, rows: Array) -> Array:
        return self.whole.square(self.index[rows])

    def product(self, rows: Array, weights: Array, columns: Array | None = None) -> Array:
        """weights · K[rows, columns], in which a repeated point's values are computed only once."""
        whole_rows, whole_weights = self._merged(rows, weights)
        if columns is None:
            if self._has_most_points:
                return self.whole.product(whole_rows, whole_weights)[self.index]
            columns = np.arange(len(self))
        whole_columns, places = self._distinct(columns)
        return self.whole.product(whole_rows, whole_weights, whole_columns)[places]

    @property
    def _has_most_points(self) -> bool:
        """Whether to take products with the whole's columns, whose cache repays the extra ones."""
        return 2 * len(self) > len(self.whole)

    def _distinct(self, chosen: Array) -> tuple[Array, Array]:
        """The distinct points of the whole that these points of the view stand for.

        The second array gives, for each of `chosen`, its position in the first.
        """
        return np.unique(self.index[chosen], return_inverse=True)

    def _merged(self, rows: Array, weights: Array) -> tuple[Array, Array]:
        """The rows and weights of the same product in the whole, where no row may come twice.

        The copies of a point have their weights summed. A row whose sum is zero is left out.
        """
        whole_rows, places = self._distinct(rows)
        sums = np.bincount(places, weights, minlength=len(whole_rows))
        is_used = sums != 0
        return whole_rows[is_used], sums[is_used]

    def subset(self, index: Array) -> Matrix:
        """The subset is taken from the whole, so that views of views do not pile up."""
        return self.whole.subset(self.index[index])

    def uncached_subset(self, index: Array) -> Matrix:
        distinct, places = self._distinct(index)
        part = self.whole.uncached_subset(distinct)
        return part if is_everything(places, len(distinct)) else View(part, places)

    @cached_property
    def _float32(self) -> Matrix | None:
        """The float32 copy, or None. Caching `self` instead would make a cycle of references."""
        if self.whole.float32 is self.whole:
            return None
        return self.whole.float32.subset(self.index)

    @property
    def float32(self) -> Matrix:
        return self if self._float32 is None else self._float32

    @property
    def identity(self) -> Array:
        return self.whole.identity[self.index]

    def chunks(self) -> list[Chunk]:
        """The whole's chunks, cut down to this view. So the copies of a point stay together."""
        parts = [self._part_of(chunk) for chunk in self.whole.chunks()]
        return [part for part in parts if len(part.points)]

    def _part_of(self, chunk: Chunk) -> Chunk:
        """The points of this view that are in one chunk of the whole."""
        points = np.flatnonzero(np.isin(self.index, chunk.points))
        places = np.searchsorted(chunk.points, self.index[points])

        def product(rows: Array, weights: Array, wanted: Array) -> Array:
            if not self._has_most_points:
                return self.product(rows, weights, points[wanted])
            whole_rows, whole_weights = self._merged(rows, weights)
            distinct_places, positions = np.unique(places[wanted], return_inverse=True)
            return chunk.product(whole_rows, whole_weights, distinct_places)[positions]

        return Chunk(points, product)
