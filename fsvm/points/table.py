"""Records, held as named columns."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from fsvm._base.arrays import Array, object_array
from fsvm.points.missing import is_missing, missing_cells


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of one length. A row is a dict, unless the caller gave it in another form."""

    columns: Mapping[Hashable, Array]
    frame: Any = None  # the type of data frame that it came from
    header: tuple[Hashable, ...] = ()  # if columns were left out: each position's name, or None
    categorical: tuple[Hashable, ...] = ()  # the columns that the caller declared to hold levels
    given: Array | None = None  # the rows as the caller gave them

    @property
    def shape(self) -> tuple[int, int]:
        return len(next(iter(self.columns.values()), ())), len(self.columns)

    @property
    def names(self) -> tuple[Hashable, ...]:
        """The name at each position of the caller's data."""
        return self.header or tuple(self.columns)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Any) -> Any:
        chosen = {name: column[rows] for name, column in self.columns.items()}
        given = None if self.given is None else self.given[rows]
        if isinstance(rows, int | np.integer):
            return chosen if self.given is None else given
        return Table(chosen, self.frame, self.header, self.categorical, given)

    def __iter__(self) -> Iterator[Any]:
        if self.given is not None:
            return iter(self.given)
        rows = zip(*(column.tolist() for column in self.columns.values()), strict=True)
        return (dict(zip(self.columns, row, strict=True)) for row in rows)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(np.column_stack(list(self.columns.values())), dtype)

    def tolist(self) -> list[Any]:
        return list(self)

    def select(self, names: Iterable[Hashable]) -> "Table":
        """These columns, in this order."""
        wanted = list(names)
        if missing := [name for name in wanted if name not in self.columns]:
            raise ValueError(f"the points lack columns {missing}; they have {list(self.columns)}")
        categorical = tuple(name for name in self.categorical if name in wanted)
        return Table({name: self.columns[name] for name in wanted}, self.frame, (), categorical)

    def with_columns(self, changed: Mapping[Hashable, Array]) -> "Table":
        """The table with some columns replaced. Named tuples stay named tuples."""
        if not changed:
            return self
        table = replace(self, columns={**self.columns, **changed}, given=None)
        if self.given is None or not all(hasattr(row, "_replace") for row in self.given):
            return table
        rows = zip(self.given, table.select(changed), strict=True)
        return replace(table, given=object_array(row._replace(**new) for row, new in rows))


def fields_of(point: Any) -> Any:
    """A point's fields as a mapping, or None if they have no names."""
    if hasattr(point, "keys"):
        return point
    if isinstance(point, tuple) and hasattr(point, "_fields"):
        return dict(zip(point._fields, point, strict=True))
    if isinstance(point, np.void) and point.dtype.names:
        return {name: point[name] for name in point.dtype.names}
    return None


def is_number(value: Any) -> bool:
    return isinstance(value, Real | np.bool_) and not isinstance(value, np.timedelta64)


def as_column(values: list[Any]) -> Array:
    """An array of numbers if all the values are numbers, else of the objects themselves."""
    one_of_each_type = dict(zip(map(type, values), values, strict=True)).values()
    return np.array(values) if all(map(is_number, one_of_each_type)) else object_array(values)


def holds_numbers(column: Array) -> bool:
    """Whether every cell is a number or a gap."""
    if column.dtype != object:
        return column.dtype.kind in "biuf"
    return all(is_number(cell) or is_missing(cell) for cell in column.flat)


def as_floats(column: Array) -> Array:
    """Cells that `holds_numbers` accepts, with NaN for each gap."""
    cells = np.where(missing_cells(column), np.nan, column) if column.dtype == object else column
    return cells.astype(float, copy=False)
