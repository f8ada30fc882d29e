"""Splitting delimited text into rows of cells, with the standard library's CSV reader.

The option `quotes` says whether quote marks enclose cells. If it is None they are taken to, but a
file in which that may have joined several rows into one is refused. The mark is ", or in files such
as Weka's, '. Every line of the text must end in "\\n" alone.
"""

import csv
import io
import re
import threading
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from typing import NamedTuple, TypeAlias

import numpy as np
import toolz

from fsvm.io.decimals import SEPARATOR
from fsvm.io.tables.columns import Column

# Rows are turned into columns this many at a time, so that few cells are ever separate strings.
BATCH = 64
# This is the highest limit on a cell's length that the csv module takes on every platform.
LONGEST_CELL = 2**31 - 1

_CELL_LIMIT_LOCK = threading.Lock()

# A row's first line, the bytes at which it starts and stops, and its cells as they were written.
_Record: TypeAlias = tuple[int, int, int, list[str]]


class Row(NamedTuple):
    """One row of a delimited file.

    Attributes:
        line: The number of the line on which it begins, from 1.
        cells: Its cells, without the spaces around them.
        source: The text that it was read from. A quoted cell may make that several lines.
    """

    line: int
    cells: list[str]
    source: str

    @property
    def filled(self) -> list[str]:
        """The cells that are not empty."""
        return [cell for cell in self.cells if cell]


class Source:
    """A text, and how to split it. Use it only while `long_cells_allowed`."""

    def __init__(self, text: str, delimiter: str, quotes: bool | None) -> None:
        self.delimiter = delimiter
        self.quotes = quotes
        self.mark = '"' if quotes is False else _quote_mark(text, delimiter)
        self.escape = "\\" if self.mark == "'" and "\\'" in text else None
        # A stream of bytes takes a quarter of the memory of a stream of text.
        self.content = text.encode()

    def records(self, line: int = 1, start: int = 0, *, strict: bool) -> Iterator[_Record]:
        """Every row from this line and byte on. A misplaced quote mark is an error if `strict`."""
        stream = io.BytesIO(self.content)
        stream.seek(start)
        lines: Iterator[str] = map(bytes.decode, stream)
        if self.delimiter == " ":
            # Spaces at the ends of a line only align it, and must not count as empty cells.
            lines = (each.strip(" \n") + "\n" for each in lines)
        reader = csv.reader(
            lines,
            delimiter=self.delimiter,
            skipinitialspace=True,
            quoting=csv.QUOTE_NONE if self.quotes is False else csv.QUOTE_MINIMAL,
            quotechar=self.mark,
            escapechar=self.escape,
            strict=strict,
        )
        first_line = line
        try:
            for cells in reader:
                stop = stream.tell()
                yield line, start, stop, cells
                line, start = first_line + reader.line_num, stop
        except csv.Error as error:
            if strict:
                raise ValueError(
                    f"line {line} has a stray quote mark ({error}); "
                    "if quote marks are just text in this file, say so with quotes"
                ) from None

    def row(self, record: _Record) -> Row:
        line, start, stop, cells = record
        source = self.content[start:stop].decode()
        source = source.strip(" \n") if self.delimiter == " " else source
        return Row(line, list(map(str.strip, cells)), source)

    def filled_rows(self, line: int = 1, start: int = 0) -> Iterator[Row]:
        """The rows from this line and byte on, but for those with nothing in them."""
        rows = map(self.row, self.records(line, start, strict=False))
        return (row for row in rows if any(row.cells))


@dataclass(frozen=True)
class Rows:
    """A run of a file's filled rows. Their columns are at hand, but a whole row is split anew.

    Attributes:
        source: The file's text.
        batches: For each `BATCH` rows of the file, each column's cells, joined.
        all_lines: The line on which each row of the file begins.
        all_starts: The byte at which each begins.
        all_widths: The number of cells in each.
        places: Which of the file's rows these are.
    """

    source: Source
    batches: list[list[str]]
    all_lines: Sequence[int]
    all_starts: Sequence[int]
    all_widths: Sequence[int]
    places: range

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, part: slice) -> "Rows":
        return replace(self, places=self.places[part])

    def __iter__(self) -> Iterator[Row]:
        if not self.places:
            return iter(())
        first = self.places.start
        rows = self.source.filled_rows(self.all_lines[first], self.all_starts[first])
        return islice(rows, len(self))

    def at(self, place: int) -> Row:
        return next(iter(self[place:]))

    @property
    def lines(self) -> Sequence[int]:
        return self.all_lines[self.places.start : self.places.stop]

    @property
    def widths(self) -> Sequence[int]:
        return self.all_widths[self.places.start : self.places.stop]

    def column(self, column: int) -> Column:
        """The cells of one column. A row that is too short for it has an empty one."""
        if not self.places:
            return Column([])
        first, surplus_above = divmod(self.places[0], BATCH)
        last, place_in_last = divmod(self.places[-1], BATCH)
        pieces = [
            batch[column] if column < len(batch) else SEPARATOR * (BATCH - 1)
            for batch in self.batches[first : last + 1]
        ]
        pieces[-1] = SEPARATOR.join(pieces[-1].split(SEPARATOR)[: place_in_last + 1])
        pieces[0] = pieces[0].split(SEPARATOR, surplus_above)[-1]
        return Column(pieces)


def read_rows(text: str, delimiter: str, quotes: bool | None) -> tuple[Rows, list[Row]]:
    """The filled rows, and the empty ones. ValueError if a quote mark may have joined some."""
    source = Source(text, delimiter, quotes)
    empty: list[Row] = []
    batches = []
    lines, starts, widths = array("q"), array("q"), array("q")

    def is_filled(record: _Record) -> bool:
        cells = record[-1]
        # The first cell nearly always settles it.
        if (cells and cells[0].strip()) or any(map(str.strip, cells)):
            return True
        empty.append(source.row(record))
        return False

    for batch in toolz.partition_all(BATCH, filter(is_filled, source.records(strict=True))):
        batch_lines, batch_starts, _, cells = zip(*batch, strict=True)
        lines.fromlist(list(batch_lines))
        starts.fromlist(list(batch_starts))
        widths.fromlist(list(map(len, cells)))
        batches.append(list(map(SEPARATOR.join, zip_longest(*cells, fillvalue=""))))
    rows = Rows(source, batches, lines, starts, widths, range(len(lines)))
    if quotes is None:
        _refuse_joined_rows(rows)
    return rows, empty


def usual_width(widths: Sequence[int]) -> int:
    """The commonest number of cells. Later rows win a tie, because the first may be titles."""
    if not widths:
        return 0
    counts = np.bincount(widths)
    return next(width for width in reversed(widths) if counts[width] == counts.max())


@contextmanager
def long_cells_allowed() -> Iterator[None]:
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
    boundary = f"[{re.escape(delimiter)}\n]"
    text = "\n" + text
    openings = re.finditer(rf"""{boundary} *+(?=['"])""", text)
    # Inside such a cell, an apostrophe is doubled or has a backslash before it.
    enclosed = re.compile(rf"'(?:[^'\\\n]|\\.|'')*+' *(?:{boundary}|\Z)")
    are_enclosed = (enclosed.match(text, opening.end()) for opening in openings)
    return "'" if next(are_enclosed, None) and all(are_enclosed) else '"'


def _refuse_joined_rows(rows: Rows) -> None:
    """Raise ValueError if a row spans several lines that each have enough cells to be a row."""
    places = [at for at, batch in enumerate(rows.batches) if "\n" in "".join(batch)]
    if not places:
        return
    width = usual_width(rows.widths)
    delimiter = rows.source.delimiter
    for row in toolz.concat(rows[at * BATCH : (at + 1) * BATCH] for at in places):
        lines = [line for line in row.source.split("\n") if line.strip()]
        if delimiter == " ":
            lines = [line.strip(" ") for line in lines]
        if len(lines) > 1 and all(line.count(delimiter) + 1 >= width for line in lines):
            raise ValueError(
                f"a quote that opens on line {row.line} spans {len(lines)} lines, each of which "
                "could be a row; say whether this file quotes its cells with quotes"
            )
