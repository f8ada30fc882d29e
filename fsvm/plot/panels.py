"""A small picture for each column: how the model's mean output moves along it."""

from collections.abc import Callable, Sequence
from functools import partial
from math import ceil, sqrt
from textwrap import fill
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator

from fsvm._base import checks
from fsvm._base.arrays import Array
from fsvm.explanation.amounts import shortened
from fsvm.explanation.columns_read import columns_read
from fsvm.explanation.effects import Sweep, mean_outputs, sweep_of
from fsvm.plot.style import axes, colour, legend, literal, marker
from fsvm.points.conversions import in_columns
from fsvm.points.forms import Points, PointsLike, as_points, is_opaque
from fsvm.points.layouts import layout_of
from fsvm.points.table import Key
from fsvm.svm.model import Model, as_model, classes_of, decision, predict, probability

# A panel of a new figure is this many inches wide and high.
PANEL_INCHES = (3.2, 2.5)
# This many characters fit across a panel.
PANEL_CHARACTERS = 30
# A level's name is cut to this many characters, so that it leaves room for the panel.
LONGEST_LEVEL = 16


class Effect(NamedTuple):
    """The cells that were tried in a column, and a row of mean outputs for each."""

    sweep: Sweep
    means: Array


def effects(
    model: Model,
    xs: PointsLike,
    *,
    columns: Sequence[Key] | None = None,
    using: Callable[[Model, Points], Array] = decision,
    most: int = 9,
    ax: Axes | None = None,
) -> Axes:
    """The model's mean output along each column, in the column's own units, dates or levels.

    At each value, every row is given that value and keeps its other cells. The panels share one
    vertical scale, so that a flat line means a column that matters little on average.

    Args:
        model: Any trained model.
        xs: The rows to average over. A few hundred are enough.
        columns: The columns to draw. By default, those whose effects are largest. Texts, vectors
            and ids lie along no axis, and cannot be drawn.
        using: The output: `decision`, `probability`, or a regression's `predict`.
        most: Without `columns`, the number of panels. The title says if there are more columns.
        ax: The axes to draw on. Several panels divide its space, and by default a new figure's.

    Returns:
        The axes. With several panels it is an empty frame around them.

    Examples:
        >>> from fsvm import dot, svc
        >>> xs = [{"size": 0, "age": 1}, {"size": 2, "age": 0}]
        >>> ax = effects(svc(dot)(xs, ["no", "yes"]), xs, columns=["size"])
    """
    model = as_model(model)
    most = checks.whole("most", most)
    classes = classes_of(model)
    if using is predict and classes is not None:
        raise ValueError("classes have no mean; give using=decision or using=probability")
    points = in_columns(as_points(xs))
    if not points.shape[0] or is_opaque(points):
        raise ValueError("effects needs some rows that have columns")
    # This reports a faulty row before its cell has been copied to the others.
    using(model, points)
    found = _effects(model, points, columns, partial(using, model))
    column_count = len(found)
    if columns is None:
        found = sorted(found, key=lambda each: -np.ptp(each.means, axis=0).max())[:most]
        column_count = len(layout_of(points).keys_in_use)

    frame, panels = _panels(ax, len(found))
    for panel, effect in zip(panels, found, strict=True):
        _draw_effect(panel, effect)
    title = _name_of_output(classes, using, found[0].means)
    if len(found) < column_count:
        title += f" ({len(found)} of {column_count} columns)"
    panels[0].set_title(literal(title), fontsize="medium", loc="left")
    curve_count = np.size(found[0].means[0])
    if classes is not None and curve_count > 1:
        # The caller's axes may have had lines on them already.
        curves = panels[-1].lines[-curve_count:]
        legend(panels[-1], curves, [literal(label) for label in classes.tolist()])
    return frame


def _effects(
    model: Model, points: Points, columns: Sequence[Key] | None, output: Callable[[Points], Array]
) -> list[Effect]:
    """The effect of each of these columns, or else of each that is read and can be drawn."""
    layout = layout_of(points)
    if columns is None:
        keys = columns_read(model, points, list(layout.keys_in_use))
    else:
        keys = layout.resolve([columns] if isinstance(columns, str) else columns, "effects")
    found = []
    for key in keys:
        sweep = sweep_of(points, key)
        if sweep is None and columns is not None:
            raise ValueError(f"column {key!r} holds no amounts, times or levels to draw along")
        if sweep is not None:
            means = mean_outputs(output, points, key, sweep.rows).reshape(len(sweep.rows), -1)
            # Of two classes' outputs, the first only mirrors the second.
            found.append(Effect(sweep, means[:, 1:] if means.shape[1] == 2 else means))
    if not found:
        raise ValueError("no column holds amounts, times or levels to draw along")
    return found


def _panels(ax: Axes | None, count: int) -> tuple[Axes, list[Axes]]:
    """The axes, and this many panels in their space."""
    if count == 1:
        return axes(ax), [axes(ax)]
    across = count if count <= 3 else ceil(sqrt(count))
    down = ceil(count / across)
    if ax is None:
        size = (across * PANEL_INCHES[0], down * PANEL_INCHES[1])
        ax = plt.figure(figsize=size, layout="constrained").add_subplot()
    space = ax.get_subplotspec()
    if space is None:
        raise ValueError("several panels need axes that are a subplot; or give one column")
    ax.set_axis_off()
    # A layout engine makes room for the labels itself. Without one, the gaps must be wide.
    gap = None if ax.figure.figure.get_layout_engine() else 0.6
    grid = space.subgridspec(down, across, hspace=gap)
    panels: list[Axes] = []
    for place in range(count):
        panel = ax.figure.add_subplot(grid[place], sharey=panels[0] if panels else None)
        panel.tick_params(labelleft=place % across == 0)
        panels.append(panel)
    return ax, panels


def _draw_effect(ax: Axes, effect: Effect) -> None:
    """A curve for each output, or a mark at each level. Marks show where the values were tried."""
    sweep = effect.sweep
    positions = np.arange(len(sweep.rows)) if sweep.are_levels else np.asarray(sweep.values)
    line, size = ("none", 7) if sweep.are_levels else ("solid", 3)
    for place, means in enumerate(effect.means.T):
        ax.plot(positions, means, color=colour(place), marker=marker(place), ls=line, ms=size)
    if sweep.are_levels:
        names = [literal(_cut(str(level))) for level in sweep.values]
        ax.set_xticks(positions, names)
        ax.set_xlim(-0.5, len(names) - 0.5)
        if max(map(len, names)) * len(names) > PANEL_CHARACTERS:
            ax.set_xticks(positions, names, rotation=40, ha="right", rotation_mode="anchor")
    elif positions.dtype.kind == "M":
        locator = AutoDateLocator(minticks=2, maxticks=6)  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    else:
        are_whole = bool((positions % 1 == 0).all())
        ax.xaxis.set_major_locator(MaxNLocator(nbins=5, steps=[1, 2, 5, 10], integer=are_whole))
    ax.tick_params(labelsize="small")
    ax.set_xlabel(literal(fill(shortened(sweep.name), PANEL_CHARACTERS)))
    ax.grid(axis="y", alpha=0.3)


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST_LEVEL else f"{text[: LONGEST_LEVEL - 1]}…"


def _name_of_output(
    classes: Array | None, using: Callable[[Model, Points], Array], means: Array
) -> str:
    """What the vertical axis shows."""
    if using is not decision and using is not probability:
        return "mean prediction" if using is predict else "mean output"
    if classes is None:
        return "mean decision"
    whose = "each class" if means.shape[1] > 1 else repr(classes.tolist()[-1])
    return f"mean decision for {whose}" if using is decision else f"mean probability of {whose}"
