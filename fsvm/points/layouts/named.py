"""What the layouts share whose columns are known by name.

A *layout* holds the training points, as `self.points`, and matches new points to them. A *key* is a
column's name, or its position if it has none. base.py says what each method is for.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from fsvm._base.arrays import Array, object_array
from fsvm._base.errors import BadPoint
from fsvm.points.conversions import select_fields
from fsvm.points.forms import Bags, Point, Points, as_images, as_points, each_point
from fsvm.points.layouts.base import Change, Layout
from fsvm.points.table import Key, Table, named_fields
from fsvm.points.vectors import as_numbers, column_as_numbers


class NamedLayout(Layout):
    """New points are matched to the training points by the names of their fields."""

    def resolve(self, keys: Sequence[Key], asker: object) -> list[Key]:
        """The keys as they are. Whether a point has them is checked when it is read."""
        return list(keys)

    def selector(self, keys: Sequence[Key], asker: object) -> Callable[[Points], Points]:
        """How to keep the columns that `columns(...)` asks for. One key gives that field itself."""
        names = self.resolve(keys, asker)
        return lambda points: table_or_its_column(self.as_table(points, names))

    def stand_in(self, keys: Sequence[Key]) -> tuple[Points, Mapping[Key, Key]]:
        """One point with just these fields, on which to see what an inner kernel reads."""
        point = select_fields(self.points[:1], keys, absent_is_zero=True)
        return point, {key: key for key in keys}


def table_or_its_column(table: Table) -> Points:
    """The table; or, if it has just one column, that column's cells as points."""
    if len(table.columns) > 1:
        return table
    (column,) = table.columns.values()
    return as_images(column.tolist()) if column.dtype == object else as_points(column)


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
        raise BadPoint(f"in row {{row}}, {error}", row) from None
    changed = change(values, np.array([places[key] for key in keys], int))
    fields.update(zip(keys, changed.tolist(), strict=True))
    return Counter(fields) if type(point) is Counter else fields
