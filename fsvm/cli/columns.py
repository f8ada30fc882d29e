"""Choosing a table's columns: which are features, which is the label, and which stay text.

Every such choice that the command makes is made here, and begins from `candidate_columns`. For
training, every candidate but the label is a feature. Later tables must fit a model or a range file:
by name if both sides have names, and by position otherwise. inputs.py reads the chosen columns.

Terms:
    sheet: A table's cells, still as text.
    roles: Which columns are the features, which is the label, and which features stay text.
    record: What a model or range file remembers of the columns of the table it was made from.
    range file: The features' least and greatest values, as `fsvm scale -s` saves them.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import warn
from fsvm.cli.column_record import ColumnRecord
from fsvm.cli.commands import TableOptions, columns_listed
from fsvm.io.tables.cells import parse_number, spells_number
from fsvm.io.tables.sheet_columns import (
    CellType,
    ColumnRoles,
    NameOrPosition,
    data_columns,
    find_column,
    roles_with_label,
    with_categories,
)
from fsvm.io.tables.sheets import Sheet
from fsvm.kernels.evaluation.measure import Reads
from fsvm.kernels.evaluation.reading import reading
from fsvm.kernels.kernel import Kernel
from fsvm.points.forms import Points
from fsvm.points.table import Key, Table

LAST_COLUMN = -1


def candidate_columns(sheet: Sheet, options: TableOptions, *, has_label: bool) -> list[int]:
    """The positions, from 0, of the columns that may be taken for features or for the label.

    Those of --ignore and --id are left out. So are blank columns, and an unnamed first column that
    only names the rows.
    """
    ignored = _columns_in(sheet, options.ignored)
    if options.label is not None and find_column(sheet, options.label) in ignored:
        raise ValueError(f"column {options.label} is the label, so --ignore cannot leave it out")
    left_out = {*ignored, id_column_of(sheet, options)}
    columns = data_columns(sheet, has_label=has_label)
    return [column for column in columns if column not in left_out]


def id_column_of(sheet: Sheet, options: TableOptions) -> int | None:
    return None if options.id_column is None else find_column(sheet, options.id_column)


def _columns_in(sheet: Sheet, arguments: tuple[str, ...]) -> list[int]:
    """The columns that the uses of one flag name. A name may have a comma of its own."""
    wanted: list[NameOrPosition] = []
    for argument in arguments:
        is_one_name = "," in argument and argument.strip() in sheet.names
        wanted += [argument] if is_one_name else columns_listed(argument)
    # A blank column has a position too, though it could never be the label.
    plain_positions = range(0 if sheet.has_header else len(sheet.names))
    return [int(each) if each in plain_positions else find_column(sheet, each) for each in wanted]


def notes_on_label(sheet: Sheet, options: TableOptions, label: int | None) -> tuple[str, ...]:
    """A note of which column became the label, unless the user chose it."""
    if options.label_is_given:
        return ()
    which = "no column" if label is None else f"column {sheet.names[label]}"
    return (f"{which} was taken as the label; --label chooses another",)


# These functions choose the columns of a table that nothing has been made from yet.


def roles_for_training(
    sheet: Sheet, options: TableOptions, *, needs_label: bool, kernel: Kernel | None
) -> ColumnRoles:
    """The role of each column in a training table. The label is the last column by default.

    `kernel` is the one that the user wrote with --kernel, if any. It settles which columns are read
    as numbers, and the others stay text.
    """
    has_label = options.label_or(LAST_COLUMN if needs_label else None) is not None
    candidates = candidate_columns(sheet, options, has_label=has_label)
    if options.ignored and len(candidates) <= int(has_label):
        raise ValueError("--ignore leaves no column to learn from")
    roles = roles_with_label(sheet, candidates, options.label)
    if has_label and not options.label_is_given:
        is_last_ignored = find_column(sheet, LAST_COLUMN) not in candidates
        label = candidates[-1] if is_last_ignored else find_column(sheet, LAST_COLUMN)
        roles = ColumnRoles([column for column in candidates if column != label], label)
    if kernel is not None and roles.features:
        roles = roles._replace(types=_types_for(sheet, roles.features, kernel))
    return with_categories(sheet, roles, _columns_in(sheet, options.categories))


def _types_for(sheet: Sheet, features: list[int], kernel: Kernel) -> dict[int, CellType]:
    """Numbers for the features that the kernel takes for numbers. The others may hold anything."""
    # The kernel is asked about a row of zeros, because the real cells have not been converted yet.
    keys: list[Key]
    example: Points
    if sheet.has_header:
        keys = [sheet.names[column] for column in features]
        example = Table(dict.fromkeys(keys, np.zeros(1)))
    else:
        keys = list(range(len(features)))
        example = np.zeros((1, len(features)))
    # `ways.of(key)` tells in which ways the kernel reads that column, such as for its numbers.
    ways = reading(kernel, example)
    columns_and_keys = zip(features, keys, strict=True)
    types = {}
    for column, key in columns_and_keys:
        if Reads.NUMBERS not in ways.of(key):
            types[column] = CellType.TEXT
        elif any(map(spells_number, sheet.cells(column))):
            # A column with no number at all is left to the kernel, whose error has better advice.
            types[column] = CellType.NUMBERS
    return types


def record_of(sheet: Sheet, roles: ColumnRoles) -> ColumnRecord:
    """What later commands should remember of these choices."""
    used = sorted(roles.features + ([] if roles.label is None else [roles.label]))
    # Blank columns at the right are only a spreadsheet's padding, which a later file may lack.
    last = max(used[-1], data_columns(sheet, has_label=True)[-1])
    names = tuple(sheet.names[column] for column in roles.features)
    return ColumnRecord(
        label_position=None if roles.label is None else used.index(roles.label),
        label_name=sheet.names[roles.label]
        if sheet.has_header and roles.label is not None
        else None,
        width=len(roles.features),
        feature_names=names if sheet.has_header else (),
        skipped=tuple(sorted(set(range(last + 1)) - set(used))),
    )


# The rest of the file matches a table to a model or a range file.


class NamedFeatures(NamedTuple):
    """The features of a model, each under its name, or else under its position.

    Attributes:
        in_order: The name at each position of the training table.
        used: The names that the model reads, which a new table must have.
        numeric: Those of the used names that held numbers. The others are read as text.
        are_positions: Whether the training table had no names, so that these are positions.
        booleans: For each column of booleans, how the model spells 0.0 and 1.0.
    """

    in_order: tuple[Key, ...]
    used: tuple[Key, ...]
    numeric: frozenset[Key]
    are_positions: bool = False
    booleans: Mapping[Key, Mapping[float, object]] = MappingProxyType({})

    def type_of(self, name: Key) -> CellType:
        return CellType.NUMBERS if name in self.numeric else CellType.TEXT


@dataclass(frozen=True, eq=False)
class ExpectedColumns:
    """What a model or a range file tells of the table that it needs.

    Attributes:
        width: The number of features. With no record, the table may have more. A model in LIBSVM's
            format stores no zeros, so it cannot show last columns that are 0 in all its vectors.
        named: The features' names and types, unless they are all unnamed numbers.
        classes: The labels of a classifier, by which the label's column can be recognised.
        record: What the command that made the file noted of its table, if one did.
        fills_gaps: Whether the model can answer for a row whose numbers are missing.
    """

    width: int
    named: NamedFeatures | None
    classes: Array | None
    record: ColumnRecord | None
    fills_gaps: bool = False


def roles_by_position(
    sheet: Sheet, options: TableOptions, expected: ExpectedColumns
) -> ColumnRoles:
    """The role of each column, if the table or the model has no names to match them by.

    The features are taken in their order in the file. Unless the user says otherwise, there is a
    label only if the table has more columns than the model has features.
    """
    roles = _roles_as_recorded(sheet, options, expected) or _roles_by_count(
        sheet, options, expected
    )
    if expected.named is None:
        return roles._replace(types=dict.fromkeys(roles.features, CellType.NUMBERS))
    columns_and_names = zip(roles.features, expected.named.in_order, strict=False)
    types = {column: expected.named.type_of(name) for column, name in columns_and_names}
    return roles._replace(types=types)


def _roles_as_recorded(
    sheet: Sheet, options: TableOptions, expected: ExpectedColumns
) -> ColumnRoles | None:
    """The training table's roles, if this table has just its columns, whether blank or not.

    With --label none, it is taken to have all of them but the label.
    """
    record = expected.record
    if record is None or options.ignored or options.label is not None:
        return None
    id_column = id_column_of(sheet, options)
    has_row_numbers = sheet.has_header and not sheet.names[0]
    if has_row_numbers or id_column not in (None, *record.skipped):
        return None
    label_position = None if options.label_is_given else record.label_position
    if options.label_is_given and record.label_position is not None:
        in_training = [
            column
            for column in range(record.width + 1 + len(record.skipped))
            if column not in record.skipped
        ]
        absent = in_training[record.label_position]
        skipped = [column - (column > absent) for column in record.skipped]
    else:
        skipped = list(record.skipped)
    if len(sheet.names) != record.width + len(skipped) + (label_position is not None):
        return None
    used = [column for column in range(len(sheet.names)) if column not in skipped]
    if label_position is None:
        return ColumnRoles(used, label=None)
    label = used[label_position]
    features = [column for column in used if column != label]
    if not any(sheet.cells(label)):
        return ColumnRoles(features, label=None)
    # A blank last column may be padding, in a table that has no label.
    may_be_padded = not any(sheet.cells(LAST_COLUMN))
    if may_be_padded or not _may_be_label(sheet, label, expected.classes):
        return None
    return ColumnRoles(features, label)


def _roles_by_count(sheet: Sheet, options: TableOptions, expected: ExpectedColumns) -> ColumnRoles:
    """The roles in which one column beyond the model's number of features is the label."""
    candidates = candidate_columns(sheet, options, has_label=options.label is not None)
    names_no_column = options.label is None and options.id_column is None and not options.ignored
    if names_no_column and not sheet.has_header and len(sheet.names) == expected.width:
        # Every column is needed, so a blank one is a feature that is missing in these few rows.
        candidates = list(range(expected.width))
    roles = roles_with_label(sheet, candidates, options.label)
    if not options.label_is_given and len(candidates) > expected.width:
        is_told = sheet.has_header or options.ignored or options.id_column is not None
        if expected.record is not None and expected.record.skipped and not is_told:
            raise ValueError(
                f"training left out columns {list(expected.record.skipped)}, and this table "
                "has other columns; give --label, which may be none, and any --ignore"
            )
        label = _guess_label_position(sheet, candidates, expected)
        roles = ColumnRoles([column for column in candidates if column != label], label)
    width = len(roles.features)
    if width < expected.width or (expected.record is not None and width > expected.width):
        raise ValueError(f"the model uses {expected.width} features, but the data has {width}")
    return roles


def _guess_label_position(sheet: Sheet, candidates: list[int], expected: ExpectedColumns) -> int:
    """Where the label was in training; for a model that does not say, the last column."""
    recorded = None if expected.record is None else expected.record.label_position
    if recorded is not None and recorded < len(candidates) - 1:
        return candidates[recorded]
    if not _may_be_label(sheet, candidates[-1], expected.classes):
        raise ValueError("the last column does not hold the model's classes; give --label")
    return candidates[-1]


def features_by_name(sheet: Sheet, options: TableOptions, named: NamedFeatures) -> dict[int, Key]:
    """The columns that the model uses, each with the model's own spelling of its name."""
    features = {find_column(sheet, str(name)): name for name in named.used}
    for column in _columns_in(sheet, options.ignored):
        if column in features:
            raise ValueError(
                f"column {features[column]} is needed, so --ignore cannot leave it out"
            )
    return features


def label_by_name(
    sheet: Sheet, options: TableOptions, expected: ExpectedColumns, features: list[int]
) -> int | None:
    """The label's column, in a table that may have any others besides the model's `features`."""
    label = (
        options.label
        if options.label_is_given
        else _guess_label_name(sheet, options, expected, features)
    )
    return None if label is None else find_column(sheet, label)


def _guess_label_name(
    sheet: Sheet, options: TableOptions, expected: ExpectedColumns, features: list[int]
) -> NameOrPosition | None:
    """The name of the only spare column that could hold the labels, if there is just one."""
    candidates = candidate_columns(sheet, options, has_label=False)
    spare = [column for column in candidates if column not in features]
    names = [
        sheet.names[column]
        for column in spare
        if _record_allows_label(expected.record, sheet.names[column])
        and _may_be_label(sheet, column, expected.classes)
    ]
    if len(names) > 1:
        warn(f"any of {names} may be the label, so nothing is scored; choose one with --label")
    return names[0] if len(names) == 1 else None


def _record_allows_label(record: ColumnRecord | None, name: str) -> bool:
    """Whether a column with this name can be the label, by what was noted in training."""
    if record is None:
        return True
    if record.label_name:
        return name.casefold() == record.label_name.casefold()
    # A label that had no name may have any now. But if there was no label, there is still none.
    return record.label_position is not None


def _may_be_label(sheet: Sheet, column: int, classes: Array | None) -> bool:
    """Whether the column could hold the model's labels, so that it is safe to score against.

    For a classifier, no cell may be empty, and at least half must be among its `classes`. For any
    other model, every cell must be a number.
    """
    cells = sheet.cells(column)
    if classes is None:
        return all(parse_number(cell, sheet.decimal) is not None for cell in cells)
    labels = classes.tolist()
    known = {*labels, *map(str, labels)}
    hits = [cell for cell in cells if cell in known or parse_number(cell, sheet.decimal) in known]
    return all(cells) and len(hits) >= len(cells) / 2
