"""Kernel values in tiles, small enough for the CPU's cache and spread over threads.

`map_tiles` is the one loop over tiles. The rest of this file cuts a matrix into tiles for it: a
rectangle, the upper triangle of a symmetric matrix, or the strips of a weighted sum.

Tiles depend on the data alone, so no result depends on the number of cores.
"""

from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement, pairwise, product
from math import ceil
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, spans
from fsvm.kernels.evaluation.measure import Formula, Rows
from fsvm.kernels.evaluation.prepared import Prepared, block
from fsvm.matrix import threads

T = TypeVar("T")
R = TypeVar("R")

# A long computation calls its checkpoint between tiles. That may raise an exception to end it, as
# `Limits.require_time` does after a deadline.
Checkpoint: TypeAlias = Callable[[], None]

# A tile's width is a multiple of this, which is how many float32 values fill a cache line.
ALIGNMENT = 16

# A square matrix is cut into about this many bands, so that mirroring saves much of the work.
SQUARE_BANDS = 4

# A band of cheap values has at least this many rows, to repay the calls that compute its tiles.
LEAST_BAND_ROWS = 144

# A tile of slow values has at most this many rows and columns, and takes a small part of a second.
SLOW_TILE_SIDE = 32

# With tiles of this side, the float64 temporaries of several formulas fit in the CPU's cache.
TILE_SIDE = 176

# Each tile of a triangle gives two sums. To bound the memory, only this many tiles are computed
# before those are added up.
TILES_AT_ONCE = 1024

# Stored rows are copied out this many values at a time, which then stay in the CPU's cache.
COPIED_VALUES = 2**17


class Tile(NamedTuple):
    """A rectangle of a matrix. Its rows and columns are given as positions, and as points."""

    rows: slice
    columns: slice
    row_points: Rows
    column_points: Rows

    @property
    def cells(self) -> tuple[slice, slice]:
        """The index of this tile in a matrix, as in `K[tile.cells]`."""
        return self.rows, self.columns

    @property
    def is_on_diagonal(self) -> bool:
        return self.rows == self.columns

    def values_of(self, kernel: Formula) -> Array:
        """The kernel between the points of the rows and those of the columns."""
        return block(kernel, self.row_points, self.column_points)

    def write_with_mirror(self, matrix: Array, values: Array) -> None:
        """Put this tile's values into a symmetric matrix, on both sides of its diagonal."""
        matrix[self.rows, self.columns] = values
        if not self.is_on_diagonal:
            matrix[self.columns, self.rows] = values.T


def map_tiles(function: Callable[[T], R], tiles: Sequence[T], values: int, cost: float) -> list[R]:
    """The function of each tile, in threads if that pays. They hold this many values in all."""
    # If each value is a Python call, the GIL lets only one thread run.
    shared_work = 0 if cost >= costs.PYTHON_CALL else values * cost
    with threads.one_blas_thread(), np.errstate(all="ignore"):
        return threads.mapped(function, tiles, shared_work)


def never_stop() -> None:
    """The checkpoint of a computation that has no limit."""


# These functions cut a matrix into tiles.


def upper_tiles(points: Rows, bands: Sequence[slice]) -> list[Tile]:
    """The tiles on and above the diagonal, which suffice for a symmetric matrix."""
    cut = [(band, points[band]) for band in bands]
    return [
        Tile(rows, columns, left, right)
        for (rows, left), (columns, right) in combinations_with_replacement(cut, 2)
    ]


def round_up(amount: float, multiple: int) -> int:
    """The least multiple of `multiple` that is at least `amount`."""
    return multiple * ceil(amount / multiple)


def even_spans(start: int, stop: int, longest: int) -> list[slice]:
    """As few slices of about equal length as cover the range, with none longer than `longest`."""
    count = ceil((stop - start) / longest)
    edges = [start + round((stop - start) * number / count) for number in range(count)]
    return [slice(first, last) for first, last in pairwise([*edges, stop])]


def square_side(cost: float) -> int:
    """The height and width of the tiles of a large symmetric matrix.

    Cheap values are limited by memory, so their tiles must fit the CPU's cache. Expensive ones come
    from a long matrix product, which BLAS does better in large pieces.
    """
    return costs.CHEAP_SQUARE if cost < costs.LONG_PRODUCT else costs.TILE_ROWS


def column_tiles(rows: int, columns: int, cost: float) -> list[slice]:
    """Slices of about equal width, which cut a block of this shape into tiles.

    Unless the work is trivial, their number is even, so that two threads finish together.
    """
    count = 1
    if rows * columns * cost > costs.WORTH_TILING:
        # A tile is as wide as it can be while it still fits the CPU's cache.
        fewest_columns, most_columns = costs.TILE_COLUMNS
        height = min(rows, costs.TILE_ROWS)
        widest = min(max(costs.TILE_VALUES // height, fewest_columns), most_columns)
        count = round_up(columns / widest, multiple=2)
    width = round_up(columns / count, ALIGNMENT)
    return spans(columns, max(width, ALIGNMENT))


def _square_tile_size(count: int, cost: float) -> int:
    """The height and width of each tile in the square matrix of `count` points."""
    size = round_up(count / SQUARE_BANDS, ALIGNMENT)
    if cost > costs.DEAR:
        return min(size, SLOW_TILE_SIDE)
    return min(max(size, LEAST_BAND_ROWS), square_side(cost))


# These functions compute kernel values.


def kernel_block(kernel: Formula, left: Prepared, right: Prepared, cost: float) -> Array:
    """All of K[left, right], in float64."""
    values = np.empty((len(left), len(right)))

    def fill(cells: tuple[slice, slice]) -> None:
        rows, columns = cells
        values[rows, columns] = block(kernel, left[rows], right[columns])

    bands = spans(len(left), costs.TILE_ROWS)
    strips = column_tiles(len(left), len(right), cost)
    map_tiles(fill, list(product(bands, strips)), values.size, cost)
    return values


def kernel_square(
    kernel: Formula, side: Prepared, cost: float | None = None, checkpoint: Checkpoint = never_stop
) -> Array:
    """All of K[side, side], in float64, computing one triangle and mirroring it."""
    cost = costs.FLOAT64 * side.cost if cost is None else cost
    values = np.empty((len(side), len(side)))

    def fill(tile: Tile) -> None:
        checkpoint()
        tile.write_with_mirror(values, tile.values_of(kernel))

    bands = spans(len(side), _square_tile_size(len(side), cost))
    map_tiles(fill, upper_tiles(side, bands), values.size // 2, cost)
    return values


def map_upper_tiles(function: Callable[[Tile], T], side: Prepared, formulas: int = 1) -> list[T]:
    """The function of each upper tile, if it evaluates this many formulas on stored measures."""
    tiles = upper_tiles(side, spans(len(side), TILE_SIDE))
    return map_tiles(function, tiles, len(side) ** 2 * formulas, costs.FORMULA)


def in_strips(
    use: Callable[[int, slice, Array], None],
    kernel: Formula,
    bands: Sequence[Prepared],
    right: Prepared,
    cost: float,
    chosen: Array | None = None,
) -> None:
    """Call `use(band number, columns, values)` for each tile of K[bands, right[chosen]].

    One thread takes all the tiles of a strip of columns, from top to bottom. So `use` may add to
    totals for those columns, and no two threads will add to the same one.
    """

    def down_the_strip(columns: slice) -> None:
        # Copying the chosen points a strip at a time leaves them in the CPU's cache.
        column_points = right[columns if chosen is None else chosen[columns]]
        for number, row_points in enumerate(bands):
            use(number, columns, block(kernel, row_points, column_points))

    height = sum(map(len, bands))
    width = len(right) if chosen is None else len(chosen)
    if width == 1:
        # Planning strips and threads would take longer than the prediction of a single row.
        down_the_strip(slice(None))
    else:
        map_tiles(down_the_strip, column_tiles(height, width, cost), height * width, cost)


def weighted_sum(
    kernel: Formula,
    weights: Array,
    left: Prepared,
    right: Prepared,
    cost: float,
    chosen: Array | None = None,
    keep_in: Array | None = None,
) -> Array:
    """weights · K[left, right], without ever holding K[left, right].

    If `chosen` is given, only those points of `right` count. If `keep_in` is given, the values are
    written to it.
    """
    total = np.zeros(len(right) if chosen is None else len(chosen))
    bands = even_spans(0, len(left), costs.TILE_ROWS)

    def add(number: int, columns: slice, values: Array) -> None:
        rows = bands[number]
        total[columns] += weights[rows] @ values
        if keep_in is not None:
            keep_in[rows, columns] = values

    in_strips(add, kernel, [left[rows] for rows in bands], right, cost, chosen)
    return total


def symmetric_sum(kernel: Formula, weights: Array, side: Prepared, cost: float) -> Array:
    """weights · K[side, side], from the tiles on and above the diagonal alone."""

    def sums_of(tile: Tile) -> tuple[Array, Array | float]:
        """What a tile adds to the totals of its columns, and its mirror image to the others."""
        values = tile.values_of(kernel)
        mirrored = 0.0 if tile.is_on_diagonal else values @ weights[tile.columns]
        return weights[tile.rows] @ values, mirrored

    size = square_side(cost)
    tiles = upper_tiles(side, even_spans(0, len(side), size))
    total = np.zeros(len(side))
    for span in spans(len(tiles), TILES_AT_ONCE):
        few = tiles[span]
        sums = map_tiles(sums_of, few, len(few) * size**2, cost)
        for tile, (own, mirrored) in zip(few, sums, strict=True):
            total[tile.columns] += own
            total[tile.rows] += mirrored
    return total


def sum_of_rows(values: Array, rows: Array, weights: Array) -> Array:
    """weights · values[rows] in float64, for values that are in memory. No row comes twice."""
    height, width = values.shape
    total = np.zeros(width)
    if len(rows) > costs.WORTH_A_COPY * height:
        # Giving the other rows a factor of zero is quicker than copying so many rows out.
        all_weights = np.zeros(height, values.dtype)
        all_weights[rows] = weights
        bands = even_spans(0, height, costs.TILE_ROWS)
        work = values.size * costs.CACHED
        return sum(
            threads.mapped(lambda band: all_weights[band] @ values[band], bands, work), total
        )
    weights = weights.astype(values.dtype)
    for few in spans(len(rows), COPIED_VALUES // width + 1):
        total += weights[few] @ values[rows[few]]
    return total
