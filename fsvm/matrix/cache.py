"""Keeping kernel values that are expensive to compute, within a bound on memory.

The solver returns to the same support vectors again and again, so their rows of the kernel matrix
are worth keeping. Each row is kept in a slot, which is a row of one array that is allocated once.
No row is ever evicted: the solver reads them all in every pass, so the oldest is as useful as any.
"""

import weakref

import numpy as np

from fsvm._base.arrays import Array

# This stands for the slot of a row that is not cached.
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


class RowCache:
    """Rows of a square matrix of `size` points, each cut down to the same `width` columns.

    To add rows, a caller writes their values into `empty_slots`, and then calls `register`.

    Attributes:
        store: The values, with a row for each slot.
        slot_of: The slot of each row of the matrix, or ABSENT.
        filled: The number of slots in use, which are the first ones.
    """

    def __init__(self, size: int, width: int, dtype: type, allowance: Allowance) -> None:
        self.allowance = allowance
        value_bytes = np.dtype(dtype).itemsize
        self.row_bytes = width * value_bytes
        # The caches of a matrix's other columns will need room for as many rows.
        capacity = min(size, allowance.for_caches // (size * value_bytes))
        self.store: Array = np.empty((capacity, width), dtype)
        self.slot_of = np.full(size, ABSENT, np.int32)
        self.filled = 0
        allowance.caches.add(self)

    @property
    def used(self) -> int:
        """The bytes in use. The system provides memory only once it is written."""
        return self.filled * self.row_bytes

    def empty_slots(self, count: int) -> Array:
        """The part of the store for the next `count` rows, or for as many as there is room for."""
        count = min(count, self.allowance.free // self.row_bytes)
        return self.store[self.filled : self.filled + count]

    def register(self, rows: Array) -> None:
        """Record that the next slots now hold these rows."""
        first = self.filled
        # The slots are claimed first, so that Ctrl-C cannot leave two rows with the same one.
        self.filled += len(rows)
        self.slot_of[rows] = np.arange(first, self.filled)
