"""Splitting delimited text into rows of cells, with the standard library's CSV reader.

The option `quotes` says whether quote marks enclose cells. If it is None they are taken to, but a
file in which that may have joined several rows into one is refused. The mark is ", or in files such
as Weka's, '.
"""

import csv
import io
import re
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

from fsvm.io.tables.cells import spells_number

# The space comes last, because it loses any tie.
DELIMITERS = "\t;|, "
# This many rows are enough to tell the delimiter, so a long file is split in full only once.
ROWS_TO_JUDGE = 200
# If spaces give a smaller share of numbers than this, they are probably the spaces between words.
LEAST_NUMBERS_BETWEEN_SPACES = 0.5
# This is the highest limit on a cell's length that the csv module takes on every platform.
LONGEST_CELL = 2**31 - 1

_CELL_LIMIT_LOCK = threading.Lock()


class Row(NamedTuple):
    """One row of a delimited file.

    Attributes:
        line: The number of the line on which it begins, from 1.
        cells: Its cells, without the spaces around them.
        source: The lines that it was read from. A quoted cell may span several.
        unstripped: Its cells with any spaces that follow them, or that quote marks enclose.
    """

    line: int
    cells: list[str]
    source: list[str]
    unstripped: list[str]

    @property
    def filled(self) -> list[str]:
        """The cells that are not empty."""
        return [cell for cell in self.cells if cell]


def read_rows(text: str, delimiter: str, quotes: bool | None) -> list[Row]:
    """Every row, even if empty. ValueError if a quote mark may have joined some of them."""
    with _long_cells_allowed():
        rows = list(_split(text, delimiter, quotes, strict=True))
    if quotes is None:
        _refuse_joined_rows([row for row in rows if any(row.cells)], delimiter)
    return rows


def usual_width(rows: list[Row]) -> int:
    """The commonest number of cells. Later rows win a tie, because the first may be titles."""
    if not rows:
        return 0
    widths = Counter(len(row.cells) for row in reversed(rows))
    commonest, _ = widths.most_common(1)[0]
    return commonest


@contextmanager
def _long_cells_allowed() -> Iterator[None]:
    """Lift the csv module's limit on a cell's length for a while. The whole process shares it."""
    with _CELL_LIMIT_LOCK:
        usual_limit = csv.field_size_limit(LONGEST_CELL)
        try:
            yield
        finally:
            csv.field_size_limit(usual_limit)


def _quote_mark(text: str, delimiter: str) -> str:
    """The mark that encloses cells: ", unless every cell that opens with a mark is wholly in '.

    So an apostrophe stays text, even at the start of a cell, as in 's-Hertogenbosch.
    """
    if "'" not in text:
        return '"'
    boundary = f"[{re.escape(delimiter)}\r\n]"
    openings = re.finditer(rf"""(?:\A|{boundary}) *+(?=['"])""", text)
    # Inside such a cell, an apostrophe is doubled or has a backslash before it.
    enclosed = re.compile(rf"'(?:[^'\\\r\n]|\\.|'')*+' *(?:{boundary}|\Z)")
    are_enclosed = {enclosed.match(text, opening.end()) is not None for opening in openings}
    return "'" if are_enclosed == {True} else '"'


def _split(text: str, delimiter: str, quotes: bool | None, *, strict: bool) -> Iterator[Row]:
    """Every row, even if empty. A misplaced quote mark is an error only if `strict`."""
    lines = list(io.StringIO(text, newline=None))
    if delimiter == " ":
        # Spaces at the ends of a line only align it, and must not count as empty cells.
        lines = [line.strip(" \n") + "\n" for line in lines]
    mark = '"' if quotes is False else _quote_mark(text, delimiter)
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        skipinitialspace=True,
        quoting=csv.QUOTE_NONE if quotes is False else csv.QUOTE_MINIMAL,
        quotechar=mark,
        escapechar="\\" if mark == "'" and "\\'" in text else None,
        strict=strict,
    )
    lines_read = 0
    try:
        for cells in reader:
            stripped = [cell.strip() for cell in cells]
            yield Row(lines_read + 1, stripped, lines[lines_read : reader.line_num], cells)
            lines_read = reader.line_num
    except csv.Error as error:
        if strict:
            raise ValueError(
                f"line {lines_read + 1} has a stray quote mark ({error}); "
                "if quote marks are just text in this file, say so with quotes"
            ) from None


def _refuse_joined_rows(rows: list[Row], delimiter: str) -> None:
    """Raise ValueError if a row spans several lines that each have enough cells to be a row."""
    width = usual_width(rows)
    for row in rows:
        lines = [line for line in row.source if line.strip()]
        if len(lines) > 1 and all(line.count(delimiter) + 1 >= width for line in lines):
            raise ValueError(
                f"a quote that opens on line {row.line} spans {len(lines)} lines, each of which "
                "could be a row; say whether this file quotes its cells with quotes"
            )


class _Merit(NamedTuple):
    """How well a delimiter splits a text. Merits compare by the first field, and then the second.

    Attributes:
        regular_rows: The share of the rows that have the usual width.
        numbers: The share of those rows' cells that are numbers.
    """

    regular_rows: float
    numbers: float


def find_delimiter(text: str, quotes: bool | None) -> str:
    """The delimiter that gives the largest share of the rows the same number of cells.

    Of two that do equally well, it is the one that makes more of the cells numbers.
    """
    merits = {
        delimiter: merit
        for delimiter in DELIMITERS
        if (merit := _merit_of(delimiter, text, quotes)) is not None
    }
    if not merits:
        # Any delimiter that occurs will do, so that reading can go on to name the faulty row.
        return next((each for each in DELIMITERS if each != " " and each in text), ",")
    if "\t" in merits:
        # A tab is hardly ever part of a text.
        return "\t"
    if len(merits) > 1 and " " in merits and merits[" "].numbers < LEAST_NUMBERS_BETWEEN_SPACES:
        del merits[" "]
    highest = max(merits.values())
    best, *tied = (delimiter for delimiter, merit in merits.items() if merit == highest)
    if tied and tied[0] != " ":
        raise ValueError(f"both {best!r} and {tied[0]!r} split it evenly; say which with delimiter")
    return best


def _merit_of(delimiter: str, text: str, quotes: bool | None) -> _Merit | None:
    """How well the delimiter splits the text, or None if it is not a plausible one.

    It is plausible if at least half of the rows get the same number of cells, and that is 2 or
    more.
    """
    filled_rows = (row for row in _split(text, delimiter, quotes, strict=False) if any(row.cells))
    with _long_cells_allowed():
        rows = list(islice(filled_rows, ROWS_TO_JUDGE))
    width = usual_width(rows)
    regular = [row for row in rows if len(row.cells) == width]
    if width <= 1 or len(regular) < len(rows) / 2:
        return None
    numbers = sum(1 for row in regular for cell in row.cells if spells_number(cell))
    return _Merit(regular_rows=len(regular) / len(rows), numbers=numbers / len(regular) / width)
