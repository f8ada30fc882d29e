"""Kernel values in tiles, small enough for the CPU's cache and spread over threads.

A *tile* is a rectangle of the kernel matrix, and a *band* is a run of consecutive rows. The points
come `Prepared`, with all that the kernel needs of each. `cost` is always the nanoseconds that one
value takes. A *side* is such a set of points, which gives the rows or the columns of a block.

Tiles depend on the data alone, so no result depends on the number of cores.
"""

from collections.abc import Callable, Sequence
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


def round_up(amount: float, multiple: int) -> int:
    """The least multiple of `multiple` that is at least `amount`."""
    return multiple * ceil(amount / multiple)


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
    kernel: Kernel, weights: Array, left: Prepared, right: Prepared, cost: float
) -> Array:
    """weights · K[left, right], without ever holding K[left, right]."""
    total = np.zeros(len(right))
    bands = [(weights[rows], left[rows]) for rows in spans(len(left), costs.TILE_ROWS)]

    # Each thread has columns of its own, so no two of them add to the same entry of the total.
    def add(columns: slice) -> None:
        column_points = right[columns]
        for band_weights, band_points in bands:
            total[columns] += band_weights @ block(kernel, band_points, column_points)

    column_spans = column_tiles(len(left), len(right), cost)
    over_tiles(add, column_spans, len(left) * len(right), cost)
    return total
