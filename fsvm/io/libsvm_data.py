"""LIBSVM's data files: `label index:value index:value ...` on each line."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any, NoReturn

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import FormatError
from fsvm._base.files import PathLike, read_text, write_text
from fsvm._base.matrices import is_sparse
from fsvm.points.forms import as_points
from fsvm.points.labels import as_labels
from fsvm.points.vectors import as_vectors

NUMBER = r"[-+]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?+[0-9]++)?+"
ENTRY = rf"[0-9]{{1,15}}+:{NUMBER}"
_ENTRIES = re.compile(rf"(?:{ENTRY}(?:[ \t]++|\Z))*+")


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that hold anything, without their comments."""
    lines = enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1)
    return ((at, kept) for at, line in lines if (kept := line.partition("#")[0].strip()))


def _refuse(path: PathLike, line: int, token: str, reason: str) -> NoReturn:
    spacing = "; numbers take a decimal point, and spaces between them"
    table = "; if this is a table, use read_table, or give the command a name in .csv"
    hint = (spacing if ":" in token else table) if {*token} & {*",;"} else ""
    raise FormatError(f"{path}, line {line}: {token[:40]!r} {reason}{hint}")


def parse_rows(
    path: PathLike, lines: Iterable[tuple[int, str]], leading: int, zero_based: bool
) -> tuple[Any, Array]:
    """The sparse rows, and the `leading` plain numbers that begin each line."""
    from fsvm.points.open_rows import OpenRows

    numbers, heads, bodies, is_number = [], [], [], re.compile(NUMBER).fullmatch
    for number, line in lines:
        *head, body = f"{line} ;".split(None, leading)  # the ";" keeps a last piece there
        body = body[:-1]
        if body.startswith("qid:"):
            body = re.sub(r"^qid:[0-9]+\s+", "", body)
        if len(head) < leading:
            _refuse(path, number, line, f"has fewer than {leading} coefficients")
        for token in head:
            if ":" in body and re.fullmatch("[-+]?[0-9]+(,[-+]?[0-9]+)+", token):
                fault = "is several labels, and multilabel is not supported (or a decimal comma)"
                raise FormatError(f"{path}, line {number}: {token[:40]!r} {fault}")
            if not is_number(token):
                _refuse(path, number, token, "is not a number, with which a line must begin")
        if not _ENTRIES.fullmatch(body):
            bad = (token for token in body.split() if not re.fullmatch(ENTRY, token))
            _refuse(path, number, next(bad, body), "is not index:value")
        numbers.append(number)
        heads.append(head)
        bodies.append(body)
    ends = np.cumsum([0, *(body.count(":") for body in bodies)])
    cells = np.fromstring("".join(bodies).replace(":", " "), sep=" ").reshape(-1, 2)
    columns, values = cells[:, 0].astype(np.int64) - (not zero_based), cells[:, 1]
    rows, firsts = np.repeat(np.arange(len(bodies)), np.diff(ends)), np.array(heads, dtype=float)
    order = np.arange(len(rows))
    if ((np.diff(columns) <= 0) & (np.diff(rows) == 0)).any():
        order = np.lexsort((columns, rows))
    columns, values = columns[order], values[order]
    faults = {
        "has index 0, but indices start at 1; if yours start at 0, pass zero_based=True": columns
        < 0,
        "repeats an index": np.append(False, (np.diff(columns) == 0) & (np.diff(rows) == 0)),
        "is too large a number": ~np.isfinite(values),
    }
    for reason, wrong in faults.items():
        if wrong.any():
            row = rows[wrong.argmax()]
            _refuse(
                path, numbers[row], bodies[row].split()[order[wrong.argmax()] - ends[row]], reason
            )
    for row, place in np.argwhere(np.isinf(firsts).reshape(-1, leading))[:1]:
        _refuse(path, numbers[row], heads[row][place], "is too large a number")
    seen: dict[float, Decimal] = {}
    for row in np.flatnonzero(np.abs(firsts.ravel()[::leading]) >= 2**53):
        label = heads[row][0]
        if seen.setdefault(float(label), Decimal(label)) != Decimal(label):
            _refuse(path, numbers[row], label, "cannot be told from another label as a float")
    shape = len(bodies), int(columns.max(initial=0)) + 1
    index_type = np.int32 if max(shape[1], len(values)) < 2**31 else np.int64
    matrix = OpenRows((values, columns.astype(index_type), ends.astype(index_type)), shape=shape)
    return matrix, firsts.reshape(-1, leading)


def read_libsvm(path: PathLike, *, zero_based: bool = False) -> tuple[Any, Array]:
    """A scipy CSR array and the labels, from a LIBSVM data file, which may be .gz or .bz2.

    Index 1 is column 0 unless `zero_based`; the base is never guessed. fsvm's models treat the
    columns beyond a file's last as zeros, so training and test files need not be equally wide.

    Args:
        path: The file.
        zero_based: Whether the data's first column has index 0, and not 1.

    Returns:
        The points and the labels.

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
    matrix, labels = parse_rows(path, numbered_lines(read_text(path)), 1, zero_based)
    if not len(labels):
        raise FormatError(f"{path} holds no data")
    return matrix, labels[:, 0]


def exact(value: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(value) + 0.0).removesuffix(".0")


def format_rows(leading: Array, points: Any, zero_based: bool) -> Iterator[str]:
    """A line for each point: its leading numbers, then its non-zero entries."""
    matrix = as_vectors(points)
    for row, head in enumerate(leading.tolist()):
        if is_sparse(matrix):
            span = slice(*matrix.indptr[row : row + 2])
            entries = zip(matrix.indices[span].tolist(), matrix.data[span].tolist(), strict=True)
        else:
            entries = zip(range(matrix.shape[1]), matrix[row].tolist(), strict=True)
        cells = (
            f"{column + (not zero_based)}:{exact(value)}" for column, value in entries if value
        )
        yield " ".join([*map(exact, head), *cells]) + "\n"


def write_libsvm(xs: Any, labels: Any, path: PathLike, *, zero_based: bool = False) -> None:
    """Write a LIBSVM data file, atomically and without rounding. It may be .gz or .bz2.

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
    points, targets = as_points(xs), as_labels(labels)
    if targets.dtype.kind not in "biuf" or not np.isfinite(targets).all():
        raise ValueError("a LIBSVM file can hold only labels that are finite numbers")
    if len(np.unique(targets.astype(float))) < len(np.unique(targets)):
        raise ValueError("a LIBSVM file holds labels as floats, which cannot tell these apart")
    if len(targets) != points.shape[0]:
        raise ValueError(f"lengths differ: {points.shape[0]} points, but {len(targets)} labels")
    write_text(path, "".join(format_rows(targets[:, None], points, zero_based)))
