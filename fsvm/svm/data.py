"""Training data, checked once so that every learner can trust it.

A row is one point with its target, its weight and its group. A weight of 2 is the same as giving
the row twice, and a weight of 0 is the same as leaving it out.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fsvm._base.arrays import Array, frozen
from fsvm.points.cells import unmasked
from fsvm.points.forms import Points, PointsLike, as_points
from fsvm.points.labels import as_groups, as_labels, encode_labels, merged_spellings


@dataclass(frozen=True, eq=False)
class Data:
    """Points with their targets and weights. Indexing by row numbers gives a subset.

    Attributes:
        points: The points, in any form that fsvm.points knows.
        given_targets: A label or an amount for each row, or None if the caller gave none.
        given_weights: A weight for each row, or None if the caller gave none.
        rows: If this is a subset, the caller's number for each row, by which errors name it.
        groups: A number for each row. Rows with the same number belong in the same fold.
        given_groups: The caller's own label for each row's group, which a splitter may read.
    """

    points: Points
    given_targets: Array | None
    given_weights: Array | None = None
    rows: Array | None = None
    groups: Array | None = None
    given_groups: Array | None = None

    def __len__(self) -> int:
        return int(self.points.shape[0])

    def __getitem__(self, rows: Array) -> "Data":
        # Most fits ask for every row in order, and the points may be too large to copy.
        if len(rows) == len(self) and (rows == np.arange(len(rows))).all():
            return self
        return Data(
            points=self.points[rows],
            given_targets=_subset(self.given_targets, rows),
            given_weights=_subset(self.given_weights, rows),
            rows=rows if self.rows is None else self.rows[rows],
            groups=_subset(self.groups, rows),
            given_groups=_subset(self.given_groups, rows),
        )

    @property
    def targets(self) -> Array:
        """The targets, for a learner that cannot do without them."""
        if self.given_targets is None:
            raise TypeError("this needs a target for each point: call learn(xs, targets)")
        return self.given_targets

    @property
    def weights(self) -> Array:
        """Each row's weight, which is 1 unless the caller gave another."""
        return np.ones(len(self)) if self.given_weights is None else self.given_weights

    @property
    def counted_rows(self) -> Array:
        """The numbers of the rows that count, which are those whose weight is not zero."""
        rows = np.arange(len(self)) if self.given_weights is None else self.weights.nonzero()[0]
        if len(rows) == 0:
            raise ValueError("every weight is zero, so there is nothing to learn from")
        return rows

    def without_weightless_points(self) -> "Data":
        """The data, with the point of each row of weight zero replaced by one that counts.

        Such a row is as good as absent, so whatever its point holds must not cause an error or
        change a result. Dropping the row would do that too, but would renumber the others.
        """
        if self.given_weights is None or self.weights.all():
            return self
        rows = np.where(self.weights > 0, np.arange(len(self)), self.counted_rows[0])
        return replace(self, points=self.points[rows])

    def classes(self) -> tuple[Array, Array]:
        """The sorted labels of the rows that count, and each row's *code*.

        A code is the position of the row's label among those, or −1 if its weight is zero.
        """
        return self._classes_and_codes

    @cached_property
    def _classes_and_codes(self) -> tuple[Array, Array]:
        """They are kept, since each layer and each cell of a grid asks the same data for them."""
        rows = self.counted_rows
        classes, counted_codes = encode_labels(self.targets[rows])
        if len(classes) < 2:
            found = classes.tolist()[0]
            raise ValueError(
                f"at least two classes are needed, but there is only one class: {found!r}"
            )
        codes = np.full(len(self), -1)
        codes[rows] = counted_codes
        return frozen(classes), frozen(codes)


def regression_targets(data: Data) -> Array:
    """The targets as finite numbers."""
    try:
        targets = data.targets.astype(float)
    except (TypeError, ValueError):
        raise ValueError("regression needs targets that are numbers") from None
    if not np.isfinite(targets).all():
        raise ValueError("the targets contain NaN or infinity")
    return targets


def _subset(values: Array | None, rows: Array) -> Array | None:
    return None if values is None else values[rows]


def as_data(xs: PointsLike, targets: object, weights: object = None, groups: object = None) -> Data:
    """The caller's arguments, checked. All but `xs` may be None."""
    points = as_points(xs)
    labels = None if targets is None else merged_spellings(as_labels(targets))
    row_weights = None if weights is None else unmasked(weights).astype(float)
    count = points.shape[0]
    if count == 0:
        raise ValueError("there are no points to learn from")
    group_labels = None if groups is None else as_groups(groups)
    _require_one_for_each_point("labels", labels, count)
    _require_one_for_each_point("weights", row_weights, count)
    _require_one_for_each_point("groups", group_labels, count)
    if row_weights is not None and not (np.isfinite(row_weights) & (row_weights >= 0)).all():
        raise ValueError("weights must be finite, and not negative")
    group_numbers = None if group_labels is None else encode_labels(group_labels)[1]
    return Data(points, labels, row_weights, groups=group_numbers, given_groups=group_labels)


def _require_one_for_each_point(name: str, values: Array | None, count: int) -> None:
    if values is not None and values.shape != (count,):
        raise ValueError(f"lengths differ: {count} points, but {values.size} {name}")
