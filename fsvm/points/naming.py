"""What to call a column, when the points that hold it were made from the caller's by features.

After `columns(4, 7)`, the column at position 0 is the one that the caller calls 4. So each set of
points inherits a `Namer` from the step that made it. Only names of their own take its place.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.matrices import DenseOrSparse, dense, is_sparse
from fsvm.points.forms import Bags, Points, is_row
from fsvm.points.layouts import layout_of
from fsvm.points.table import Key, Table

# A function from a column's key or position, to what the caller calls that column.
Namer: TypeAlias = Callable[[Key], Key]


def own_name(key: Key) -> Key:
    """The namer of the caller's own points."""
    return key


def key_namer(points: Points, inherited: Namer) -> Namer:
    """How to name a column of these points, given its key."""
    return own_name if isinstance(points, Table) else inherited


def position_namer(points: Points, inherited: Namer) -> Namer:
    """How to name a coordinate of these points, given its position in their vectors."""
    if not isinstance(points, Table):
        return inherited
    names: list[Key] = []
    for key, column in points.columns.items():
        names.extend(_coordinate_names(key, column))
    name_at: dict[Key, Key] = dict(enumerate(names))
    return name_at.__getitem__


def namer_within(whole: object) -> Namer:
    """The namer for the entries of a vector: `whole[0]`, `whole[1]` and so on."""
    return lambda key: f"{whole}[{key}]"


def _coordinate_names(key: Key, column: Array) -> list[Key]:
    """The names of a column's coordinates. If its cells are vectors, each entry is one."""
    if not len(column) or not is_row(column[0]):
        return [key]
    return list(map(namer_within(key), range(np.size(column[0]))))


def named_coordinates(
    training: Points, vector: DenseOrSparse, inherited: Namer
) -> list[tuple[Key, int]]:
    """The name and the coordinate of each column in which one new point has a value.

    `vector` is that point, as the training points' `Layout.vectors` lays it out. A dense point has
    a value in every column. A sparse row or a bag has one only where it stores something.
    """
    if isinstance(training, Bags):
        # The last coordinate stands for all the keys that training never saw, and has no name.
        counted = np.flatnonzero(dense(vector)[0, :-1]).tolist()
        keys = layout_of(training).keys
        return [(keys[coordinate], coordinate) for coordinate in counted]
    if is_sparse(vector):
        # An open-ended row may go on past the training points' last column.
        coordinates = vector.indices[vector.indices < training.shape[1]]
    else:
        coordinates = np.arange(vector.shape[1])
    name = position_namer(training, inherited)
    return [(name(coordinate), coordinate) for coordinate in coordinates.tolist()]
