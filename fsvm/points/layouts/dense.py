"""The layout of a numeric array.

A *layout* holds the training points, as `self.points`, and matches new points to them. A *key* is a
column's name, or its position if it has none. base.py says what each method is for.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.matrices import dense, is_sparse, widened
from fsvm.points.conversions import check_width, without_names
from fsvm.points.forms import Points
from fsvm.points.layouts.positional import PositionalLayout, with_others_missing
from fsvm.points.table import Key
from fsvm.points.vectors import as_matrix, as_numbers, is_open_ended


@dataclass(frozen=True, eq=False)
class DenseLayout(PositionalLayout):
    """Each point is a number, a vector, or an array such as an image."""

    points: Array

    @property
    def _width(self) -> int:
        return math.prod(self.points.shape[1:])

    def _check_axes(self, points: Points) -> None:
        """An image may come as one flat row, but another shape would put its cells out of place."""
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
            matrix = widened(matrix, self._width)
        check_width(self._width, matrix.shape[1])
        return dense(matrix).reshape(-1, *self.points.shape[1:])

    def for_function(self, points: Points) -> Points:
        """New points as a user's own function met them in training, as far as they allow.

        Points that do not fit are passed on as they are, since the function may accept them.
        """
        points = without_names(points)
        if is_sparse(points):
            return dense(widened(points, self._width) if is_open_ended(points) else points)
        array = np.asarray(points)
        if array.dtype == object:
            # Points that are not all numbers, or that differ in length, stay as they are.
            with suppress(ValueError):
                array = as_numbers(array, "the points are")
        if array.dtype == object or math.prod(array.shape[1:]) != self._width:
            return array
        self._check_axes(array)
        return array.reshape(-1, *self.points.shape[1:])

    def for_preprocessor(self, points: Points) -> Points:
        """The same for a user's preprocessor, where numpy could broadcast a wrong width unseen."""
        array = np.asarray(self.for_function(points))
        if array.dtype != object:
            check_width(self._width, math.prod(array.shape[1:]))
        return array

    def for_block_function(self) -> Callable[[Points], Points]:
        """A user's function of two blocks gets numeric points in their own shape."""
        return self.for_function

    def only(self, keys: Sequence[Key]) -> Points:
        """The points with only these columns' values, which is all that a model needs to keep."""
        return with_others_missing(self.points, keys) if self.has_columns else self.points
