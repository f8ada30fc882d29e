"""The scene, as a frozen value. page/scene.js has checked its numbers."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

# The plane runs from 0 to this on both axes. With no negative coordinates every kernel on vectors
# applies, and with none large a polynomial's values stay moderate.
SIDE = 4.0
# Regions are drawn from the decisions at this many places along each axis, some six pixels apart.
GRID_SIZE = 81
# Nobody would wait longer than this for a fit, with a slider in hand.
SECONDS_TO_FIT = 2

_ticks = np.linspace(0, SIDE, GRID_SIZE)
GRID = np.array([(x, y) for y in _ticks for x in _ticks])


class Point(NamedTuple):
    x: float
    y: float
    label: int
    held_out: bool


@dataclass(frozen=True)
class Scene:
    points: tuple[Point, ...]
    C: float
    kernel: str
    w: tuple[float, float]
    b: float
    rule: str
    step: int


def scene_from(fields: dict[str, Any]) -> Scene:
    """The scene that the page sent."""
    points = (
        Point(float(each["x"]), float(each["y"]), each["label"], each["heldOut"])
        for each in fields["points"]
    )
    return Scene(
        points=tuple(points),
        C=float(fields["C"]),
        kernel=fields["kernel"],
        w=(float(fields["w1"]), float(fields["w2"])),
        b=float(fields["b"]),
        rule=fields["rule"],
        step=fields["step"],
    )


class Rows(NamedTuple):
    """Some of a scene's points, as fsvm takes them. `indices` says where each is in the scene."""

    points: np.ndarray
    labels: np.ndarray
    indices: list[int]


def _rows(scene: Scene, held_out: bool) -> Rows:
    indices = [index for index, point in enumerate(scene.points) if point.held_out == held_out]
    chosen = [scene.points[index] for index in indices]
    points = np.array([(point.x, point.y) for point in chosen])
    labels = np.array([point.label for point in chosen])
    return Rows(points, labels, indices)


def held_out_rows(scene: Scene) -> Rows:
    return _rows(scene, held_out=True)


def training_rows(scene: Scene) -> Rows:
    """The points to learn from. If there is nothing to learn, the error says what to add."""
    rows = _rows(scene, held_out=False)
    if scene.points and not rows.indices:
        raise ValueError("Every point is held out, so there are none to train on")
    if not rows.indices:
        raise ValueError("There are no points to train on. Add some, or take one of the sets")
    for label, name in ((1, "+1"), (-1, "−1")):
        if label not in rows.labels:
            raise ValueError(f"The training points are all of one class. Add a point of {name}")
    return rows
