"""A square kernel matrix whose computation can be given up part of the way through.

A *checkpoint* is a function that a long computation calls between its steps. It raises an exception
to end the computation, as `Limits.require_time` does after a deadline.

A *tile* is a rectangle of the matrix. `Prepared` points hold all that the kernel needs of each.
"""

from collections.abc import Callable
from itertools import combinations_with_replacement
from typing import TypeAlias

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, spans
from fsvm.kernels.evaluation.prepared import Prepared, block
from fsvm.kernels.kernel import Kernel
from fsvm.matrix import tiles

Checkpoint: TypeAlias = Callable[[], None]

# A tile of slow values has this many rows and columns, and takes a small part of a second.
SLOW_TILE_SIDE = 32


def never_stop() -> None:
    """The checkpoint of a computation that has no limit."""


def stoppable_square(kernel: Kernel, side: Prepared, checkpoint: Checkpoint) -> Array:
    """All of K[side, side], in float64. Slow values have a checkpoint before each tile."""
    cost = costs.FLOAT64 * side.cost
    if cost <= costs.DEAR:
        checkpoint()
        return tiles.kernel_square(kernel, side, cost)
    values = np.empty((len(side), len(side)))

    def fill(tile: tuple[slice, slice]) -> None:
        checkpoint()
        rows, columns = tile
        tile_values = block(kernel, side[rows], side[columns])
        values[rows, columns] = tile_values
        if rows != columns:
            values[columns, rows] = tile_values.T

    upper_tiles = list(combinations_with_replacement(spans(len(side), SLOW_TILE_SIDE), 2))
    tiles.over_tiles(fill, upper_tiles, values.size // 2, cost)
    return values
