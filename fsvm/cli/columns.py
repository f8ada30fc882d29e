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

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import warn
from fsvm.cli.column_record import ColumnRecord
from fsvm.cli.commands import TableOptions
from fsvm.io.cells import parse_number
from fsvm.io.sheet_columns import (
    ColumnRoles,
    NameOrPosition,
    data_columns,
    find_column,
    roles_with_label,
)
from fsvm.io.sheets import Sheet
from fsvm.kernels.evaluation.measure import Reads
from fsvm.kernels.evaluation.reading import reading
from fsvm.kernels.kernel import Kernel
from fsvm.points.forms import Points
from fsvm.points.table import Key, Table

LAST_COLUMN = -1


def candidate_columns(sheet: Sheet) -> list[int]:
    """The positions, from 0, of the columns that may be taken for features or for the label.

    Blank columns are left out, and so is an unnamed first column that only names the rows.
    """
    return data_columns(sheet)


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

    `kernel` is the one that the user wrote with --kernel, if any. The columns that it does not read
    as numbers stay text.
    """
    label = options.label_or(LAST_COLUMN if needs_label else None)
    roles = roles_with_label(sheet, candidate_columns(sheet), label)
    if kernel is None or not roles.features:
        return roles
    return roles._replace(texts=_not_read_as_numbers(sheet, roles.features, kernel))


def _not_read_as_numbers(sheet: Sheet, features: list[int], kernel: Kernel) -> list[int]:
    """The features that the kernel does not take for numbers, which may therefore hold anything."""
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
    return [column for column, key in columns_and_keys if Reads.NUMBERS not in ways.of(key)]


def record_of(sheet: Sheet, roles: ColumnRoles) -> ColumnRecord:
    """What later commands should remember of these choices."""
    candidates = candidate_columns(sheet)
    position = candidates.index(roles.label) if roles.label in candidates else None
    width = len(roles.features)
    if not sheet.has_header:
        return ColumnRecord(position, label_name=None, width=width, feature_names=())
    return ColumnRecord(
        label_position=position,
        label_name=None if roles.label is None else sheet.names[roles.label],
        width=width,
        feature_names=tuple(sheet.names[column] for column in roles.features),
    )


# The rest of the file matches a table to a model or a range file.


class NamedFeatures(NamedTuple):
    """The features of a model that knows them by name.

    Attributes:
        in_order: The name at each position of the training table.
        used: The names that the model reads, which a new table must have.
        numeric: Those of the used names that held numbers. The others are read as text.
    """

    in_order: tuple[Key, ...]
    used: tuple[Key, ...]
    numeric: frozenset[Key]


@dataclass(frozen=True, eq=False)
class ExpectedColumns:
    """What a model or a range file tells of the table that it needs.

    Attributes:
        width: The number of features. With no record, the table may have more. A model in LIBSVM's
            format stores no zeros, so it cannot show last columns that are 0 in all its vectors.
        named: The features' names, if they had any.
        classes: The labels of a classifier, by which the label's column can be recognised.
        record: What the command that made the file noted of its table, if one did.
    """

    width: int
    named: NamedFeatures | None
    classes: Array | None
    record: ColumnRecord | None


def roles_by_position(
    sheet: Sheet, options: TableOptions, expected: ExpectedColumns
) -> ColumnRoles:
    """The role of each column, if the table or the model has no names to match them by.

    The features are taken in their order in the file. Unless the user says otherwise, there is a
    label only if the table has more columns than the model has features.
    """
    candidates = candidate_columns(sheet)
    label = options.label
    if not options.label_is_given and len(candidates) > expected.width:
        label = _guess_label_position(sheet, candidates, expected)
    roles = roles_with_label(sheet, candidates, label)
    width = len(roles.features)
    if width < expected.width or (expected.record is not None and width > expected.width):
        raise ValueError(f"the model uses {expected.width} features, but the data has {width}")
    if expected.named is None:
        return roles
    columns_and_names = zip(roles.features, expected.named.in_order, strict=False)
    texts = [column for column, name in columns_and_names if name not in expected.named.numeric]
    return roles._replace(texts=texts)


def _guess_label_position(sheet: Sheet, candidates: list[int], expected: ExpectedColumns) -> int:
    """Where the label was in training; for a model that does not say, the last column."""
    recorded = None if expected.record is None else expected.record.label_position
    if recorded is not None and recorded < len(candidates) - 1:
        # The record does not count blank columns, but a position without a header does.
        return recorded if sheet.has_header else candidates[recorded]
    if not _may_be_label(sheet, find_column(sheet, LAST_COLUMN), expected.classes):
        raise ValueError("the last column does not hold the model's classes; give --label")
    return LAST_COLUMN


def features_by_name(sheet: Sheet, named: NamedFeatures) -> dict[int, Key]:
    """The columns that the model uses, each with the model's own spelling of its name."""
    return {find_column(sheet, str(name)): name for name in named.used}


def label_by_name(
    sheet: Sheet, options: TableOptions, expected: ExpectedColumns, features: list[int]
) -> int | None:
    """The label's column, in a table that may have any others besides the model's `features`."""
    label = (
        options.label if options.label_is_given else _guess_label_name(sheet, expected, features)
    )
    return None if label is None else find_column(sheet, label)


def _guess_label_name(
    sheet: Sheet, expected: ExpectedColumns, features: list[int]
) -> NameOrPosition | None:
    """The name of the only spare column that could hold the labels, if there is just one."""
    spare = [column for column in candidate_columns(sheet) if column not in features]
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
