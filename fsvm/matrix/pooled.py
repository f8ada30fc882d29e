"""The kernel matrix of a pool: a few thousand points of a larger matrix, its *members*.

Point i of a pool is point `members[i]` of the whole, and those are in increasing order. A pool
begins empty, and `change_members` may give it up to `capacity` points.

Its values are usually held in memory. The solver's pool changes about ten times in a fit, and then
only the newcomers' values are computed. Such a matrix is a cache, so it changes in place. A copy
would take longer, and would need memory for two pools at once.

Where there is no memory to spare, or it would save little, the values are computed when needed.
"""

from math import isqrt
from typing import TypeAlias

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, spans
from fsvm.matrix import tiles
from fsvm.matrix.matrix import PICKING_SLOWDOWN, Matrix

# Values are moved this many rows at a time, which then stay in the CPU's cache.
MOVED_ROWS = 64
# A block is picked from rows that hold this many values at a time, for the same reason.
PICKED_FROM_VALUES = 2**16


class Recomputed(Matrix):
    """A pool that keeps only its points, side by side."""

    def __init__(self, whole: Matrix, capacity: int) -> None:
        self.whole = whole
        self.capacity = capacity
        self.change_members(np.arange(0))

    def change_members(self, members: Array) -> None:
        self.members = members
        self.part = self.whole.uncached_subset(members)
        self.diagonal = self.part.diagonal

    def block(self, rows: Array, columns: Array) -> Array:
        return self.part.tile(rows, columns).astype(float)

    def product(self, rows: Array, weights: Array, columns: Array | None = None) -> Array:
        return self.part.product(rows, weights, columns)


class Held(Matrix):
    """A pool whose values are all in memory.

    Attributes:
        buffer: Room for the largest pool. The system provides memory only once it is written.
        values: The first part of that buffer, as a square. Its top left corner is in use.
        slots: The slot of each member.
    """

    def __init__(self, whole: Matrix, capacity: int) -> None:
        self.whole = whole
        self.capacity = capacity
        self.buffer: Array = np.empty(capacity**2, whole.dtype)
        self.values: Array = np.empty((0, 0), whole.dtype)
        self._set_members(by_slot=np.arange(0))

    def _set_members(self, by_slot: Array) -> None:
        self.slots = np.argsort(by_slot)
        self.members = by_slot[self.slots]
        self.diagonal = self.whole.diagonal[self.members]

    def block(self, rows: Array, columns: Array) -> Array:
        """K[rows, columns]. A few cheap values are computed sooner than they are fetched."""
        is_few = PICKING_SLOWDOWN * len(columns) <= len(self)
        if is_few and self.whole.cost < costs.SCATTERED:
            return self.whole.tile(self.members[rows], self.members[columns]).astype(float)
        row_slots = self.slots[rows]
        column_slots = self.slots[columns]
        values = np.empty((len(rows), len(columns)))
        # Memory gives whole rows quickly, and values are then picked from the CPU's cache.
        for few in spans(len(rows), PICKED_FROM_VALUES // len(self) + 1):
            whole_rows = self.values[row_slots[few], : len(self)]
            values[few] = whole_rows.take(column_slots, axis=1)
        return values

    def product(self, rows: Array, weights: Array, columns: Array | None = None) -> Array:
        in_use = self.values[: len(self), : len(self)]
        total = tiles.sum_of_rows(in_use, self.slots[rows], weights)
        return total[self.slots if columns is None else self.slots[columns]]

    def change_members(self, members: Array) -> None:
        staying = self._drop_all_but(members)
        if len(members) > len(self.values):
            self._widen(len(members), in_use=len(staying))
        by_slot = np.append(staying, np.setdiff1d(members, staying, assume_unique=True))
        self._compute_newcomers(by_slot, known=len(staying))
        self._set_members(by_slot)

    def _drop_all_but(self, members: Array) -> Array:
        """Give the first slots to the points that stay, and return those points in that order.

        Most keep their slots. The last ones move to the slots of those that leave.
        """
        by_slot = self.members[np.argsort(self.slots)]
        stays = np.isin(by_slot, members)
        count = int(np.count_nonzero(stays))
        vacated = np.flatnonzero(~stays[:count])
        moving = count + np.flatnonzero(stays[count:])
        for few in spans(len(moving), MOVED_ROWS):
            self.values[vacated[few], : len(self)] = self.values[moving[few], : len(self)]

        def move_columns(band: slice) -> None:
            self.values[band, vacated] = self.values[band, moving]

        bands = spans(count, MOVED_ROWS)
        tiles.map_tiles(move_columns, bands, count * len(moving), costs.SCATTERED)
        by_slot[vacated] = by_slot[moving]
        return by_slot[:count]

    def _widen(self, size: int, in_use: int) -> None:
        """Lay the values out as a larger square, in the same buffer."""
        wider = self.buffer[: size**2].reshape(size, size)
        # Each row moves further into the buffer, so the last must move first.
        for band in reversed(tiles.even_spans(0, in_use, MOVED_ROWS)):
            wider[band, :in_use] = self.values[band, :in_use]
        self.values = wider

    def _compute_newcomers(self, by_slot: Array, known: int) -> None:
        """Fill in the rows and columns of all but the first `known` slots.

        Only the tiles on and above the diagonal are computed. The others are their mirror images.
        """
        side = tiles.square_side(self.whole.cost)
        bands = tiles.even_spans(0, known, side) + tiles.even_spans(known, len(by_slot), side)
        new = [tile for tile in tiles.upper_tiles(by_slot, bands) if tile.columns.start >= known]

        def fill(tile: tiles.Tile) -> None:
            values = self.whole.tile(tile.row_points, tile.column_points)
            tile.write_with_mirror(self.values, values)

        value_count = (len(by_slot) ** 2 - known**2) // 2
        tiles.map_tiles(fill, new, value_count, self.whole.cost)


PoolMatrix: TypeAlias = Held | Recomputed


def pool_matrix(whole: Matrix) -> PoolMatrix:
    """An empty pool of the kind that suits the cost of the values, and the memory for them."""
    largest = min(len(whole), costs.LARGEST_POOL)
    that_fit = isqrt(whole.pool_bytes // np.dtype(whole.dtype).itemsize)
    if that_fit < costs.SMALLEST_HELD_POOL:
        return Recomputed(whole, capacity=largest)
    return Held(whole, capacity=min(that_fit, largest))
