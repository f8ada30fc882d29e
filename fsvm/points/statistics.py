"""Weighted medians, means and deviations of columns, and rescaling by them. Gaps are left out.

`entries.values` is a matrix if `entries.rows` is None. Otherwise the points are sparse, and it is
flat: `entries.rows` and `entries.places` then give the row and the column of each value.
"""

import numpy as np

from fsvm._base.arrays import EPSILON, Array
from fsvm._base.matrices import Sparse, is_sparse
from fsvm.points.forms import Bags, Points
from fsvm.points.layouts import Entries, Layout

# Sums of weights that agree to this relative precision count as equal.
WEIGHT_ROUNDING = 1e-12
# A column this many deviations from 0 has hardly a zero to keep, and loses digits if not centred.
FAR_FROM_ZERO = 1e3


def weighted_median(values: Array, weights: Array) -> float:
    """What the median would be if each value came `weight` times; NaN if none is known."""
    is_known = np.isfinite(values) & (weights > 0)
    if not is_known.any():
        return np.nan
    order = np.argsort(values[is_known])
    ordered = values[is_known][order]
    totals = np.cumsum(weights[is_known][order])
    half = totals[-1] / 2
    # These two differ only if exactly half of the weight lies on each side of a split.
    lower = ordered[np.searchsorted(totals, half * (1 - WEIGHT_ROUNDING))]
    upper = ordered[np.searchsorted(totals, half * (1 + WEIGHT_ROUNDING))]
    return float(lower / 2 + upper / 2)


def medians_of(entries: Entries, weights: Array) -> Array:
    """Each column's median, under these weights of the rows."""
    if entries.rows is None:
        return np.array([weighted_median(column, weights) for column in entries.values.T], float)
    by_column = np.argsort(entries.places, kind="stable")
    column_ends = np.cumsum(np.bincount(entries.places, minlength=len(entries.keys)))
    medians = []
    for stored in np.split(by_column, column_ends)[:-1]:
        values = entries.values[stored]
        value_weights = weights[entries.rows[stored]]
        if len(stored) < len(weights):
            # The rows with no entry hold zeros, which count as one value with all their weight.
            values = np.append(values, 0)
            value_weights = np.append(value_weights, weights.sum() - value_weights.sum())
        medians.append(weighted_median(values, value_weights))
    return np.array(medians, float)


def moments_of(entries: Entries, weights: Array) -> tuple[Array, Array]:
    """Each column's mean and standard deviation. A constant column gets a deviation of 1."""
    shares = weights / weights.sum()
    is_known = np.isfinite(entries.values)

    def column_sums(terms: Array) -> Array:
        """For each column, the sum of share·term over its known values."""
        terms = terms if is_known.all() else np.where(is_known, terms, 0)
        if entries.rows is None:
            # The rounding of a product depends on the order in memory, which differs by container.
            return np.asarray(shares @ np.ascontiguousarray(terms))
        return np.bincount(entries.places, shares[entries.rows] * terms, len(entries.keys))

    zero_shares = _shares_of_unstored_zeros(entries, shares)
    known_shares = column_sums(is_known) + zero_shares
    known_shares[known_shares == 0] = 1
    means = column_sums(entries.values) / known_shares
    # A second pass removes the rounding error of the first, which matters far from zero.
    residuals = column_sums(entries.values - means[entries.places]) - zero_shares * means
    means += residuals / known_shares
    squares = column_sums((entries.values - means[entries.places]) ** 2) + zero_shares * means**2
    variances = squares / known_shares
    varies_beyond_rounding = variances > (4 * EPSILON * means) ** 2
    return means, np.sqrt(np.where(varies_beyond_rounding, variances, 1.0))


def _shares_of_unstored_zeros(entries: Entries, shares: Array) -> Array:
    """For each column, the share of the weight that is in rows with no entry there."""
    count = len(entries.keys)
    if entries.rows is None:
        return np.zeros(count)
    stored_shares = np.bincount(entries.places, shares[entries.rows], count)
    is_full = np.bincount(entries.places, minlength=count) == len(shares)
    return np.where(is_full, 0, np.maximum(1 - stored_shares, 0))


def centres_for(points: Points, means: Array, spreads: Array) -> Array:
    """What to subtract from columns with these moments.

    Centring would fill in the zeros of sparse rows, so only columns that have hardly any are
    centred. Bags never are, since the zeros of their absent keys could not move.
    """
    if is_sparse(points):
        return np.where(np.abs(means) > FAR_FROM_ZERO * spreads, means, 0)
    return np.zeros(len(means)) if isinstance(points, Bags) else means


def rescale(layout: Layout, points: Points, keys: Array, centres: Array, spreads: Array) -> Points:
    """New points with (x − centre) / spread in some of the layout's columns."""
    if is_sparse(layout.points) and centres.any():
        rows = layout.conform(points)
        assert is_sparse(rows)
        points = _centred_rows(rows, keys[centres != 0], centres[centres != 0])
        centres = np.zeros(len(keys))

    def rescaled(values: Array, places: Array) -> Array:
        return np.asarray((values - centres[places]) / spreads[places])

    return layout.map_columns(points, keys, rescaled)


def _centred_rows(rows: Sparse, columns: Array, centres: Array) -> Sparse:
    """The zeros of these few columns must move too, so their centres make a matrix to subtract."""
    count = rows.shape[0]
    row_starts = len(columns) * np.arange(count + 1)
    entries = (np.tile(centres, count), np.tile(columns, count), row_starts)
    return type(rows)(rows - type(rows)(entries, rows.shape))
