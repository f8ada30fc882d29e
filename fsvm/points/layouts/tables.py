"""The layout of a table."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fsvm._base.arrays import Array, object_array
from fsvm._base.errors import ROW, BadPoint
from fsvm._base.matrices import is_sparse, widened
from fsvm.points.cells import as_floats, in_one_dtype
from fsvm.points.conversions import as_grid, check_width, select_fields
from fsvm.points.forms import Bags, Point, Points, each_point, has_names
from fsvm.points.layouts.base import Change, Entries, KeyTest, Layout, is_numeric
from fsvm.points.layouts.positional import position_of
from fsvm.points.table import Key, Table, named_fields
from fsvm.points.vectors import as_numbers, column_as_numbers, is_open_ended


@dataclass(frozen=True, eq=False)
class TableLayout(Layout):
    """Every point has the same named fields. New points without names are matched by position."""

    points: Table

    @property
    def keys(self) -> Sequence[Key]:
        return list(self.points.columns)

    def resolve(self, keys: Sequence[Key], asker: object) -> list[Key]:
        """An integer is a name if some column has it, and otherwise a position."""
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

    def as_in_training(self, points: Points) -> Points:
        """New points as the kind of row that a user's function met in training.

        >>> from fsvm.points.forms import as_points
        >>> layout = TableLayout(as_points([{"age": 30, "height": 1.7}]))
        >>> list(layout.as_in_training(as_points([[45, 1.6]])))
        [{'age': 45.0, 'height': 1.6}]
        """
        named = self._with_names(points)
        if not isinstance(named, Table):
            return named
        row_type: Any = type(self.points[0]) if len(self.points) else None
        if named.given is not None and type(named.given[0]) is row_type:
            return named
        # The function may rely on the order of the fields, and may not need those that are absent.
        shared = [name for name in self.keys if name in named.columns]
        table = named.select(shared or named.columns)
        if shared != self.keys or not hasattr(row_type, "_fields"):
            return table
        # The training rows were named tuples, whose fields the function may read as attributes.
        return replace(table, given=object_array(row_type(*row.values()) for row in table))

    def for_preprocessor(self, points: Points) -> Points:
        """The same for a user's preprocessor, which gets a whole frame with every column."""
        table = replace(self.conform(points), categorical=self.points.categorical)
        return self.as_in_training(table)

    def as_table(self, points: Points, keys: Sequence[Key]) -> Table:
        """Some columns of new points, found by name, or by position if they have no names."""
        return select_fields(self._with_names(points), keys)

    def all_fields(self, points: Points) -> Table:
        return self.conform(points)

    def map_columns(self, points: Points, keys: Array, change: Change) -> Points:
        return with_changed_fields(self._with_names(points), keys, change)

    def with_zeros_in(self, points: Points, keys: Array) -> Points:
        named = self._with_names(points)
        if not isinstance(named, Table):
            return super().with_zeros_in(named, keys)
        return named.with_columns({key: np.zeros(len(named)) for key in keys.tolist()})

    def numeric_entries(self, is_wanted: KeyTest, reads_text: KeyTest) -> Entries:
        columns = {
            name: as_floats(cells)
            for name, cells in self.points.columns.items()
            if is_wanted(name)
            and name not in self.points.categorical
            and is_numeric(cells, reads_text(name))
        }
        values = np.array(list(columns.values())).T.reshape(len(self.points), -1)
        return Entries(object_array(columns), values, np.arange(len(columns)))

    def with_cells_from(self, others: Points, keys: Sequence[Key], is_taken: Array) -> Points:
        their_columns = self.as_table(others, keys).columns
        mixed = {}
        for key, is_theirs in zip(keys, is_taken.T, strict=True):
            own, theirs = in_one_dtype(self.points.columns[key], their_columns[key])
            mixed[key] = np.where(is_theirs, theirs, own)
        return self.points.with_columns(mixed)

    def only(self, keys: Sequence[Key]) -> Table:
        """The header remembers their positions, for new points that come without names."""
        wanted = set(keys)
        table = self.points.select(name for name in self.keys if name in wanted)
        header = tuple(name if name in wanted else None for name in self.points.names)
        return replace(table, header=header, categories=())


def with_changed_fields(points: Points, keys: Array, change: Change) -> Points:
    """Points that have names, with the fields of these keys changed wherever they are present."""
    places = {key: place for place, key in enumerate(keys.tolist())}
    if isinstance(points, Table):
        changed = {
            key: change(column_as_numbers(points, key), np.array(place))
            for key, place in places.items()
            if key in points.columns
        }
        return points.with_columns(changed)
    records = object_array(
        _changed_record(point, places, change, row) for row, point in enumerate(each_point(points))
    )
    return records.view(Bags) if isinstance(points, Bags) else records


def _changed_record(
    point: Point, places: Mapping[Key, int], change: Change, row: int
) -> Mapping[Key, object]:
    """A copy of one mapping, in which `change` is applied to the fields among `places`."""
    fields = dict(named_fields(point))
    keys = [key for key in fields if key in places]
    try:
        values = as_numbers(object_array(fields[key] for key in keys), "a field is")
    except ValueError as error:
        raise BadPoint(f"in row {ROW}, {error}", row) from None
    changed = change(values, np.array([places[key] for key in keys], int))
    fields.update(zip(keys, changed.tolist(), strict=True))
    return Counter(fields) if type(point) is Counter else fields
