"""The global alignment kernel between time series (Cuturi, 2011).

An alignment walks through two series x and y, and at each move goes one step on in x, in y, or in
both. Its score is the product of a local similarity κ over the pairs of steps that it meets.
F(i, j) sums the scores of all alignments that end at step i of x and step j of y:

    F(i, j) = κ(xᵢ, yⱼ) · (F(i − 1, j) + F(i, j − 1) + F(i − 1, j − 1))

Steps count from 0. F(−1, −1) is 1, and the rest of row −1 and column −1 is 0.

F overflows, so the table holds G(i, j) = F(i, j) / √(Fₓₓ(i, i)·Fᵧᵧ(j, j)), where Fₓₓ aligns x with
itself. That is the normalised kernel between two beginnings, and so lies between 0 and 1. With the
ratios aᵢ = √(Fₓₓ(i − 1, i − 1) / Fₓₓ(i, i)) of x, and likewise bⱼ of y, the recurrence becomes

    G(i, j) = κ(xᵢ, yⱼ) · (aᵢ·G(i − 1, j) + bⱼ·G(i, j − 1) + aᵢ·bⱼ·G(i − 1, j − 1))

An anti-diagonal is the cells with one value of i + j. They do not depend on each other, so each
anti-diagonal is computed at once, for many pairs of series. Along it j falls as i rises, so y is
held backwards, and the steps of both series are then plain slices.

A *channel* is one of the numbers that a series has at each step.
"""

import math
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, object_array, spans
from fsvm.kernels.evaluation.measure import (
    Measure,
    Pair,
    Reader,
    Reads,
    Rows,
    TwoPoints,
    Values,
    map_points,
)
from fsvm.kernels.family import Positive, built_in, kernel_family
from fsvm.points.forms import Point, Points
from fsvm.points.series import as_series, series_reader

# One batch has about this many cells on an anti-diagonal, so that it fits the processor's cache.
CELLS = 2**15
# This stands for the logarithm of 0. Subtracting −∞ from itself would give NaN.
LOG_OF_ZERO = -1e300
# 1 / 2σ² is kept finite, since infinity times a distance of 0 would give NaN.
LARGEST_RATE = 1e308


class _SeriesBatch(NamedTuple):
    """Several series side by side.

    Attributes:
        values: An array of [channel, step, series]. The shorter series are padded with zeros.
        lengths: The number of steps in each series.
    """

    values: Array
    lengths: Array

    def chosen(self, series: Array) -> "_SeriesBatch":
        """The series at these places, which may repeat."""
        return _SeriesBatch(self.values.take(series, axis=2), self.lengths[series])


def _as_batch(series: Sequence[Array]) -> _SeriesBatch:
    """Series that each have a row for each step and a column for each channel, side by side."""
    lengths = np.array([len(each) for each in series])
    channel_count = series[0].shape[1]
    values = np.zeros((channel_count, lengths.max(), len(series)))
    for place, each in enumerate(series):
        values[:, : len(each), place] = each.T
    return _SeriesBatch(values, lengths)


def _anti_diagonals(x_length: int, y_length: int) -> Iterator[tuple[int, slice, slice]]:
    """For each anti-diagonal: its i + j; its steps in x; and its steps in y held backwards."""
    for total in range(x_length + y_length - 1):
        first = max(0, total - y_length + 1)
        stop = min(x_length, total + 1)
        # Step j = total − i of y is at place y_length − 1 − j from its end.
        shift = y_length - 1 - total
        yield total, slice(first, stop), slice(shift + first, shift + stop)


def _inverse_similarity(x: Array, y: Array, sigma: float) -> Array:
    """1/κ = 2·exp(‖x − y‖² / 2σ²) − 1, for steps whose first axis is their channel.

    This is the innermost work, so it is done in place.
    """
    values: Array = np.square(x[0] - y[0])
    for x_channel, y_channel in zip(x[1:], y[1:], strict=True):
        values += np.square(x_channel - y_channel)
    values *= min(0.5 / sigma / sigma, LARGEST_RATE)
    np.exp(values, out=values)
    values *= 2
    values -= 1
    return values


def _log_self_alignments(x: Array, sigma: float) -> Array:
    """log Fₓₓ(i, i) for a batch's values, as [i + 1, series]. Row 0 is for i = −1.

    Fₓₓ is symmetric, so only the cells with i ≤ j are computed.
    """
    _, length, series_count = x.shape
    backwards = x[:, ::-1].copy()
    # These hold the last two anti-diagonals. Row i + 1 is the cell that has step i of x. The
    # first row and the last stand for the cells just outside the table, which no path reaches.
    previous = np.full((length + 2, series_count), LOG_OF_ZERO)
    before_previous = np.full((length + 2, series_count), LOG_OF_ZERO)
    before_previous[0] = 0
    logs = np.zeros((length + 1, series_count))
    for total, x_steps, y_steps in _anti_diagonals(length, length):
        first = x_steps.start
        stop = total // 2 + 1
        y_values = backwards[:, y_steps][:, : stop - first]
        inverse_similarity = _inverse_similarity(x[:, first:stop], y_values, sigma)
        meets_main_diagonal = total % 2 == 0
        if meets_main_diagonal:
            # F(i, i − 1) was not computed, but it equals F(i − 1, i).
            previous[stop] = previous[stop - 1]
        corner = before_previous[first:stop]
        above = previous[first:stop]
        beside = previous[first + 1 : stop + 1]
        # This is log-sum-exp: the largest of the three is taken out, so that nothing overflows.
        largest = np.maximum(np.maximum(corner, above), beside)
        sums = np.exp(corner - largest) + np.exp(above - largest) + np.exp(beside - largest)
        new_cells = np.maximum(largest + np.log(sums / inverse_similarity), LOG_OF_ZERO)
        # The oldest anti-diagonal is no longer needed, so its memory takes the new one.
        current = before_previous
        current[first + 1 : stop + 1] = new_cells
        # The cell before the new ones is outside the table, but still holds an old value.
        current[first] = LOG_OF_ZERO
        if meets_main_diagonal:
            logs[stop] = current[stop]
        before_previous = previous
        previous = current
    return logs


def _with_ratios(series: list[Array], sigma: float) -> Array:
    """An array of the series, each with its ratios aᵢ as one more channel."""
    extended = np.empty(len(series), object)
    # Series of like lengths are batched together, so that little of a batch is padding.
    order = np.argsort([len(each) for each in series], kind="stable")
    longest = max(map(len, series), default=1)
    batch_size = max(CELLS // longest, 1)
    for span in spans(len(order), batch_size):
        places = order[span]
        batch = _as_batch([series[place] for place in places])
        logs = _log_self_alignments(batch.values, sigma)
        ratios = np.exp(-np.diff(logs, axis=0) / 2)
        for place, own_ratios in zip(places, ratios.T, strict=True):
            steps = series[place]
            extended[place] = np.column_stack([steps, own_ratios[: len(steps)]])
    return extended


def _aligned(xs: _SeriesBatch, ys: _SeriesBatch, sigma: float) -> Array:
    """G's last cell, for each series of `xs` against the one at the same place of `ys`.

    The last channel of each series holds its ratios.
    """
    x_length = xs.lengths.max()
    y_length = ys.lengths.max()
    x = xs.values[:, :x_length]
    y = ys.values[:, y_length - 1 :: -1].copy()
    # Each pair's result is read off when the anti-diagonal with its last cell has been computed.
    last_totals = xs.lengths + ys.lengths - 2
    totals_with_results = set(last_totals.tolist())
    results = np.empty(len(last_totals))
    # Row i + 1 of `cells` is the latest G(i, j), and that of `scaled_left` is bⱼ·G(i, j − 1).
    cells = np.zeros((x_length + 1, len(results)))
    scaled_left = np.zeros((x_length + 1, len(results)))
    for total, x_steps, y_steps in _anti_diagonals(x_length, y_length):
        own_rows = slice(x_steps.start + 1, x_steps.stop + 1)
        b = y[-1, y_steps]
        # Step i's own row is i + 1, so `x_steps` picks row i − 1 of the table. The sum is
        # G(i − 1, j) + bⱼ·G(i − 1, j − 1), which for the first cell is just b₀.
        sums = b.copy() if total == 0 else cells[x_steps] + scaled_left[x_steps]
        sums *= x[-1, x_steps]
        np.multiply(cells[own_rows], b, out=scaled_left[own_rows])
        sums += scaled_left[own_rows]
        x_values = x[:-1, x_steps]
        y_values = y[:-1, y_steps]
        np.divide(sums, _inverse_similarity(x_values, y_values, sigma), out=cells[own_rows])
        if total in totals_with_results:
            finished = np.flatnonzero(last_totals == total)
            results[finished] = cells[xs.lengths[finished], finished]
    # Rounding may have taken a value just above 1.
    return results.clip(max=1)


@dataclass(frozen=True)
class Alignment(Measure):
    """The normalised kernel G. A prepared row is a series, with its ratios as one more channel."""

    sigma: float
    reads = Reads.OBJECTS

    def between(self, x: Point, y: Point) -> float:
        encode = self.encoder(object_array([x]), set())
        rows = encode(object_array([x, y]))
        return float(self.block(rows[:1], rows[1:], TwoPoints(x, y))[0, 0])

    def stored(self, point: Point, readers: Sequence[Reader]) -> Point:
        """The series as a plain array, which a saved model can hold."""
        return as_series(point)

    def encoder(self, reference: Points, measures: Set[Measure]) -> Callable[[Points], Rows]:
        """How to prepare series. The ratios depend on one series alone, so are found only once."""
        read_series = series_reader(reference)
        return lambda points: _with_ratios(map_points(read_series, points), self.sigma)

    def block(self, left: Rows, right: Rows, pair: Pair) -> Array:
        """G for each series on the left against each on the right, in batches of pairs."""
        xs = _as_batch(left)
        ys = _as_batch(right)
        pair_count = len(left) * len(right)
        rows, columns = np.divmod(np.arange(pair_count), len(right))
        # Pairs of like lengths are batched together, so that little of a batch is padding.
        order = np.lexsort((ys.lengths[columns], xs.lengths[rows]))
        longest_anti_diagonal = min(xs.lengths.max(), ys.lengths.max())
        batch_count = min(math.ceil(pair_count * longest_anti_diagonal / CELLS), pair_count)
        values = np.empty(pair_count)
        for batch in np.array_split(order, batch_count):
            values[batch] = _aligned(xs.chosen(rows[batch]), ys.chosen(columns[batch]), self.sigma)
        return values.reshape(len(left), len(right))

    def diagonal(self, rows: Rows) -> Array:
        return np.ones(len(rows))

    def cost(self, rows: Rows) -> float:
        """About a nanosecond for each channel in each cell of the first series' table."""
        if not len(rows):
            return 0
        steps, channels = rows[0].shape
        return min(float(steps * steps * channels), costs.DEAREST)

    def narrowed(self, rows: Rows) -> Rows:
        """The table is always computed in float64."""
        return rows


@built_in
@kernel_family
def global_alignment(pair: Pair, sigma: Positive) -> Values:
    """A sum over every way of aligning two time series, normalised so that k(x, x) = 1.

    A series is a sequence of numbers, or has a row for each step and a column for each channel.
    Lengths may differ. Two aligned steps at distance d count for g / (2 − g), where
    g = exp(−d² / 2σ²), as in tslearn. A value takes time in proportion to both lengths.

    Args:
        sigma: The distance at which steps begin to differ. A first guess is the median distance
            between steps, times the root of the length. `tune` can fit it.

    Raises:
        ValueError: When it meets a series that is empty, holds NaN, or has other channels.

    Examples:
        >>> round(global_alignment(2.0)([1, 2, 3], [1, 2, 2, 3]), 4)
        0.8393
    """
    return pair[Alignment(sigma)]
