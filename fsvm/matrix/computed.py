"""Kernel matrices whose values are computed when they are asked for."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import EPSILON, EPSILON_32, Array, spans
from fsvm._base.errors import KernelError
from fsvm.kernels.evaluation.prepared import Prepared, block, diagonal
from fsvm.kernels.kernel import Kernel, require_finite
from fsvm.matrix import tiles
from fsvm.matrix.cache import Allowance, RowCache
from fsvm.matrix.matrix import Matrix, View

SAMPLE = 48  # points on which float32 is compared with float64
SAMPLE_SLACK = 12  # long sums round by more than one ε, but by less than the final check allows
NOISE_LIMIT = 1e-4  # float32 is not used if it spoils a diagonal value by more than this share


class Computed(Matrix):
    """Tiles on demand, behind a row cache."""

    def __init__(
        self,
        kernel: Kernel,
        side: Prepared,
        own: Array,
        allowance: Allowance,
        noise: float = EPSILON,
        worst_noise: float = EPSILON,
    ) -> None:
        self.kernel, self.side, self.diagonal = kernel, side, own
        self.allowance, self.noise, self.exact = allowance, noise, noise == EPSILON
        self.worst_noise = worst_noise
        self.dtype = np.float64 if self.exact else np.float32
        self.cost = side.cost * (costs.FLOAT64 if self.exact else 1)

    def _checked(self, values: Array) -> Array:
        """An overflow in float32 is no error: the solver sees it, and goes on in float64."""
        return require_finite(self.kernel, values) if self.exact else values

    def block(self, rows: Array, columns: Array) -> Array:
        right = self.side if np.array_equal(columns, np.arange(len(self))) else self.side[columns]
        return self._checked(tiles.filled(self.kernel, self.side[rows], right, self.cost))

    def square(self, rows: Array) -> Array:
        return self._checked(tiles.filled_square(self.kernel, self.side[rows], self.cost))

    def product(self, rows: Array, weights: Array, columns: Array | None = None) -> Array:
        weights = weights.astype(self.dtype)
        if columns is None and self.cost > costs.KEEP_ON_REUSE:
            return self._checked(self._through_cache(rows, weights))
        right = self.side if columns is None else self.side[columns]
        return self._checked(self._sum(rows, weights, right))

    def _sum(self, rows: Array, weights: Array, right: Prepared) -> Array:
        parts = (
            tiles.weighted_sum(self.kernel, weights[span], self.side[rows[span]], right, self.cost)
            for span in spans(len(rows), 8 * costs.TILE_ROWS)
        )
        return sum(parts, np.zeros(len(right)))

    @cached_property
    def _cache(self) -> RowCache:
        return RowCache(len(self), self.dtype, self.allowance)

    def _through_cache(self, rows: Array, weights: Array) -> Array:
        total, cache = np.zeros(len(self)), self._cache
        slots = cache.find(rows)
        for span in spans(len(rows), costs.TILE_ROWS):
            self._add_band(total, rows[span], weights[span], slots[span])
        return total

    def _add_band(self, total: Array, rows: Array, weights: Array, slots: Array) -> None:
        cache, known = self._cache, slots >= 0
        wanted = ~known & (cache.uses[rows] > (0 if self.side.cost > costs.KEEP_AT_ONCE else 1))
        places = cache.vacate(int(wanted.sum()))
        new = np.concatenate([np.flatnonzero(wanted), np.flatnonzero(~known & ~wanted)])
        left, new_weights = self.side[rows[new]], weights[new]
        old_slots, old_weights = slots[known], weights[known]

        def add(columns: slice) -> None:
            if len(new):
                values = block(self.kernel, left, self.side[columns])
                cache.store[places, columns] = values[: len(places)]
                total[columns] += new_weights @ values
            total[columns] += old_weights @ cache.store[old_slots, columns]

        cost = (len(new) * self.cost + len(old_slots) * costs.CACHED) / len(rows)
        across = tiles.column_tiles(max(len(new), len(old_slots)), len(self), cost)
        tiles.over_tiles(add, across, len(rows) * len(self), cost)
        cache.register(rows[new[: len(places)]], places)

    def subset(self, index: Array) -> Matrix:
        """A view that shares the cache if most points stay; else a smaller matrix of its own.

        If a float32 copy will do nearly all the work, only that is worth copying.
        """
        distinct, places = np.unique(index, return_inverse=True)
        if 2 * len(distinct) > len(self) or self.float32 is not self:
            return self if np.array_equal(index, np.arange(len(self))) else View(self, index)
        if len(distinct) < len(index):
            return View(self.subset(distinct), places)
        own = self.diagonal[index]
        return type(self)(
            self.kernel, self.side[index], own, self.allowance, self.noise, self.worst_noise
        )

    @cached_property
    def _narrowed(self) -> Matrix | None:
        with np.errstate(all="ignore"):
            side = self.side.narrowed()
            try:
                own = diagonal(self.kernel, side)
            except KernelError:  # a user's function may insist on float64
                return None
            size = np.abs(self.diagonal)
            harm = np.abs(own - self.diagonal) / np.maximum(size, size.mean() * 1e-3 + 1e-30)
        if own.dtype != np.float32 or not harm.max() < NOISE_LIMIT or size.max() < 1e-20:
            return None
        noise = max(EPSILON_32, float(harm.mean()) / 2)
        worst = max(noise, float(harm.max()) / 2)
        if not self.kernel.diagonal_bounds_rounding or not self._sample_agrees(side, worst):
            worst = np.inf
        return Computed(self.kernel, side, self.diagonal, self.allowance, noise, worst)

    def _sample_agrees(self, narrowed: Prepared, worst: float) -> bool:
        """Whether some values off the diagonal are as accurate as the diagonal suggests."""
        radii = np.sqrt(np.abs(self.diagonal))
        rows = np.append(np.arange(0, len(self), len(self) // SAMPLE + 1), radii.argmax())
        exact, quick = (
            block(self.kernel, side[rows], side[rows]) for side in (self.side, narrowed)
        )
        return bool(
            (
                np.abs(quick - exact) <= SAMPLE_SLACK * worst * np.outer(radii[rows], radii[rows])
            ).all()
        )

    @property
    def float32(self) -> Matrix:
        return self._narrowed if self.exact and self._narrowed is not None else self

    def revisit_cost(self, rows: int) -> float:
        fits = self.cost > costs.KEEP_ON_REUSE and rows < len(self._cache.store)
        return costs.CACHED if fits else self.cost

    def compute_cost(self) -> float:
        return self.cost


class ByRows(Matrix):
    """Another matrix, computed a whole row at a time and remembered."""

    by_rows = True

    def __init__(self, whole: Matrix, cache_bytes: float) -> None:
        self.diagonal, self.arguments = whole.diagonal, (whole, cache_bytes)
        remember = lru_cache(int(cache_bytes / (8 * len(whole))) + 2)
        self._row: Callable[[int], Array] = remember(whole.__getitem__)

    def __reduce__(self) -> tuple[Any, ...]:
        return ByRows, self.arguments

    def __getitem__(self, rows: Any) -> Array:
        return (
            self.block(rows, slice(None)) if isinstance(rows, np.ndarray) else self._row(int(rows))
        )

    def block(self, rows: Array, columns: Any) -> Array:
        return np.array([self._row(row)[columns] for row in rows.tolist()])

    def product(self, rows: Array, weights: Array, columns: Array | None = None) -> Array:
        terms = (
            weight * self._row(row) for row, weight in zip(rows.tolist(), weights, strict=True)
        )
        total = sum(terms, np.zeros(len(self)))
        return total if columns is None else total[columns]
