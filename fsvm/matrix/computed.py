"""Kernel matrices whose values are computed when they are asked for.

`Computed` suits kernels that numpy computes a tile at a time, and `ByRows` suits those for which
every value is a call of a Python function.

Terms:

- A *side* is a set of points, `Prepared` with all that the kernel needs of each. It serves as one
  side, the rows or the columns, of a block of kernel values.
- A *tile* is a rectangle of the kernel matrix, small enough for the CPU's cache.
- A *band* is a run of rows that are computed together, and a *slot* is a row's place in the cache.
- The `weights` of a product are any factors on the rows, such as a change in the dual coefficients.
- `noise` and `worst_noise` are the relative rounding errors of a typical point and of the worst.
"""

from collections.abc import Callable
from functools import cached_property, lru_cache

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import EPSILON, Array, spans
from fsvm.kernels.evaluation.prepared import Prepared, block
from fsvm.kernels.kernel import Kernel, require_finite
from fsvm.matrix import tiles
from fsvm.matrix.cache import ABSENT, Allowance, RowCache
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
        cost: The nanoseconds that one value takes.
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

    def _checked(self, values: Array) -> Array:
        """The values, which must be finite in float64.

        An overflow in float32 is no error: the solver sees it, and goes on in float64.
        """
        return require_finite(self.kernel, values) if self.exact else values

    def block(self, rows: Array, columns: Array) -> Array:
        """K[rows, columns], computed afresh without the cache."""
        right = self.side if is_everything(columns, len(self)) else self.side[columns]
        return self._checked(tiles.kernel_block(self.kernel, self.side[rows], right, self.cost))

    def square(self, rows: Array) -> Array:
        """K[rows, rows], which is cheaper than a block because it is symmetric."""
        return self._checked(tiles.kernel_square(self.kernel, self.side[rows], self.cost))

    def product(self, rows: Array, weights: Array, columns: Array | None = None) -> Array:
        """weights · K[rows, columns], by which the solver updates its predictions.

        The cache holds whole rows, so it is used only when all the columns are wanted.
        """
        weights = weights.astype(self.dtype)
        if columns is None and self._is_worth_caching:
            return self._checked(self._product_through_cache(rows, weights))
        right = self.side if columns is None else self.side[columns]
        return self._checked(self._product_afresh(rows, weights, right))

    def _product_afresh(self, rows: Array, weights: Array, right: Prepared) -> Array:
        """weights · K[rows, right], without the cache."""
        total = np.zeros(len(right))
        for span in spans(len(rows), BANDS_AT_ONCE * costs.TILE_ROWS):
            left = self.side[rows[span]]
            total += tiles.weighted_sum(self.kernel, weights[span], left, right, self.cost)
        return total

    @property
    def _is_worth_caching(self) -> bool:
        """Whether a value is so slow to compute that keeping rows saves time."""
        return self.cost > costs.KEEP_ON_REUSE

    @cached_property
    def _cache(self) -> RowCache:
        return RowCache(len(self), self.dtype, self.allowance)

    def _product_through_cache(self, rows: Array, weights: Array) -> Array:
        """weights · K[rows], reading the rows that are cached and computing the others."""
        total = np.zeros(len(self))
        slots = self._cache.find(rows)
        for band in spans(len(rows), costs.TILE_ROWS):
            self._add_band(total, rows[band], weights[band], slots[band])
        return total

    def _add_band(self, total: Array, rows: Array, weights: Array, slots: Array) -> None:
        """Add weights · K[rows] to `total`. `slots` says where the cache has each row, if it has.

        The other rows are computed, and those that deserve it are cached in passing. The rows are
        one band, which is cut by columns into tiles that threads can share.
        """
        cache = self._cache
        is_cached = slots != ABSENT
        cached_slots = slots[is_cached]
        cached_weights = weights[is_cached]

        is_to_keep = ~is_cached & self._deserve_caching(rows)
        is_to_discard = ~is_cached & ~is_to_keep
        # `vacate` spares every slot that the last `find` gave, so those of this band and of later
        # ones stay valid. It may thus give too few slots, and the rows left over are not kept.
        free_slots = cache.vacate(int(is_to_keep.sum()))
        # The rows to keep come first, so the top of each tile is what goes into the cache.
        new = np.concatenate([np.flatnonzero(is_to_keep), np.flatnonzero(is_to_discard)])
        new_rows = rows[new]
        new_points = self.side[new_rows]
        new_weights = weights[new]

        def add(columns: slice) -> None:
            if len(new):
                values = block(self.kernel, new_points, self.side[columns])
                cache.store[free_slots, columns] = values[: len(free_slots)]
                total[columns] += new_weights @ values
            total[columns] += cached_weights @ cache.store[cached_slots, columns]

        mean_cost = (len(new) * self.cost + len(cached_slots) * costs.CACHED) / len(rows)
        tile_height = max(len(new), len(cached_slots))
        column_spans = tiles.column_tiles(tile_height, len(self), mean_cost)
        tiles.over_tiles(add, column_spans, len(rows) * len(self), mean_cost)
        # The rows are registered last, so that Ctrl-C cannot leave a half-written one in the cache.
        cache.register(new_rows[: len(free_slots)], free_slots)

    def _deserve_caching(self, rows: Array) -> Array:
        """Which rows to keep. Many are used only once, so a cheap one waits for a second use."""
        # The cache's `find` counts the uses, and has already counted this one.
        least_uses = 1 if self.side.cost > costs.KEEP_AT_ONCE else 2
        return self._cache.uses[rows] >= least_uses

    def subset(self, index: Array) -> Matrix:
        """The matrix of the points in `index`, which may repeat.

        If most points stay, it is a view that shares this cache. Otherwise it is a new matrix,
        whose rows are shorter. But a matrix with a float32 copy always gives a view. That copy will
        do nearly all the work, so only its points are worth copying out.
        """
        distinct, places = np.unique(index, return_inverse=True)
        keeps_most_points = 2 * len(distinct) > len(self)
        if keeps_most_points or self.float32 is not self:
            return self if is_everything(index, len(self)) else View(self, index)
        if len(distinct) < len(index):
            return View(self.subset(distinct), places)
        return Computed(
            self.kernel,
            self.side[index],
            self.diagonal[index],
            self.allowance,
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

    def revisit_cost(self, rows: int) -> float:
        """Nanoseconds for each value, if this many rows are used again and again.

        The solver weighs this against `compute_cost`, to decide when to leave out settled points.
        """
        will_be_cached = self._is_worth_caching and rows < len(self._cache.store)
        return costs.CACHED if will_be_cached else self.cost

    def compute_cost(self) -> float:
        """Nanoseconds for each value of a row that is not in the cache."""
        return self.cost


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
