"""A delimited file as named columns of text."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import toolz

from fsvm._base.errors import FormatError, warn
from fsvm._base.files import PathLike, read_text, with_plain_line_ends
from fsvm.io.decimals import SEPARATOR
from fsvm.io.other_formats import refuse_arff, refuse_libsvm
from fsvm.io.tables.cells import find_decimal_mark
from fsvm.io.tables.columns import Column
from fsvm.io.tables.delimiters import find_delimiter
from fsvm.io.tables.headers import count_titles, counting_from, is_header, is_r_header
from fsvm.io.tables.rows import Row, Rows, long_cells_allowed, read_rows, usual_width
from fsvm.io.tables.totals import find_total


class Sheet(NamedTuple):
    """Columns of equal length, still as text.

    Attributes:
        path: The file, for error messages.
        has_header: Whether the file names its columns.
        names: Each column's name. Without a header, the names are the positions "0", "1"...
        pieces: The cells of each column, as a `Column` holds them.
        lines: The number of the line on which each row begins.
        decimal: The decimal mark.
        has_row_names: Whether the first column holds row names.
        empty_lines: The lines of the rows with no value at all, which the columns leave out. They
            may be a spreadsheet's padding, or points whose every value is missing.
    """

    path: PathLike
    has_header: bool
    names: list[str]
    pieces: Sequence[Sequence[str]]
    lines: Sequence[int]
    decimal: str
    has_row_names: bool = False
    empty_lines: Sequence[int] = ()

    def cells(self, column: int) -> Column:
        return Column(self.pieces[column])

    def with_empty_rows(self, *, at_the_end: bool = True) -> "Sheet":
        """The sheet with its empty rows as data, or just with those that come before other data."""
        kept = [line for line in self.empty_lines if at_the_end or line < self.lines[-1]]
        if not kept:
            return self
        lines = sorted([*self.lines, *kept])
        pieces = []
        for column in map(Column, self.pieces):
            cells = dict(zip(self.lines, column.unstripped(), strict=True))
            pieces.append([SEPARATOR.join(cells.get(line, "") for line in lines)])
        return self._replace(pieces=pieces, lines=lines, empty_lines=self.empty_lines[len(kept) :])


def read_sheet(
    path: PathLike,
    *,
    header: bool | None,
    delimiter: str | None,
    decimal: str | None,
    quotes: bool | None,
    known_names: Collection[str] = (),
) -> Sheet:
    """The file's cells. The options are `read_table`'s: one that is None is found from the file.

    A first row that has all the `known_names`, such as those of a model's columns, is a header.
    """
    if decimal not in (None, ".", ",") or (delimiter and len(delimiter) != 1):
        raise ValueError("decimal must be '.' or ',', and delimiter a single character")
    text = with_plain_line_ends(read_text(path))
    refuse_arff(path, text)
    if delimiter is None:
        refuse_libsvm(path, text)
    try:
        if delimiter is None and text.partition("\n")[0].strip('" ') in known_names:
            # There is one column, so any spaces or commas below are part of its cells.
            delimiter = "\t"
        with long_cells_allowed():
            rows, empty_rows = read_rows(text, delimiter or find_delimiter(text, quotes), quotes)
            if not rows:
                raise ValueError("it holds no data")
            if header is None and known_names and set(known_names) <= set(rows.at(0).cells):
                header = True
            width = usual_width(rows.widths)
            titles = list(rows[: count_titles(rows, width, header)])
            sheet = _as_sheet(path, rows[len(titles) :], width, header, decimal)
    except ValueError as error:
        raise FormatError(f"{path}: {error}") from None
    for title in titles:
        has_shape_of_data = len(title.filled) > 1 and len(title.cells) >= width
        if has_shape_of_data or not sheet.has_header:
            warn(f"{path}: line {title.line}, {title.filled[0]!r:.40}, was passed over as a title")
    line_before_data = rows.lines[len(titles)] if sheet.has_header or titles else 0
    below = [row for row in empty_rows if row.line > line_before_data]
    return sheet._replace(empty_lines=[row.line for row in below if _is_empty_row(row, sheet)])


def _is_empty_row(row: Row, sheet: Sheet) -> bool:
    """Whether a row with nothing in it has cells.

    A blank line has no cells, so it is no row. But a table of one column has no delimiters, and
    there a blank line above other data is how a missing value is written.
    """
    is_blank_line = not row.source.strip(" \n")
    return not is_blank_line or (len(sheet.names) == 1 and row.line < sheet.lines[-1])


def _as_sheet(
    path: PathLike, rows: Rows, width: int, header: bool | None, decimal: str | None
) -> Sheet:
    """The sheet in the rows below the titles, most of which have `width` cells."""
    first, below = rows.at(0), rows[1:]
    has_row_names = header is not False and is_r_header(first, below, width)
    if has_row_names:
        # R leaves out the header's cell above the rows' names, so an empty one is put in.
        first = first._replace(cells=["", *first.cells])
        header = True
    width = _shortest_width(first, below)
    first = first._replace(cells=first.cells[:width])
    has_header = is_header(first, below) if header is None else header
    names = first.cells if has_header else counting_from(0, width)
    data = below if has_header else rows
    if not data:
        raise ValueError("it holds a header but no data")
    columns = [data.column(column) for column in range(width)]
    _refuse_repeated_names(names, columns)
    decimal = decimal or find_decimal_mark(columns, rows.source.delimiter)
    if (total := find_total(data, width, decimal)) is not None:
        raise ValueError(f"line {total.line} is the total of other rows, or their mean; delete it")
    pieces = [column.pieces for column in columns]
    return Sheet(path, has_header, names, pieces, data.lines, decimal, has_row_names)


def _shortest_width(first: Row, below: Rows) -> int:
    """The fewest cells in any row. ValueError if another row has something beyond that many."""
    widths = {len(first.cells), *np.flatnonzero(np.bincount(below.widths)).tolist()}
    shortest = min(widths)
    beyond = (below.column(column) for column in range(shortest, max(widths)))
    if any(first.cells[shortest:]) or any(map(any, beyond)):
        longest = max(chain([first], below), key=_width_in_use)
        needed = _width_in_use(longest)
        short = next(row for row in chain([first], below) if len(row.cells) < needed)
        raise ValueError(
            f"line {short.line} has {len(short.cells)} cells, but line {longest.line} has more"
        )
    return shortest


def _width_in_use(row: Row) -> int:
    """The number of cells up to the last that is filled. Every row has one that is."""
    width = len(row.cells)
    while not row.cells[width - 1]:
        width -= 1
    return width


def _refuse_repeated_names(names: list[str], columns: list[Column]) -> None:
    """Raise ValueError if two columns have the same name, since models match them by name.

    Columns with no name and no contents are never read, so there may be several of those.
    """
    names_in_use = [name for name, cells in zip(names, columns, strict=True) if name or any(cells)]
    if not toolz.isdistinct(names_in_use):
        repeated, _ = Counter(names_in_use).most_common(1)[0]
        fault = f"are named {repeated!r}" if repeated else "have no name"
        raise ValueError(f"two columns {fault}; give each its own, in a header of one row")
