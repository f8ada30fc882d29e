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

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import BadPoint, FormatError
from fsvm._base.matrices import DenseOrSparse, Sparse, dense
from fsvm.cli.column_record import ColumnRecord
from fsvm.cli.columns import (
    ExpectedColumns,
    NamedFeatures,
    features_by_name,
    label_by_name,
    notes_on_label,
    record_of,
    roles_by_position,
    roles_for_training,
)
from fsvm.cli.commands import DataFile, TableOptions
from fsvm.io.libsvm_data import read_libsvm
from fsvm.io.sheets import Sheet, read_sheet
from fsvm.io.tables import features_in, labels_in, points_and_labels
from fsvm.kernels.kernel import Kernel
from fsvm.points.forms import Points
from fsvm.points.table import Table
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
    """

    points: Points
    labels: Array | None
    notes: tuple[str, ...]
    record: ColumnRecord | None = None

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
    fill them in.
    """

    file: DataFile
    sheet: Sheet | None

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
        if self.sheet is None:
            return self._read_libsvm()
        options = self.file.table
        if expected.named is not None and self.sheet.has_header:
            return _read_by_name(self.sheet, options, expected, expected.named)
        roles = roles_by_position(self.sheet, options, expected)
        points, labels = points_and_labels(self.sheet, roles, allow_missing=True)
        return TableData(points, labels, notes_on_label(self.sheet, options, roles.label))

    def _read_libsvm(self) -> LibsvmData:
        """The rows of a file in LIBSVM's format. `zero_based` keeps index i in column i."""
        matrix, labels = read_libsvm(self.file.path, zero_based=True)
        return LibsvmData(self.file.path, matrix, labels)


def _read_by_name(
    sheet: Sheet, options: TableOptions, expected: ExpectedColumns, named: NamedFeatures
) -> TableData:
    """The rows of a table with a header, whose columns are matched to the model's by name.

    Only the model's columns are read, and the label's. So the others may hold anything.
    """
    names = features_by_name(sheet, named)
    columns = list(names)
    texts = [column for column in columns if names[column] not in named.numeric]
    features = features_in(sheet, columns, texts, allow_missing=True)
    points = Table(dict(zip(names.values(), features, strict=True)))
    label = label_by_name(sheet, options, expected, features=columns)
    labels = None if label is None else labels_in(sheet, label)
    return TableData(points, labels, notes_on_label(sheet, options, label))


@contextmanager
def open_data(file: DataFile) -> Iterator[DataReader]:
    """A reader for the file. Inside the block, an error about one point names its line.

    The library knows only row numbers, and advises calls in Python. So its message is put into the
    terms of the file and the command.
    """
    sheet = _sheet_of(file)
    try:
        yield DataReader(file, sheet)
    except BadPoint as error:
        place = f"row {error.row}" if sheet is None else f"line {sheet.rows[error.row].line}"
        message = error.template.replace("row {row}", place)
        raise ValueError(message.replace("imputed(learner)", "train --impute")) from None


def _sheet_of(file: DataFile) -> Sheet | None:
    """The file's cells, if it is named as a table or an option for tables was given."""
    options = file.table
    if not is_named_as_table(file.path) and options == TableOptions():
        return None
    header = options.header
    if header is None and isinstance(options.label, str):
        # A column can only have a name if there is a header.
        header = True
    return read_sheet(
        file.path,
        header=header,
        delimiter=options.delimiter,
        decimal=options.decimal,
        quotes=options.quotes,
    )


def is_named_as_table(path: str) -> bool:
    return has_suffix(path, ".csv") or has_suffix(path, ".tsv")


def has_suffix(path: str, suffix: str) -> bool:
    """Whether the name has this suffix in any letter case, even before another such as .gz."""
    return any(each.lower() == suffix for each in Path(path).suffixes)
