"""Telling a wild target, such as a typing error, from a rare large one that a column explains.

Both are *far*: they lie so far beyond the other targets that they would decide the scale. An error
may fall on any row. But far targets that are real, such as the prices of bulk orders, go together:
their rows share a level of some column, or lie at one end of it, where there are few other rows.
"""

import numpy as np

from fsvm._base.arrays import Array
from fsvm.kernels.features.wild import tame_range
from fsvm.points.cells import as_floats, spells_numbers
from fsvm.points.conversions import columns_of, in_columns
from fsvm.points.forms import Points, has_fixed_columns, leaves_out_zeros

# One row alone cannot show that its target is no error.
FEWEST_ALIKE = 2
# A target is like no other if it is over this many times the size of the next.
MOST_ABOVE_THE_NEXT = 10


def are_far(targets: Array) -> Array:
    """For each target, whether it lies so far from the rest that it would decide the scale."""
    low, high = tame_range(targets)
    return np.asarray((targets < low) | (targets > high))


def are_wild(targets: Array, points: Points) -> Array:
    """For each target, whether it is far, and no column explains that."""
    is_far = are_far(targets)
    if is_far.sum() < FEWEST_ALIKE:
        return is_far
    points = in_columns(points)
    if leaves_out_zeros(points) or not has_fixed_columns(points):
        return is_far
    is_explained = np.zeros(len(targets), bool)
    for cells in columns_of(points).values():
        is_explained |= _set_apart_by(cells, is_far)
    # Such a row may have an error in it too, which then stands far beyond its fellows.
    if is_explained.any():
        sizes = np.abs(targets - np.median(targets))
        is_explained &= sizes <= MOST_ABOVE_THE_NEXT * np.sort(sizes[is_explained])[-2]
    # Among many errors, chance would put a few side by side in one column or another.
    return is_far & ~is_explained if 2 * is_explained.sum() >= is_far.sum() else is_far


def _set_apart_by(cells: Array, is_far: Array) -> Array:
    """The far rows that lie in a level of this column, or at an end, where most rows are far."""
    if not spells_numbers(cells):
        levels = np.array([str(cell) for cell in cells])
        return _in_far_levels(levels, is_far)
    values = as_floats(cells)
    return np.asarray(
        _in_far_levels(values, is_far)
        | _in_far_low_end(values, is_far)
        | _in_far_low_end(-values, is_far)
    )


def _in_far_levels(levels: Array, is_far: Array) -> Array:
    codes = np.unique(levels, return_inverse=True)[1]
    is_far_level = _is_mostly_far(np.bincount(codes, is_far), np.bincount(codes))
    return np.asarray(is_far & is_far_level[codes])


def _in_far_low_end(values: Array, is_far: Array) -> Array:
    # Each different value ends a run of rows, which are those that have that value or a lower one.
    codes = np.unique(values, return_inverse=True)[1]
    is_far_run = _is_mostly_far(np.bincount(codes, is_far).cumsum(), np.bincount(codes).cumsum())
    return np.asarray(is_far & (codes <= np.flatnonzero(is_far_run).max(initial=-1)))


def _is_mostly_far(far_counts: Array, counts: Array) -> Array:
    return np.asarray((far_counts >= FEWEST_ALIKE) & (far_counts > counts / 2))
