"""Pictures of `contributions`, which gives each column a *share* of each row's decision."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from fsvm._base import checks
from fsvm._base.arrays import Array
from fsvm.explanation.contrast import meaning_of
from fsvm.explanation.contributions import Contributions
from fsvm.plot.bars import draw_bars, signed_bars, wrapped
from fsvm.plot.style import GREY, INK, axes, literal
from fsvm.points.cells import as_python_scalar, is_blank, is_number, missing_cells
from fsvm.points.conversions import columns_of, in_columns
from fsvm.points.forms import Points, PointsLike, as_points
from fsvm.points.layouts import layout_of
from fsvm.points.table import Key, Table
from fsvm.tables.kinds import Kind, kinds_of, sizes_in

# The dots of one column spread over this much of the space between two lines.
SPREAD = 0.5
# A level's name is cut to this many characters, so that it stays near its own dots.
LONGEST_LEVEL = 14
# Its colours differ in lightness, so they survive colour blindness and grey print.
COLOUR_MAP = "viridis"


def contributions(
    shares: Contributions,
    xs: PointsLike | None = None,
    *,
    row: int | None = None,
    most: int = 12,
    ax: Axes | None = None,
) -> Axes:
    """One row's shares as bars, or many rows' shares as a line of dots for each column.

    Args:
        shares: What `fsvm.contributions` returned.
        xs: The rows that it explained. With them, each bar names its cell, and each dot's colour
            shows how high its amount or its date is.
        row: The position of one row to draw. By default, all are drawn.
        most: The number of columns to show. The rest are summed.
        ax: The axes to draw on; by default, pyplot's current ones if empty, or a new figure's.

    Examples:
        >>> import fsvm
        >>> xs = [[0, 1], [2, 0]]
        >>> model = fsvm.svc(fsvm.dot)(xs, ["no", "yes"])
        >>> ax = contributions(fsvm.contributions(model, xs, xs), xs, row=1)
    """
    if not isinstance(shares, Contributions):
        raise TypeError(f"expected what fsvm.contributions gave, not {type(shares).__name__}")
    count = len(shares.decisions)
    points = None if xs is None else in_columns(as_points(xs))
    if points is not None and points.shape[0] != count:
        raise ValueError(f"the shares are of {count} rows, but xs has {points.shape[0]}")
    if row is not None and checks.whole("row", row, least=-count) >= count:
        raise ValueError(f"there is no row {row}, since the shares are of {count} rows")
    most = checks.whole("most", most)
    ax = axes(ax)
    if row is None and count > 1:
        _draw_spread(ax, shares, points, most)
    else:
        _draw_row(ax, shares, points, (row or 0) % count, most)
    ax.set_xlabel("share of the decision")
    return ax


def _column(points: Points | None, key: Key) -> Table | None:
    """One column as a table, or None if there are no points or some of them lack it."""
    if points is None:
        return None
    try:
        return layout_of(points).as_table(points, [key])
    except ValueError:
        return None


def _name(key: Key) -> str:
    return f"column {key}" if isinstance(key, int) else str(key)


def _cell_as_text(cell: object) -> str:
    if is_blank(cell):
        return "missing"
    value = as_python_scalar(cell)
    if isinstance(value, float):
        return f"{value:.6g}"
    return str(value) if is_number(value) else str(value).removesuffix(" 00:00:00")


def _draw_row(ax: Axes, shares: Contributions, points: Points | None, row: int, most: int) -> None:
    point = None if points is None else points[row : row + 1]
    amounts: list[tuple[object, float]] = list(shares.of_row(row).items())
    for place, (key, share) in enumerate(amounts[:most]):
        name = _name(key)
        if (column := _column(point, key)) is not None:
            name += f" = {_cell_as_text(columns_of(column)[key][0])}"
        amounts[place] = (name, share)
    draw_bars(ax, signed_bars(amounts, most))
    ax.set_title(literal(shares.headline(row)), fontsize="medium")


def _draw_spread(ax: Axes, shares: Contributions, points: Points | None, most: int) -> None:
    keys = list(shares.mean_sizes())
    lines = [(_name(key), shares[key], _column(points, key)) for key in keys[:most]]
    if rest := keys[most:]:
        lines.append((f"the other {len(rest)}", np.sum([shares[key] for key in rest], 0), None))
    jitter = np.random.default_rng(0).uniform(-SPREAD / 2, SPREAD / 2, len(shares.decisions))
    scale = ScalarMappable(Normalize(0, 1), COLOUR_MAP)
    has_colours = False
    for place, (_, values, column) in enumerate(lines):
        ranks = _ranks(column, len(values))
        is_ranked = ~np.isnan(ranks)
        has_colours |= bool(is_ranked.any())
        heights = place + jitter
        ax.scatter(values[~is_ranked], heights[~is_ranked], s=12, color=GREY, linewidths=0)
        colours = scale.to_rgba(ranks[is_ranked])
        ax.scatter(values[is_ranked], heights[is_ranked], s=12, color=colours, linewidths=0)
        if column is not None and not is_ranked.any():
            _name_levels(ax, column, values, place)
    ax.set_yticks(range(len(lines)), [wrapped(name) for name, _, _ in lines])
    # The limits run backwards, which puts the first column at the top.
    ax.set_ylim(len(lines) - 0.4, -0.8)
    ax.axvline(0, color=INK, linewidth=0.8, zorder=0)
    ax.margins(x=0.08)
    if has_colours:
        bar = ax.figure.colorbar(scale, ax=ax, aspect=40)
        bar.set_ticks([0, 1], labels=["low", "high"])
        bar.set_label("the cell's value (grey: a level, or missing)", fontsize="small")
    ax.set_title(literal(_meaning(shares)), fontsize="medium")


def _ranks(column: Table | None, count: int) -> Array:
    """Each amount's or time's rank in its column, from 0 to 1. Any other cell gets NaN."""
    amounts = np.full(count, np.nan)
    if column is not None:
        (cells,) = columns_of(column).values()
        (kind,) = kinds_of(column).values()
        amounts = sizes_in(cells, kind)
    distinct = np.unique(amounts[~np.isnan(amounts)])
    ranks = np.searchsorted(distinct, amounts) / max(len(distinct) - 1, 1)
    return np.where(np.isnan(amounts), np.nan, ranks)


def _name_levels(ax: Axes, column: Table, values: Array, place: int) -> None:
    """Name the levels whose mean shares are the least and the greatest, above their dots."""
    (cells,) = columns_of(column).values()
    (kind,) = kinds_of(column).values()
    if kind not in (Kind.LEVELS, Kind.ORDERED_LEVELS) or not values.any():
        return
    texts = np.array([_cell_as_text(cell) for cell in cells])
    mean_of = {text: values[texts == text].mean() for text in texts[~missing_cells(cells)]}
    levels = sorted(mean_of, key=mean_of.__getitem__)
    # Each name reaches away from the other, so the two cannot overlap.
    for level, side in {levels[0]: "right", levels[-1]: "left"}.items():
        name = literal(f" {level:.{LONGEST_LEVEL}} ")
        ax.text(mean_of[level], place - SPREAD / 2, name, ha=side, va="bottom", fontsize="x-small")


def _meaning(shares: Contributions) -> str:
    """What the dots are, and what their sign means."""
    text = f"a dot for each of {len(shares.decisions)} rows"
    first, *others = set(shares.contrasts)
    if others:
        return f"{text}\npositive favours the class chosen for that row"
    return text if first.label is None else f"{text}\n{meaning_of(first.label, first.against)}"
