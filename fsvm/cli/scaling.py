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
from fsvm.cli.columns import Needs
from fsvm.cli.commands import ScaleCommand
from fsvm.cli.inputs import Rows, naming_lines, read_as_needed, read_for_training
from fsvm.cli.outputs import check_output
from fsvm.cli.range_files import (
    Interval,
    Ranges,
    TargetRange,
    is_range_file,
    ranges_text,
    read_ranges,
)
from fsvm.cli.record import read_record, record_line
from fsvm.io.libsvm.data import exact_text
from fsvm.points.cells import holds_numbers
from fsvm.points.conversions import columns_of

ONLY_NUMBERS = (
    "scale prints LIBSVM's format, which holds only numbers; train takes the table as it is"
)

# Scaling turns zeros into other values, so rows are made dense. To bound the memory, that is done
# for only about this many cells at a time.
CELLS_AT_ONCE = 2**20


def scale(command: ScaleCommand) -> tuple[str, ...]:
    """Run the command, and give its notes for the user."""
    _check(command)
    rows = _read(command)
    labels = rows.labels
    if labels is None or not np.issubdtype(labels.dtype, np.number):
        raise ValueError("scale needs a number for each label; --label chooses their column")
    with naming_lines(rows):
        matrix = _sparse_by_index(rows)

    if command.restore_path is None:
        ranges = _measured_ranges(matrix, Interval(command.lower, command.upper))
    else:
        ranges = _varying_only(read_ranges(command.restore_path))
        if len(unknown := np.setdiff1d(matrix.indices, ranges.indices)) > 0:
            warn(f"features with no saved range are left out, such as index {unknown[0]}")
    if command.target_limits is not None and ranges.targets is None:
        seen = Interval(np.float64(labels.min()), np.float64(labels.max()))
        ranges = replace(ranges, targets=TargetRange(Interval(*command.target_limits), seen))

    if command.save_path is not None:
        write_text(command.save_path, ranges_text(ranges) + record_line(rows.record))
    before = np.count_nonzero(matrix.data)
    after = _print_scaled(matrix, labels, ranges)
    if after <= before or rows.is_table:
        return rows.notes
    advice = "for sparse features that are never negative, -l 0 keeps the zeros"
    return (f"the nonzero values grew from {before} to {after}; {advice}",)


def _check(command: ScaleCommand) -> None:
    """Refuse faulty flags, or a range file that may not be written, before any data is read."""
    if command.save_path is not None and command.restore_path is not None:
        raise ValueError("-s and -r cannot be used together")
    for lower, upper in filter(None, [(command.lower, command.upper), command.target_limits]):
        if not -np.inf < lower < upper < np.inf:
            raise ValueError(f"the lower limit, {lower:g}, must be below the upper, {upper:g}")
    if command.save_path is not None:
        inputs = [command.data.path]
        check_output(
            command.save_path, kind="a range file", is_own_kind=is_range_file, inputs=inputs
        )


def _read(command: ScaleCommand) -> Rows:
    """The data, with its columns where they were when the ranges were saved, if that is known."""
    record = None if command.restore_path is None else read_record(command.restore_path)
    if record is None or record.label is None:
        return read_for_training(command.data, needs_label=True, label_is_amount=False)
    keys = tuple(record.names or range(record.width))
    return read_as_needed(command.data, Needs(keys, record=record))


def _sparse_by_index(rows: Rows) -> Sparse:
    """The points as a CSR matrix, in which the feature with LIBSVM's index i is in column i.

    The rest of this file can then treat a table and a LIBSVM file alike, and print a column's
    number as its index. A table's first feature has index 1, so its column 0 is empty. Raises
    ValueError if a cell is missing or holds text, since neither can be scaled.
    """
    sparse = require("scipy.sparse", "sparse")
    try:
        matrix: Sparse = sparse.csr_array(rows.by_index())
    except BadPoint:
        # A cell is missing or infinite. BadPoint is a ValueError, so it must be let past the next
        # clause. `naming_lines` then adds the number of the faulty line to its message.
        raise
    except ValueError:
        # A column holds text. The original message advises a kernel that reads text, which would
        # not help here, because this command takes no kernel.
        texts = [key for key, cells in columns_of(rows.points).items() if not holds_numbers(cells)]
        raise ValueError(f"columns {texts} hold text, but {ONLY_NUMBERS}") from None
    return matrix


def _measured_ranges(matrix: Sparse, limits: Interval) -> Ranges:
    """The range of each feature that varies. An absent value counts as 0."""
    indices = np.unique(matrix.indices)
    # This uses scipy's own min and max, which our protocol for sparse matrices does not list.
    columns: Any = only_columns(matrix, indices)
    # `only_columns` appends one more column, with each row's norm over the columns that it left
    # out. That is no feature, so [:-1] drops it.
    least = dense(columns.min(axis=0)).ravel()[:-1]
    greatest = dense(columns.max(axis=0)).ravel()[:-1]
    return _varying_only(Ranges(limits, indices, least, greatest, targets=None))


def _varying_only(ranges: Ranges) -> Ranges:
    """The ranges without those of constant features, which svm-scale leaves out too."""
    varies = ranges.least < ranges.greatest
    return replace(
        ranges,
        indices=ranges.indices[varies],
        least=ranges.least[varies],
        greatest=ranges.greatest[varies],
    )


def _print_scaled(matrix: Sparse, labels: Array, ranges: Ranges) -> int:
    """Print each row's features that have a range, and give the number of values printed."""
    if ranges.targets is not None:
        seen = ranges.targets.seen
        labels = _rescaled(labels, seen.lower, seen.upper, ranges.targets.limits)
    rows_at_once = 1 + CELLS_AT_ONCE // (len(ranges.indices) + 1)
    printed = 0
    for span in spans(len(labels), rows_at_once):
        # `only_columns` appends a column that is no feature (the norm of the rest), so it is cut.
        values = dense(only_columns(matrix[span], ranges.indices))[:, :-1]
        scaled = _rescaled(values, ranges.least, ranges.greatest, ranges.limits)
        for label, row in zip(labels[span], scaled, strict=True):
            sys.stdout.write(_libsvm_line(label, ranges.indices, row))
        printed += int(np.count_nonzero(scaled))
    return printed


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
