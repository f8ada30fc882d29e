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
from pathlib import Path

from fsvm._base.arrays import Array
from fsvm._base.files import read_text, write_text
from fsvm.cli.inputs import has_suffix, is_named_as_table
from fsvm.io.libsvm.data import exact_text
from fsvm.io.tables.cells import parse_number

RANGES_HEADING = ("prediction", "low", "high")

# A spreadsheet would run text that begins like this as a formula.
_FORMULA = re.compile(r"\s*[-=+@]|[\t\r]")


def as_text(value: object) -> str:
    """A label or a number as it is written, so that 1.0 and 1 are both "1"."""
    return exact_text(value) if isinstance(value, float) else str(value)


def write_predictions(
    path: str, rows: Sequence[Sequence[object]], ids: Sequence[str] | None = None
) -> None:
    """Write the rows, each after its id if there are any."""
    cell_text = _spreadsheet_text if is_named_as_table(path) else as_text
    lines = [list(map(cell_text, row)) for row in rows]
    if ids is not None:
        has_heading = len(rows) > len(ids)
        # A number such as -7 is no formula, and must still match the id in the user's own table.
        id_cells = [each if _is_one_number(each) else cell_text(each) for each in ids]
        first_cells = ["id", *id_cells] if has_heading else id_cells
        lines = [[first, *line] for first, line in zip(first_cells, lines, strict=True)]
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=_delimiter(path, len(lines[0])), lineterminator="\n")
    writer.writerows(lines)
    write_text(path, buffer.getvalue())


def _spreadsheet_text(value: object) -> str:
    """The value as a table's cell, in which a leading ' stops text from being a formula."""
    if isinstance(value, str) and _FORMULA.match(value):
        return f"'{value}"
    return as_text(value)


def _delimiter(path: str, width: int) -> str:
    if has_suffix(path, ".csv"):
        return ","
    # A single column needs no delimiter. But if it were a space, "big cat" would be put in quotes.
    if has_suffix(path, ".tsv") or width == 1:
        return "\t"
    return " "


def holds_predictions(path: Path, classes: Array | None, *, has_ids: bool = False) -> bool:
    """Whether a file looks like earlier predictions, and so is safe to overwrite.

    They may come from the present model, whose labels are `classes`, or from another.
    """
    text = read_text(path)
    lines = text.splitlines()
    has_probabilities = len(lines) > 1 and re.match("(id[ ,\t])?labels[ ,\t]", lines[0])
    has_ranges = len(lines) > 1 and re.fullmatch(
        "(id[ ,\t])?" + "[ ,\t]".join(RANGES_HEADING), lines[0]
    )
    if has_probabilities or has_ranges:
        return True
    if has_ids:
        lines = _without_ids(text, _delimiter(str(path), width=2)) or lines
    lines = [line.strip('"').removeprefix("'") for line in lines]
    distinct = set(lines)
    our_labels = set() if classes is None else set(map(as_text, classes.tolist()))
    unknown = [line for line in distinct - our_labels if not _is_one_number(line)]
    if not unknown:
        return True
    if has_ids and lines.count(lines[0]) == 1 and lines[0] in unknown:
        # The first line may be the header of a table of data.
        return False
    # Another model's labels would repeat, and would not look like rows of several cells.
    lines_repeat = len(distinct) <= len(lines) / 2
    return lines_repeat and not any(re.search("[,;:\t]", line) for line in unknown)


def _without_ids(text: str, delimiter: str) -> list[str] | None:
    """The second cell of each row, if every row has just two."""
    try:
        rows = list(csv.reader(io.StringIO(text), delimiter=delimiter))
    except csv.Error:
        return None
    return [row[1] for row in rows] if all(len(row) == 2 for row in rows) else None


def _is_one_number(line: str) -> bool:
    """A space may group a number's thousands, but "1 234" is more likely a row of two numbers."""
    return parse_number(line, ".") is not None and " " not in line
