"""Points and labels from the columns of a delimited file.

sheets.py reads the file as text, and sheet_columns.py finds the columns. This file turns each
column into numbers or leaves it as text, and names the line of any cell that does not fit.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
import toolz

from fsvm._base.arrays import Array
from fsvm._base.errors import FormatError
from fsvm._base.files import PathLike
from fsvm.io.decimals import EXACT_DIGITS
from fsvm.io.tables.cells import has_padded_digits, means_missing, parse_numbers
from fsvm.io.tables.columns import Column
from fsvm.io.tables.sheet_columns import (
    CellType,
    ColumnRoles,
    data_columns,
    find_column,
    warn_of_columns_left_out,
    with_categories,
)
from fsvm.io.tables.sheets import Sheet, read_sheet
from fsvm.points.cells import BOOLEANS, EXACT_INTEGERS, as_column, as_seen, is_blank
from fsvm.points.forms import Points
from fsvm.points.labels import FEWEST_ROWS_PER_CLASS, MOST_CLASSES, merged_spellings
from fsvm.points.table import Key, Table
from fsvm.tables.amounts import amount_in, notation_of

# A float would round an integer of this many digits.
_LONG = re.compile("[-+]?[0-9]{16,}")
_INTEGER = re.compile("[-+]?[0-9]+")

# numpy pads every text in an array to the longest, so longer labels than this are kept as objects.
LONGEST_PADDED = 1000

_ADVICE_ON_CATEGORIES = "; correct it, or if the column holds levels, name it in categories"
_ADVICE_ON_MISSING_VALUES = "; gaps=True reads it as a gap"


def read_table(
    path: PathLike,
    *,
    label: int | str | None = -1,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    quotes: bool | None = None,
    gaps: bool = False,
    categories: Sequence[int | str] = (),
) -> tuple[Any, Any]:
    """The points and labels of a delimited file.

    The points are an array if they are unnamed numbers. Otherwise they are a table, whose columns
    models match by name; `np.asarray` makes it an array, and `.columns` is a dict of arrays.
    An option that is None is found from the file. Integers too large for a float stay integers.
    With `label=None` no row moves, so that predictions line up with the file.

    Args:
        path: The file.
        label: The label's column: a name, a position from 0, or None. By default, the last.
        header: Whether the first row holds names.
        delimiter: The character between cells.
        decimal: The decimal mark, "." or ",".
        quotes: Whether quote marks enclose cells, and are not text.
        gaps: Whether an empty cell is a gap, and not an error.
        categories: The names or positions of columns that hold levels, even if they are digits.
            If the label's is among them, every spelling in it is a class of its own.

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
    categories = [categories] if isinstance(categories, int | str) else categories
    if header is None and any(isinstance(wanted, str) for wanted in [label, *categories]):
        # A column can only have a name if there is a header.
        header = True
    sheet = read_sheet(path, header=header, delimiter=delimiter, decimal=decimal, quotes=quotes)
    label_column = None if label is None else find_column(sheet, label)
    columns = data_columns(sheet, has_label=label is not None)
    roles = ColumnRoles([column for column in columns if column != label_column], label_column)
    roles = with_categories(sheet, roles, [find_column(sheet, wanted) for wanted in categories])
    if label is None:
        # Such points are usually to be predicted, so later rows must keep their places.
        if gaps:
            sheet = sheet.with_empty_rows()
        elif sheet.empty_lines and sheet.empty_lines[0] < sheet.lines[-1]:
            raise FormatError(
                f"{path}: line {sheet.empty_lines[0]} is a row of empty cells; "
                "delete it, or keep it as a point with gaps=True"
            )
    return points_and_labels(sheet, roles, allow_missing=gaps)


def points_and_labels(
    sheet: Sheet, roles: ColumnRoles, *, allow_missing: bool
) -> tuple[Points, Array | None]:
    """The points, as a table if the sheet has a header and else as an array, and any labels."""
    features = features_in(sheet, roles.features, roles.types, allow_missing=allow_missing)
    labels = (
        None if roles.label is None else labels_in(sheet, roles.label, roles.types.get(roles.label))
    )
    warn_of_columns_left_out(sheet, roles)
    keys: list[Key] = list(range(len(features)))
    if sheet.has_header:
        keys = [sheet.names[column] for column in roles.features]
    categorical = tuple(
        key
        for key, column in zip(keys, roles.features, strict=True)
        if roles.types.get(column) is CellType.CATEGORY
    )
    # An array cannot declare its categories, so those need a table whose names are positions.
    if not sheet.has_header and not categorical:
        return as_one_array(features), labels
    return Table(dict(zip(keys, features, strict=True)), categorical=categorical), labels


def as_one_array(features: list[Array]) -> Array:
    """The columns side by side. Unless all are floats they become objects, to change no cell."""
    if all(feature.dtype == float for feature in features):
        return np.column_stack(features)
    return np.column_stack([feature.astype(object) for feature in features])


def features_in(
    sheet: Sheet, columns: list[int], types: Mapping[int, CellType], *, allow_missing: bool
) -> list[Array]:
    """An array for each of these columns. The cells decide the type of any that `types` lacks."""
    if not columns:
        raise FormatError(
            f"{sheet.path} has no column besides the label; is the delimiter an unusual one?"
        )
    return [
        _feature(sheet, column, types.get(column), allow_missing=allow_missing)
        for column in columns
    ]


def _feature(
    sheet: Sheet, column: int, cell_type: CellType | None, *, allow_missing: bool
) -> Array:
    """One column as numbers or as text."""
    cells = sheet.cells(column)
    if cell_type in (None, CellType.NUMBERS):
        numbers = parse_numbers(cells, sheet.decimal)
        if cell_type is CellType.NUMBERS and np.isnan(numbers).all() and _are_booleans(cells):
            numbers = cells.mapped(BOOLEANS.get, float)
        others = cells.chosen(np.isnan(numbers)).counts()
        if cell_type is CellType.NUMBERS or _are_amounts(cells, numbers, others, allow_missing):
            advice = _ADVICE_ON_CATEGORIES if cell_type is None else ""
            _refuse_non_numbers(sheet, column, others, allow_missing=allow_missing, advice=advice)
            return _with_exact_integers(numbers, cells)
    if not allow_missing and "" in cells.spellings:
        _refuse_cell(sheet, column, "", expected="value", advice=_ADVICE_ON_MISSING_VALUES)
    if allow_missing and _are_booleans(cells):
        return cells.mapped(lambda cell: None if means_missing(cell) else cell, object)
    # In text only an empty cell is missing, because a word such as "NA" may be a real category.
    return cells.mapped(lambda cell: cell or None, object)


def _are_booleans(cells: Column) -> bool:
    spellings = cells.spellings
    are_all = all(cell in BOOLEANS or is_blank(cell) for cell in spellings)
    return are_all and any(cell in BOOLEANS for cell in spellings)


def _are_amounts(cells: Column, numbers: Array, others: Counter[str], allow_missing: bool) -> bool:
    """Whether at least half of the cells that are present are numbers, and none is a code.

    So a mistyped number is reported, and does not silently turn its column into categories.
    `others` counts the cells that are no numbers.
    """
    # Unless missing values are expected, a word such as "none" is taken at face value.
    is_missing = is_blank if allow_missing else means_missing
    word_count = sum(count for cell, count in others.items() if not is_missing(cell))
    return word_count <= len(numbers) - others.total() and not has_padded_digits(cells)


def _with_exact_integers(numbers: Array, cells: Column) -> Array:
    """The numbers, as integers if they are ids that are too long for floats to keep apart."""
    if not (np.abs(numbers) >= EXACT_INTEGERS).any():
        return numbers
    if not all(is_blank(cell) or _INTEGER.fullmatch(cell) for cell in cells):
        return numbers
    return as_column([None if is_blank(cell) else int(cell) for cell in cells])


def labels_in(sheet: Sheet, column: int, cell_type: CellType | None = None) -> Array:
    """The labels: integers or floats if every cell is a number, and otherwise text.

    Codes such as "007" stay text, since a number would lose digits. Unless `cell_type` says that
    they are text, "Yes" and "yes" are one label. A missing label is an error.
    """
    cells = sheet.cells(column)
    labels = parse_numbers(cells, sheet.decimal)
    words = cells.chosen(np.isnan(labels)).spellings
    for cell in filter(means_missing, words):
        _refuse_cell(sheet, column, cell, expected="value")
    if cell_type in (CellType.TEXT, CellType.CATEGORY):
        return _as_texts(cells)
    if cell_type is None and (words or _has_codes(cells, labels)):
        return merged_spellings(_as_texts(cells))
    if words and (notation := notation_of(cells.spellings)):
        # The targets of a regression are numbers, even if they have a unit.
        notation = notation._replace(decimal=",") if sheet.decimal == "," else notation
        labels = cells.mapped(lambda cell: amount_in(cell, notation), float)
    words = cells.chosen(~np.isfinite(labels)).spellings
    _refuse_non_numbers(sheet, column, words, allow_missing=False)
    if ((labels % 1 == 0) & (abs(labels) < EXACT_INTEGERS)).all():
        return labels.astype(int)
    most_classes = max(MOST_CLASSES, len(labels) / FEWEST_ROWS_PER_CLASS)
    # There are at least as many spellings as numbers, and the numbers are quicker to count.
    may_be_classes = len(np.unique(labels)) <= most_classes and len(cells.spellings) <= most_classes
    if cell_type is None and may_be_classes:
        _refuse_two_spellings(sheet, column, dict(zip(cells, labels.tolist(), strict=True)))
    return labels


def _has_codes(cells: Column, numbers: Array) -> bool:
    """Whether a number would lose some digits of a cell: a leading 0, or the last of very many."""
    long_cells = cells.chosen((cells.tokens.lengths > EXACT_DIGITS) & (numbers % 1 == 0))
    return has_padded_digits(cells) or any(map(_LONG.fullmatch, long_cells))


def _as_texts(cells: Column) -> Array:
    is_short = max(len(as_seen(cell)) for cell in cells.spellings) <= LONGEST_PADDED
    return cells.mapped(as_seen, str if is_short else object)


def _refuse_two_spellings(sheet: Sheet, column: int, parsed: dict[str, float]) -> None:
    """Raise an error for labels such as 1.1 and 1.10, which are one number but two versions."""
    fractions = [cell for cell, number in parsed.items() if not number.is_integer()]
    for first, *others in toolz.groupby(parsed.get, fractions).values():
        if others:
            raise FormatError(
                f"{_place_of(sheet, column, others[0])}: {others[0]} and {first} may be one number "
                "or two classes; spell them alike, or name the column in categories to keep both"
            )


def _refuse_non_numbers(
    sheet: Sheet, column: int, cells: Collection[str], *, allow_missing: bool, advice: str = ""
) -> None:
    """Raise an error for the first of these cells that is not a missing value which is allowed.

    `advice` ends the error about a cell that is a word.
    """
    for cell in cells:
        if not is_blank(cell):
            _refuse_cell(sheet, column, cell, expected="number", advice=advice)
        if not allow_missing:
            _refuse_cell(sheet, column, cell, expected="number", advice=_ADVICE_ON_MISSING_VALUES)


def _refuse_cell(
    sheet: Sheet, column: int, cell: str, *, expected: str, advice: str = ""
) -> NoReturn:
    """Raise an error that says where the cell is, and what it should have been."""
    fault = f"{cell[:40]!r} is not a {expected}" if cell else "it is empty"
    raise FormatError(f"{_place_of(sheet, column, cell)}: {fault}{advice}")


def _place_of(sheet: Sheet, column: int, cell: str) -> str:
    """Where the column first holds this cell."""
    line = sheet.lines[list(sheet.cells(column)).index(cell)]
    return f"{sheet.path}: line {line}, column {sheet.names[column]}"
