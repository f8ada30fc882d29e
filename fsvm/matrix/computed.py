"""Kernel matrices whose values are computed when they are asked for.

`Computed` suits kernels that numpy computes a tile at a time, and `ByRows` suits those for which
every value is a call of a Python function.
"""

from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from math import inf

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import EPSILON, EPSILON_32, Array, spans
from fsvm._base.errors import KernelError
from fsvm.kernels.evaluation.prepared import Prepared, block, diagonal
from fsvm.kernels.kernel import Kernel, require_finite
from fsvm.matrix import tiles
from fsvm.matrix.cache import Allowance, RowCache
from fsvm.matrix.matrix import VALUE_BYTES, Chunk, Matrix, View, is_everything

# A product copies out the points of this many tiles' rows at a time, which bounds its memory.
BANDS_AT_ONCE = 8

# A step of SMO reads two rows, so `ByRows` remembers this many more than its memory allows.
ROWS_OF_A_PIVOT = 2

# A remainder smaller than this share of a chunk joins that chunk, and is not one of its own.
SMALL_REMAINDER = 0.3

# float32 is not used if it spoils any diagonal value by more than this share.
NOISE_LIMIT = 1e-4

# A diagonal value is taken to be at least this share of the mean, since an error in a value that
# is nearly zero looks large but does no harm.
NEGLIGIBLE_SHARE = 1e-3

# This is added to a divisor, in case the whole diagonal is zero.
TINY = 1e-30

# float32 is not used if no diagonal value reaches this, since products would then underflow.
LEAST_SCALE = 1e-20

# The values off the diagonal are compared with float64 on about this many points.
SAMPLE_POINTS = 48

# They may be this many times as noisy as the diagonal. Long sums round by more than one ε, but by
# less than the solver's final check allows.
SAMPLE_NOISE_FACTOR = 12


def random_chunks(count: int) -> list[Array]:
    """The numbers below `count`, in chunks that grow. Too few for a pool make a single chunk.

    The solver takes in one chunk after another, so the points that it has seen are always a random
    sample of them all. The order is fixed by the number of points, so a fit is repeatable.
    """
    if count < costs.WORTH_A_POOL:
        return [np.arange(count)]
    order = np.random.default_rng(0).permutation(count)
    chunks = []
    seen = 0
    while seen < count:
        # Each chunk doubles the number of points seen, until that would make it too large.
        size = min(max(seen, costs.FIRST_CHUNK), costs.LARGEST_CHUNK)
        if count - seen < (1 + SMALL_REMAINDER) * size:
            size = count - seen
        chunks.append(np.sort(order[seen : seen + size]))
        seen += size
    return chunks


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
        # Each chunk's cache outlives a fit, so fits that share the matrix share it.
        self._caches: dict[int, RowCache] = {}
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
        """K[rows, columns]. Points that join a pool were just predicted, so much may be cached."""
        caches = [each for each in self._caches.values() if columns[0] in each.points]
        if not caches:
            return self._tile_afresh(rows, columns)
        values: Array = np.empty((len(rows), len(columns)), self.dtype)
        is_known = caches[0].copy_known(rows, columns, into=values)
        if not is_known.all():
            values[~is_known] = self._tile_afresh(rows[~is_known], columns)
        return values

    def _tile_afresh(self, rows: Array, columns: Array) -> Array:
        return self._checked(block(self.kernel, self.side[rows], self.side[columns]))

    def square(self, rows: Array) -> Array:
        """K[rows, rows], which is cheaper than a block because it is symmetric."""
        return self._checked(tiles.kernel_square(self.kernel, self.side[rows], self.cost))

    def product(self, rows: Array, weights: Array, columns: Array | None = None) -> Array:
        """weights · K[rows, columns]. The caches serve only when all the columns are wanted."""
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

    def chunks(self) -> list[Chunk]:
        return [
            Chunk(points, partial(self._product_with_chunk, number))
            for number, points in enumerate(self._chunk_points)
        ]

    def _product_with_chunk(self, number: int, rows: Array, weights: Array, wanted: Array) -> Array:
        """weights · K[rows, chunk[wanted]], through the chunk's cache if that saves time."""
        points = self._chunk_points[number]
        if not self.is_worth_keeping:
            return self._product_afresh(rows, weights, points[wanted])
        if number not in self._caches:
            self._caches[number] = RowCache(len(self), points, self.dtype, self.allowance)
        return self._caches[number].product(rows, weights, wanted, self._product_afresh)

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
        """This matrix in float32, or None if the kernel cannot use that or would lose too much.

        float32 is about three times as quick as float64. The diagonal is cheap to compute in both,
        so its errors serve as an estimate for the whole matrix.
        """
        with np.errstate(all="ignore"):
            side = self.side.narrowed()
            try:
                rounded_diagonal = diagonal(self.kernel, side)
            except KernelError:
                # A user's function may insist on float64.
                return None
            errors = _relative_errors(rounded_diagonal, self.diagonal)
        stays_in_float32 = rounded_diagonal.dtype == np.float32
        is_accurate = errors.max() < NOISE_LIMIT
        may_underflow = np.abs(self.diagonal).max() < LEAST_SCALE
        if not stays_in_float32 or not is_accurate or may_underflow:
            return None
        noise = max(EPSILON_32, float(errors.mean()) / 2)
        worst_noise = max(noise, float(errors.max()) / 2)
        if not self.kernel.diagonal_bounds_rounding or not self._sample_agrees(side, worst_noise):
            worst_noise = inf
        return Computed(self.kernel, side, self.diagonal, self.allowance, noise, worst_noise)

    def _sample_agrees(self, narrowed: Prepared, worst_noise: float) -> bool:
        """Whether some float32 values off the diagonal are as accurate as the diagonal suggests."""
        # The sample is evenly spaced, and also has the point that is longest in the kernel's space.
        radii = np.sqrt(np.abs(self.diagonal))
        stride = len(radii) // SAMPLE_POINTS + 1
        rows = np.append(np.arange(0, len(radii), stride), radii.argmax())
        exact = block(self.kernel, self.side[rows], self.side[rows])
        rounded = block(self.kernel, narrowed[rows], narrowed[rows])
        allowed_errors = SAMPLE_NOISE_FACTOR * worst_noise * np.outer(radii[rows], radii[rows])
        return bool((np.abs(rounded - exact) <= allowed_errors).all())

    @property
    def float32(self) -> Matrix:
        if self.exact and self._narrowed is not None:
            return self._narrowed
        return self


def _relative_errors(rounded: Array, exact: Array) -> Array:
    """Each diagonal value's error as a share of its size, where no size counts as nearly zero."""
    sizes = np.abs(exact)
    least_size = sizes.mean() * NEGLIGIBLE_SHARE + TINY
    return np.asarray(np.abs(rounded - exact) / np.maximum(sizes, least_size))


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
