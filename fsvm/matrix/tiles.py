"""Kernel values in tiles, small enough for the CPU's cache and spread over threads.

A *tile* is a rectangle of the kernel matrix, and a *band* is a run of consecutive rows. The points
come `Prepared`, with all that the kernel needs of each. `cost` is always the nanoseconds that one
value takes. A *side* is such a set of points, which gives the rows or the columns of a block.

Tiles depend on the data alone, so no result depends on the number of cores.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from math import ceil
from typing import TypeVar

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, spans
from fsvm.kernels.evaluation.prepared import Prepared, block
from fsvm.kernels.kernel import Kernel
from fsvm.matrix import threads

T = TypeVar("T")

# A tile's width is a multiple of this, which is how many float32 values fill a cache line.
ALIGNMENT = 16

# A square matrix is cut into about this many bands, so that mirroring saves much of the work.
SQUARE_BANDS = 4

# A band of cheap values has at least this many rows, to repay the calls that compute its tiles.
LEAST_BAND_ROWS = 144

# A square matrix of expensive values is cut into this many bands, so that every core has tiles.
EXPENSIVE_BANDS = 8

# Each band of a triangle gives a sum as long as the side. To bound the memory, only this many are
# computed before they are added up.
SUMS_AT_ONCE = 32

# Stored rows are copied out this many values at a time, which then stay in the CPU's cache.
COPIED_VALUES = 2**17


def round_up(amount: float, multiple: int) -> int:
    """The least multiple of `multiple` that is at least `amount`."""
    return multiple * ceil(amount / multiple)


def even_spans(start: int, stop: int, longest: int) -> list[slice]:
    """As few slices of about equal length as cover the range, with none longer than `longest`."""
    count = ceil((stop - start) / longest)
    edges = np.linspace(start, stop, count + 1).round().astype(int).tolist()
    return [slice(first, last) for first, last in pairwise(edges)]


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
        count = round_up(columns / _widest_tile(rows), multiple=2)
    width = round_up(columns / count, ALIGNMENT)
    return spans(columns, max(width, ALIGNMENT))


def _widest_tile(rows: int) -> int:
    """The most columns with which a tile of a block this tall still fits the CPU's cache."""
    height = max(min(rows, costs.TILE_ROWS), 1)
    fewest_columns, most_columns = costs.TILE_COLUMNS
    return min(max(costs.TILE_VALUES // height, fewest_columns), most_columns)


def parallel_work(values: int, cost: float) -> float:
    """The nanoseconds of work that threads could share.

    A kernel that calls Python for each value gives none, since the GIL lets only one thread run.
    """
    return 0 if cost >= costs.PYTHON_CALL else values * cost


def over_tiles(task: Callable[[T], None], tiles: Sequence[T], values: int, cost: float) -> None:
    """Run `task` on the tiles, which hold this many values in all, in threads if that pays."""
    threads.run(task, tiles, parallel_work(values, cost))


def kernel_block(kernel: Kernel, left: Prepared, right: Prepared, cost: float) -> Array:
    """All of K[left, right], in float64."""
    values = np.empty((len(left), len(right)))

    def fill(tile: tuple[slice, slice]) -> None:
        rows, columns = tile
        values[rows, columns] = block(kernel, left[rows], right[columns])

    bands = spans(len(left), costs.TILE_ROWS)
    column_spans = column_tiles(len(left), len(right), cost)
    tiles = [(rows, columns) for rows in bands for columns in column_spans]
    over_tiles(fill, tiles, values.size, cost)
    return values


def kernel_square(kernel: Kernel, side: Prepared, cost: float) -> Array:
    """All of K[side, side], in float64, computing one triangle and mirroring it."""
    values = np.empty((len(side), len(side)))

    def fill(tile: tuple[slice, slice]) -> None:
        rows, columns = tile
        tile_values = block(kernel, side[rows], side[columns])
        values[rows, columns] = tile_values
        if rows != columns:
            values[columns, rows] = tile_values.T

    bands = spans(len(side), _square_tile_size(len(side), cost))
    upper_tiles = [(rows, columns) for at, rows in enumerate(bands) for columns in bands[at:]]
    over_tiles(fill, upper_tiles, values.size // 2, cost)
    return values


def _square_tile_size(count: int, cost: float) -> int:
    """The height and width of each tile in the square matrix of `count` points."""
    size = round_up(count / SQUARE_BANDS, ALIGNMENT)
    size = min(max(size, LEAST_BAND_ROWS), costs.TILE_ROWS)
    if costs.DEAR < cost < costs.PYTHON_CALL:
        return min(size, max(count // EXPENSIVE_BANDS, ALIGNMENT))
    return size


def weighted_sum(
    kernel: Kernel,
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
    width = len(right) if chosen is None else len(chosen)
    total = np.zeros(width)
    bands = [(rows, left[rows]) for rows in even_spans(0, len(left), costs.TILE_ROWS)]

    # Each thread has columns of its own, so no two of them add to the same entry of the total.
    def add(columns: slice) -> None:
        # Copying the chosen points a tile at a time leaves them in the CPU's cache.
        column_points = right[columns if chosen is None else chosen[columns]]
        for rows, row_points in bands:
            values = block(kernel, row_points, column_points)
            total[columns] += weights[rows] @ values
            if keep_in is not None:
                keep_in[rows, columns] = values

    over_tiles(add, column_tiles(len(left), width, cost), len(left) * width, cost)
    return total


def symmetric_sum(kernel: Kernel, weights: Array, side: Prepared, cost: float) -> Array:
    """weights · K[side, side], from the tiles on and below the diagonal alone."""
    bands = even_spans(0, len(side), square_side(cost))

    def sum_for(position: int) -> Array:
        """What the tiles in one band of rows add to the total, with their mirror images."""
        rows = bands[position]
        total = np.zeros(len(side))
        for columns in bands[: position + 1]:
            values = block(kernel, side[rows], side[columns])
            total[columns] += weights[rows] @ values
            if columns != rows:
                total[rows] += values @ weights[columns]
        return total

    # The longest bands go first, so that the threads finish together.
    longest_first = range(len(bands))[::-1]
    work = parallel_work(len(side) ** 2 // 2, cost)
    total = np.zeros(len(side))
    for few in spans(len(bands), SUMS_AT_ONCE):
        total = sum(threads.mapped(sum_for, longest_first[few], work), total)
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
