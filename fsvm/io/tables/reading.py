"""Points and labels from the columns of a delimited file.

sheets.py reads the file as text, and sheet_columns.py finds the columns. This file turns each
column into numbers or leaves it as text, and names the line of any cell that does not fit.
"""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn, TypeAlias

import numpy as np
import toolz

from fsvm._base.arrays import Array, object_array
from fsvm._base.errors import FormatError
from fsvm._base.files import PathLike
from fsvm.io.tables.cells import means_missing, parse_number
from fsvm.io.tables.sheet_columns import (
    CellType,
    ColumnRoles,
    data_columns,
    find_column,
    warn_of_columns_left_out,
    with_categories,
)
from fsvm.io.tables.sheets import Sheet, read_sheet
from fsvm.points.cells import (
    BOOLEANS,
    EXACT_INTEGERS,
    as_column,
    as_seen,
    has_leading_zeros,
    is_blank,
)
from fsvm.points.forms import Points
from fsvm.points.labels import FEWEST_ROWS_PER_CLASS, MOST_CLASSES, merged_spellings
from fsvm.points.table import Key, Table
from fsvm.tables.amounts import amount_in, notation_of

# A number would not keep these digits: it drops a leading 0, and rounds 16 digits or more.
_CODE = re.compile("0[0-9]+|[-+]?[0-9]{16,}")
_INTEGER = re.compile("[-+]?[0-9]+")

# numpy pads every text in an array to the longest, so longer labels than this are kept as objects.
LONGEST_PADDED = 1000

_ADVICE_ON_CATEGORIES = "; correct it, or if the column holds levels, name it in categories"
_ADVICE_ON_MISSING_VALUES = "; gaps=True reads it as a gap"

# Each distinct cell of a column, with its value as a number, or None if it is not one.
_Parsed: TypeAlias = dict[str, float | None]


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
    An option that is None is found from the file.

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
    counts = Counter(cells)
    present = [cell for cell in counts if not is_blank(cell)]
    are_booleans = bool(present) and all(cell in BOOLEANS for cell in present)
    if cell_type in (None, CellType.NUMBERS):
        # Parsing is slow, so a repeated cell is parsed once.
        parsed = {cell: parse_number(cell, sheet.decimal) for cell in counts}
        if cell_type is CellType.NUMBERS and are_booleans:
            parsed = {cell: BOOLEANS.get(cell) for cell in counts}
        if cell_type is CellType.NUMBERS or _are_amounts(counts, parsed, allow_missing):
            advice = _ADVICE_ON_CATEGORIES if cell_type is None else ""
            numbers = _numbers(sheet, column, parsed, allow_missing=allow_missing, advice=advice)
            return _with_exact_integers(numbers, cells)
    if "" in counts and not allow_missing:
        _refuse_cell(sheet, column, "", expected="value", advice=_ADVICE_ON_MISSING_VALUES)
    if are_booleans and allow_missing:
        return object_array(None if means_missing(cell) else cell for cell in cells)
    # In text only an empty cell is missing, because a word such as "NA" may be a real category.
    return object_array(cell or None for cell in cells)


def _are_amounts(counts: Counter[str], parsed: _Parsed, allow_missing: bool) -> bool:
    """Whether at least half of the cells that are present are numbers, and none is a code.

    So a mistyped number is reported, and does not silently turn its column into categories.
    """
    if has_leading_zeros(object_array(counts)):
        return False
    # Unless missing values are expected, a word such as "none" is taken at face value.
    is_missing = is_blank if allow_missing else means_missing
    present = [cell for cell in counts if not is_missing(cell)]
    present_count = sum(counts[cell] for cell in present)
    word_count = sum(counts[cell] for cell in present if parsed[cell] is None)
    return word_count <= present_count / 2


def _with_exact_integers(numbers: Array, cells: list[str]) -> Array:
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
    spellings = list(toolz.unique(cells))
    for cell in filter(means_missing, spellings):
        _refuse_cell(sheet, column, cell, expected="value")
    if cell_type in (CellType.TEXT, CellType.CATEGORY):
        return _as_texts(cells)
    parsed = {cell: parse_number(cell, sheet.decimal) for cell in spellings}
    if cell_type is None and (None in parsed.values() or any(map(_CODE.fullmatch, spellings))):
        return merged_spellings(_as_texts(cells))
    if None in parsed.values() and (notation := notation_of(spellings)):
        # The targets of a regression are numbers, even if they have a unit.
        notation = notation._replace(decimal=",") if sheet.decimal == "," else notation
        parsed = {cell: amount_in(cell, notation) for cell in spellings}
    labels = _numbers(sheet, column, parsed, allow_missing=False)
    if ((labels % 1 == 0) & (abs(labels) < EXACT_INTEGERS)).all():
        return labels.astype(int)
    may_be_classes = len(spellings) <= max(MOST_CLASSES, len(cells) / FEWEST_ROWS_PER_CLASS)
    if cell_type is None and may_be_classes:
        _refuse_two_spellings(sheet, column, parsed)
    return labels


def _as_texts(cells: list[str]) -> Array:
    texts = [as_seen(cell) for cell in cells]
    return np.array(texts) if max(map(len, texts)) <= LONGEST_PADDED else object_array(texts)


def _refuse_two_spellings(sheet: Sheet, column: int, parsed: _Parsed) -> None:
    """Raise an error for labels such as 1.1 and 1.10, which are one number but two versions."""
    fractions = [cell for cell, number in parsed.items() if number and not number.is_integer()]
    for first, *others in toolz.groupby(parsed.get, fractions).values():
        if others:
            raise FormatError(
                f"{_place_of(sheet, column, others[0])}: {others[0]} and {first} may be one number "
                "or two classes; spell them alike, or name the column in categories to keep both"
            )


def _numbers(
    sheet: Sheet, column: int, parsed: _Parsed, *, allow_missing: bool, advice: str = ""
) -> Array:
    """The column as finite floats, with NaN for each missing value if those are allowed.

    `advice` ends the error about a cell that is a word.
    """
    for cell, value in parsed.items():
        if value is not None and math.isfinite(value):
            continue
        if not is_blank(cell):
            _refuse_cell(sheet, column, cell, expected="number", advice=advice)
        if not allow_missing:
            _refuse_cell(sheet, column, cell, expected="number", advice=_ADVICE_ON_MISSING_VALUES)
    # numpy converts None to NaN.
    return np.array([parsed[cell] for cell in sheet.cells(column)], dtype=float)


def _refuse_cell(
    sheet: Sheet, column: int, cell: str, *, expected: str, advice: str = ""
) -> NoReturn:
    """Raise an error that says where the cell is, and what it should have been."""
    fault = f"{cell[:40]!r} is not a {expected}" if cell else "it is empty"
    raise FormatError(f"{_place_of(sheet, column, cell)}: {fault}{advice}")


def _place_of(sheet: Sheet, column: int, cell: str) -> str:
    """Where the column first holds this cell."""
    line = sheet.lines[sheet.cells(column).index(cell)]
    return f"{sheet.path}: line {line}, column {sheet.names[column]}"
