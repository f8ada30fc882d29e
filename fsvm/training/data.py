"""Checked training data."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fsvm._base.arrays import Array
from fsvm.points.forms import Points, as_points
from fsvm.points.labels import as_labels, encode_labels, group_codes
from fsvm.points.missing import unmasked


@dataclass(frozen=True, eq=False)
class Data:
    """Points with their targets and weights. Indexing by row numbers gives a subset."""

    points: Points
    given_targets: Array | None
    given_weights: Array | None = None
    rows: Array | None = None  # the caller's row numbers, if this is a subset
    groups: Array | None = None  # rows with the same number belong in the same fold

    def __len__(self) -> int:
        return int(self.points.shape[0])

    def __getitem__(self, rows: Array) -> "Data":
        if len(rows) == len(self) and np.array_equal(rows, np.arange(len(self))):
            return self
        columns = self.given_targets, self.given_weights, self.groups
        targets, weights, groups = (None if each is None else each[rows] for each in columns)
        numbers = rows if self.rows is None else self.rows[rows]
        return Data(self.points[rows], targets, weights, numbers, groups)

    @property
    def targets(self) -> Array:
        if self.given_targets is None:
            raise TypeError("this needs a target for each point: call learn(xs, targets)")
        return self.given_targets

    @property
    def weights(self) -> Array:
        return np.ones(len(self)) if self.given_weights is None else self.given_weights

    @property
    def weighted_rows(self) -> Array:
        """The rows that matter: a row with weight zero is as good as absent."""
        if not len(rows := np.flatnonzero(self.weights)):
            raise ValueError("every weight is zero, so there is nothing to learn from")
        return rows

    def without_weightless_points(self) -> "Data":
        """The same, but each row with no weight holds a counted point in place of its own."""
        if self.weights.all():
            return self
        rows = np.where(self.weights > 0, np.arange(len(self)), self.weighted_rows[0])
        return replace(self, points=self.points[rows])

    def classes(self) -> tuple[Array, Array]:
        """The sorted labels of the counted rows, and each row's position among them, or −1."""
        rows, codes = self.weighted_rows, np.full(len(self), -1)
        classes, codes[rows] = encode_labels(self.targets[rows])
        if len(classes) < 2:
            found = classes.tolist()[0]
            raise ValueError(
                f"at least two classes are needed, but there is only one class: {found!r}"
            )
        return classes, codes


def as_data(xs: Any, targets: Any, weights: Any = None, groups: Any = None) -> Data:
    """The caller's arguments, checked."""
    points = as_points(xs)
    labels = None if targets is None else as_labels(targets)
    sizes = None if weights is None else unmasked(weights).astype(float)
    if not points.shape[0]:
        raise ValueError("there are no points to learn from")
    codes = None if groups is None else group_codes(groups)
    for name, column in (("labels", labels), ("weights", sizes), ("groups", codes)):
        if column is not None and column.shape != points.shape[:1]:
            raise ValueError(f"lengths differ: {points.shape[0]} points, but {column.size} {name}")
    if sizes is not None and not (np.isfinite(sizes) & (sizes >= 0)).all():
        raise ValueError("weights must be finite, and not negative")
    return Data(points, labels, sizes, groups=codes)
