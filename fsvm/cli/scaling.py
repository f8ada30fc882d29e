"""`fsvm scale`, with svm-scale's range files."""

import sys
from argparse import Namespace
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fsvm._base.arrays import Array, spans
from fsvm._base.errors import BadPoint, FormatError, require, warn
from fsvm._base.files import read_text, write_text
from fsvm._base.matrices import dense, is_sparse, only_columns
from fsvm.cli.inputs import by_index, read_data, read_like
from fsvm.cli.outputs import NOTE, checked_output, note_line, noted_columns
from fsvm.io.libsvm_data import exact
from fsvm.points.table import Table

ONLY_NUMBERS = "scale prints LIBSVM's format, which holds only numbers; try train --standardize"


@dataclass(frozen=True)
class Ranges:
    """The features' limits, a row of (index, least, greatest) for each, and the targets' four."""

    limits: Array
    features: Array
    targets: Array | None

    def __str__(self) -> str:
        def lines(rows: Any) -> str:
            return "".join(" ".join(map(exact, row)) + "\n" for row in rows)

        head = "" if self.targets is None else "y\n" + lines(self.targets.reshape(2, 2))
        return f"{head}x\n{lines([self.limits, *self.features])}"


def read_ranges(path: str) -> Ranges:
    """The ranges in a file of svm-scale's."""
    words = read_text(path).partition(NOTE)[0].split()
    head, rest = (words[1:5], words[5:]) if words[:1] == ["y"] else (None, words)
    try:
        numbers = np.array(rest[1:], dtype=float)
        targets = None if head is None else np.array(head, dtype=float)
        ranges = Ranges(numbers[:2].reshape(2), numbers[2:].reshape(-1, 3), targets)
        indices = ranges.features[:, 0]
        whole = (indices % 1 == 0).all() and ((indices >= 0) & (indices < 1e15)).all()
        if (
            rest[0] != "x"
            or not np.isfinite(numbers).all()
            or not whole
            or (np.diff(indices) <= 0).any()
        ):
            raise ValueError
    except ValueError:
        raise FormatError(f"{path} is not a range file, or is cut short") from None
    return ranges


def _measured(options: Namespace, matrix: Any, labels: Array) -> Ranges:
    used = np.unique(matrix.indices)
    compact = only_columns(matrix, used)
    least, greatest = (dense(end(axis=0)).ravel()[:-1] for end in (compact.min, compact.max))
    features = np.column_stack([used, least, greatest])[least < greatest]
    targets = np.array([*options.y, labels.min(), labels.max()]) if options.y else None
    return Ranges(np.array([options.l, options.u]), features, targets)


def _stretched(values: Array, lower: float, upper: float, least: Any, greatest: Any) -> Array:
    share = (values - least) / np.where(greatest > least, greatest - least, 1)
    return np.where(share == 1, upper, lower + (upper - lower) * share)


def _read_as_before(options: Namespace) -> tuple[Any, Any]:
    """The data, with its columns where they were when the ranges were saved."""
    noted = noted_columns(options.r)
    if not noted or noted["label"] is None:
        return read_data(options)
    known = Table(dict.fromkeys(noted["names"], np.zeros(1))) if noted["names"] else noted["width"]
    points, labels = read_like(options, known, None, noted)
    if not is_sparse(points) and points.shape[1] != noted["width"]:
        raise ValueError(f"the ranges are for {noted['width']} features, not {points.shape[1]}")
    return points, labels


def scale(options: Namespace) -> None:
    if options.s and options.r:
        raise ValueError("-s and -r cannot be used together")
    for lower, upper in [(options.l, options.u), options.y or (0, 1)]:
        if not -np.inf < lower < upper < np.inf:
            raise ValueError(f"the lower limit, {lower:g}, must be below the upper, {upper:g}")
    if options.s:
        checked_output(options.s, "a range file", lambda p: read_ranges(str(p)), [options.data])
    points, labels = _read_as_before(options) if options.r else read_data(options)
    if labels is None or labels.dtype.kind not in "if":
        raise ValueError(ONLY_NUMBERS)
    try:
        matrix = require("scipy.sparse", "sparse").csr_array(by_index(points))
    except BadPoint:  # a gap, whose own message names its line
        raise
    except ValueError:  # its advice is about kernels, and scale has none
        raise ValueError(ONLY_NUMBERS) from None
    ranges = read_ranges(options.r) if options.r else _measured(options, matrix, labels)
    if options.y and ranges.targets is None:
        ranges = replace(ranges, targets=_measured(options, matrix, labels).targets)
    indices, least, greatest = ranges.features[ranges.features[:, 1] < ranges.features[:, 2]].T
    indices = indices.astype(np.int64)
    if options.r and len(unseen := np.setdiff1d(matrix.indices, indices)):
        warn(f"features with no saved range are left out, such as index {unseen[0]}")
    if options.s:
        write_text(options.s, str(ranges) + note_line(options.columns))
    labels = labels if ranges.targets is None else _stretched(labels, *ranges.targets)
    lower, upper = ranges.limits
    for span in spans(len(labels), 1 + 2**20 // (len(indices) + 1)):
        values = _stretched(
            dense(only_columns(matrix[span], indices))[:, :-1], lower, upper, least, greatest
        )
        for label, row in zip(labels[span], values, strict=True):
            cells = zip(indices[row != 0].tolist(), row[row != 0].tolist(), strict=True)
            sys.stdout.write(f"{exact(label)} {''.join(f'{i}:{v:g} ' for i, v in cells)}\n")
