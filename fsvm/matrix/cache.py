"""Keeping kernel values that are expensive to compute, within a bound on memory.

The solver returns to the same support vectors again and again, so their rows of the kernel matrix
are worth keeping. No row is ever evicted: the solver reads them all in every pass, so the oldest is
as useful as any.

A row is computed and kept only in the columns that are asked for. The solver does not ask for those
of its pool, which has these values already, and which may hold half of all the points. So a cache
is a list of rectangles of the matrix, which do not overlap.
"""

import weakref
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from fsvm._base.arrays import Array
from fsvm.matrix.tiles import sum_of_rows

# This stands for the slot of a row that has never been asked for.
ABSENT = -1

# Cached rows may fill this share of the memory. The rest is for the matrix of the solver's pool.
CACHED_SHARE = 1 / 2


class Allowance:
    """The memory, in bytes, that one fit or search may fill with kernel values."""

    def __init__(self, megabytes: float) -> None:
        self.total = int(megabytes * 1e6)
        self.for_caches = int(CACHED_SHARE * self.total)
        self.for_pool = self.total - self.for_caches
        # The references are weak, so a cache's memory is free again once its matrix is dropped.
        self.caches: weakref.WeakSet[RowCache] = weakref.WeakSet()

    def __reduce__(self) -> tuple[type, tuple[float]]:
        """Weak references cannot be pickled, so a copy begins with no caches."""
        return Allowance, (self.total / 1e6,)

    @property
    def free(self) -> int:
        """The bytes that caches may still fill."""
        return max(self.for_caches - sum(cache.used for cache in self.caches), 0)


class Afresh(Protocol):
    """Computes weights · K[rows, columns], and writes the values to `keep_in` if it is given."""

    def __call__(
        self, rows: Array, weights: Array, columns: Array, keep_in: Array | None = None
    ) -> Array: ...


class Rectangle(NamedTuple):
    """The values of the rows in the slots from `start` up to `stop`, at some places."""

    start: int
    stop: int
    places: Array
    values: Array

    def has(self, slots: Array) -> Array:
        return np.asarray((self.start <= slots) & (slots < self.stop))


class RowCache:
    """Rows of a square matrix of `size` points, each cut down to the same columns, its `points`.

    A column's *place* is its position in `points`. Rows are given *slots* in the order in which
    they are first asked for. Each column is kept from the first slot down to some *depth*.

    Attributes:
        buffer: Room for all the values. The system provides memory only once it is written.
        rectangles: What is kept. Their values lie in the buffer, one after another.
        rows: The row in each slot.
        slot_of: The slot of each row of the matrix, or ABSENT.
    """

    def __init__(self, size: int, points: Array, dtype: type, allowance: Allowance) -> None:
        self.points = points
        self.allowance = allowance
        # The caches of a matrix's other columns will need room in proportion.
        whole_rows = min(size, allowance.for_caches // (size * np.dtype(dtype).itemsize))
        self.buffer: Array = np.empty(whole_rows * len(points), dtype)
        self.rectangles: list[Rectangle] = []
        self.rows: Array = np.arange(0)
        self.slot_of = np.full(size, ABSENT, np.int32)
        allowance.caches.add(self)

    @property
    def used(self) -> int:
        """The bytes in use."""
        return sum(rectangle.values.nbytes for rectangle in self.rectangles)

    def product(self, rows: Array, weights: Array, places: Array, afresh: Afresh) -> Array:
        """weights · K[rows, points[places]]. What is missing is computed, and kept if it fits."""
        slots = self._slots_for(rows)
        total = np.zeros(len(self.points))
        depths = np.zeros(len(self.points), int)
        for kept in self.rectangles:
            here = kept.has(slots)
            total[kept.places] += sum_of_rows(kept.values, slots[here] - kept.start, weights[here])
            depths[kept.places] = kept.stop

        # The shallowest columns catch up with the next, and then go on with them. So each row's
        # point is fetched only once. The rectangles get wider, so none fits after one that did not.
        weights_by_slot = np.bincount(slots, weights, minlength=len(self.rows))
        end = slots.max(initial=ABSENT) + 1
        for start, stop in pairwise(np.union1d(depths[places].clip(max=end), [end]).tolist()):
            behind = places[depths[places] <= start]
            total[behind] += self._new_product(start, stop, weights_by_slot, behind, afresh)
        return total[places]

    def copy_known(self, rows: Array, columns: Array, into: Array) -> Array:
        """Copy the rows of K[rows, columns] that are kept in one piece, and say which those are."""
        slots = self.slot_of[rows]
        is_known = np.zeros(len(rows), bool)
        for kept in self.rectangles:
            kept_points = self.points[kept.places]
            positions = np.searchsorted(kept_points, columns)
            if np.array_equal(kept_points.take(positions, mode="clip"), columns):
                here = kept.has(slots)
                # Memory gives a strip quickly, and values are then picked from the CPU's cache.
                first, last = positions.min(), positions.max()
                strip = kept.values[slots[here] - kept.start, first : last + 1]
                into[here] = strip.take(positions - first, axis=1)
                is_known |= here
        return is_known

    def _slots_for(self, rows: Array) -> Array:
        new = rows[self.slot_of[rows] == ABSENT]
        # The slots are claimed first, so that Ctrl-C cannot leave two rows with the same one.
        self.rows = np.append(self.rows, new)
        self.slot_of[new] = np.arange(len(self.rows) - len(new), len(self.rows))
        return self.slot_of[rows]

    def _new_product(
        self, start: int, stop: int, weights: Array, places: Array, afresh: Afresh
    ) -> Array:
        """The product with the slots from `start` up to `stop`, of which the first are kept."""
        columns = self.points[places]
        empty = self._empty_rows(stop - start, len(places))
        kept = slice(start, start + len(empty))
        total = afresh(self.rows[kept], weights[kept], columns, keep_in=empty)
        # The rectangle is listed only now, so that Ctrl-C cannot leave it half written.
        if len(empty):
            self._add(Rectangle(kept.start, kept.stop, places, empty))
        others = kept.stop + np.flatnonzero(weights[kept.stop : stop])
        return np.asarray(total + afresh(self.rows[others], weights[others], columns))

    def _empty_rows(self, count: int, width: int) -> Array:
        """The next part of the buffer, for `count` rows or for as many as there is room for."""
        unused = self.buffer[self.used // self.buffer.itemsize :]
        room = min(len(unused), self.allowance.free // self.buffer.itemsize)
        count = min(count, room // width)
        return unused[: count * width].reshape(count, width)

    def _add(self, new: Rectangle) -> None:
        """List a rectangle, or lengthen the last. Without a pool there is thus only ever one."""
        if self.rectangles and np.array_equal(self.rectangles[-1].places, new.places):
            last = self.rectangles[-1]
            end = self.used // self.buffer.itemsize
            values = self.buffer[end - last.values.size : end + new.values.size]
            self.rectangles[-1] = last._replace(
                stop=new.stop, values=values.reshape(-1, len(new.places))
            )
        else:
            self.rectangles.append(new)
