"""Shading the plane. A model is evaluated on a fine grid, and matplotlib traces the contours."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from fsvm._base.arrays import Array
from fsvm.plot.style import INK, colour

# With this many points along each side of the grid, contours look smooth at the usual sizes.
RESOLUTION = 250


class Mesh(NamedTuple):
    """A square grid of points. Its two matrices hold their coordinates, as `np.meshgrid` does."""

    x: Array
    y: Array

    @property
    def points(self) -> Array:
        """The points as rows, for a model to evaluate."""
        return np.column_stack([self.x.ravel(), self.y.ravel()])

    def arrange(self, values: Array) -> Array:
        """One value for each of `points`, back in the shape of the grid."""
        return values.reshape(self.x.shape)


def mesh_over(ax: Axes, resolution: int = RESOLUTION) -> Mesh:
    """A grid that covers the axes' present limits."""
    across = np.linspace(*ax.get_xlim(), resolution)
    upward = np.linspace(*ax.get_ylim(), resolution)
    x, y = np.meshgrid(across, upward)
    return Mesh(x, y)


def shade_sides(
    ax: Axes,
    mesh: Mesh,
    decisions: Array,
    *,
    side_colours: tuple[str, str],
    boundary_colour: str,
    margins: bool,
) -> None:
    """Tint the negative and the positive side, and draw the boundary, where the decision is 0.

    There is a decision for each of the mesh's points. The margins are where it is −1 and 1.
    """
    heights = mesh.arrange(decisions)
    # `contourf` fills between levels, so the outer two must lie beyond every decision.
    beyond = float(np.abs(heights).max()) + 2
    levels = [-beyond, 0, beyond]
    ax.contourf(mesh.x, mesh.y, heights, levels, colors=side_colours, alpha=0.16, zorder=0)
    if margins:
        ax.contourf(mesh.x, mesh.y, heights, [-1, 1], colors="black", alpha=0.09, zorder=0)

    def draw_level(level: int, ink: str, style: str, width: float) -> None:
        # matplotlib may warn of a level that the heights never cross.
        if heights.min() < level < heights.max():
            ax.contour(
                mesh.x, mesh.y, heights, [level], colors=ink, linestyles=style, linewidths=width
            )

    if margins:
        draw_level(-1, INK, "dashed", width=1.0)
    draw_level(0, boundary_colour, "solid", width=2.0)
    if margins:
        draw_level(1, INK, "dashed", width=1.0)


def shade_classes(ax: Axes, mesh: Mesh, predictions: Array, classes: Sequence[object]) -> None:
    """Tint and outline the region of each class, given the label of each of the mesh's points."""
    winners = mesh.arrange(predictions)
    for position, label in enumerate(classes):
        # As a height, this is 1 in the class's region and 0 outside, so its edge is the level 0.5.
        region = winners == label
        if region.any() and not region.all():
            ax.contour(mesh.x, mesh.y, region, [0.5], colors=INK, linewidths=1.0)
        ax.contourf(mesh.x, mesh.y, region, [0.5, 2], colors=colour(position), alpha=0.18, zorder=0)
