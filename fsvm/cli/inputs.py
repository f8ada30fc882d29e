"""Reading a command's data file, which is a table or is in LIBSVM's format.

Features are numbered in two ways. *By index*, feature i is in column i, as in LIBSVM's files. They
usually count from 1, which leaves column 0 empty, but may use index 0 too. *By position*, the first
feature is in column 0, as fsvm's own models have it. The data can give its points in either way.

Terms:
    sheet: A table's cells, still as text.
    roles: Which columns are the features, which is the label, and which features stay text.
    record: What a model or range file remembers of the columns of the table it was made from.
    range file: The features' least and greatest values, as `fsvm scale -s` saves them.
    notes: The guesses that a command made, which are printed once it has succeeded.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np

from fsvm._base.arrays import Array, object_array
from fsvm._base.errors import BadPoint, FormatError, warn
from fsvm._base.matrices import DenseOrSparse, Sparse, dense
from fsvm.cli.column_record import ColumnRecord
from fsvm.cli.columns import (
    ExpectedColumns,
    features_by_name,
    id_column_of,
    label_by_name,
    notes_on_label,
    record_of,
    roles_by_position,
    roles_for_training,
)
from fsvm.cli.commands import DataFile, TableOptions
from fsvm.io.libsvm.data import read_libsvm
from fsvm.io.tables.reading import as_one_array, features_in, labels_in, points_and_labels
from fsvm.io.tables.sheet_columns import ColumnRoles, warn_of_columns_left_out
from fsvm.io.tables.sheets import Sheet, read_sheet
from fsvm.kernels.kernel import Kernel
from fsvm.points.cells import BOOLEANS
from fsvm.points.forms import Points
from fsvm.points.table import Key, Table
from fsvm.points.vectors import as_vectors


@dataclass(frozen=True, eq=False)
class LibsvmData:
    """The rows of a file in LIBSVM's format. `matrix` is numbered by index."""

    path: str
    matrix: Sparse
    labels: Array

    # The format leaves nothing to guess, so there is nothing to say or to remember.
    notes: tuple[str, ...] = ()
    record: None = None
    labelled_rows: None = None
    ids: None = None

    @property
    def width(self) -> int:
        """The number of features, which is the largest index."""
        return self.matrix.shape[1] - 1

    def by_index(self) -> DenseOrSparse:
        """The points for a model in LIBSVM's format, which are just as the file has them."""
        return self.matrix

    def by_position(self) -> Points:
        """The points for a model in fsvm's format: each feature moves one column to the left."""
        matrix = self.matrix
        if (matrix.indices == 0).any():
            raise FormatError(
                f"{self.path} uses index 0, which only a model in LIBSVM's format allows"
            )
        shifted = (matrix.data, matrix.indices - 1, matrix.indptr)
        return type(matrix)(shifted, shape=(matrix.shape[0], max(self.width, 1)))


@dataclass(frozen=True, eq=False)
class TableData:
    """The rows of a table.

    Attributes:
        points: The features, by name if the table has a header, and otherwise by position.
        labels: The labels, if a column holds them.
        notes: The guesses about its columns that the user should know of.
        record: What a model or range file that is made from it should remember, if one will be.
        labelled_rows: The rows that `labels` are for, which leaves out any that are empty.
        ids: The text of the column that --id names, if it names one.
    """

    points: Points
    labels: Array | None
    notes: tuple[str, ...]
    record: ColumnRecord | None = None
    labelled_rows: Array | None = None
    ids: list[str] | None = None

    @property
    def width(self) -> int:
        return self.points.shape[1]

    def by_index(self) -> DenseOrSparse:
        """The points for LIBSVM's format: a column of zeros in front makes indices begin at 1.

        Raises ValueError unless every cell is a finite number.
        """
        matrix = dense(as_vectors(self.points))
        return np.column_stack([np.zeros(len(matrix)), matrix])

    def by_position(self) -> Points:
        """The points for a model in fsvm's format, which are just as the table has them."""
        return self.points


FileData: TypeAlias = LibsvmData | TableData


@dataclass(frozen=True, eq=False)
class DataReader:
    """A data file that is ready to be read. If it is a table, `sheet` holds its cells as text.

    Missing values are let through. Only the kernel knows whether they matter, and `--impute` may
    fill them in. `answered` is the sheet with those of its empty rows that need an answer too.
    """

    file: DataFile
    sheet: Sheet | None
    answered: Sheet | None

    def read_for_training(self, *, needs_label: bool, kernel: Kernel | None = None) -> FileData:
        """The rows, with every feature. `kernel` is the user's own, if they wrote one."""
        if self.sheet is None:
            return self._read_libsvm()
        options = self.file.table
        roles = roles_for_training(self.sheet, options, needs_label=needs_label, kernel=kernel)
        points, labels = points_and_labels(self.sheet, roles, allow_missing=True)
        notes = notes_on_label(self.sheet, options, roles.label)
        return TableData(points, labels, notes, record_of(self.sheet, roles))

    def read_matching(self, expected: ExpectedColumns) -> FileData:
        """The rows, with the features that a model or a range file expects."""
        if self.sheet is None or self.answered is None:
            return self._read_libsvm()
        options = self.file.table
        named = expected.named
        if named is not None and not named.are_positions and self.sheet.has_header:
            # Only the model's columns are read, and the label's. The others may hold anything.
            keys = features_by_name(self.sheet, options, named)
            label = label_by_name(self.sheet, options, expected, features=list(keys))
            types = {column: named.type_of(key) for column, key in keys.items()}
            roles = ColumnRoles(list(keys), label, types)
            columns = _features(self.answered, roles, expected, list(keys.values()))
            points: Points = Table(dict(zip(keys.values(), columns, strict=True)))
        else:
            roles = roles_by_position(self.sheet, options, expected)
            in_order = [] if named is None else list(named.in_order)
            points = as_one_array(_features(self.answered, roles, expected, in_order))
            warn_of_columns_left_out(self.sheet, roles)
        rows = self.answered.rows
        empty_lines = [row.line for row in rows if not any(row.cells)]
        if empty_lines and expected.fills_gaps:
            warn(f"empty rows, such as line {empty_lines[0]}, count as rows of missing values")
        id_column = id_column_of(self.sheet, options)
        return TableData(
            points,
            labels=None if roles.label is None else labels_in(self.sheet, roles.label),
            notes=notes_on_label(self.sheet, options, roles.label),
            labelled_rows=np.flatnonzero([any(row.cells) for row in rows]),
            ids=None if id_column is None else [row.unstripped[id_column] for row in rows],
        )

    def _read_libsvm(self) -> LibsvmData:
        """The rows of a file in LIBSVM's format. `zero_based` keeps index i in column i."""
        matrix, labels = read_libsvm(self.file.path, zero_based=True)
        return LibsvmData(self.file.path, matrix, labels)


def _features(
    sheet: Sheet, roles: ColumnRoles, expected: ExpectedColumns, keys: list[Key]
) -> list[Array]:
    """The cells of each feature. `keys` are the model's names for them, if it has any."""
    columns = features_in(sheet, roles.features, roles.types, allow_missing=True)
    booleans = {} if expected.named is None else expected.named.booleans
    for place, key in enumerate(keys):
        if key in booleans:
            columns[place] = _respelled(columns[place], booleans[key])
    return columns


def _respelled(cells: Array, spellings: Mapping[float, object]) -> Array:
    """The cells with booleans as the model has them, so that "TRUE" matches "True" and True."""
    return object_array(
        spellings.get(BOOLEANS[cell], cell) if cell in BOOLEANS else cell for cell in cells
    )


@contextmanager
def open_data(file: DataFile, to_answer: ExpectedColumns | None = None) -> Iterator[DataReader]:
    """A reader for the file. Inside the block, an error about one point names its line.

    If a model is to answer for each row, `to_answer` is what it expects. A row of empty cells then
    counts like any other, since leaving it out would shift the answers that follow.
    """
    sheet = _sheet_of(file, to_answer)
    answered = sheet
    if sheet is not None and to_answer is not None:
        # If the model could not answer for them, empty rows at the end are taken for padding.
        answered = sheet.with_empty_rows(at_the_end=to_answer.fills_gaps)
        if answered.empty_rows:
            warn(
                f"the empty rows at the end, from line {answered.empty_rows[0].line}, get no answer"
            )
    try:
        yield DataReader(file, sheet, answered)
    except BadPoint as error:
        place = f"row {error.row}" if answered is None else f"line {answered.rows[error.row].line}"
        raise ValueError(error.template.replace("row {row}", place)) from None


def _sheet_of(file: DataFile, expected: ExpectedColumns | None) -> Sheet | None:
    """The file's cells, if it is named as a table or an option for tables was given."""
    options = file.table
    if not is_named_as_table(file.path) and options == TableOptions():
        return None
    header = options.header
    if header is None and options.names_a_column:
        header = True
    used = () if expected is None or expected.named is None else expected.named.used
    return read_sheet(
        file.path,
        header=header,
        delimiter=options.delimiter,
        decimal=options.decimal,
        quotes=options.quotes,
        known_names=[name for name in used if isinstance(name, str)],
    )


def is_named_as_table(path: str) -> bool:
    return has_suffix(path, ".csv") or has_suffix(path, ".tsv")


def has_suffix(path: str, suffix: str) -> bool:
    """Whether the name has this suffix in any letter case, even before another such as .gz."""
    return any(each.lower() == suffix for each in Path(path).suffixes)
