"""The layout of an array of objects that have no named fields."""

from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.matrices import DenseOrSparse, dense, is_sparse
from fsvm.points.conversions import as_grid, check_width, without_names
from fsvm.points.forms import Points, has_names, is_row
from fsvm.points.layouts.base import Change, ToVectors
from fsvm.points.layouts.positional import (
    DenseLayout,
    PositionalLayout,
    items_of_each,
    with_others_missing,
)
from fsvm.points.layouts.tables import with_changed_fields
from fsvm.points.table import Key
from fsvm.points.vectors import as_matrix, as_vectors


@dataclass(frozen=True, eq=False)
class ObjectLayout(PositionalLayout):
    """Each point is a row of mixed values, or one object such as a string or a graph."""

    points: Array

    @property
    def keys(self) -> Sequence[Key]:
        return range(as_grid(self.points[:1]).shape[1])

    @property
    def _length(self) -> float:
        """The number of items in the first point, against which positions are checked."""
        if self.points.ndim == 1 and isinstance(self.points[0], Sized):
            return len(self.points[0])
        return super()._length

    def conform(self, points: Points) -> Points:
        """New points as rows. What they hold is left for the kernel to check."""
        return without_names(points)

    def _to_matrix(self) -> ToVectors:
        """How to lay new points out as a matrix as wide as the training points' own."""
        return DenseLayout(dense(as_matrix(self.points))).conform

    def vectors(self, norm: int = 2) -> tuple[DenseOrSparse, ToVectors]:
        matrix = dense(as_vectors(self.points))
        _, to_vectors = DenseLayout(matrix).vectors()
        return matrix, lambda points: matrix if points is self.points else to_vectors(points)

    def selector(self, keys: Sequence[Key], asker: object) -> Callable[[Points], Points]:
        # A key that the training points lack is refused now, and not on first use.
        self.resolve(keys, asker)

        def select(points: Points) -> Points:
            rows = without_names(points)
            return items_of_each(dense(rows) if is_sparse(rows) else np.asarray(rows), keys, asker)

        return select

    def map_columns(self, points: Points, keys: Array, change: Change) -> Points:
        if self.points.ndim > 1:
            grid = as_grid(without_names(points)).astype(object)
            check_width(self.points.shape[1], grid.shape[1])
            return self._changed_grid(grid, keys, change)
        # A model keeps no rows to show that they were records, so the new points must show it.
        if has_names(points):
            return with_changed_fields(points, keys, change)
        grid = as_grid(points)
        if not all(isinstance(key, int) for key in keys.tolist()):
            raise ValueError("the training points had named fields, so these must have them too")
        return self._changed_grid(grid, keys, change)

    def only(self, keys: Sequence[Key]) -> Points:
        """Points that are not rows of one length have no columns to leave out."""
        if self.points.ndim > 1:
            return with_others_missing(self.points, keys)
        are_rows = all(map(is_row, self.points))
        if are_rows and len(set(map(len, self.points))) == 1:
            return with_others_missing(as_grid(self.points), keys)
        return self.points
