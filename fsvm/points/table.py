"""Records, held as named columns."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import DTypeLike

from fsvm._base import schema
from fsvm._base.arrays import Array, object_array

# A column's name, or its position if the points have no names.
Key: TypeAlias = Hashable


@schema.pickled_as("category")
class Category(NamedTuple):
    """A column that a data frame declares to hold these levels, whether or not they all occur."""

    name: Key
    levels: tuple[object, ...]
    is_ordered: bool

    def __reduce__(self) -> schema.Reduction:
        return schema.pickled("category", **self._asdict())


@schema.pickled_as("table")
@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of one length. A row is a dict, unless the caller gave it in another form.

    Attributes:
        columns: The cells of each column.
        frame: The type of data frame that it came from, if any.
        header: Empty, unless columns were left out. Then it has an item for each of the caller's
            columns: its name if it was kept, and None if not.
        categorical: The columns that the caller declared to hold levels.
        given: The rows as the caller gave them, if they came one by one.
        categories: The levels that those columns were declared to have, where that is known.
        with_nans: The columns in which NaN does not stand for a null of polars or Arrow.
    """

    columns: Mapping[Key, Array]
    frame: type | None = None
    header: tuple[Key, ...] = ()
    categorical: tuple[Key, ...] = ()
    given: Array | None = None
    categories: tuple[Category, ...] = ()
    with_nans: tuple[Key, ...] = ()

    @property
    def shape(self) -> tuple[int, int]:
        first_column = next(iter(self.columns.values()), ())
        return len(first_column), len(self.columns)

    @property
    def names(self) -> tuple[Key, ...]:
        """The name at each position of the caller's data."""
        return self.header or tuple(self.columns)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: int | slice | Array) -> Any:
        """One row, or a table of several."""
        chosen = {name: column[rows] for name, column in self.columns.items()}
        given = None if self.given is None else self.given[rows]
        if isinstance(rows, int | np.integer):
            return chosen if self.given is None else given
        return replace(self, columns=chosen, given=given)

    def __iter__(self) -> Iterator[Any]:
        if self.given is not None:
            return iter(self.given)
        rows = zip(*(column.tolist() for column in self.columns.values()), strict=True)
        return (dict(zip(self.columns, row, strict=True)) for row in rows)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.asarray(np.column_stack(list(self.columns.values())), dtype)

    def tolist(self) -> list[object]:
        return list(self)

    def select(self, names: Iterable[Key]) -> "Table":
        """These columns, in this order."""
        wanted = list(names)
        if absent := [name for name in wanted if name not in self.columns]:
            raise ValueError(f"the points lack columns {absent}; they have {list(self.columns)}")
        columns = {name: self.columns[name] for name in wanted}
        categorical = tuple(name for name in self.categorical if name in wanted)
        categories = tuple(category for category in self.categories if category.name in wanted)
        with_nans = tuple(name for name in self.with_nans if name in wanted)
        return Table(
            columns, self.frame, categorical=categorical, categories=categories, with_nans=with_nans
        )

    def with_columns(self, changed: Mapping[Key, Array]) -> "Table":
        """The table with some columns replaced or added. Named tuples stay named tuples."""
        if not changed:
            return self
        table = replace(self, columns={**self.columns, **changed}, given=None)
        if self.given is None or not all(map(is_named_tuple, self.given)):
            return table
        rows = zip(self.given, table.select(changed), strict=True)
        return replace(table, given=object_array(row._replace(**new) for row, new in rows))


def is_named_tuple(point: object) -> TypeGuard[Any]:
    return isinstance(point, tuple) and hasattr(point, "_fields")


def fields_of(point: Any) -> Mapping[Key, Any] | None:
    """A point's fields as a mapping, or None if they have no names."""
    # A row of a data frame is no `Mapping`, but has keys like one. `dict` tests in the same way.
    if hasattr(point, "keys"):
        mapping: Mapping[Key, object] = point
        return mapping
    if is_named_tuple(point):
        return dict(zip(point._fields, point, strict=True))
    if isinstance(point, np.void) and point.dtype.names:
        return {name: point[name] for name in point.dtype.names}
    return None


def named_fields(point: object) -> Mapping[Key, Any]:
    """The fields of a point that must have names."""
    fields = fields_of(point)
    if fields is None:
        raise ValueError(f"the training points had named fields, but {point!r:.40} has none")
    return fields
