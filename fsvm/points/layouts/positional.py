"""The layout of a numeric array, and what it shares with others whose columns have no names."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.matrices import DenseOrSparse, chosen_columns, dense, is_sparse, widened
from fsvm.points.cells import as_floats, in_one_dtype
from fsvm.points.conversions import are_ragged, as_grid, check_width, columns_of, without_names
from fsvm.points.forms import Points, as_images, as_points, has_names
from fsvm.points.layouts.base import Change, Entries, KeyTest, Layout, is_numeric
from fsvm.points.table import Key, Table
from fsvm.points.vectors import as_matrix, as_numbers, is_open_ended


def position_of(key: Key, width: float, asker: object) -> int:
    """A position that may count from the end, as one that counts from the start."""
    if not isinstance(key, int):
        raise ValueError(f"{asker} needs named columns, but the points have only positions")
    has_no_end = width == math.inf
    if not -width <= key < width or (key < 0 and has_no_end):
        raise ValueError(f"{asker} asks for column {key}, but the points have {width}")
    return key if key >= 0 else key + int(width)


class PositionalLayout(Layout):
    """Columns are numbered from 0. A point such as an image is flattened first."""

    @property
    def keys(self) -> Sequence[Key]:
        return range(math.prod(self.points.shape[1:]))

    @property
    def _length(self) -> float:
        """The number of items in one point. An image's items are its rows."""
        return self.points.shape[1] if len(self.points.shape) > 1 else 1

    def resolve(self, keys: Sequence[Key], asker: object) -> list[Key]:
        return [position_of(key, self._length, asker) for key in keys]

    def selector(self, keys: Sequence[Key], asker: object) -> Callable[[Points], Points]:
        positions = np.array(self.resolve(keys, asker))

        def select(points: Points) -> Points:
            points = without_names(points)
            if isinstance(points, np.ndarray) and points.dtype == object:
                return items_of_each(points, keys, asker)
            return _matrix_columns(self.conform(points), positions)

        return select

    def as_table(self, points: Points, keys: Sequence[Key]) -> Table:
        """Some columns of new points, as a table whose names are their positions."""
        return self.whole_table(points).select(keys)

    def whole_table(self, points: Points) -> Table:
        """New points as a table whose names are their positions, however many they have."""
        return Table(columns_of(self.conform(points)))

    def all_fields(self, points: Points) -> Table:
        grid = as_grid(without_names(points))
        check_width(len(self.keys), grid.shape[1])
        return Table(columns_of(grid))

    def map_columns(self, points: Points, keys: Array, change: Change) -> Points:
        rows = without_names(points)
        if is_sparse(rows) or np.asarray(rows).dtype != object:
            return self._changed_grid(as_grid(self.conform(rows)), keys, change)
        # The other columns may not be read at all, so they need not hold numbers.
        grid = as_grid(rows)
        check_width(len(self.keys), grid.shape[1])
        return self._changed_grid(grid, keys, change)

    def with_zeros_in(self, points: Points, keys: Array) -> Points:
        if is_sparse(self.points) or has_names(points) or is_sparse(points):
            return super().with_zeros_in(points, keys)
        grid = as_grid(points).copy()
        check_width(math.prod(self.points.shape[1:]), grid.shape[1])
        grid[:, keys] = 0
        return grid.reshape(-1, *self.points.shape[1:])

    def _changed_grid(self, grid: Array, keys: Array, change: Change) -> Points:
        """A copy of a grid with these columns changed, in the training points' shape."""
        changed = grid.astype(object if grid.dtype == object else float)
        values = as_numbers(changed[:, keys], "the points are")
        changed[:, keys] = change(values, np.arange(len(keys)))
        return as_points(changed.reshape(-1, *self.points.shape[1:]))

    def numeric_entries(self, is_wanted: KeyTest, reads_text: KeyTest) -> Entries:
        # Rows of differing lengths have no columns.
        no_columns = np.zeros((self.points.shape[0], 0))
        grid = no_columns if are_ragged(self.points) else as_grid(self.points)
        width = grid.shape[1]
        wanted = filter(is_wanted, range(width))
        chosen = [key for key in wanted if is_numeric(grid[:, key], reads_text(key))]
        values = as_floats(grid if len(chosen) == width else grid[:, chosen])
        return Entries(np.array(chosen, int), values, np.arange(len(chosen)))

    def with_cells_from(self, others: Points, keys: Sequence[Key], is_taken: Array) -> Points:
        own, theirs = in_one_dtype(as_grid(self.points), as_grid(others))
        check_width(own.shape[1], theirs.shape[1])
        is_theirs = np.zeros(own.shape, bool)
        is_theirs[:, np.array(keys, int)] = is_taken
        return np.where(is_theirs, theirs, own).reshape(self.points.shape)


@dataclass(frozen=True, eq=False)
class DenseLayout(PositionalLayout):
    """Each point is a number, a vector, or an array such as an image."""

    points: Array

    def _check_axes(self, points: Points) -> None:
        """An image may come as one flat row, but another shape would put its cells out of place."""
        if len(points.shape) <= 2:
            return
        expected = [length for length in self.points.shape[1:] if length > 1]
        given = [length for length in points.shape[1:] if length > 1]
        if len(expected) > 1 and len(given) > 1 and expected != given:
            raise ValueError(
                f"expected points of shape {self.points.shape[1:]}, but got {points.shape[1:]}; "
                "put the axes in the order that they had in training"
            )

    def conform(self, points: Points) -> Array:
        """New points as a numeric array in which each has the training points' shape."""
        self._check_axes(points)
        matrix = as_matrix(without_names(points))
        if is_sparse(matrix) and is_open_ended(matrix):
            matrix = widened(matrix, len(self.keys))
        check_width(len(self.keys), matrix.shape[1])
        return dense(matrix).reshape(-1, *self.points.shape[1:])

    def as_in_training(self, points: Points) -> Points:
        """New points as a user's own function met them in training, as far as they allow.

        Points that do not fit are passed on as they are, since the function may accept them.
        """
        points = without_names(points)
        if is_sparse(points):
            return dense(widened(points, len(self.keys)) if is_open_ended(points) else points)
        array = np.asarray(points)
        if array.dtype == object:
            # Points that are not all numbers, or that differ in length, stay as they are.
            with suppress(ValueError):
                array = as_numbers(array, "the points are")
        if array.dtype == object or math.prod(array.shape[1:]) != len(self.keys):
            return array
        self._check_axes(array)
        return array.reshape(-1, *self.points.shape[1:])

    def for_preprocessor(self, points: Points) -> Points:
        """The same for a user's preprocessor, where numpy could broadcast a wrong width unseen."""
        array = np.asarray(self.as_in_training(points))
        if array.dtype != object:
            check_width(len(self.keys), math.prod(array.shape[1:]))
        return array

    def for_block_function(self) -> Callable[[Points], Points]:
        """A user's function of two blocks gets numeric points in their own shape."""
        return self.as_in_training

    def only(self, keys: Sequence[Key]) -> Points:
        return with_others_missing(self.points, keys) if self.points.ndim > 1 else self.points


def items_of_each(rows: Array, keys: Sequence[Key], asker: object) -> Points:
    """Some items of each row. Rows may differ in length, so each counts from its own end."""
    chosen = [[row[position_of(key, len(row), asker)] for key in keys] for row in rows]
    return as_images([row[0] for row in chosen]) if len(keys) == 1 else as_points(chosen)


def _matrix_columns(points: Points, positions: Array) -> Points:
    """Some columns of numeric points. A single column becomes a flat array of numbers."""
    chosen: DenseOrSparse
    if is_sparse(points):
        chosen = chosen_columns(points, positions)
    else:
        array = np.asarray(points)
        matrix = array[:, None] if array.ndim == 1 else array
        chosen = matrix[:, positions]
    return dense(chosen)[:, 0] if len(positions) == 1 else as_points(chosen)


def with_others_missing(grid: Array, positions: Sequence[Key]) -> Array:
    """A copy with missing values in all the other columns, so that these keep their positions."""
    others = np.setdiff1d(range(grid.shape[1]), np.array(positions))
    blanked = grid.copy()
    blanked[:, others] = None if grid.dtype == object else np.nan
    return blanked
