"""The layout of an array of objects that have no named fields.

A *layout* holds the training points, as `self.points`, and matches new points to them. A *key* is a
column's name, or its position if it has none. base.py says what each method is for.
"""

from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.matrices import DenseOrSparse, dense, is_sparse
from fsvm.points.conversions import as_grid, check_width, has_names, is_row, without_names
from fsvm.points.forms import Point, Points
from fsvm.points.layouts.base import EVERY_COLUMN, Change, KeyTest, ToVectors, converted_cells
from fsvm.points.layouts.dense import DenseLayout
from fsvm.points.layouts.named import with_changed_fields
from fsvm.points.layouts.positional import PositionalLayout, items_of_each, with_others_missing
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
    def is_opaque(self) -> bool:
        return not self.has_columns

    @property
    def holds_strings(self) -> bool:
        return self.points.ndim == 1 and any(isinstance(x, str | bytes) for x in self.points)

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
        """The training points as a numeric matrix, and how to lay new points out likewise."""
        matrix = dense(as_vectors(self.points))
        _, to_vectors = DenseLayout(matrix).vectors()
        return matrix, lambda points: matrix if points is self.points else to_vectors(points)

    def selector(self, keys: Sequence[Key], asker: object) -> Callable[[Points], Points]:
        """How to keep the columns that `columns(...)` asks for. One key gives that field itself."""
        # A key that the training points lack is refused now, and not on first use.
        self.resolve(keys, asker)

        def select(points: Points) -> Points:
            rows = without_names(points)
            return items_of_each(dense(rows) if is_sparse(rows) else np.asarray(rows), keys, asker)

        return select

    def map_columns(self, points: Points, keys: Array, change: Change) -> Points:
        """New points with some numeric columns changed, as when filling or standardising."""
        if self.has_columns:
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
        """The points with only these columns' values, which is all that a model needs to keep.

        Points that are not rows of one length have no columns to leave out.
        """
        if self.has_columns:
            return with_others_missing(self.points, keys)
        are_rows = all(map(is_row, self.points))
        if are_rows and len(set(map(len, self.points))) == 1:
            return with_others_missing(as_grid(self.points), keys)
        return self.points

    def map_objects(self, convert: Callable[[Point], Point], is_wanted: KeyTest) -> Points:
        """The points with each object, such as a graph, converted to a form that can be saved."""
        return converted_cells(convert, self.points) if is_wanted(EVERY_COLUMN) else self.points
