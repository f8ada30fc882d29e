"""The files that `fsvm predict` writes: svm-predict's, or a table if the name says so.

There is a line for each point, with its prediction. With probabilities, a first line lists the
classes after the word "labels", and each later line adds a probability for each class. With
ranges, a first line names the columns, and each later line adds a low and a high end. With --id,
each line begins with the row's id.
"""

import csv
import io
import re
from collections.abc import Sequence
from math import isclose
from pathlib import Path

from fsvm._base.arrays import Array
from fsvm._base.files import read_text
from fsvm.cli.inputs import suffix_of
from fsvm.io.libsvm.data import exact_text

RANGES_HEADING = ["prediction", "low", "high"]
TABLE_DELIMITERS = {".csv": ",", ".tsv": "\t"}
# Probabilities are written with six digits each, so their sum is this near to 1.
ROUNDING_OF_SUMS = 1e-4

# A spreadsheet would run text that begins like this as a formula.
_FORMULA = re.compile(r"\s*[-=+@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?(e[-+]?\d+)?")
# A computed float is written with about 17 digits, and a measured one with far fewer.
_COMPUTED = re.compile(r"-?(?=[\d.]{14})\d+\.\d+(e[-+]\d+)?")


def as_text(value: object) -> str:
    """A label or a number as it is written, so that 1.0 and 1 are both "1"."""
    return exact_text(value) if isinstance(value, float) else str(value)


def predictions_text(path: str, rows: Sequence[Sequence[object]], ids: Sequence[str] | None) -> str:
    """The text for a file with this name: the rows, each after its id if there are any."""
    lines = [[_cell(path, value) for value in row] for row in rows]
    if ids is not None:
        has_heading = len(rows) > len(ids)
        id_cells = _id_cells(path, ids)
        first_cells = ["id", *id_cells] if has_heading else id_cells
        lines = [[first, *line] for first, line in zip(first_cells, lines, strict=True)]
    # A single column needs no delimiter. But if it were a space, "big cat" would be put in quotes.
    delimiter = TABLE_DELIMITERS.get(suffix_of(path), " " if len(lines[0]) > 1 else "\t")
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, lineterminator="\n").writerows(lines)
    return buffer.getvalue()


def _id_cells(path: str, ids: Sequence[str]) -> list[str]:
    # A number such as -7 is no formula, and must still match the id in the user's own table.
    return [each if _NUMBER.fullmatch(each) else _cell(path, each) for each in ids]


def _cell(path: str, value: object) -> str:
    """The value's text. In a table, a leading ' stops text from being a formula."""
    if suffix_of(path) in TABLE_DELIMITERS and isinstance(value, str) and _FORMULA.match(value):
        return f"'{value}"
    return as_text(value)


def holds_predictions(
    path: Path, classes: Array | None, *, count: int, ids: Sequence[str] | None
) -> bool:
    """Whether a file holds this model's kind of answers for these rows, and so may be replaced.

    Args:
        path: The file.
        classes: The model's answers, unless it is a regression.
        count: The number of rows.
        ids: Their ids, if --id names any.
    """
    name = str(path)
    delimiter = TABLE_DELIMITERS.get(suffix_of(name), " ")
    try:
        rows = list(csv.reader(io.StringIO(read_text(path)), delimiter=delimiter))
    except csv.Error:
        return False
    if len(rows) not in (count, count + 1) or not all(rows):
        return False
    has_heading = len(rows) > count
    if has_heading and rows[0][0] == "id" and ids is None:
        rows = [row[1:] for row in rows]
    elif ids is not None and [row[0] for row in rows[-count:]] == _id_cells(name, ids):
        # Ids such as 1, 2, 3 may be the answers themselves, in a file of one column.
        rows = [row[1:] or row for row in rows]
    labels = None if classes is None else {_cell(name, label) for label in classes.tolist()}
    if has_heading:
        return _has_probabilities_or_ranges(rows, labels)
    answers = set(map(delimiter.join, rows))
    if labels is not None:
        return answers <= labels
    are_numbers = all(map(_NUMBER.fullmatch, answers))
    return are_numbers and 2 * sum(map(_is_computed, answers)) > len(answers)


def _is_computed(cell: str) -> bool:
    return bool(_COMPUTED.fullmatch(cell))


def _has_probabilities_or_ranges(rows: list[list[str]], labels: set[str] | None) -> bool:
    """Whether the rows have this model's heading, and below it just what that promises."""
    heading, *body = rows
    if len(heading) < 3 or len(set(map(len, rows))) > 1:
        return False
    if not all(_NUMBER.fullmatch(cell) for row in body for cell in row[1:]):
        return False
    if labels is None:
        return heading == RANGES_HEADING
    is_our_heading = heading[0] == "labels" and set(heading[1:]) == labels
    return is_our_heading and all(
        answer in labels and isclose(sum(map(float, chances)), 1, abs_tol=ROUNDING_OF_SUMS)
        for answer, *chances in body
    )
