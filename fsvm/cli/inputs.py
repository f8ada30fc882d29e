"""Reading a command's data file, which is a table or is in LIBSVM's format."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import ROW, BadPoint, FormatError, warn
from fsvm._base.files import COMPRESSORS
from fsvm._base.matrices import DenseOrSparse, dense, is_sparse
from fsvm.cli.columns import (
    NO_LABEL,
    Needs,
    column_of,
    columns_listed,
    record_of,
    roles_by_name,
    roles_by_position,
    roles_for_training,
    true_labels_in,
)
from fsvm.cli.commands import DataFile
from fsvm.cli.record import Record
from fsvm.io.libsvm.data import read_libsvm
from fsvm.io.tables.reading import as_one_array, features_in, points_and_labels
from fsvm.io.tables.sheet_columns import CellType
from fsvm.io.tables.sheets import Sheet, read_sheet
from fsvm.points.forms import Points
from fsvm.points.table import Table
from fsvm.points.vectors import as_vectors

TABLE_SUFFIXES = (".csv", ".tsv", ".arff")


@dataclass(frozen=True, eq=False)
class Rows:
    """What a data file holds. All but the first two fields are for tables alone.

    Missing values are let through. Only the kernel knows whether they matter, and --impute may fill
    them in.

    Attributes:
        points: A table's features by position, or a LIBSVM file's by index, as a sparse matrix.
        labels: The labels, if the file has any.
        lines: The line of the file on which each point begins.
        notes: The guesses about its columns that the user should know of.
        record: What a model or a range file that is made from it should remember.
        is_labelled: Which points the `labels` are for. A row of empty cells has none.
        ids: The text of the column that --id names.
    """

    points: Points
    labels: Array | None
    lines: Sequence[int] | None = None
    notes: tuple[str, ...] = ()
    record: Record | None = None
    is_labelled: Array | None = None
    ids: list[str] | None = None

    @property
    def is_table(self) -> bool:
        return not is_sparse(self.points)

    def by_index(self) -> DenseOrSparse:
        """The points for LIBSVM's format. A table gets a column of zeros, to count from 1."""
        if is_sparse(self.points):
            return self.points
        matrix = dense(as_vectors(self.points))
        return np.column_stack([np.zeros(len(matrix)), matrix])

    def by_position(self) -> Points:
        """The points for fsvm's format. A LIBSVM file's features move one column to the left."""
        matrix = self.points
        if not is_sparse(matrix):
            return matrix
        if (matrix.indices == 0).any():
            raise FormatError("the data uses index 0, which only a model in LIBSVM's format allows")
        shifted = (matrix.data, matrix.indices - 1, matrix.indptr)
        return type(matrix)(shifted, shape=(matrix.shape[0], max(matrix.shape[1] - 1, 1)))


def read_for_training(file: DataFile, *, needs_label: bool, label_is_amount: bool) -> Rows:
    """The rows, with every feature."""
    if not _is_table(file):
        return _read_libsvm(file.path)
    sheet = _read_sheet(file)
    roles = roles_for_training(sheet, file, needs_label=needs_label)
    if label_is_amount and roles.label is not None:
        roles = roles._replace(types={**roles.types, roles.label: CellType.NUMBERS})
    points, labels = points_and_labels(sheet, roles, allow_missing=True)
    notes = _notes_on_label(sheet, file, roles.label)
    return Rows(points, labels, sheet.lines, notes, record_of(sheet, roles))


def read_as_needed(file: DataFile, needs: Needs) -> Rows:
    """The rows, with the features that a model or a range file needs. No row moves."""
    if not _is_table(file):
        return _read_libsvm(file.path)
    sheet = _read_sheet(file, known_names=[key for key in needs.keys if isinstance(key, str)])
    is_by_name = needs.are_named_in(sheet)
    features, label, _ = (roles_by_name if is_by_name else roles_by_position)(sheet, file, needs)
    keys = needs.used_keys if is_by_name else needs.keys
    # A column that is never read stays text too, so that it may hold anything.
    types = {
        column: CellType.TEXT
        for column, key in zip(features, keys, strict=False)
        if key is None or key in needs.texts
    }

    # If the model could not answer for them, empty rows at the end are taken for padding.
    whole = sheet.with_empty_rows(at_the_end=needs.fills_gaps)
    if whole.empty_lines:
        warn(f"the empty rows at the end, from line {whole.empty_lines[0]}, get no answer")
    columns = features_in(whole, features, types, allow_missing=True)
    id_column = column_of(sheet, file.id_column)
    return Rows(
        Table(dict(zip(keys, columns, strict=True))) if is_by_name else as_one_array(columns),
        labels=None if label is None else true_labels_in(sheet, label, needs.classes),
        lines=whole.lines,
        notes=_notes_on_label(sheet, file, label),
        is_labelled=np.isin(whole.lines, sheet.lines),
        ids=None if id_column is None else list(whole.cells(id_column).unstripped()),
    )


@contextmanager
def naming_lines(rows: Rows) -> Iterator[None]:
    """Inside the block, an error about one point of a table names its line."""
    try:
        yield
    except BadPoint as error:
        if rows.lines is None:
            raise
        line = rows.lines[error.row]
        raise ValueError(error.template.replace(f"row {ROW}", f"line {line}")) from None


def _notes_on_label(sheet: Sheet, file: DataFile, label: int | None) -> tuple[str, ...]:
    """A note of which column became the label, unless the user chose it."""
    if file.label is not None:
        return ()
    which = "no column" if label is None else f"column {sheet.names[label]}"
    return (f"{which} was taken as the label; --label chooses another",)


def _read_libsvm(path: str) -> Rows:
    """The rows of a file in LIBSVM's format. `zero_based` keeps index i in column i."""
    return Rows(*read_libsvm(path, zero_based=True))


def _read_sheet(file: DataFile, known_names: Sequence[str] = ()) -> Sheet:
    arguments = [file.label, file.id_column, *file.ignore, *file.categories]
    columns = [
        each for text in arguments if text and text != NO_LABEL for each in columns_listed(text)
    ]
    # A column can only have a name if there is a header.
    names_a_column = any(isinstance(column, str) for column in columns)
    return read_sheet(
        file.path,
        header=True if file.header is None and names_a_column else file.header,
        # A real tab is hard to type in a shell.
        delimiter="\t" if file.delimiter == r"\t" else file.delimiter,
        decimal=file.decimal,
        quotes=file.quotes,
        known_names=known_names,
    )


def _is_table(file: DataFile) -> bool:
    """Whether it is named as a table, or comes with any flag for tables."""
    return suffix_of(file.path) in TABLE_SUFFIXES or file != DataFile(file.path)


def suffix_of(path: str) -> str:
    """The name's suffix in lower case, or the one before it if the file is compressed."""
    name = Path(path.lower())
    return Path(name.stem).suffix if name.suffix in COMPRESSORS else name.suffix
