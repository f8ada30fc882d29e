"""The lab's pictures. Points are the columns of X, and a stack of images is (height, width, n).

The rest of the lab works without matplotlib. So it is imported only when a picture is drawn, and so
is `fsvm.plot`, which needs it.
"""

import math
from collections.abc import Sequence
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from fsvm._base.arrays import Array
from fsvm._base.errors import require
from fsvm.lab.machines import LabModel, decisions

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# These are the first two colours of matplotlib's cycle.
POSITIVE_COLOUR = "C0"
NEGATIVE_COLOUR = "C1"

# When no line helps, w is zero and every decision is −1, or every one is 1. What little they vary
# comes from the solver's tolerance, so decisions that vary by less than this get no margins drawn.
FLAT = 1e-3

# With more montages than this side by side, their images would be too small to read.
MONTAGES_PER_ROW = 5


def _pyplot() -> ModuleType:
    return require("matplotlib.pyplot", "plot")


def plot_points(X: ArrayLike, y: ArrayLike, size: float | None = None) -> None:
    """Scatter the columns of X on the current axes: +1 in the first colour, −1 in the second.

    Args:
        X: The points, as the columns of a (d, n) array.
        y: +1 or −1 for each point.
        size: The area of each mark, in points squared.

    Raises:
        ImportError: Without matplotlib.

    Examples:
        >>> plot_points([[0, 1], [0, 1]], [-1, 1])
    """
    plt = _pyplot()
    for label, colour, marker in ((1, POSITIVE_COLOUR, "o"), (-1, NEGATIVE_COLOUR, "^")):
        members = np.asarray(X)[:, np.ravel(y) == label]
        plt.scatter(
            *members, s=size, color=colour, marker=marker, zorder=3, label=f"y = {label:+d}"
        )
    ax = plt.gca()
    if not ax.get_xlabel():
        ax.set_xlabel("$x_1$")
    if not ax.get_ylabel():
        ax.set_ylabel("$x_2$")
    _legend_beside(ax)


def _legend_beside(ax: "Axes") -> None:
    """A legend beside the axes, where it hides no point. It has each name only once."""
    marks, names = ax.get_legend_handles_labels()
    by_name = dict(zip(names, marks, strict=True))
    if not by_name:
        return
    ax.legend(
        by_name.values(), by_name.keys(), loc="upper left", bbox_to_anchor=(1, 1), fontsize="small"
    )
    # Without a layout engine, the figure's edge would cut the legend off.
    figure = ax.figure.figure
    if figure.get_layout_engine() is None:
        figure.set_layout_engine("tight")


def plot_boundary(ax: "Axes", model: LabModel, plot_support_vectors: bool = True) -> None:
    """Over the axes' limits: a red boundary, dashed margins, and circled support vectors.

    The legend names only the lines that are in view.

    Args:
        ax: The axes to draw on.
        model: What `svm` gave, for two features.
        plot_support_vectors: Whether to circle them.

    Raises:
        ImportError: Without matplotlib.

    Examples:
        >>> from fsvm.lab import svm
        >>> import matplotlib.pyplot as plt
        >>> plot_boundary(plt.gca(), svm([[0, 1], [0, 1]], [-1, 1], 9, {"kernel": "linear"}))
    """
    from fsvm.plot.plane import mesh_over, shade_sides
    from fsvm.plot.style import INK, circle

    mesh = mesh_over(ax)
    # Setting the limits turns autoscaling off, so that the shading goes on filling the axes.
    ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
    heights = decisions(mesh.points.T, model)
    has_margins = bool(np.ptp(heights) > FLAT)
    shade_sides(
        ax,
        mesh,
        heights,
        side_colours=(NEGATIVE_COLOUR, POSITIVE_COLOUR),
        boundary_colour="red",
        margins=has_margins,
    )
    # Contours get no entry in a legend, so empty lines stand in for those that are in view.
    in_view = {level for level in (-1, 0, 1) if heights.min() < level < heights.max()}
    if 0 in in_view:
        ax.plot([], [], color="red", linewidth=2, label="boundary")
    if has_margins and in_view - {0}:
        ax.plot([], [], "--", color=INK, linewidth=1, label="margins")
    if plot_support_vectors:
        x, y = model["sv"]
        circle(ax, x, y).set_label("support vector")
    _legend_beside(ax)


def montage(images: ArrayLike, colormap: str = "gray") -> Array:
    """Show and return a stack (height, width, n) as a square mosaic, filled by columns.

    Args:
        images: The stack.
        colormap: The name of one of matplotlib's colour maps.

    Raises:
        ImportError: Without matplotlib.

    Examples:
        >>> import numpy as np
        >>> montage(np.ones((2, 2, 4))).shape
        (4, 4)
    """
    from fsvm.plot.grids import mosaic

    # `mosaic` takes (n, height, width) and fills by rows. Transposing the stack puts n first, and
    # transposing the result sets each image upright again and turns those rows into columns.
    picture = mosaic(np.asarray(images).T).T
    plt = _pyplot()
    plt.imshow(picture, cmap=colormap)
    plt.axis("off")
    return picture


def show_classification(
    test_images: ArrayLike, labels: ArrayLike, letters: Sequence[object]
) -> None:
    """A titled montage for each letter i, of the images whose label is i.

    Args:
        test_images: A stack (height, width, n).
        labels: For each image, a position in `letters`.
        letters: The titles.

    Raises:
        ImportError: Without matplotlib.

    Examples:
        >>> import numpy as np
        >>> show_classification(np.ones((2, 2, 3)), [0, 1, 1], "AC")
    """
    from fsvm.plot.style import literal

    plt = _pyplot()
    rows = math.ceil(len(letters) / MONTAGES_PER_ROW)
    columns = min(len(letters), MONTAGES_PER_ROW)
    for position, letter in enumerate(letters):
        plt.subplot(rows, columns, position + 1)
        montage(np.asarray(test_images)[:, :, np.ravel(labels) == position])
        plt.title(literal(letter))
