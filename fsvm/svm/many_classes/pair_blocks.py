"""How many pairs of small classes read their kernel values from one matrix.

The kernel matrix over all the classes may not fit in memory. So the classes are divided among
*blocks*, such that each pair is in some block, and one block's matrix is computed at a time.

That matrix has the points of each class side by side, with the smaller classes first. Each class is
padded, by repeating its points, to a whole number of *segments* of one length. The problems of a
batch must all have one size, so each gives either class as many *slots* as the batch's largest
class takes up, even if they run on into the next class. With segments of 2, and classes a, b and c
of 2, 3 and 4 points:

    the block        a0 a1 | b0 b1 | b2 b0 | c0 c1 | c2 c3
    the pair (a, c)  a0 a1 | -  -  |       | c0 c1 | c2 c3

The slots marked "-" are padding, whose weights the solver holds at zero. A row of a pair's matrix
is then some whole segments of a row of the block's, which are much quicker to copy than values.
"""

from functools import partial
from itertools import combinations
from math import ceil, isqrt

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array
from fsvm.matrix.matrix import VALUE_BYTES, Matrix
from fsvm.solver.batched_steps import KernelRows

# Longer segments are quicker to copy, but their padding may add at most a tenth to a block's rows.
MOST_PADDING = 1.1
# Each value of a block is held in float64, and again in float32.
BYTES_HELD = 1.5 * VALUE_BYTES


def class_blocks(class_sizes: Array, cache_mb: float) -> list[Array]:
    """Blocks of the small classes' codes, such that each pair of them is in at least one.

    The classes are sorted by size, and cut into *tiers* that each fill about half a block. Every
    two tiers then make a block.
    """
    by_size = np.argsort(class_sizes, kind="stable")
    small_classes = by_size[class_sizes[by_size] <= costs.SMALL_CLASS]
    rows_that_fit = max(isqrt(int(cache_mb * 1e6 / BYTES_HELD)), 1)
    block_rows = min(costs.BATCH_ROWS, rows_that_fit)
    ends = class_sizes[small_classes].cumsum()
    tier_count = ceil(2 * ends[-1] / block_rows)
    tiers = (ends - 1) * tier_count // ends[-1]
    blocks = [small_classes[np.isin(tiers, two)] for two in combinations(np.unique(tiers), 2)]
    return blocks or [small_classes]


class BlockMatrix:
    """The kernel matrix over the padded classes of a block, whose training rows are given."""

    def __init__(self, matrix: Matrix, rows_by_class: list[Array]) -> None:
        self._sizes = np.array([len(rows) for rows in rows_by_class])
        length = _segment_length(self._sizes)
        self._padded_sizes = _rounded_up(self._sizes, length)
        self._rows = np.concatenate(list(map(np.resize, rows_by_class, self._padded_sizes)))
        self._segments = matrix.square(self._rows).reshape(-1, length)
        # Values that are too large for float32 are never read from this copy.
        with np.errstate(over="ignore"):
            self._rounded = self._segments.astype(np.float32)

    def slots(self, pairs: Array) -> tuple[Array, Array, KernelRows, KernelRows]:
        """Lay out one batch. Each row of `pairs` holds the positions of two classes in the block.

        Gives the training row in each slot, whether it is a point of the pair and not padding, and
        the functions that give rows of the pairs' own matrices, in float64 and in float32.
        """
        offsets = np.arange(self._padded_sizes[pairs].max())
        width = 2 * len(offsets)
        first_indices = self._padded_sizes.cumsum() - self._padded_sizes
        # No slot runs past the end of the block, because the larger classes come later in it.
        indices = (first_indices[pairs][:, :, None] + offsets).reshape(-1, width)
        is_real = (offsets < self._sizes[pairs][:, :, None]).reshape(-1, width)

        length = self._segments.shape[1]
        first_segments = indices * (len(self._rows) // length)
        # Each pair wants the same segments of every row of the block's matrix.
        wanted_segments = indices[:, ::length] // length

        def rows_from(segments: Array, numbers: Array, slots: Array) -> Array:
            # This runs twice in every pivot, and `take` is quicker than indexing.
            chosen = wanted_segments.take(numbers, axis=0)
            chosen += first_segments.take(numbers * width + slots)[:, None]
            return np.asarray(segments.take(chosen, axis=0).reshape(-1, width))

        exact, rounded = partial(rows_from, self._segments), partial(rows_from, self._rounded)
        return self._rows[indices], is_real, exact, rounded


def _segment_length(class_sizes: Array) -> int:
    """The longest segment for which these classes need little padding."""
    lengths = np.arange(1, class_sizes.max() + 1)
    padded_totals = _rounded_up(class_sizes[:, None], lengths).sum(axis=0)
    return int(lengths[padded_totals <= MOST_PADDING * class_sizes.sum()][-1])


def _rounded_up(sizes: Array, multiple: Array | int) -> Array:
    return np.asarray((sizes + multiple - 1) // multiple * multiple)
