"""`fsvm scale`, which maps each feature's range linearly to an interval, as svm-scale does.

It prints the data in LIBSVM's format. A feature that never varies is left out.
"""

import sys
from dataclasses import replace
from typing import Any

import numpy as np

from fsvm._base.arrays import Array, spans
from fsvm._base.errors import BadPoint, require, warn
from fsvm._base.files import write_text
from fsvm._base.matrices import Sparse, dense, only_columns
from fsvm.cli.column_record import ColumnRecord, read_record, record_line
from fsvm.cli.columns import ExpectedColumns, NamedFeatures
from fsvm.cli.commands import Interval, ScaleCommand
from fsvm.cli.inputs import DataReader, FileData, TableData, open_data
from fsvm.cli.outputs import checked_output
from fsvm.cli.range_files import Ranges, TargetRange, is_range_file, ranges_text, read_ranges
from fsvm.io.libsvm_data import exact_text

ONLY_NUMBERS = "scale prints LIBSVM's format, which holds only numbers; try train --standardize"

# Scaling turns zeros into other values, so rows are made dense. To bound the memory, that is done
# for only about this many cells at a time.
CELLS_AT_ONCE = 2**20


def scale(command: ScaleCommand) -> tuple[str, ...]:
    """Run the command, and give its notes for the user."""
    _check(command)
    record = None if command.restore_path is None else read_record(command.restore_path)
    with open_data(command.data) as reader:
        data = _read(reader, record)
        labels = _numeric_labels(data)
        matrix = _sparse_by_index(data)

    if command.restore_path is None:
        ranges = _measured_ranges(matrix, command.feature_limits)
    else:
        ranges = _varying_only(read_ranges(command.restore_path))
        _warn_of_features_without_range(matrix, ranges)
    if command.target_limits is not None and ranges.targets is None:
        seen = Interval(np.float64(labels.min()), np.float64(labels.max()))
        ranges = replace(ranges, targets=TargetRange(command.target_limits, seen))

    if command.save_path is not None:
        write_text(command.save_path, ranges_text(ranges) + record_line(data.record))
    _print_scaled(matrix, labels, ranges)
    return data.notes


def _check(command: ScaleCommand) -> None:
    if command.save_path is not None and command.restore_path is not None:
        raise ValueError("-s and -r cannot be used together")
    _check_limits(command.feature_limits)
    if command.target_limits is not None:
        _check_limits(command.target_limits)
    if command.save_path is not None:
        checked_output(
            command.save_path,
            kind="a range file",
            is_own_kind=is_range_file,
            inputs=[command.data.path],
        )


def _check_limits(limits: Interval) -> None:
    lower, upper = limits
    if not -np.inf < lower < upper < np.inf:
        raise ValueError(f"the lower limit, {lower:g}, must be below the upper, {upper:g}")


def _read(reader: DataReader, record: ColumnRecord | None) -> FileData:
    """The data, with its columns where they were when the ranges were saved, if that is known."""
    if record is None or record.label_position is None:
        return reader.read_for_training(needs_label=True)
    data = reader.read_matching(_expected_columns(record))
    if isinstance(data, TableData) and data.width != record.width:
        raise ValueError(f"the ranges are for {record.width} features, not {data.width}")
    return data


def _expected_columns(record: ColumnRecord) -> ExpectedColumns:
    names = record.feature_names
    if not names:
        return ExpectedColumns(width=record.width, named=None, classes=None, record=record)
    named = NamedFeatures(in_order=names, used=names, numeric=frozenset(names))
    return ExpectedColumns(width=len(names), named=named, classes=None, record=record)


def _numeric_labels(data: FileData) -> Array:
    if data.labels is None or not np.issubdtype(data.labels.dtype, np.number):
        raise ValueError(ONLY_NUMBERS)
    return data.labels


def _sparse_by_index(data: FileData) -> Sparse:
    """The points as a CSR matrix, with feature i in column i."""
    sparse = require("scipy.sparse", "sparse")
    try:
        matrix: Sparse = sparse.csr_array(data.by_index())
    except BadPoint:
        # This is a missing value, whose own message names its line.
        raise
    except ValueError:
        # A column holds text. The library's advice is about kernels, and scale has none.
        raise ValueError(ONLY_NUMBERS) from None
    return matrix


def _measured_ranges(matrix: Sparse, limits: Interval) -> Ranges:
    """The range of each feature that varies. An absent value counts as 0."""
    indices = np.unique(matrix.indices)
    # This uses scipy's own min and max, which our protocol for sparse matrices does not list.
    columns: Any = only_columns(matrix, indices)
    # `only_columns` adds a last column, about all the others, which is not wanted here.
    least = dense(columns.min(axis=0)).ravel()[:-1]
    greatest = dense(columns.max(axis=0)).ravel()[:-1]
    return _varying_only(Ranges(limits, indices, least, greatest, targets=None))


def _varying_only(ranges: Ranges) -> Ranges:
    varies = ranges.least < ranges.greatest
    return replace(
        ranges,
        indices=ranges.indices[varies],
        least=ranges.least[varies],
        greatest=ranges.greatest[varies],
    )


def _warn_of_features_without_range(matrix: Sparse, ranges: Ranges) -> None:
    unknown = np.setdiff1d(matrix.indices, ranges.indices)
    if len(unknown) > 0:
        warn(f"features with no saved range are left out, such as index {unknown[0]}")


def _print_scaled(matrix: Sparse, labels: Array, ranges: Ranges) -> None:
    if ranges.targets is not None:
        seen = ranges.targets.seen
        labels = _rescaled(labels, seen.lower, seen.upper, ranges.targets.limits)
    rows_at_once = 1 + CELLS_AT_ONCE // (len(ranges.indices) + 1)
    for span in spans(len(labels), rows_at_once):
        # As above, the last column of `only_columns` is not wanted.
        values = dense(only_columns(matrix[span], ranges.indices))[:, :-1]
        scaled = _rescaled(values, ranges.least, ranges.greatest, ranges.limits)
        for label, row in zip(labels[span], scaled, strict=True):
            sys.stdout.write(_libsvm_line(label, ranges.indices, row))


def _rescaled(
    values: Array, least: Array | float, greatest: Array | float, limits: Interval
) -> Array:
    """The values under the linear map that takes `least` and `greatest` to the two limits."""
    lower, upper = np.array(limits)
    spread = np.where(greatest > least, greatest - least, 1)
    share = (values - least) / spread
    rescaled = lower + (upper - lower) * share
    # The greatest value becomes the upper limit exactly, which rounding might otherwise miss.
    return np.asarray(np.where(share == 1, upper, rescaled))


def _libsvm_line(label: float, indices: Array, row: Array) -> str:
    """The label and the values that are not 0, with six digits and spaces just as svm-scale has."""
    is_stored = row != 0
    entries = zip(indices[is_stored].tolist(), row[is_stored].tolist(), strict=True)
    features = "".join(f"{index}:{value:g} " for index, value in entries)
    return f"{exact_text(label)} {features}\n"
