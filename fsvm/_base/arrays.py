"""Small helpers for numpy arrays."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

EPSILON = float(np.finfo(np.float64).eps)
EPSILON_32 = float(np.finfo(np.float32).eps)

# This many rows place a column's centre well enough, and take microseconds to sort.
MEDIAN_SAMPLE = 64


def object_array(items: Iterable[object]) -> Array:
    """A flat array of the items. Unlike `np.array`, it leaves an item that is a list whole."""
    return np.fromiter(items, dtype=object)


def frozen(array: Array) -> Array:
    """A read-only view. The array itself keeps its flags, since it may be the caller's."""
    view = array.view()
    view.setflags(write=False)
    return view


def spans(count: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` positions, which cover `count` positions."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def rough_median(matrix: Array) -> Array:
    """Each column's median over some evenly spaced rows. Unlike a mean, it ignores outliers."""
    if not len(matrix):
        return np.zeros(matrix.shape[1:])
    stride = len(matrix) // MEDIAN_SAMPLE + 1
    sample = np.sort(matrix[::stride], axis=0)
    median: Array = sample[len(sample) // 2]
    return median
