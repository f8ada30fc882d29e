"""Points from the F# post's sets, and the choice of those to hold out."""

from typing import Any

import fsvm
from fsvm import datasets
from views.scene import SIDE, Scene

# The post's fifth set, `large`, has ten features, and so cannot be drawn.
SETS = {
    "tight": datasets.tight,
    "loose": datasets.loose,
    "noisy": datasets.noisy,
    "circle": datasets.circle,
}
SIDE_IN_THE_POST = 100
QUARTERS = 4


def taken(scene: Scene, name: str, count: int) -> dict[str, Any]:
    """The first points of a set, shrunk to fit the plane, with a quarter of them held out."""
    points, labels = SETS[name]()
    shrunk = points[:count] * SIDE / SIDE_IN_THE_POST
    # Two decimals are about a pixel, and keep the address short.
    return _points_for_page(shrunk.round(2).tolist(), labels[:count].tolist())


def with_a_quarter_held_out(scene: Scene) -> dict[str, Any]:
    labels = [point.label for point in scene.points]
    if min(labels.count(1), labels.count(-1)) < QUARTERS:
        raise ValueError(f"To hold out a quarter, each class needs at least {QUARTERS} points")
    return _points_for_page([[point.x, point.y] for point in scene.points], labels)


def _points_for_page(points: list[list[float]], labels: list[int]) -> dict[str, Any]:
    _, held_out = fsvm.folds(labels, QUARTERS)[0]
    marked = [
        {"x": x, "y": y, "label": labels[index], "heldOut": index in held_out}
        for index, (x, y) in enumerate(points)
    ]
    return {"points": marked}
