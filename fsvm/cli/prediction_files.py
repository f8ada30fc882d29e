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
        # A number such as -7 is no formula, and must still match the id in the user's own table.
        id_cells = [each if _NUMBER.fullmatch(each) else _cell(path, each) for each in ids]
        first_cells = ["id", *id_cells] if has_heading else id_cells
        lines = [[first, *line] for first, line in zip(first_cells, lines, strict=True)]
    # A single column needs no delimiter. But if it were a space, "big cat" would be put in quotes.
    delimiter = TABLE_DELIMITERS.get(suffix_of(path), " " if len(lines[0]) > 1 else "\t")
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, lineterminator="\n").writerows(lines)
    return buffer.getvalue()


def _cell(path: str, value: object) -> str:
    """The value's text. In a table, a leading ' stops text from being a formula."""
    if suffix_of(path) in TABLE_DELIMITERS and isinstance(value, str) and _FORMULA.match(value):
        return f"'{value}"
    return as_text(value)


def holds_predictions(
    path: Path, classes: Array | None, *, has_ids: bool, takes_any_number: bool
) -> bool:
    """Whether every line of a file is one that `predict` writes, so that it is safe to overwrite.

    Args:
        path: The file.
        classes: The present model's answers, unless it is a regression.
        has_ids: Whether the file may begin each line with an id, if it has no heading to say so.
        takes_any_number: Whether it may hold any model's answers, as svm-predict writes them.
    """
    text = read_text(path)
    delimiter = TABLE_DELIMITERS.get(suffix_of(str(path)), " ")
    try:
        rows = list(csv.reader(io.StringIO(text), delimiter=delimiter))
    except csv.Error:
        return False
    if _has_probabilities_or_ranges(rows):
        return True
    if has_ids and all(len(row) == 2 for row in rows):
        answers = {answer for _, answer in rows}
    else:
        answers = set(map(delimiter.join, rows))
    if classes is not None and answers <= {_cell(str(path), label) for label in classes.tolist()}:
        return True
    are_numbers = all(map(_NUMBER.fullmatch, answers))
    are_computed = classes is None and 2 * sum(map(_is_computed, answers)) > len(answers)
    return are_numbers and (takes_any_number or are_computed)


def _is_computed(cell: str) -> bool:
    return bool(_COMPUTED.fullmatch(cell))


def _has_probabilities_or_ranges(rows: list[list[str]]) -> bool:
    """Whether the rows have one of our headings, and below it just what that heading promises."""
    if len(rows) < 2 or len(rows[0]) < 3 or len(set(map(len, rows))) > 1:
        return False
    heading, *body = (row[1:] for row in rows) if rows[0][0] == "id" else rows
    if not all(_NUMBER.fullmatch(cell) for row in body for cell in row[1:]):
        return False
    if heading == RANGES_HEADING:
        return True
    return heading[0] == "labels" and all(
        answer in heading[1:] and isclose(sum(map(float, chances)), 1, abs_tol=ROUNDING_OF_SUMS)
        for answer, *chances in body
    )
