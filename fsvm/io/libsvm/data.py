"""LIBSVM's data files: `label index:value index:value ...` on each line.

Indices start at 1 unless the caller says that they are `zero_based`. A model file lists its support
vectors in the same way, with coefficients in the place of the label, so `format_rows` serves both.
"""

import sys
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fsvm._base.arrays import Array
from fsvm._base.errors import FormatError
from fsvm._base.files import PathLike, read_text, write_text
from fsvm._base.matrices import DenseOrSparse, is_sparse
from fsvm.io.libsvm.parsing import first_index, numbered_lines, parse_rows
from fsvm.io.other_formats import refuse_arff
from fsvm.points.forms import Points, PointsLike, as_points
from fsvm.points.labels import LabelsLike, as_labels
from fsvm.points.vectors import as_vectors


# The points are typed `Any` because scipy is optional, and a caller may use all of its methods.
def read_libsvm(path: PathLike, *, zero_based: bool = False) -> tuple[Any, Array]:
    """A scipy CSR array and the labels, from a LIBSVM data file, which may be .gz or .bz2.

    Index 1 is column 0 unless `zero_based`; the base is never guessed. fsvm's models treat the
    columns beyond a file's last as zeros, so training and test files need not be equally wide.
    Comments, blank lines, `qid:` and unsorted indices are allowed.

    Args:
        path: The file.
        zero_based: Whether the data's first column has index 0, and not 1.

    Raises:
        ValueError: If a line is faulty. It is named.

    Examples:
        >>> from pathlib import Path
        >>> from tempfile import mkdtemp
        >>> path = Path(mkdtemp(), "data")
        >>> _ = path.write_text("1 2:5")
        >>> read_libsvm(path)[0].toarray().tolist()
        [[0.0, 5.0]]
    """
    text = read_text(path)
    refuse_arff(path, text)
    rows = parse_rows(path, list(numbered_lines(text)), leading_count=1, zero_based=zero_based)
    # In a data file, the only number before a line's entries is its label.
    labels = rows.leading_numbers[:, 0]
    if len(labels) == 0:
        raise FormatError(f"{path} holds no data")
    return rows.points, labels


def write_libsvm(
    xs: PointsLike, labels: LabelsLike | ArrayLike, path: PathLike, *, zero_based: bool = False
) -> None:
    """Write a LIBSVM data file, atomically and without rounding. It may be .gz or .bz2.

    A value smaller than about 2e-308 is written as 0, since LIBSVM cannot read it.

    Args:
        xs: The points.
        labels: A number for each.
        path: The file.
        zero_based: Whether the data's first column has index 0, and not 1.

    Raises:
        ValueError: If a label or a value is not a finite number.

    Examples:
        >>> from pathlib import Path
        >>> from tempfile import mkdtemp
        >>> path = Path(mkdtemp(), "data")
        >>> write_libsvm([[0, 5]], [1], path)
        >>> path.read_text().strip()
        '1 2:5'
    """
    points = as_points(xs)
    targets = as_labels(labels)
    _check_labels(targets, point_count=points.shape[0])
    lines = format_rows(targets[:, None], points, zero_based=zero_based)
    write_text(path, "".join(lines))


def _check_labels(labels: Array, point_count: int) -> None:
    """Refuse labels that would not be read back as they are, one for each point."""
    are_numbers = labels.dtype.kind in "biuf"
    if not are_numbers or not np.isfinite(labels).all():
        raise ValueError("a LIBSVM file can hold only labels that are finite numbers")
    if len(np.unique(labels.astype(float))) < len(np.unique(labels)):
        raise ValueError("a LIBSVM file holds labels as floats, which cannot tell these apart")
    if len(labels) != point_count:
        raise ValueError(f"lengths differ: {point_count} points, but {len(labels)} labels")


def format_rows(leading_numbers: Array, points: Points, *, zero_based: bool) -> Iterator[str]:
    """A line for each point: its row of `leading_numbers`, then its non-zero entries."""
    matrix = as_vectors(points)
    offset = first_index(zero_based)
    for row, numbers in enumerate(leading_numbers.tolist()):
        leading_tokens = [exact_text(number) for number in numbers]
        entries = [
            f"{column + offset}:{exact_text(value)}"
            for column, value in _columns_and_values(matrix, row)
            if value != 0
        ]
        yield " ".join(leading_tokens + entries) + "\n"


def _columns_and_values(matrix: DenseOrSparse, row: int) -> Iterable[tuple[int, float]]:
    """The values that one row stores, each with its column."""
    if not is_sparse(matrix):
        return enumerate(matrix[row].tolist())
    stored = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return zip(matrix.indices[stored].tolist(), matrix.data[stored].tolist(), strict=True)


def exact_text(value: float) -> str:
    """The shortest text that LIBSVM reads back as the same number.

    >>> exact_text(2.0), exact_text(0.1), exact_text(-0.0)
    ('2', '0.1', '0')
    """
    # Below the least normal float, C's strtod reports an underflow, and LIBSVM refuses the line.
    if abs(value) < sys.float_info.min:
        return "0"
    return repr(float(value)).removesuffix(".0")
