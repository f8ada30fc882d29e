"""A bounded cache of kernel rows.

The solver returns to the same few points again and again, so their rows of the kernel matrix are
worth keeping. Each row is kept in a *slot*, which is a row of one array that is allocated once.
"""

import weakref

import numpy as np

from fsvm._base.arrays import Array

# This stands for the slot of a row that is not cached, and for the row of a slot that is empty.
ABSENT = -1

# A new cache takes only this share of the free memory, and leaves the rest to those of subproblems.
SHARE_OF_FREE_MEMORY = 7 / 8


class Allowance:
    """The memory, in bytes, that all the caches of one fit or search share."""

    def __init__(self, megabytes: float) -> None:
        self.total = int(megabytes * 1e6)
        # The references are weak, so a cache's memory is free again once its matrix is dropped.
        self.caches: weakref.WeakSet[RowCache] = weakref.WeakSet()

    def __reduce__(self) -> tuple[type, tuple[float]]:
        """Weak references cannot be pickled, so a copy begins with no caches."""
        return Allowance, (self.total / 1e6,)

    @property
    def free(self) -> int:
        """The bytes that no living cache has filled, from which a new cache takes its share."""
        return max(self.total - sum(cache.used for cache in self.caches), 0)


class RowCache:
    """Rows of a square matrix. When it is full, the least recently used make way.

    A caller first calls `find`. To add rows, it then calls `vacate`, writes their values into those
    slots of `store`, and calls `register`.

    Attributes:
        store: The values, with a row for each slot.
        slot_of: The slot of each row of the matrix, or ABSENT.
        owner: The row of the matrix that each slot holds, or ABSENT.
        uses: How often each row of the matrix has been asked for, cached or not.
        clock: The number of calls of `find` so far.
        last_use: The reading of that clock when each slot was last used.
        filled: The number of slots that have ever been written.
    """

    def __init__(self, size: int, dtype: type, allowance: Allowance) -> None:
        self.row_bytes = size * np.dtype(dtype).itemsize
        capacity = min(size, int(allowance.free * SHARE_OF_FREE_MEMORY) // self.row_bytes)
        self.store: Array = np.empty((capacity, size), dtype)
        self.slot_of = np.full(size, ABSENT)
        self.owner = np.full(capacity, ABSENT)
        self.uses = np.zeros(size, int)
        self.clock = 0
        self.last_use = np.zeros(capacity, int)
        self.filled = 0
        allowance.caches.add(self)

    @property
    def used(self) -> int:
        """The bytes in use. The system provides memory only once it is written."""
        return self.filled * self.row_bytes

    def find(self, rows: Array) -> Array:
        """Each row's slot in the store, or ABSENT. This counts as a use of the rows."""
        self.clock += 1
        self.uses[rows] += 1
        slots = self.slot_of[rows]
        self.last_use[slots[slots != ABSENT]] = self.clock
        return slots

    def vacate(self, count: int) -> Array:
        """Up to `count` empty slots. No row of the last `find` is evicted, for it is in use."""
        oldest = np.argsort(self.last_use, kind="stable")[:count]
        slots = oldest[self.last_use[oldest] < self.clock]
        evicted_rows = self.owner[slots]
        self.slot_of[evicted_rows[evicted_rows != ABSENT]] = ABSENT
        self.owner[slots] = ABSENT
        return slots

    def register(self, rows: Array, slots: Array) -> None:
        """Record that these slots now hold these rows."""
        self.slot_of[rows] = slots
        self.owner[slots] = rows
        self.last_use[slots] = self.clock
        # Unused slots are handed out in order, so all those below the highest have been written.
        self.filled = max(self.filled, int(slots.max(initial=ABSENT)) + 1)
