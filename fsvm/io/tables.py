"""Points and labels from the columns of a delimited file."""

import math
import re
from collections.abc import Container
from typing import Any, NoReturn

import numpy as np
import toolz

from fsvm._base.arrays import Array, object_array
from fsvm._base.errors import FormatError, warn
from fsvm._base.files import PathLike
from fsvm.io.cells import MISSING, number
from fsvm.io.sheets import Sheet, read_sheet
from fsvm.points.table import Table

CODE = re.compile("0[0-9]+|[-+]?[0-9]{16,}")  # digits that a number would not keep


def _is_blank(sheet: Sheet, column: int) -> bool:
    """Whether a column has no name, and nothing in it."""
    is_named = sheet.has_header and sheet.names[column]
    return not is_named and not any(row.cells[column] for row in sheet.rows)


def position(sheet: Sheet, column: int | str) -> int:
    """Where a column is, given its name in any letter case, or a position that may be negative."""
    names = sheet.names
    if isinstance(column, str):
        for same in (str, str.casefold):
            if found := [at for at, name in enumerate(names) if same(name) == same(column.strip())]:
                if len(found) > 1:
                    raise FormatError(f"{sheet.path}: {column!r} could mean several of {names}")
                return found[0]
        raise FormatError(f"{sheet.path} has no column {column!r}, only {names}")
    places = list(range(sheet.has_row_names, len(names)))
    if not -len(places) <= column < len(places):
        raise FormatError(f"{sheet.path} has no column {column}: it has {len(places)}, from 0")
    filled = [at for at in places if not _is_blank(sheet, at)]
    if sheet.has_header and column < 0 and -column <= len(filled):
        return filled[column]
    if places[column] not in filled:
        which = "the last column" if column == -1 else f"column {column}"
        raise FormatError(f"{sheet.path}: {which} is empty; say which is the label with label")
    if sheet.has_header and filled[column : column + 1] != [places[column]]:
        raise FormatError(f"{sheet.path} has empty columns, so give the label by its name")
    return places[column]


def data_columns(sheet: Sheet) -> list[int]:
    """Every column but blank ones, and an unnamed first one that numbers the rows."""
    columns = [at for at in range(len(sheet.names)) if not _is_blank(sheet, at)]
    if not sheet.has_header or sheet.names[columns[0]]:
        return columns
    cells = sheet.cells(columns[0])
    are_numbers = all(map(str.isdecimal, cells)) and toolz.isdistinct(cells) and len(columns) > 2
    return columns[1:] if sheet.has_row_names or are_numbers else columns


def _warn_of_columns_left_out(sheet: Sheet) -> None:
    """Nothing need be said of a column that is blank in a table with names, or just counts up."""
    counting = [[str(at + first) for at in range(len(sheet.rows))] for first in (0, 1)]
    for at in sorted(set(range(len(sheet.names))) - set(data_columns(sheet))):
        if not sheet.has_header:
            warn(f"{sheet.path}: column {at} is empty, and is left out")
        elif not _is_blank(sheet, at) and sheet.cells(at) not in counting:
            warn(f"{sheet.path}: the column with no name is left out, as the rows' names")


def _refuse(sheet: Sheet, column: int, cell: str, expected: str, advice: str = "") -> NoReturn:
    line = sheet.rows[sheet.cells(column).index(cell)].line
    fault = f"{cell[:40]!r} is not a {expected}" if cell else "it is empty"
    raise FormatError(f"{sheet.path}: line {line}, column {sheet.names[column]}: {fault}{advice}")


def _readings(sheet: Sheet, column: int) -> dict[str, float | None]:
    """Each distinct cell's value as a number, if it has one."""
    return {cell: number(cell, sheet.decimal) for cell in toolz.unique(sheet.cells(column))}


_GAPS = "; gaps=True reads it as a gap"


def _numbers(sheet: Sheet, column: int, readings: dict[str, float | None], gaps: bool) -> Array:
    for cell, value in readings.items():
        is_gap = cell.lower() in MISSING
        if (value is None or not math.isfinite(value)) and not (gaps and is_gap):
            _refuse(sheet, column, cell, "number", _GAPS if is_gap else "")
    return np.array([readings[cell] for cell in sheet.cells(column)], dtype=float)


def _feature(sheet: Sheet, column: int, gaps: bool, is_text: bool) -> Array:
    """Numbers if most cells are numbers, else text."""
    cells, readings = sheet.cells(column), _readings(sheet, column)
    known = [cell for cell in cells if cell.lower() not in MISSING]
    if not is_text and 2 * sum(readings[cell] is None for cell in known) <= len(known):
        return _numbers(sheet, column, readings, gaps)
    if "" in readings and not gaps:
        _refuse(sheet, column, "", "value", _GAPS)
    return object_array(cell or None for cell in cells)


def points_in(
    sheet: Sheet, columns: list[int], gaps: bool = False, texts: Container[int] = ()
) -> Any:
    """These columns as a table, or as an array if the sheet has no header. `texts` stay text."""
    if not columns:
        hint = "is the delimiter an unusual one?"
        raise FormatError(f"{sheet.path} has no column besides the label; {hint}")
    features: Any = {sheet.names[at]: _feature(sheet, at, gaps, at in texts) for at in columns}
    return Table(features) if sheet.has_header else np.column_stack([*features.values()])


def labels_in(sheet: Sheet, column: int) -> Array:
    """Numbers if every cell is one, else text."""
    readings, where = _readings(sheet, column), f"in column {sheet.names[column]}"
    for cell in readings:
        if cell.lower() in MISSING:
            _refuse(sheet, column, cell, "value")
    if None in readings.values() or any(map(CODE.fullmatch, readings)):
        if not toolz.isdistinct([cell.casefold() for cell in readings]):
            warn(f"some labels {where} differ only in letter case, and are kept apart")
        return np.array(sheet.cells(column))
    labels = _numbers(sheet, column, readings, gaps=False)
    if ((labels % 1 == 0) & (abs(labels) < 2**53)).all():
        return labels.astype(int)
    if len(spellings := max(toolz.groupby(readings.get, readings).values(), key=len)) > 1:
        warn(f"the labels {spellings[0]} and {spellings[1]} {where} are read as one number")
    return labels


def split(
    sheet: Sheet, label: int | str | None, gaps: bool = False, texts: Container[int] = ()
) -> tuple[Any, Any]:
    """The points in the other columns, and the labels in this one."""
    target = None if label is None else position(sheet, label)
    points = points_in(sheet, [at for at in data_columns(sheet) if at != target], gaps, texts)
    labels = None if target is None else labels_in(sheet, target)
    _warn_of_columns_left_out(sheet)
    return points, labels


def read_table(
    path: PathLike,
    *,
    label: int | str | None = -1,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    quotes: bool | None = None,
    gaps: bool = False,
) -> tuple[Any, Any]:
    """The points and labels of a delimited file.

    The points are an array if they are unnamed numbers. Otherwise they are a table, whose columns
    models match by name; `np.asarray` makes it an array, and `.columns` is a dict of arrays.
    An option that is None is found from the file.

    Args:
        path: The file.
        label: The label's column: a name, a position from 0, or None. By default, the last.
        header: Whether the first row holds names.
        delimiter: The character between cells.
        decimal: The decimal mark, "." or ",".
        quotes: Whether quote marks enclose cells, and are not text.
        gaps: Whether an empty cell is a gap, and not an error.

    Returns:
        The points, and the labels or None.

    Raises:
        ValueError: If the file is faulty, or could be read in two ways. The error names the option
            that settles it.

    Examples:
        >>> from pathlib import Path
        >>> from tempfile import mkdtemp
        >>> path = Path(mkdtemp(), "data")
        >>> _ = path.write_text("mass,kind\\n4.5,cat\\n30,dog\\n")
        >>> read_table(path)[1].tolist()
        ['cat', 'dog']
    """
    header = True if header is None and isinstance(label, str) else header
    return split(read_sheet(path, header, delimiter, decimal, quotes), label, gaps)
