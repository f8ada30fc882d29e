"""Which of a sheet's columns hold data, and which one a user means.

A *column* here is an index into a row's cells. A user's *position* may differ from it, since it
may count from the end, and never counts R's row names.
"""

from collections.abc import Collection, Mapping
from enum import Enum, auto
from types import MappingProxyType
from typing import NamedTuple, TypeAlias

import toolz

from fsvm._base.errors import FormatError, warn
from fsvm.io.tables.headers import counting_from
from fsvm.io.tables.sheets import Sheet
from fsvm.points.cells import text_key

NameOrPosition: TypeAlias = int | str


class CellType(Enum):
    """What a column's cells are read as, where that is not left to the cells to show."""

    NUMBERS = auto()
    TEXT = auto()
    # This is text that the user declared to name levels, even if it spells numbers.
    CATEGORY = auto()


class ColumnRoles(NamedTuple):
    """What each column of a sheet is to be read as. Any other column is left out.

    Attributes:
        features: The columns of the points, in order.
        label: The column of the labels, if there is one.
        types: The type of each column for which a user or a model has settled it.
    """

    features: list[int]
    label: int | None
    types: Mapping[int, CellType] = MappingProxyType({})


def with_categories(sheet: Sheet, roles: ColumnRoles, columns: Collection[int]) -> ColumnRoles:
    """The roles with these columns declared to be categories. One may be the label's."""
    for column in columns:
        if column not in roles.features and column != roles.label:
            raise FormatError(
                f"{sheet.path}: column {sheet.names[column]} is left out, "
                "so it cannot be among the categories"
            )
    return roles._replace(types={**roles.types, **dict.fromkeys(columns, CellType.CATEGORY)})


def data_columns(sheet: Sheet, *, has_label: bool) -> list[int]:
    """Every column but blank ones, and an unnamed first one that names or numbers the rows.

    Row numbers are left out only if a feature remains, and also the label if there is one.
    """
    columns = [column for column in range(len(sheet.names)) if not _is_blank(sheet, column)]
    first = columns[0]
    if not sheet.has_header or sheet.names[first]:
        return columns
    cells = [cell for cell in sheet.cells(first) if cell]
    columns_needed = 2 if has_label else 1
    has_row_numbers = (
        len(columns) > columns_needed and all(map(str.isdecimal, cells)) and toolz.isdistinct(cells)
    )
    return columns[1:] if sheet.has_row_names or has_row_numbers else columns


def _is_blank(sheet: Sheet, column: int) -> bool:
    """Whether a column has no name, and nothing in it."""
    is_named = sheet.has_header and sheet.names[column] != ""
    return not is_named and not any(sheet.cells(column))


def warn_of_columns_left_out(sheet: Sheet, roles: ColumnRoles) -> None:
    """Warn of each column that is not among the `data_columns`, if the user might miss it.

    Nothing need be said of one that is blank in a table with names, or that just counts up.
    """
    kept = {*data_columns(sheet, has_label=roles.label is not None), *roles.features}
    left_out = set(range(len(sheet.names))) - kept
    for column in sorted(left_out):
        if not sheet.has_header:
            warn(f"{sheet.path}: column {column} is empty, and is left out")
        elif not _is_blank(sheet, column) and not _counts_up(list(sheet.cells(column))):
            warn(f"{sheet.path}: the column with no name is left out, as the rows' names")


def _counts_up(cells: list[str]) -> bool:
    """Whether the cells just number the rows, from 0 or from 1."""
    return any(cells == counting_from(first, len(cells)) for first in (0, 1))


def find_column(sheet: Sheet, wanted: NameOrPosition) -> int:
    """The column with this name in any letter case, or at this position, which may be negative."""
    return _column_named(sheet, wanted) if isinstance(wanted, str) else _column_at(sheet, wanted)


def _column_named(sheet: Sheet, wanted: str) -> int:
    """The column with just this name, or failing that, with this name in another spelling."""
    name = wanted.strip()
    matches = [column for column, each in enumerate(sheet.names) if each == name]
    if not matches:
        key = text_key(name)
        matches = [column for column, each in enumerate(sheet.names) if text_key(each) == key]
    if not matches:
        raise FormatError(f"{sheet.path} has no column {wanted!r}, only {sheet.names}")
    if len(matches) > 1:
        raise FormatError(f"{sheet.path}: {wanted!r} could mean several of {sheet.names}")
    return matches[0]


def _column_at(sheet: Sheet, position: int) -> int:
    """The column at a user's position, counted from 0, or from the end if it is negative.

    A position that is blank, or that blank columns make ambiguous, is refused.
    """
    first = 1 if sheet.has_row_names else 0
    columns = range(first, len(sheet.names))
    if not -len(columns) <= position < len(columns):
        raise FormatError(f"{sheet.path} has no column {position}: it has {len(columns)}, from 0")
    filled = [column for column in columns if not _is_blank(sheet, column)]
    if sheet.has_header and -len(filled) <= position < 0:
        # Blank columns under a header are only a spreadsheet's padding, so they are not counted.
        return filled[position]
    column = columns[position]
    if column not in filled:
        which = "the last column" if position == -1 else f"column {position}"
        raise FormatError(f"{sheet.path}: {which} is empty; say which is the label with label")
    if sheet.has_header and filled.index(column) != position:
        # There is no telling whether the user counted the blank columns.
        raise FormatError(f"{sheet.path} has empty columns, so give each column by its name")
    return column
