"""Cutting the square matrix over a sample into tiles, and working on those in threads.

A `Prepared` is a set of points in the form in which `block` evaluates a kernel on them.
"""

from collections.abc import Callable
from itertools import combinations_with_replacement
from typing import NamedTuple, TypeVar

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, spans
from fsvm.kernels.evaluation.measure import Formula
from fsvm.kernels.evaluation.prepared import Prepared, block
from fsvm.matrix import threads

T = TypeVar("T")

# With tiles of this side, a formula's float64 temporaries fit in the processor's cache.
TILE_SIDE = 176


class Tile(NamedTuple):
    """A block of the matrix. Its rows and columns are given as positions, and as points."""

    rows: slice
    columns: slice
    row_points: Prepared
    column_points: Prepared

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


def map_upper_tiles(function: Callable[[Tile], T], side: Prepared, formulas: int = 1) -> list[T]:
    """The function of each tile on and above the diagonal, which suffice for a symmetric matrix.

    `side` holds the points, which are those of both the rows and the columns. `formulas` is how
    many kernels the function evaluates on a tile, which decides whether threads would pay.
    """
    bands = [(span, side[span]) for span in spans(len(side), TILE_SIDE)]
    tiles = [
        Tile(rows, columns, left, right)
        for (rows, left), (columns, right) in combinations_with_replacement(bands, 2)
    ]
    nanoseconds = len(side) ** 2 * formulas * costs.FORMULA
    with np.errstate(all="ignore"):
        return threads.mapped(function, tiles, nanoseconds)
