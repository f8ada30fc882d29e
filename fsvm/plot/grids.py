"""Pictures that are grids: of images, kernel values, scores and counts.

matplotlib's `imshow` draws them all. It centres the cell in row r and column c at x = c and y = r,
so a cell's edges lie half a unit to either side.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from numpy.typing import ArrayLike

from fsvm._base.arrays import Array
from fsvm.kernels.kernel import KernelLike
from fsvm.matrix.binding import gram
from fsvm.plot.style import axes, literal
from fsvm.points.forms import PointsLike, as_points
from fsvm.points.labels import LabelsLike, as_labels, encode_labels
from fsvm.selection.metrics import classes_and_confusion
from fsvm.selection.search import RESULT_COLUMNS, Search

# A grid with more cells than this along a side has no room to print their values.
MOST_NUMBERED_CELLS = 20

# Scores are longer than counts, so across more columns than this they need a smaller font.
MOST_ROOMY_COLUMNS = 8

# Columns' names with more characters than this in all would overlap, unless they are slanted.
MOST_UNSLANTED_CHARACTERS = 45

# A heat map shows this as the value of a parameter that a candidate leaves out.
NOT_SET = "(not set)"

# Red, green and blue add to the brightness that the eye sees in about these shares.
LUMA_SHARES = (0.3, 0.6, 0.1)


def mosaic(images: Array) -> Array:
    """A stack (n, height, width) as one square picture, filled row by row."""
    count, height, width = images.shape
    side = max(math.ceil(count**0.5), 1)
    tiles = np.full((side * side, height, width), _background(images), images.dtype)
    tiles[:count] = images
    # A line of the picture crosses a whole row of tiles. So the axes must come in the order:
    # the tile's row, the line within the tile, the tile's column, and the pixel within the line.
    by_lines = tiles.reshape(side, side, height, width).swapaxes(1, 2)
    return by_lines.reshape(side * height, -1)


def _background(images: Array) -> float:
    """The value for blank space. It is the lowest pixel's, so the colour scale does not change."""
    lowest: float = images.min() if images.size > 0 else 0
    return lowest


def montage(images: ArrayLike, *, cmap: str = "gray_r", ax: Axes | None = None) -> Axes:
    """Images side by side. They come as (n, height, width), or as rows of square images.

    Args:
        images: The images.
        cmap: The name of one of matplotlib's colour maps.
        ax: The axes to draw on; by default, pyplot's current ones if empty, or a new figure's.

    Raises:
        ValueError: If rows do not make square images.

    Examples:
        >>> ax = montage([[0, 1, 1, 0], [1, 0, 0, 1]])
    """
    ax = axes(ax)
    stack = _as_stack(np.asarray(images))
    # A border of one pixel around each image keeps it apart from its neighbours.
    bordered = np.pad(stack, [(0, 0), (1, 1), (1, 1)], constant_values=_background(stack))
    ax.imshow(mosaic(bordered), cmap=cmap)
    ax.set(xticks=[], yticks=[])
    return ax


def _as_stack(images: Array) -> Array:
    """The images in the shape (n, height, width). A flat row is taken for a square image."""
    if images.ndim == 3:
        return images
    if images.ndim == 2:
        pixels = images.shape[1]
        side = math.isqrt(pixels)
        if side * side == pixels:
            return images.reshape(-1, side, side)
    raise ValueError(f"images must be (n, height, width), or rows of squares, not {images.shape}")


def kernel_matrix(
    kernel: KernelLike, xs: PointsLike, labels: LabelsLike | None = None, *, ax: Axes | None = None
) -> Axes:
    """The kernel between all the points. With `labels`, classes are grouped into blocks.

    Args:
        kernel: A kernel, or any function of two points.
        xs: The points.
        labels: Their labels.
        ax: The axes to draw on; by default, pyplot's current ones if empty, or a new figure's.

    Raises:
        ValueError: If the kernel cannot read a point.

    Examples:
        >>> from fsvm import dot
        >>> ax = kernel_matrix(dot, [[0], [1], [2]], list("aba"))
    """
    ax = axes(ax)
    points = as_points(xs)
    if labels is not None:
        classes, codes = encode_labels(as_labels(labels))
        points = points[np.argsort(codes, kind="stable")]
        # On both axes, each class's label goes at the middle of its block of points.
        sizes = np.bincount(codes)
        middles = np.cumsum(sizes) - sizes / 2 - 0.5
        names = [literal(label) for label in classes.tolist()]
        ax.set_xticks(middles, names)
        ax.set_yticks(middles, names)
    image = ax.imshow(gram(kernel, points), cmap="viridis")
    ax.figure.colorbar(image, ax=ax, label="kernel value")
    return ax


def heat_map(search: Search, *, ax: Axes | None = None) -> Axes:
    """A search's scores over its first two parameters, at the best of any others.

    Candidates that leave a parameter out have a row or a column of their own, marked "(not set)".

    Args:
        search: What `grid_search` gave.
        ax: The axes to draw on; by default, pyplot's current ones if empty, or a new figure's.

    Examples:
        >>> from fsvm import dot, grid_search, svc
        >>> xs, labels = [[x] for x in range(10)], list("aaaaabbbbb")
        >>> ax = heat_map(grid_search(lambda C: svc(dot, C=C), {"C": [1, 9]}, xs, labels))
    """
    ax = axes(ax)
    # The candidates of a grid that was given as a list need not all have the same parameters.
    names = dict.fromkeys(name for result in search.table for name in result)
    parameters = [name for name in names if name not in RESULT_COLUMNS]
    # A search over one parameter is drawn as a single row, whose name and value are blank.
    while len(parameters) < 2:
        parameters = ["", *parameters]
    down, across = parameters[:2]
    row_values = _values_tried(search, down)
    column_values = _values_tried(search, across)
    row_of = {repr(value): row for row, value in enumerate(row_values)}
    column_of = {repr(value): column for column, value in enumerate(column_values)}

    def cell_of(settings: Mapping[str, object]) -> tuple[int, int]:
        return row_of[repr(_value_in(settings, down))], column_of[repr(_value_in(settings, across))]

    # Results that differ only in other parameters share a cell, which keeps their best score.
    # `fmax` ignores the NaN that each cell starts with.
    scores = np.full((len(row_values), len(column_values)), np.nan)
    for result in search.table:
        cell = cell_of(result)
        scores[cell] = np.fmax(scores[cell], result["score"])

    row_labels = _rounded(row_values)
    column_labels = _rounded(column_values)
    size = "small" if len(column_values) <= MOST_ROOMY_COLUMNS else "x-small"
    image = _draw_cells(
        ax, scores, row_labels, column_labels, cmap="viridis", number_format=".3f", font_size=size
    )
    _outline_cell(ax, *cell_of(search.best_parameters))
    ax.set(xlabel=literal(across), ylabel=literal(down))
    ax.figure.colorbar(image, ax=ax, label="cross-validated score")
    return ax


def _value_in(settings: Mapping[str, object], parameter: str) -> object:
    """A candidate's value of the parameter, as an axis shows it."""
    return settings.get(parameter, NOT_SET) if parameter else ""


def _values_tried(search: Search, parameter: str) -> list[object]:
    """The distinct values of one parameter, in the order in which they were first tried."""
    values = [_value_in(result, parameter) for result in search.table]
    # A value such as a dict of class weights has no hash, so its repr stands for it.
    by_repr = {repr(value): value for value in values}
    return list(by_repr.values())


def _rounded(values: list[object]) -> Sequence[object]:
    """A parameter's values to four digits, unless that would make two of them look alike."""
    texts = [f"{value:.4g}" if isinstance(value, float) else str(value) for value in values]
    return texts if len(set(texts)) == len(texts) else values


def _outline_cell(ax: Axes, row: int, column: int) -> None:
    """Draw a box around one cell, without moving the axes' limits."""
    corners_x = column + np.array([-0.5, 0.5, 0.5, -0.5, -0.5])
    corners_y = row + np.array([-0.5, -0.5, 0.5, 0.5, -0.5])
    ax.plot(
        corners_x,
        corners_y,
        color="black",
        linewidth=2.5,
        clip_on=False,
        scalex=False,
        scaley=False,
    )


def confusion(truth: LabelsLike, predicted: LabelsLike, *, ax: Axes | None = None) -> Axes:
    """The confusion matrix, with its counts.

    Args:
        truth: The true labels.
        predicted: The predicted labels, in the same order.
        ax: The axes to draw on; by default, pyplot's current ones if empty, or a new figure's.

    Raises:
        ValueError: If the two are empty, or differ in length.

    Examples:
        >>> ax = confusion(list("aab"), list("abb"))
    """
    ax = axes(ax)
    classes, counts = classes_and_confusion(truth, predicted)
    labels = classes.tolist()
    _draw_cells(ax, counts, labels, labels, cmap="Blues", number_format="d")
    ax.set(xlabel="predicted", ylabel="true", aspect="equal")
    return ax


def _draw_cells(
    ax: Axes,
    values: Array,
    row_labels: Sequence[object],
    column_labels: Sequence[object],
    *,
    cmap: str,
    number_format: str,
    font_size: str = "small",
) -> AxesImage:
    """A labelled grid with a coloured cell for each value, which is printed if there is room."""
    image = ax.imshow(values, cmap=cmap, aspect="auto")
    row_names = [literal(label) for label in row_labels]
    column_names = [literal(label) for label in column_labels]
    if sum(map(len, column_names)) > MOST_UNSLANTED_CHARACTERS:
        ax.set_xticks(range(len(column_names)), column_names, rotation=45, ha="right")
    else:
        ax.set_xticks(range(len(column_names)), column_names)
    ax.set_yticks(range(len(row_names)), row_names)
    if max(values.shape) <= MOST_NUMBERED_CELLS:
        for (row, column), value in np.ndenumerate(values):
            text = format(value, number_format)
            ink = _readable_ink(image, value)
            ax.text(column, row, text, ha="center", va="center", fontsize=font_size, color=ink)
    return image


def _readable_ink(image: AxesImage, value: float) -> str:
    """Black for a value whose cell is light, and white for one whose cell is dark."""
    # The cell of a NaN is left blank.
    if np.isnan(value):
        return "black"
    red_green_blue = image.to_rgba(np.array([value]))[0, :3]
    brightness = np.dot(red_green_blue, LUMA_SHARES)
    return "black" if brightness > 0.5 else "white"
