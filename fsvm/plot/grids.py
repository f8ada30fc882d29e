"""Pictures that are grids: of images, kernel values, scores and counts."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fsvm._base.arrays import Array
from fsvm.kernels.kernel import KernelLike
from fsvm.matrix.binding import gram
from fsvm.plot.style import axes, literal
from fsvm.points.forms import as_points
from fsvm.points.labels import as_labels, encode_labels
from fsvm.selection.metrics import tally
from fsvm.selection.search import RESULT_COLUMNS, Search

MOST_NUMBERS = 20  # a side with more cells than this has no room for their values


def mosaic(images: Array) -> Array:
    """A stack (n, height, width) as one square picture, filled row by row."""
    count, height, width = images.shape
    side = max(math.ceil(count**0.5), 1)
    padded = np.full((side * side, height, width), images.min() if count else 0, images.dtype)
    padded[:count] = images
    return padded.reshape(side, side, height, width).swapaxes(1, 2).reshape(side * height, -1)


def montage(images: Any, *, cmap: str = "gray_r", ax: Axes | None = None) -> Axes:
    """Images side by side. They come as (n, height, width), or as rows of square images.

    Args:
        images: The images.
        cmap: The name of one of matplotlib's colour maps.
        ax: The axes to draw on; by default, pyplot's current ones.

    Returns:
        The axes.

    Raises:
        ValueError: If rows do not make square images.

    Examples:
        >>> ax = montage([[0, 1, 1, 0], [1, 0, 0, 1]])
    """
    ax, stack = axes(ax), np.asarray(images)
    if stack.ndim == 2 and (side := math.isqrt(stack.shape[1])) ** 2 == stack.shape[1]:
        stack = stack.reshape(-1, side, side)
    if stack.ndim != 3:
        raise ValueError(
            f"images must be (n, height, width), or rows of squares, not {stack.shape}"
        )
    gutters = np.pad(
        stack, [(0, 0), (1, 1), (1, 1)], constant_values=stack.min() if stack.size else 0
    )
    ax.imshow(mosaic(gutters), cmap=cmap)
    ax.set(xticks=[], yticks=[])
    return ax


def kernel_matrix(
    kernel: KernelLike, xs: Any, labels: Any = None, *, ax: Axes | None = None
) -> Axes:
    """The kernel between all the points. With `labels`, classes are grouped into blocks.

    Args:
        kernel: A kernel, or any function of two points.
        xs: The points.
        labels: Their labels.
        ax: The axes to draw on; by default, pyplot's current ones.

    Returns:
        The axes.

    Raises:
        ValueError: If the kernel cannot read a point.

    Examples:
        >>> from fsvm import dot
        >>> ax = kernel_matrix(dot, [[0], [1], [2]], list("aba"))
    """
    ax, points = axes(ax), as_points(xs)
    if labels is not None:
        classes, codes = encode_labels(as_labels(labels))
        points, sizes = points[np.argsort(codes, kind="stable")], np.bincount(codes)
        for set_ticks in (ax.set_xticks, ax.set_yticks):
            set_ticks(np.cumsum(sizes) - sizes / 2 - 0.5, list(map(literal, classes.tolist())))
    ax.figure.colorbar(ax.imshow(gram(kernel, points), cmap="viridis"), ax=ax, label="kernel value")
    return ax


def _cells(
    ax: Axes, values: Array, rows: Sequence[Any], columns: Sequence[Any], cmap: str, form: str
) -> Any:
    image = ax.imshow(values, cmap=cmap, aspect="auto")
    names = list(map(literal, columns))
    slant: Any = {"rotation": 45, "ha": "right"} if sum(map(len, names)) > 45 else {}
    ax.set_xticks(range(len(columns)), names, **slant)
    ax.set_yticks(range(len(rows)), list(map(literal, rows)))
    for (row, column), value in np.ndenumerate(values) if max(values.shape) <= MOST_NUMBERS else ():
        light = np.isnan(value) or np.dot(image.cmap(image.norm(value))[:3], (0.3, 0.6, 0.1)) > 0.5
        size = "small" if len(columns) < 9 or form == "d" else "x-small"
        ax.text(
            column,
            row,
            f"{value:{form}}",
            ha="center",
            va="center",
            fontsize=size,
            color="black" if light else "white",
        )
    return image


def heat_map(search: Search, *, ax: Axes | None = None) -> Axes:
    """A search's scores over its first two parameters, at the best of any others.

    Args:
        search: What `grid_search` gave.
        ax: The axes to draw on; by default, pyplot's current ones.

    Returns:
        The axes.

    Examples:
        >>> from fsvm import dot, grid_search, svc
        >>> xs, labels = [[x] for x in range(10)], list("aaaaabbbbb")
        >>> ax = heat_map(grid_search(lambda C: svc(dot, C=C), {"C": [1, 9]}, xs, labels))
    """
    ax, table = axes(ax), search.table
    names = [name for name in table[0] if name not in RESULT_COLUMNS]
    down, across = ["", *names] if len(names) == 1 else names[:2]
    rows, columns = (
        list({repr(r.get(n, "")): r.get(n, "") for r in table}.values()) for n in (down, across)
    )

    def place(cell: Any) -> tuple[int, int]:
        return rows.index(cell.get(down, "")), columns.index(cell[across])

    scores = np.full((len(rows), len(columns)), np.nan)
    for cell in table:
        scores[place(cell)] = np.fmax(scores[place(cell)], cell["score"])
    image = _cells(ax, scores, rows, columns, "viridis", ".3f")
    y, x = place(search.best_parameters)
    box = x + np.array([-0.5, 0.5, 0.5, -0.5, -0.5]), y + np.array([-0.5, -0.5, 0.5, 0.5, -0.5])
    ax.plot(*box, color="black", linewidth=2.5, clip_on=False, scalex=False, scaley=False)
    ax.set(xlabel=literal(across), ylabel=literal(down))
    ax.figure.colorbar(image, ax=ax, label="cross-validated score")
    return ax


def confusion(truth: Any, predicted: Any, *, ax: Axes | None = None) -> Axes:
    """The confusion matrix, with its counts.

    Args:
        truth: The true labels.
        predicted: The predicted labels, in the same order.
        ax: The axes to draw on; by default, pyplot's current ones.

    Returns:
        The axes.

    Raises:
        ValueError: If the two are empty, or differ in length.

    Examples:
        >>> ax = confusion(list("aab"), list("abb"))
    """
    ax, (classes, counts) = axes(ax), tally(truth, predicted)
    _cells(ax, counts, classes.tolist(), classes.tolist(), "Blues", "d")
    ax.set(xlabel="predicted", ylabel="true", aspect="equal")
    return ax
