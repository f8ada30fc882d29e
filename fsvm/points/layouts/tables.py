"""The layout of a table."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fsvm._base.arrays import Array, object_array
from fsvm._base.matrices import is_sparse, widened
from fsvm.points.cells import as_floats, holds_numbers
from fsvm.points.conversions import as_grid, check_width, has_names, select_fields
from fsvm.points.forms import Bags, Point, Points
from fsvm.points.layouts.base import Change, Entries, converted_cells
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
        points = self._with_names(points)
        if not isinstance(points, Table):
            return points
        example = self.points[0] if len(self.points) else None
        if points.given is not None and type(points.given[0]) is type(example):
            return points
        present = [name for name in self.keys if name in points.columns]
        table = points.select(present) if present else points
        if is_named_tuple(example) and present == self.keys:
            rows = (type(example)(*named_fields(row).values()) for row in table)
            return replace(table, given=object_array(rows))
        return table

    def for_preprocessor(self, points: Points) -> Points:
        table = replace(self.conform(points), categorical=self.points.categorical)
        return self.for_function(table)

    def coordinate_key(self, coordinate: int) -> Key:
        return self.keys[coordinate]

    def coordinates_of(self, keys: Array) -> Array:
        return np.array([self.keys.index(key) for key in keys], int)

    def keys_at(self, positions: Array) -> Array:
        return object_array(self.points.names)[positions]

    def as_table(self, points: Points, keys: Sequence[Key]) -> Table:
        return select_fields(self._with_names(points), keys)

    def all_fields(self, points: Points) -> Table:
        return self.conform(points)

    def map_columns(self, points: Points, keys: Array, change: Change) -> Points:
        return with_changed_fields(self._with_names(points), keys, change)

    def numeric_entries(self, is_wanted: Callable[[Key], bool]) -> Entries:
        columns = {
            name: as_floats(cells)
            for name, cells in self.points.columns.items()
            if is_wanted(name) and name not in self.categorical and holds_numbers(cells)
        }
        values = np.array(list(columns.values())).T.reshape(len(self.points), -1)
        return Entries(object_array(columns), values, np.arange(len(columns)))

    def with_column_reordered(self, key: Key, order: Array) -> Points:
        return self.points.with_columns({key: self.points.columns[key][order]})

    def only(self, keys: Sequence[Key]) -> Table:
        wanted = set(keys)
        table = self.points.select(name for name in self.keys if name in wanted)
        header = tuple(name if name in wanted else None for name in self.points.names)
        return replace(table, header=header)

    def without_given_rows(self) -> Points:
        return replace(self.points, given=None)

    def without_rows(self, is_wanted: Callable[[Key], bool]) -> Points:
        empty: Table = self.only(list(filter(is_wanted, self.points.names)))[np.arange(0)]
        return empty

    def map_objects(
        self, convert: Callable[[Point], Point], is_wanted: Callable[[Key], bool]
    ) -> Points:
        columns = {
            name: converted_cells(convert, cells) if is_wanted(name) else cells
            for name, cells in self.points.columns.items()
        }
        return replace(self.points, columns=columns)
