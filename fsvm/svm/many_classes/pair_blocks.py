"""The index arithmetic with which many pairs of small classes read one kernel matrix.

A tiny problem spends nearly all its time in Python's overhead. So small_pairs.py solves many pairs
together in a *stack*, whose arrays have a row for each pair. At every *pivot*, or step of SMO, a
stack needs a row of each pair's own kernel matrix. This file makes that quick, in three steps.

1. The kernel matrix over all the classes may not fit in memory. So the classes are divided among
   *blocks*, such that each pair is in some block, and one block's matrix is computed at a time.

2. A block's matrix has the points of each class side by side. Each class is padded, by repeating
   its points, to a whole number of *segments* of one length. With segments of 2, and classes a, b
   and c of 2, 3 and 4 points, its rows and its columns are:

       index     0  1 | 2  3 | 4  5 | 6  7 | 8  9
       point    a0 a1 |b0 b1 |b2 b0 |c0 c1 |c2 c3

3. The problems of a stack must all have one size. So each has as many *slots* for either class as
   the stack's largest class has indices. A class's slots are consecutive indices from its first,
   even if they run on into the next class. The pair (a, c) has:

       index     0  1 | 2  3 | 6  7 | 8  9
       point    a0 a1 | -  - |c0 c1 |c2 c3

   The slots marked "-" are padding, whose coefficients the solver holds at zero. A row of this
   pair's matrix is then four whole segments of a row of the block's, and copying whole segments is
   much quicker than picking single values.
"""

from collections.abc import Callable, Iterator
from itertools import combinations
from math import ceil, isqrt
from typing import NamedTuple

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array
from fsvm.matrix.matrix import Matrix

# Longer segments are quicker to copy, but their padding may add at most a tenth to a block's rows.
MOST_PADDING = 1.1

BYTES_PER_VALUE = 8


class ClassBlock(NamedTuple):
    """Some classes whose kernel matrix is computed at once, and the pairs to solve with it.

    Attributes:
        classes: The classes' positions among the sorted labels, from the smallest to the largest
            class in size.
        pairs: A row for each pair, with the positions in `classes` of its smaller class and of its
            larger one. The rows are sorted by the larger, so that neighbours need little padding.
    """

    classes: Array
    pairs: Array


def class_blocks(class_sizes: Array, cache_mb: float) -> Iterator[ClassBlock]:
    """Blocks that between them have each pair of small classes exactly once.

    The classes are sorted by size, and cut into *tiers* that each fill about half a block. Every
    two tiers then make a block.
    """
    by_size = np.argsort(class_sizes, kind="stable")
    small_classes = by_size[class_sizes[by_size] <= costs.SMALL_CLASS]
    tiers = _tiers(class_sizes[small_classes], cache_mb)
    tier_count = max(tiers[-1] + 1, 2)
    for first, second in combinations(range(tier_count), 2):
        is_in_block = (tiers == first) | (tiers == second)
        block_tiers = tiers[is_in_block]
        larger, smaller = np.tril_indices(len(block_tiers), -1)
        spans_both_tiers = block_tiers[smaller] != block_tiers[larger]
        # A pair within one tier is in several blocks, and is left to the first of them.
        is_first_met = np.isin(block_tiers[smaller], _tiers_first_met(first, second))
        pairs = np.column_stack([smaller, larger])[spans_both_tiers | is_first_met]
        yield ClassBlock(small_classes[is_in_block], pairs)


def _tiers(sizes: Array, cache_mb: float) -> Array:
    """A tier for each of these classes, such that the tiers have about equally many rows."""
    rows_that_fit = isqrt(int(cache_mb * 1e6 / BYTES_PER_VALUE))
    block_rows = max(min(costs.STACK_ROWS, rows_that_fit), 1)
    total_rows = int(sizes.sum())
    wanted_tiers = max(ceil(2 * total_rows / block_rows), 2)
    last_rows = sizes.cumsum() - 1
    tiers = last_rows * wanted_tiers // total_rows
    # A class that is longer than a tier skips a number, so the tiers are numbered afresh.
    _, renumbered = np.unique(tiers, return_inverse=True)
    return renumbered


def _tiers_first_met(first: int, second: int) -> list[int]:
    """Those of this block's two tiers that no earlier block has.

    The blocks come in the order (0, 1), (0, 2), (0, 3)... So the first block brings both its tiers,
    and each later block (0, t) brings t. By the time of (1, 2), every tier has been met.
    """
    if first > 0:
        return []
    return [first, second] if second == 1 else [second]


class BlockMatrix(NamedTuple):
    """The kernel matrix over the padded classes of a block.

    Attributes:
        segments: The matrix, row after row, cut into segments. Each row here is one segment.
        rows: The training row at each index of the matrix.
        class_sizes: The number of points in each of the block's classes.
        padded_sizes: The number of indices that each class takes up.
    """

    segments: Array
    rows: Array
    class_sizes: Array
    padded_sizes: Array


def block_matrix(matrix: Matrix, rows_by_class: list[Array]) -> BlockMatrix:
    """Compute the matrix of the block whose classes have these training rows."""
    class_sizes = np.array([len(rows) for rows in rows_by_class])
    segment_length = _segment_length(class_sizes)
    padded_sizes = _rounded_up(class_sizes, segment_length)
    padded_classes = [
        np.resize(rows, size) for rows, size in zip(rows_by_class, padded_sizes, strict=True)
    ]
    rows = np.concatenate(padded_classes)
    segments = matrix.square(rows).reshape(-1, segment_length)
    return BlockMatrix(segments, rows, class_sizes, padded_sizes)


def _segment_length(class_sizes: Array) -> int:
    """The longest segment for which these classes need little padding."""
    lengths = np.arange(1, class_sizes.max() + 1)
    padded_totals = _rounded_up(class_sizes[:, None], lengths).sum(axis=0)
    return int(lengths[padded_totals <= MOST_PADDING * class_sizes.sum()][-1])


def _rounded_up(sizes: Array, multiple: Array | int) -> Array:
    return np.asarray((sizes + multiple - 1) // multiple * multiple)


class PairSlots(NamedTuple):
    """The slots of a stack. Each array has a row for each pair, and a column for each slot.

    Attributes:
        rows: The training row in each slot.
        is_real: Whether a slot holds a point of the pair, and is not padding.
        kernel_row: A function that takes some pairs' positions in the stack, and a slot for each.
            For each pair, it gives the kernel values between that slot and all the pair's slots.
    """

    rows: Array
    is_real: Array
    kernel_row: Callable[[Array, Array], Array]

    def spread(self, values: Array) -> Array:
        """Repeat each pair's two values, one for each class, across the slots of that class."""
        slots_per_class = self.rows.shape[1] // 2
        return np.repeat(values, slots_per_class, axis=1)


def pair_slots(block: BlockMatrix, pairs: Array) -> PairSlots:
    """Lay out one stack. Each row of `pairs` holds the positions of two classes in the block."""
    slots_per_class = int(block.padded_sizes[pairs].max())
    slots_per_pair = 2 * slots_per_class
    offsets = np.arange(slots_per_class)
    first_indices = block.padded_sizes.cumsum() - block.padded_sizes
    # No slot runs past the end of the block, because the larger classes come later in it.
    indices = (first_indices[pairs][:, :, None] + offsets).reshape(-1, slots_per_pair)
    is_real = (offsets < block.class_sizes[pairs][:, :, None]).reshape(-1, slots_per_pair)

    segments = block.segments
    segment_length = segments.shape[1]
    segments_per_row = len(block.rows) // segment_length
    # Each pair wants the same segments of every row of the block's matrix.
    wanted_segments = indices[:, ::segment_length] // segment_length

    def kernel_row(problems: Array, slots: Array) -> Array:
        # This runs twice in every pivot, and `take` is quicker than indexing.
        row_indices = indices.take(problems * slots_per_pair + slots)
        first_segments = row_indices * segments_per_row
        chosen = first_segments[:, None] + wanted_segments.take(problems, axis=0)
        return np.asarray(segments.take(chosen, axis=0).reshape(len(problems), -1))

    return PairSlots(block.rows[indices], is_real, kernel_row)
