"""Colours, marks and legends. Classes differ in shape too, so nothing depends on colour alone."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation
from numpy.typing import ArrayLike

# Lines and outlines are nearly black, and whatever belongs to no class is grey.
INK = "#222222"
GREY = "#777777"

# These are Okabe and Ito's palette for the colour-blind, and then three of Paul Tol's.
_COLOURS = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#F0E442",
    "#332288",
    "#882255",
    GREY,
)

# There is one marker more than there are colours, so no pairing repeats before the 111th class.
_MARKERS = "o^sDvPX<>*h"

# A legend lies this many inches below the axes, to clear the ticks' numbers and any axis label.
_INCHES_BELOW_TICKS = 0.24
_INCHES_BELOW_LABEL = 0.42

# A row of more entries than this would be wider than the axes.
_MOST_LEGEND_COLUMNS = 6


def colour(position: int) -> str:
    """The colour of the class, or the curve, at this position."""
    return _COLOURS[position % len(_COLOURS)]


def marker(position: int) -> str:
    """The shape of the marks of the class, or the curve, at this position."""
    return _MARKERS[position % len(_MARKERS)]


def axes(ax: Axes | None) -> Axes:
    """The given axes. By default they are pyplot's current ones if empty, or a new figure's."""
    if ax is not None:
        return ax
    if plt.get_fignums() and not plt.gca().has_data():
        return plt.gca()
    figure = plt.figure()
    # The default margins would cut off the columns' names. A user's own choice of layout stays.
    if figure.get_layout_engine() is None:
        figure.set_layout_engine("tight")
    return figure.add_subplot()


def new_figure() -> Figure:
    """A figure that needs no screen."""
    return Figure(figsize=(9, 6), layout="constrained")


def literal(value: object) -> str:
    """A label as text that matplotlib will not read as mathematics."""
    # A LIBSVM file's classes are floats. Rounding them could give two classes one name.
    text = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    return text.replace("$", r"\$")


def circle(ax: Axes, x: ArrayLike, y: ArrayLike, area: float = 110) -> PathCollection:
    """Ring the support vectors at these coordinates. The area is in points squared."""
    return ax.scatter(x, y, s=area, facecolors="none", edgecolors=INK, linewidths=0.9, zorder=4)


def legend(ax: Axes, marks: Sequence[Artist], names: Sequence[str], **options: Any) -> None:
    """A legend that shows every name as it is. The options are those of `Axes.legend`."""
    # The names go in last, since matplotlib before 3.10 leaves out any that start with "_".
    placeholders = ["name"] * len(marks)
    box = ax.legend(marks, placeholders, fontsize="small", **options)
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set_text(name)


def legend_below(ax: Axes, marks: Sequence[Artist], names: Sequence[str]) -> None:
    """A legend under the axes, where it hides no point."""
    inches = _INCHES_BELOW_LABEL if ax.get_xlabel() else _INCHES_BELOW_TICKS
    shift_down = ScaledTranslation(0, -inches, ax.figure.dpi_scale_trans)
    legend(
        ax,
        marks,
        names,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=ax.transAxes + shift_down,
        ncols=min(len(marks), _MOST_LEGEND_COLUMNS),
        columnspacing=1,
        handletextpad=0.3,
        borderaxespad=0,
        frameon=False,
    )
