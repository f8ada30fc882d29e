"""The effect of a column: the model's mean output when every row is given the same cell there.

This is also called partial dependence. The cells that are tried all occur in the rows.
"""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm.kernels.features.times import TimeKind, day_comes_first, read_days
from fsvm.points.cells import as_python_scalar, is_blank
from fsvm.points.forms import Points
from fsvm.points.layouts import layout_of
from fsvm.points.table import Key
from fsvm.tables.kinds import Kind, kinds_of, orders_of, sizes_in

# This many values draw a smooth curve.
MOST_VALUES = 25
# The names of this many levels fit under a small picture.
MOST_LEVELS = 10

_SECONDS_PER_DAY = 86_400
_HOURS_PER_DAY = 24


class Sweep(NamedTuple):
    """The cells of one column to try, in order.

    Attributes:
        name: The column's name, with any unit, and a note if levels were left out.
        rows: A row in which each of the cells occurs.
        values: The cells, as numbers, dates or levels.
        are_levels: Whether they are levels, with nothing between one and the next.
    """

    name: str
    rows: Array
    values: Array | list[object]
    are_levels: bool = False


def sweep_of(points: Points, key: Key) -> Sweep | None:
    """The cells to try in a column. Texts, vectors and ids lie along no axis, and give None."""
    table = layout_of(points).as_table(points, [key])
    cells = table.columns[key]
    name = f"column {key}" if isinstance(key, int) else str(key)
    kind = kinds_of(table)[key]
    sizes = sizes_in(cells, kind)
    if kind in (Kind.LEVELS, Kind.MANY_LEVELS, Kind.ORDERED_LEVELS):
        return _sweep_of_levels(name, cells, orders_of(table).get(key, ()))
    if np.isnan(sizes).all():
        return None
    if kind is Kind.TIMES:
        return _sweep_of_times(name, cells)
    rows = _rows_at_quantiles(sizes)
    return Sweep(name, rows, sizes[rows])


def _rows_at_quantiles(amounts: Array) -> Array:
    """Rows with different amounts, from the least to the greatest, closer where there are more."""
    distinct, rows = np.unique(amounts, return_index=True)
    rows = rows[np.isfinite(distinct)]
    if len(rows) <= MOST_VALUES:
        return np.asarray(rows)
    present = amounts[np.isfinite(amounts)]
    quantiles = np.quantile(present, np.linspace(0, 1, MOST_VALUES), method="nearest")
    return np.asarray(rows[np.isin(amounts[rows], quantiles)])


def _sweep_of_times(name: str, cells: Array) -> Sweep:
    """Dates as dates, times of day in hours, and durations in days."""
    days = read_days(cells, day_comes_first(cells))
    rows = _rows_at_quantiles(days.local)
    if days.kind is TimeKind.TIMES_OF_DAY:
        return Sweep(f"{name} (hour)", rows, days.local[rows] * _HOURS_PER_DAY)
    if days.kind is TimeKind.DURATIONS:
        return Sweep(f"{name} (days)", rows, days.local[rows])
    seconds = (days.local[rows] * _SECONDS_PER_DAY).round().astype(np.int64)
    return Sweep(name, rows, seconds.astype("datetime64[s]"))


def _sweep_of_levels(name: str, cells: Array, order: tuple[object, ...]) -> Sweep:
    """The commonest levels, in their declared order if they have one, or else sorted."""
    row_of = {as_python_scalar(cell): row for row, cell in enumerate(cells)}
    counts = Counter(as_python_scalar(cell) for cell in cells if not is_blank(cell))
    common = [level for level, _ in counts.most_common(MOST_LEVELS)]
    levels = [level for level in order if level in common] or sorted(common, key=str)
    if len(levels) < len(counts):
        name = f"{name} (commonest {len(levels)} of {len(counts)})"
    return Sweep(name, np.array([row_of[level] for level in levels]), levels, are_levels=True)


def mean_outputs(output: Callable[[Points], Array], points: Points, key: Key, rows: Array) -> Array:
    """For each of `rows`, the mean output when every point has that row's cell in the column."""
    layout = layout_of(points)
    count = points.shape[0]
    in_every_row = np.ones((count, 1), bool)
    means = []
    for row in rows:
        changed = layout.with_cells_from(points[np.full(count, row)], [key], in_every_row)
        means.append(output(changed).mean(axis=0))
    return np.array(means)
