"""The layout of a table.

A *layout* holds the training points, as `self.points`, and matches new points to them. A *key* is a
column's name, or its position if it has none. base.py says what each method is for.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fsvm._base.arrays import Array, object_array
from fsvm._base.matrices import is_sparse, widened
from fsvm.points.cells import as_floats, in_one_dtype
from fsvm.points.conversions import as_grid, check_width, has_names, select_fields
from fsvm.points.forms import Bags, Point, Points
from fsvm.points.layouts.base import Change, Entries, KeyTest, converted_cells, is_numeric
from fsvm.points.layouts.named import NamedLayout, with_changed_fields
from fsvm.points.layouts.positional import position_of
from fsvm.points.table import Key, Table, is_named_tuple, named_fields
from fsvm.points.vectors import is_open_ended


@dataclass(frozen=True, eq=False)
class TableLayout(NamedLayout):
    """Every point has the same named fields. New points without names are matched by position."""

    points: Table

    @property
    def keys(self) -> Sequence[Key]:
        return list(self.points.columns)

    @property
    def categorical(self) -> Sequence[Key]:
        return self.points.categorical

    def resolve(self, keys: Sequence[Key], asker: object) -> list[Key]:
        """The keys of the columns that a user asked for. An error blames `asker`.

        An integer is a name if some column has it, and otherwise a position.
        """
        names = self.points.names
        if absent := [key for key in keys if key not in names and not isinstance(key, int)]:
            raise ValueError(f"the points lack columns {absent}; they have {self.keys}")
        return [key if key in names else names[position_of(key, len(names), asker)] for key in keys]

    def _with_names(self, points: Points) -> Points:
        """The points as they are if they have names, or else with our name for each position."""
        if has_names(points):
            return points
        names = self.points.names
        if is_sparse(points) and is_open_ended(points):
            points = widened(points, len(names))
        grid = as_grid(points)
        check_width(len(names), grid.shape[1])
        columns = zip(names, grid.T, strict=True)
        return Table({name: cells for name, cells in columns if name in self.points.columns})

    def conform(self, points: Points) -> Table:
        """New points as a table with the training columns, in the training order."""
        if isinstance(points, Bags):
            self._refuse_other_counts(points)
        return self.as_table(points, self.keys)

    def _refuse_other_counts(self, bags: Bags) -> None:
        """A record's extra field is ignored, but ignoring a count would change the point."""
        counted = (key for bag in bags if isinstance(bag, Counter) for key in bag)
        for key in counted:
            if key not in self.points.columns:
                raise ValueError(f"the training points were records, so {key!r} cannot be counted")

    def for_function(self, points: Points) -> Points:
        """New points as a user's own kernel or feature met them in training.

        Such a function may read fields by attribute or rely on their order. So named tuples become
        named tuples again, and other rows get the training columns in order. A column that is
        absent is no error here, since the function may never read it.
        """
        points = self._with_names(points)
        if not isinstance(points, Table):
            return points
        example = self.points[0] if len(self.points) else None
        # `given` holds the caller's own row objects. Those of the training type will do.
        if points.given is not None and type(points.given[0]) is type(example):
            return points
        present = [name for name in self.keys if name in points.columns]
        table = points.select(present) if present else points
        if is_named_tuple(example) and present == self.keys:
            rows = (type(example)(*named_fields(row).values()) for row in table)
            return replace(table, given=object_array(rows))
        return table

    def for_preprocessor(self, points: Points) -> Points:
        """The same for a user's preprocessor, which gets a whole frame with every column."""
        table = replace(self.conform(points), categorical=self.points.categorical)
        return self.for_function(table)

    def coordinate_key(self, coordinate: int) -> Key:
        return self.keys[coordinate]

    def coordinates_of(self, keys: Array) -> Array:
        """Where these columns come in the vectors that a kernel sees."""
        return np.array([self.keys.index(key) for key in keys], int)

    def keys_at(self, positions: Array) -> Array:
        """The names at these positions. Files of format version 1 knew columns by position."""
        return object_array(self.points.names)[positions]

    def as_table(self, points: Points, keys: Sequence[Key]) -> Table:
        """Some columns of new points, found by name, or by position if they have no names."""
        return select_fields(self._with_names(points), keys)

    def all_fields(self, points: Points) -> Table:
        return self.conform(points)

    def map_columns(self, points: Points, keys: Array, change: Change) -> Points:
        """New points with some numeric columns changed, as when filling or standardising."""
        return with_changed_fields(self._with_names(points), keys, change)

    def with_zeros_in(self, points: Points, keys: Array) -> Points:
        named = self._with_names(points)
        if not isinstance(named, Table):
            return super().with_zeros_in(named, keys)
        return named.with_columns({key: np.zeros(len(named)) for key in keys.tolist()})

    def numeric_entries(self, is_wanted: KeyTest, reads_text: KeyTest) -> Entries:
        """The numbers in the wanted columns, from which medians and deviations are learnt."""
        columns = {
            name: as_floats(cells)
            for name, cells in self.points.columns.items()
            if is_wanted(name)
            and name not in self.categorical
            and is_numeric(cells, reads_text(name))
        }
        values = np.array(list(columns.values())).T.reshape(len(self.points), -1)
        return Entries(object_array(columns), values, np.arange(len(columns)))

    def with_column_reordered(self, key: Key, order: Array) -> Points:
        """The training points with one column shuffled, to see how much a model needs it."""
        return self.points.with_columns({key: self.points.columns[key][order]})

    def with_cells_from(self, others: Points, keys: Sequence[Key], is_taken: Array) -> Points:
        """The points with some cells from the same rows of `others`, to see what those change."""
        their_columns = self.as_table(others, keys).columns
        mixed = {}
        for key, is_theirs in zip(keys, is_taken.T, strict=True):
            own, theirs = in_one_dtype(self.points.columns[key], their_columns[key])
            mixed[key] = np.where(is_theirs, theirs, own)
        return self.points.with_columns(mixed)

    def only(self, keys: Sequence[Key]) -> Table:
        """The points with only these columns' values, which is all that a model needs to keep.

        The header remembers their positions, for new points that come without names.
        """
        wanted = set(keys)
        table = self.points.select(name for name in self.keys if name in wanted)
        header = tuple(name if name in wanted else None for name in self.points.names)
        return replace(table, header=header, categories=())

    def without_given_rows(self) -> Points:
        """The table without the caller's own row objects, which only a user's function needs."""
        return replace(self.points, given=None, categories=())

    def without_rows(self, is_wanted: KeyTest) -> Points:
        """The names of the wanted columns, as an empty table for a model to keep."""
        empty: Table = self.only(list(filter(is_wanted, self.points.names)))[np.arange(0)]
        return empty

    def map_objects(self, convert: Callable[[Point], Point], is_wanted: KeyTest) -> Points:
        """The points with each object, such as a graph, converted to a form that can be saved."""
        columns = {
            name: converted_cells(convert, cells) if is_wanted(name) else cells
            for name, cells in self.points.columns.items()
        }
        return replace(self.points, columns=columns)
