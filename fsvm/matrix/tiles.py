"""Kernel values in tiles, small enough for the CPU's cache and spread over threads."""

from typing import Any

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, spans
from fsvm.kernels.evaluation.prepared import Prepared, block
from fsvm.kernels.kernel import Kernel
from fsvm.matrix.threads import run


def column_tiles(rows: int, columns: int, cost: float) -> list[slice]:
    """Even slices of the columns. Their number is even too, unless the work is trivial."""
    height = max(min(rows, costs.TILE_ROWS), 1)
    values = costs.TILE_VALUES * (2 if cost > costs.WIDE_TILES_FROM else 1)
    most = min(max(values // height, costs.TILE_COLUMNS[0]), costs.TILE_COLUMNS[1])
    count = 2 * -(-columns // (2 * most)) if rows * columns * cost > costs.WORTH_TILING else 1
    return spans(columns, max(16 * -(-columns // (16 * count)), 16))


def over_tiles(task: Any, tiles: list[Any], values: int, cost: float) -> None:
    """Run `task` on the tiles, in threads unless each value is a Python call."""
    run(task, tiles, 0 if cost >= costs.PYTHON_CALL else values * cost)


def filled(kernel: Kernel, left: Prepared, right: Prepared, cost: float) -> Array:
    """All of K[left, right], in float64."""
    values = np.empty((len(left), len(right)))
    across = column_tiles(len(left), len(right), cost)
    tiles = [(rows, columns) for rows in spans(len(left), costs.TILE_ROWS) for columns in across]

    def fill(tile: tuple[slice, slice]) -> None:
        values[tile] = block(kernel, left[tile[0]], right[tile[1]])

    over_tiles(fill, tiles, values.size, cost)
    return values


def filled_square(kernel: Kernel, side: Prepared, cost: float) -> Array:
    """All of K[side, side], in float64, computing one triangle and mirroring it."""
    values = np.empty((len(side), len(side)))
    height = min(costs.TILE_ROWS, max(16 * -(-len(side) // 64), 144))
    is_dear = costs.DEAR < cost < costs.PYTHON_CALL
    bands = spans(len(side), min(height, max(len(side) // 8, 16)) if is_dear else height)

    def fill(tile: tuple[slice, slice]) -> None:
        rows, columns = tile
        values[rows, columns] = part = block(kernel, side[rows], side[columns])
        if rows != columns:
            values[columns, rows] = part.T

    tiles = [(rows, columns) for at, rows in enumerate(bands) for columns in bands[at:]]
    over_tiles(fill, tiles, values.size // 2, cost)
    return values


def weighted_sum(
    kernel: Kernel, weights: Array, left: Prepared, right: Prepared, cost: float
) -> Array:
    """weights · K[left, right], without ever holding K[left, right]."""
    total = np.zeros(len(right))
    bands = [(weights[rows], left[rows]) for rows in spans(len(left), costs.TILE_ROWS)]

    def add(columns: slice) -> None:
        tile = right[columns]
        for part, band in bands:
            total[columns] += part @ block(kernel, band, tile)

    over_tiles(add, column_tiles(len(left), len(right), cost), len(left) * len(right), cost)
    return total
