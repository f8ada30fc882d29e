"""Which of a table's columns are the features, and which is the label.

In training, every column but the label is a feature. Later a model says which features it needs.
They are found by name if both sides have names, and by position otherwise.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import FormatError
from fsvm.cli.commands import DataFile
from fsvm.cli.record import Record
from fsvm.io.tables.reading import labels_in
from fsvm.io.tables.sheet_columns import (
    CellType,
    ColumnRoles,
    NameOrPosition,
    data_columns,
    find_column,
    with_categories,
)
from fsvm.io.tables.sheets import Sheet
from fsvm.points.labels import spelt_as
from fsvm.points.table import Key

LAST_COLUMN = -1
# This is the argument of --label for a table that has none.
NO_LABEL = "none"


def name_or_position(argument: str) -> NameOrPosition:
    """A column as the user typed it. A whole number is a position, and anything else a name."""
    text = argument.strip()
    return int(text) if re.fullmatch("-?[0-9]+", text) else text


def columns_listed(argument: str) -> list[NameOrPosition]:
    """The columns in a comma-separated list."""
    return [name_or_position(part) for part in argument.split(",")]


def column_of(sheet: Sheet, argument: str | None) -> int | None:
    """The column that --label or --id names, if it names one."""
    return None if argument in (None, NO_LABEL) else find_column(sheet, name_or_position(argument))


def _columns_of(sheet: Sheet, arguments: Iterable[str]) -> list[int]:
    """The columns that the uses of one flag name. A name may have a comma of its own."""
    wanted: list[NameOrPosition] = []
    for argument in arguments:
        is_one_name = "," in argument and argument.strip() in sheet.names
        wanted += [argument] if is_one_name else columns_listed(argument)
    # A blank column has a position too, though it could never be the label.
    plain_positions = range(0 if sheet.has_header else len(sheet.names))
    return [int(each) if each in plain_positions else find_column(sheet, each) for each in wanted]


def _not_left_out(sheet: Sheet, file: DataFile, columns: Iterable[int]) -> list[int]:
    """These columns, without those of --ignore and --id."""
    ignored = _columns_of(sheet, file.ignore)
    if column_of(sheet, file.label) in ignored:
        raise ValueError(f"column {file.label} is the label, so --ignore cannot leave it out")
    left_out = {*ignored, column_of(sheet, file.id_column)}
    return [column for column in columns if column not in left_out]


def roles_for_training(sheet: Sheet, file: DataFile, *, needs_label: bool) -> ColumnRoles:
    """The role of each column in a training table. The label is the last column by default."""
    label = column_of(sheet, file.label)
    takes_the_last = needs_label and file.label is None
    has_label = takes_the_last or label is not None
    columns = _not_left_out(sheet, file, data_columns(sheet, has_label=has_label))
    if file.ignore and len(columns) <= int(has_label):
        raise ValueError("--ignore leaves no column to learn from")
    if takes_the_last:
        # Where a blank last column leaves the label in doubt, `find_column` refuses it.
        last = find_column(sheet, LAST_COLUMN)
        label = last if last in columns else columns[-1]
    roles = ColumnRoles([column for column in columns if column != label], label)
    return with_categories(sheet, roles, _columns_of(sheet, file.categories))


def record_of(sheet: Sheet, roles: ColumnRoles) -> Record:
    """What later commands should remember of these choices."""
    label = roles.label
    used = sorted(roles.features + ([] if label is None else [label]))
    # Blank columns at the right are only a spreadsheet's padding, which a later file may lack.
    last = max(used[-1], data_columns(sheet, has_label=True)[-1])
    return Record(
        label=None if label is None else used.index(label),
        label_name=sheet.names[label] if sheet.has_header and label is not None else None,
        width=len(roles.features),
        names=tuple(sheet.names[column] for column in roles.features) if sheet.has_header else (),
        skipped=tuple(sorted(set(range(last + 1)) - set(used))),
    )


class Needs(NamedTuple):
    """What a model or a range file needs of a later table.

    Attributes:
        keys: The name or else the position of each feature, or None for one that is never read.
            A model in LIBSVM's format stores no zeros, so its last features may be absent here.
        texts: The keys of those that must stay text. The cells of a short file could not tell: a
            column of codes such as "A1" and "10" may hold only "10" there.
        classes: The labels of a classifier, by which the label's column can be recognised.
        record: What the command noted of the training table, if there was one.
        fills_gaps: Whether the model can answer for a row of empty cells.
    """

    keys: tuple[Key, ...]
    texts: frozenset[Key] = frozenset()
    classes: Array | None = None
    record: Record | None = None
    fills_gaps: bool = False

    @property
    def used_keys(self) -> list[Key]:
        return [key for key in self.keys if key is not None]

    def are_named_in(self, sheet: Sheet) -> bool:
        """Whether to match by name. Numbers are names only if the header has them all."""
        keys = self.used_keys
        are_names = all(isinstance(key, str) or str(key) in sheet.names for key in keys)
        return sheet.has_header and bool(keys) and are_names


def roles_by_name(sheet: Sheet, file: DataFile, needs: Needs) -> ColumnRoles:
    """The roles in a table that may have any columns besides those that are needed."""
    features = [find_column(sheet, str(key)) for key in needs.used_keys]
    if needed := set(features) & set(_columns_of(sheet, file.ignore)):
        name = sheet.names[min(needed)]
        raise ValueError(f"column {name} is needed, so --ignore cannot leave it out")
    if file.label is not None:
        return ColumnRoles(features, column_of(sheet, file.label))
    spare = set(_not_left_out(sheet, file, data_columns(sheet, has_label=False))) - set(features)
    if needs.record is not None:
        # The label keeps its name. Without a record, any spare column could be the label.
        label_name = needs.record.label_name
        names = spelt_as(np.array(sheet.names), [label_name])
        spare = {column for column in spare if names[column] == label_name}
    labels = [column for column in spare if _may_be_label(sheet, column, needs.classes)]
    return ColumnRoles(features, labels[0] if len(labels) == 1 else None)


def roles_by_position(sheet: Sheet, file: DataFile, needs: Needs) -> ColumnRoles:
    """The roles in which the features come in their training order, perhaps with a label."""
    columns = _columns_in_order(sheet, file, needs)
    record = needs.record
    width = len(needs.keys)
    label = column_of(sheet, file.label)
    if file.label is None and len(columns) > width:
        label = columns[-1 if record is None or record.label is None else min(record.label, width)]
    features = [column for column in columns if column != label]
    if len(features) < width or (record is not None and len(features) > width):
        cure = "; --ignore leaves some out" if len(features) > width else ""
        raise ValueError(f"the model uses {width} features, but the data has {len(features)}{cure}")
    if label is None or not any(sheet.cells(label)):
        return ColumnRoles(features, label=None)
    if file.label is None and not _may_be_label(sheet, label, needs.classes):
        raise ValueError(
            f"column {sheet.names[label]} does not hold the model's labels; "
            "give --label, or leave a column out with --ignore"
        )
    return ColumnRoles(features, label)


def _columns_in_order(sheet: Sheet, file: DataFile, needs: Needs) -> list[int]:
    """The features and any label. A table as wide as the training one loses the same columns."""
    columns = _not_left_out(sheet, file, range(len(sheet.names)))
    record = needs.record
    if record is not None and record.skipped and not file.ignore:
        label_count = 0 if record.label is None else 1
        training_width = record.width + len(record.skipped) + label_count
        id_column = column_of(sheet, file.id_column)
        if len(sheet.names) == training_width and id_column in (None, *record.skipped):
            return [column for column in columns if column not in record.skipped]
        if len(columns) > record.width and file.label is None and not sheet.has_header:
            raise ValueError(
                f"training left out columns {list(record.skipped)}, and this table has other "
                "columns; give --label, which may be none, and any --ignore"
            )
    if not sheet.has_header and len(columns) <= len(needs.keys) + 1:
        # There is no column to spare, so a blank one is a feature or a label that these rows lack.
        return columns
    return _not_left_out(sheet, file, data_columns(sheet, has_label=False))


def true_labels_in(sheet: Sheet, column: int, classes: Array | None) -> Array:
    """The labels, as numbers or as text, according to the model's own classes."""
    if classes is None or classes.dtype.kind in "iuf":
        return labels_in(sheet, column, CellType.NUMBERS)
    return spelt_as(labels_in(sheet, column, CellType.TEXT), map(str, classes.tolist()))


def _may_be_label(sheet: Sheet, column: int, classes: Array | None) -> bool:
    """Whether every cell could be a label, and at least half are among any `classes`."""
    try:
        labels = true_labels_in(sheet, column, classes).tolist()
    except FormatError:
        return False
    if classes is None:
        return True
    known = {*classes.tolist(), *map(str, classes.tolist())}
    return sum(label in known for label in labels) >= len(labels) / 2
