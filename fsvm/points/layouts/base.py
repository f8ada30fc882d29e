"""What the rest of fsvm may ask about a set of training points, whatever their form."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from fsvm._base.arrays import Array, object_array
from fsvm._base.matrices import DenseOrSparse
from fsvm.points.cells import holds_numbers, spells_numbers
from fsvm.points.forms import Points, as_images, as_points, each_point
from fsvm.points.table import Key, Table
from fsvm.points.vectors import as_matrix, as_vectors

# This key stands for all the columns at once. Sparse points may have too many to list.
EVERY_COLUMN: Key = object()

# A function from the values in some columns, and each value's place among the keys, to new values.
Change: TypeAlias = Callable[[Array, Array], Array]

KeyTest: TypeAlias = Callable[[Key], bool]

ToVectors: TypeAlias = Callable[[Points], DenseOrSparse]


class Entries(NamedTuple):
    """The numbers in some columns, with NaN for each missing value.

    Attributes:
        keys: The columns' keys.
        values: A matrix with a column for each key. For sparse points and bags, it is a flat array
            of the values that are stored, and every other value is 0.
        places: The place of each value's column among the keys.
        rows: The row of each value in that flat array; None if the values are a matrix.
    """

    keys: Array
    values: Array
    places: Array
    rows: Array | None = None


class Layout(ABC):
    """The form and the columns of some training points.

    A model must read new points as it read its training points: by name if both have names, and
    by position otherwise. An `asker` is whatever an error should blame, such as a feature.
    """

    points: Points

    @property
    @abstractmethod
    def keys(self) -> Sequence[Key]:
        """The name or the position of every column."""

    def resolve(self, keys: Sequence[Key], asker: object) -> list[Key]:
        """The keys of the columns that a user asked for, by name or by position from either end.

        Where the points' keys differ, whether one has a key is checked only when it is read.
        """
        return list(keys)

    # These methods match new points to the training points.

    @abstractmethod
    def conform(self, points: Points) -> Points:
        """New points in the form of the training points, with all of their columns."""

    def as_in_training(self, points: Points) -> Points:
        """New points in the form that a user's function met in training.

        Unlike `conform`, it demands no column, since only the function knows what it needs.
        """
        return points

    def for_preprocessor(self, points: Points) -> Points:
        """The same for a function of all the points at once, which gets every training column."""
        return self.as_in_training(points)

    def for_block_function(self) -> Callable[[Points], Points]:
        """How to give points to a user's function of two blocks.

        Numbers become a matrix, whatever held them. Other points become an array of objects.
        """
        try:
            as_matrix(self.points)
        except ValueError:
            return lambda points: object_array(each_point(self.as_in_training(points)))
        return self._to_matrix()

    def _to_matrix(self) -> ToVectors:
        """How to lay new points out as a matrix, in which values may be missing."""
        return lambda points: as_matrix(self.conform(points))

    def vectors(self, norm: int = 2) -> tuple[DenseOrSparse, ToVectors]:
        """The training points as a finite matrix, and how to lay new points out in the same way.

        `norm` is 2 for Euclidean measures and 1 for sums over coordinates. Only bags need it.
        """
        matrix = as_vectors(self.points)

        def to_vectors(points: Points) -> DenseOrSparse:
            return matrix if points is self.points else as_vectors(self.conform(points))

        return matrix, to_vectors

    def fixed_vectors(self, asker: object) -> ToVectors:
        """How to get vectors in which each coordinate has a fixed meaning."""
        return self.vectors()[1]

    def multiplier(self, factors: Array, asker: object) -> Callable[[Points], Points]:
        """How to multiply points by one factor, or each of their columns by its own."""
        to_vectors = self.fixed_vectors(asker)
        check_factors(factors, to_vectors(self.points[:1]).shape[1])
        return lambda points: np.asarray(to_vectors(points)) * factors

    def selector(self, keys: Sequence[Key], asker: object) -> Callable[[Points], Points]:
        """How to keep the columns that `columns(...)` asks for. One key gives that field itself."""
        names = self.resolve(keys, asker)
        return lambda points: table_or_its_column(self.as_table(points, names))

    @abstractmethod
    def as_table(self, points: Points, keys: Sequence[Key]) -> Table:
        """Some columns of new points, by their resolved keys."""

    def whole_table(self, points: Points) -> Table:
        """New points as a table with every column, for a feature that adds some to them."""
        return self.as_table(points, self.keys)

    @abstractmethod
    def all_fields(self, points: Points) -> Table:
        """Every column of new points, with its cells as they are, to be compared as levels."""

    @abstractmethod
    def map_columns(self, points: Points, keys: Array, change: Change) -> Points:
        """New points with some numeric columns changed, as when filling or standardising.

        A column that they lack stays absent, since only the kernel may demand one.
        """

    def with_zeros_in(self, points: Points, keys: Array) -> Points:
        """New points with 0 in some columns, whose cells are not read and need not be numbers."""
        return self.map_columns(points, keys, lambda values, places: np.zeros_like(values))

    # These methods answer for the training points themselves.

    @abstractmethod
    def numeric_entries(self, is_wanted: KeyTest, reads_text: KeyTest) -> Entries:
        """The values in those of the wanted columns that hold numbers.

        Text that spells numbers counts only where `reads_text`, since elsewhere a kernel may want
        the text itself.
        """

    @property
    def keys_in_use(self) -> Sequence[Key]:
        """The keys of the columns that hold anything."""
        return self.keys

    @abstractmethod
    def with_cells_from(self, others: Points, keys: Sequence[Key], is_taken: Array) -> Points:
        """The points, with some cells taken from the same rows of `others`.

        `is_taken` has a row for each point and a column for each of the keys.
        """

    @abstractmethod
    def only(self, keys: Sequence[Key]) -> Points:
        """What a model keeps: nothing but these columns' values, each under its old key."""


def table_or_its_column(table: Table) -> Points:
    """The table; or, if it has just one column, that column's cells as points."""
    if len(table.columns) > 1:
        return table
    (column,) = table.columns.values()
    return as_images(column.tolist()) if column.dtype == object else as_points(column)


def is_numeric(cells: Array, reads_text: bool) -> bool:
    return spells_numbers(cells) if reads_text else holds_numbers(cells)


def check_factors(factors: Array, width: int) -> None:
    """Refuse the factors of `scaled`, unless there is one, or one for each column."""
    if len(factors) not in (1, width):
        raise ValueError(f"scaled has {len(factors)} factors for {width} features")


def wanted_entries(entries: Entries, is_wanted: KeyTest) -> Entries:
    """Those of some stored entries that lie in the wanted columns."""
    assert entries.rows is not None
    wanted_columns = np.fromiter(map(is_wanted, entries.keys.tolist()), bool, len(entries.keys))
    new_places = np.cumsum(wanted_columns) - 1
    chosen = wanted_columns[entries.places]
    return Entries(
        keys=entries.keys[wanted_columns],
        values=entries.values[chosen],
        places=new_places[entries.places[chosen]],
        rows=entries.rows[chosen],
    )
