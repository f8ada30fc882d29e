"""Kernel matrices whose values are computed when they are asked for.

`Computed` suits kernels that numpy computes a tile at a time, and `ByRows` suits those for which
every value is a call of a Python function.
"""

from collections.abc import Callable
from functools import cached_property, lru_cache, partial

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import EPSILON, Array, spans
from fsvm.kernels.evaluation.prepared import Prepared, block
from fsvm.kernels.kernel import Kernel, require_finite
from fsvm.matrix import tiles
from fsvm.matrix.cache import ABSENT, Allowance, RowCache
from fsvm.matrix.chunks import Chunk, random_chunks
from fsvm.matrix.matrix import VALUE_BYTES, Matrix, View, is_everything
from fsvm.matrix.narrowing import narrow

# A product copies out the points of this many tiles' rows at a time, which bounds its memory.
BANDS_AT_ONCE = 8

# A step of SMO reads two rows, so `ByRows` remembers this many more than its memory allows.
ROWS_OF_A_PIVOT = 2


class Computed(Matrix):
    """A matrix that computes tiles on demand, and keeps the rows that are worth it in a cache.

    Attributes:
        side: The points, prepared for the kernel in `dtype`.
        allowance: The memory that its cache shares with those of its subsets and float32 copy.
        exact: Whether it computes in float64.
        is_worth_keeping: Whether keeping values saves time.
    """

    def __init__(
        self,
        kernel: Kernel,
        side: Prepared,
        diagonal: Array,
        allowance: Allowance,
        noise: float = EPSILON,
        worst_noise: float = EPSILON,
    ) -> None:
        self.kernel = kernel
        self.side = side
        self.diagonal = diagonal
        self.allowance = allowance
        self.noise = noise
        self.worst_noise = worst_noise
        self.exact = noise == EPSILON
        self.dtype = np.float64 if self.exact else np.float32
        self.cost = side.cost * costs.FLOAT64 if self.exact else side.cost
        # Without a pool, every round reads whole rows, and reads the free points' again and again.
        has_no_pool = len(diagonal) < costs.WORTH_A_POOL
        is_slow = side.cost > costs.WORTH_CACHING
        self.is_worth_keeping = (is_slow or has_no_pool) and allowance.total > 0
        self.pool_bytes = 0
        if self.is_worth_keeping or len(diagonal) <= costs.WORTH_HOLDING_CHEAP_VALUES:
            self.pool_bytes = allowance.for_pool

    def _checked(self, values: Array) -> Array:
        """The values, which must be finite in float64.

        An overflow in float32 is no error: the solver sees it, and goes on in float64.
        """
        return require_finite(self.kernel, values) if self.exact else values

    def block(self, rows: Array, columns: Array) -> Array:
        """K[rows, columns], computed afresh without the cache."""
        right = self.side if is_everything(columns, len(self)) else self.side[columns]
        return self._checked(tiles.kernel_block(self.kernel, self.side[rows], right, self.cost))

    def tile(self, rows: Array, columns: Array) -> Array:
        return self._checked(block(self.kernel, self.side[rows], self.side[columns]))

    def square(self, rows: Array) -> Array:
        """K[rows, rows], which is cheaper than a block because it is symmetric."""
        return self._checked(tiles.kernel_square(self.kernel, self.side[rows], self.cost))

    def product(self, rows: Array, weights: Array, columns: Array | None = None) -> Array:
        """weights · K[rows, columns], by which the solver updates its predictions.

        The caches are used only when all the columns are wanted.
        """
        if columns is not None:
            return self._product_with_some(rows, weights, columns)
        if not self.is_worth_keeping:
            return self._product_afresh(rows, weights)
        total = np.empty(len(self))
        for chunk in self.chunks():
            total[chunk.points] = chunk.product(rows, weights, np.arange(len(chunk.points)))
        return total

    def _product_with_some(self, rows: Array, weights: Array, columns: Array) -> Array:
        """weights · K[rows, columns]. Among the points that are in both, one triangle is enough."""
        both, row_places, column_places = np.intersect1d(rows, columns, return_indices=True)
        if len(both) < costs.WORTH_A_TRIANGLE:
            return self._product_afresh(rows, weights, columns)
        only_rows = np.delete(np.arange(len(rows)), row_places)
        only_columns = np.delete(np.arange(len(columns)), column_places)
        shared_weights: Array = weights[row_places].astype(self.dtype)
        among_shared = tiles.symmetric_sum(self.kernel, shared_weights, self.side[both], self.cost)
        from_others = self._product_afresh(rows[only_rows], weights[only_rows], both)
        total = np.empty(len(columns))
        total[column_places] = self._checked(among_shared) + from_others
        total[only_columns] = self._product_afresh(rows, weights, columns[only_columns])
        return total

    def _product_afresh(
        self,
        rows: Array,
        weights: Array,
        columns: Array | None = None,
        keep_in: Array | None = None,
    ) -> Array:
        """weights · K[rows, columns]. The values are also written to `keep_in`, if it is given."""
        weights = weights.astype(self.dtype)
        total = np.zeros(len(self) if columns is None else len(columns))
        for span in spans(len(rows), BANDS_AT_ONCE * costs.TILE_ROWS):
            total += tiles.weighted_sum(
                self.kernel,
                weights[span],
                left=self.side[rows[span]],
                right=self.side,
                cost=self.cost,
                chosen=columns,
                keep_in=None if keep_in is None else keep_in[span],
            )
        return self._checked(total)

    @cached_property
    def _chunk_points(self) -> list[Array]:
        return random_chunks(len(self))

    @cached_property
    def _caches(self) -> list[RowCache]:
        """A cache for each chunk. They outlive a fit, so fits that share the matrix share them."""
        widths = map(len, self._chunk_points)
        return [RowCache(len(self), width, self.dtype, self.allowance) for width in widths]

    def chunks(self) -> list[Chunk]:
        return [
            Chunk(points, partial(self._product_with_chunk, number))
            for number, points in enumerate(self._chunk_points)
        ]

    def _product_with_chunk(self, number: int, rows: Array, weights: Array, wanted: Array) -> Array:
        """weights · K[rows, chunk[wanted]], reading the rows that are cached and caching others.

        A row is cached for the whole chunk. One that finds no room is computed only where wanted.
        """
        columns = self._chunk_points[number]
        if not self.is_worth_keeping:
            return self._product_afresh(rows, weights, columns[wanted])
        cache = self._caches[number]
        slots = cache.slot_of[rows]
        is_old = slots != ABSENT
        total = tiles.sum_of_rows(cache.store[: cache.filled], slots[is_old], weights[is_old])
        new = np.flatnonzero(~is_old)
        empty = cache.empty_slots(len(new))
        kept, not_kept = np.split(new, [len(empty)])
        total += self._product_afresh(rows[kept], weights[kept], columns, keep_in=empty)
        # The rows are registered last, so that Ctrl-C cannot leave one half written.
        cache.register(rows[kept])
        others = self._product_afresh(rows[not_kept], weights[not_kept], columns[wanted])
        return np.asarray(total[wanted] + others)

    def subset(self, index: Array) -> Matrix:
        """The matrix of the points in `index`, which may repeat.

        If most points stay, it is a view that shares this cache. Otherwise it is a new matrix,
        whose rows are shorter.
        """
        distinct, places = np.unique(index, return_inverse=True)
        keeps_most_points = 2 * len(distinct) > len(self)
        if keeps_most_points:
            return self if is_everything(index, len(self)) else View(self, index)
        if len(distinct) < len(index):
            return View(self.subset(distinct), places)
        return self._copy_of(index, self.allowance)

    def uncached_subset(self, index: Array) -> Matrix:
        return self._copy_of(index, Allowance(megabytes=0))

    def _copy_of(self, index: Array, allowance: Allowance) -> "Computed":
        return Computed(
            self.kernel,
            self.side[index],
            self.diagonal[index],
            allowance,
            noise=self.noise,
            worst_noise=self.worst_noise,
        )

    @cached_property
    def _narrowed(self) -> Matrix | None:
        """This matrix in float32, or None if that would not be accurate enough."""
        narrowing = narrow(self.kernel, self.side, self.diagonal)
        if narrowing is None:
            return None
        return Computed(
            self.kernel,
            narrowing.side,
            self.diagonal,
            self.allowance,
            noise=narrowing.noise,
            worst_noise=narrowing.worst_noise,
        )

    @property
    def float32(self) -> Matrix:
        """A quicker copy for the solver to try first, or this matrix if there can be none."""
        if self.exact and self._narrowed is not None:
            return self._narrowed
        return self


class ByRows(Matrix):
    """Another matrix, computed a whole row at a time. The latest rows are remembered."""

    by_rows = True

    def __init__(self, whole: Matrix, cache_bytes: float) -> None:
        self.whole = whole
        self.cache_bytes = cache_bytes
        self.diagonal = whole.diagonal
        row_bytes = VALUE_BYTES * len(whole)
        remembered = lru_cache(maxsize=int(cache_bytes / row_bytes) + ROWS_OF_A_PIVOT)
        self._row: Callable[[int], Array] = remembered(whole.__getitem__)

    def __reduce__(self) -> tuple[type, tuple[Matrix, float]]:
        """The remembered rows are left out of a pickle."""
        return ByRows, (self.whole, self.cache_bytes)

    def __getitem__(self, rows: int | Array) -> Array:
        if isinstance(rows, np.ndarray):
            return self.block(rows, slice(None))
        return self._row(int(rows))

    def block(self, rows: Array, columns: Array | slice) -> Array:
        """K[rows, columns], cut from whole rows so that those are remembered for later."""
        return np.array([self._row(row)[columns] for row in rows.tolist()])

    def product(self, rows: Array, weights: Array, columns: Array | None = None) -> Array:
        """weights · K[rows, columns], summed from whole rows so that those are remembered."""
        total = np.zeros(len(self))
        for row, weight in zip(rows.tolist(), weights, strict=True):
            total += weight * self._row(row)
        return total if columns is None else total[columns]
