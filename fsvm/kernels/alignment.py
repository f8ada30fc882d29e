"""The global alignment kernel between time series (Cuturi, 2011).

F(i, j) sums over all alignments of the first i steps of x with the first j of y:

    F(i, j) = κ(xᵢ, yⱼ) · (F(i − 1, j) + F(i, j − 1) + F(i − 1, j − 1))

F overflows, so the table holds G(i, j) = F(i, j) / √(Fₓₓ(i, i)·Fᵧᵧ(j, j)). That is the normalised
kernel between two beginnings, and so lies between 0 and 1. The cells of an anti-diagonal do not
depend on each other, so each is computed at once, for many pairs of series.
"""

from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, object_array, spans
from fsvm.kernels.evaluation.measure import Measure, Pair, Reads, Rows, Values, map_points
from fsvm.kernels.family import Positive, kernel_family
from fsvm.points.forms import Point, Points
from fsvm.points.series import as_series, series_reader

CELLS = 2**15  # on the anti-diagonals of one batch of pairs, which then fits the processor's cache


def _stacked(series: Sequence[Array]) -> tuple[Array, Array]:
    """The series side by side, as [channel, step, series], padded with zeros; and their lengths."""
    lengths = np.array([len(each) for each in series])
    stack = np.zeros((series[0].shape[1], lengths.max(), len(series)))
    for at, each in enumerate(series):
        stack[:, : len(each), at] = each.T
    return stack, lengths


def _anti_diagonals(n: int, m: int) -> Iterator[tuple[int, slice, slice]]:
    """For each, i + j; its steps in x; and its steps in y, counted from y's end."""
    for total in range(n + m - 1):
        low, high = max(0, total - m + 1), min(n, total + 1)
        yield total, slice(low, high), slice(m - 1 - total + low, m - 1 - total + high)


def _inverse_similarity(x: Array, y: Array, sigma: float) -> Array:
    """1/κ = 2·exp(‖x − y‖² / 2σ²) − 1."""
    values: Array = np.square(x[0] - y[0])
    for a, b in zip(x[1:], y[1:], strict=True):
        values += np.square(a - b)
    values *= min(0.5 / sigma / sigma, 1e308)
    np.exp(values, out=values)
    values *= 2
    values -= 1
    return values


def _growth(series: Sequence[Array], sigma: float) -> Array:
    """√(Fₓₓ(i − 1, i − 1) / Fₓₓ(i, i)), as [step, series]. F is symmetric, and is held in logs."""
    x, _ = _stacked(series)
    length, backwards = x.shape[1], x[:, ::-1].copy()
    older, old = np.full((2, length + 2, len(series)), -1e300)
    older[0], logs = 0, np.zeros((length + 1, len(series)))
    for total, whole, columns in _anti_diagonals(length, length):
        low, high = whole.start, total // 2 + 1  # the cells with i ≤ j
        local = _inverse_similarity(x[:, low:high], backwards[:, columns][:, : high - low], sigma)
        if total % 2 == 0:
            old[high] = old[high - 1]  # the cell across the diagonal
        terms = older[low:high], old[low:high], old[low + 1 : high + 1]
        top = np.maximum(np.maximum(terms[0], terms[1]), terms[2])
        sums = np.exp(terms[0] - top) + np.exp(terms[1] - top) + np.exp(terms[2] - top)
        older[low + 1 : high + 1] = np.maximum(top + np.log(sums / local), -1e300)
        older[low], older, old = -1e300, old, older
        if total % 2 == 0:
            logs[high] = old[high]
    return np.exp(-np.diff(logs, axis=0) / 2)


def _aligned(x: Array, x_lengths: Array, y: Array, y_lengths: Array, sigma: float) -> Array:
    """G's last cell, for series that are paired by place. The last channel is their growth."""
    n, m, values = x_lengths.max(), y_lengths.max(), np.empty(len(x_lengths))
    x, y, last = x[:, :n], y[:, m - 1 :: -1].copy(), x_lengths + y_lengths - 2
    # Row i + 1 of `cells` is G(i, j), and of `across` is G(i, j − 1) with y's growth at j.
    cells, across = np.zeros((2, n + 1, len(values)))
    across[0], ends = 1, set(last.tolist())
    for total, rows, columns in _anti_diagonals(n, m):
        new = slice(rows.start + 1, rows.stop + 1)
        sums = cells[rows] + across[rows] if total else y[-1, columns].copy()
        sums *= x[-1, rows]
        across[0] = 0
        sums += np.multiply(cells[new], y[-1, columns], out=across[new])
        np.divide(sums, _inverse_similarity(x[:-1, rows], y[:-1, columns], sigma), out=cells[new])
        if total in ends:
            done = np.flatnonzero(last == total)
            values[done] = cells[x_lengths[done], done]
    return values.clip(max=1)


@dataclass(frozen=True)
class Alignment(Measure):
    sigma: float
    reads = Reads.OBJECTS

    def between(self, x: Point, y: Point) -> float:
        rows = self.encoder(object_array([x]), set())(object_array([x, y]))
        return float(self.block(rows[:1], rows[1:], None)[0, 0])

    def stored(self, point: Point, readers: Sequence[Any]) -> Point:
        return as_series(point)

    def encoder(self, reference: Points, sharers: Set[Measure]) -> Callable[[Points], Rows]:
        read = series_reader(reference)

        def encode(points: Points) -> Rows:
            series = map_points(read, points)
            order = np.argsort([len(each) for each in series], kind="stable")
            for span in spans(len(order), max(CELLS // max(map(len, series), default=1), 1)):
                growth = _growth([series[at] for at in order[span]], self.sigma)
                for at, own in zip(order[span], growth.T, strict=True):
                    series[at] = np.column_stack([series[at], own[: len(series[at])]])
            return object_array(series)

        return encode

    def block(self, left: Rows, right: Rows, pair: Any) -> Array:
        values = np.empty(len(left) * len(right))
        (x, n), (y, m) = _stacked(left), _stacked(right)
        rows, columns = np.divmod(np.arange(len(values)), len(right))
        order = np.lexsort((m[columns], n[rows]))  # so that little of a batch is padding
        batches = -(-len(order) * min(n.max(), m.max()) // CELLS)
        for at in np.array_split(order, min(batches, len(order))):
            i, j = rows[at], columns[at]
            values[at] = _aligned(x.take(i, 2), n[i], y.take(j, 2), m[j], self.sigma)
        return values.reshape(len(left), len(right))

    def diagonal(self, rows: Rows) -> Array:
        return np.ones(len(rows))

    def cost(self, rows: Rows) -> float:
        return min(float(rows[0].size * len(rows[0])), costs.DEAREST) if len(rows) else 0

    def narrowed(self, rows: Rows) -> Rows:
        return rows


@kernel_family
def global_alignment(pair: Pair, sigma: Positive) -> Values:
    """A sum over every way of aligning two time series, normalised so that k(x, x) = 1.

    A series is a sequence of numbers, or has a row for each step and a column for each channel.
    Lengths may differ. Two aligned steps at distance d count for g / (2 − g), where
    g = exp(−d² / 2σ²), as in tslearn. A value takes time in proportion to both lengths.

    Args:
        sigma: The distance at which steps begin to differ. A first guess is the median distance
            between steps, times the root of the length. `tune` can fit it.

    Returns:
        The kernel.

    Raises:
        ValueError: When it meets a series that is empty, holds NaN, or has other channels.

    Examples:
        >>> round(global_alignment(2.0)([1, 2, 3], [1, 2, 2, 3]), 4)
        0.8393
    """
    return pair[Alignment(sigma)]
