"""Wild cells: rare values so far from the rest that they would decide a column's scale."""

import numpy as np

from fsvm._base.arrays import Array

# At each end of a column, one value in this many may be wild, and always at least one.
ROWS_PER_WILD_CELL = 100
# A value is wild if it lies beyond the other values by this many times their range. Prices and
# counts have long tails, which seldom reach so far.
REACH = 5
# Fewer values than this cannot show which of them is out of place.
FEWEST_VALUES = 10


def tame_range(values: Array) -> tuple[float, float]:
    """The lowest and the highest value that is not wild. An end with no wild cell is infinite."""
    ordered = np.sort(values[np.isfinite(values)])
    if len(ordered) < FEWEST_VALUES or ordered[0] == ordered[-1]:
        return -np.inf, np.inf
    suspects = 1 + len(ordered) // ROWS_PER_WILD_CELL
    low = ordered[suspects]
    high = ordered[-suspects - 1]
    width = high - low
    if width == 0:
        # Nearly all the values are equal, as in a count of rare events. The others set the scale.
        width = np.quantile(np.abs(ordered[ordered != low] - low), 0.5, method="lower")
    tame = ordered[(ordered >= low - REACH * width) & (ordered <= high + REACH * width)]
    lowest = float(tame[0]) if tame[0] > ordered[0] else -np.inf
    highest = float(tame[-1]) if tame[-1] < ordered[-1] else np.inf
    return lowest, highest
