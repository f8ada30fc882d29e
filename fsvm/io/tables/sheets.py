"""A delimited file as named columns of text."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import toolz

from fsvm._base.errors import FormatError, warn
from fsvm._base.files import PathLike, read_text
from fsvm.io.other_formats import refuse_arff, refuse_libsvm
from fsvm.io.tables.cells import find_decimal_mark
from fsvm.io.tables.headers import begins_with_header, count_titles, counting_from, is_r_header
from fsvm.io.tables.rows import Row, find_delimiter, read_rows, usual_width
from fsvm.io.tables.totals import find_total


class Sheet(NamedTuple):
    """Columns of equal length, still as text.

    Attributes:
        path: The file, for error messages.
        has_header: Whether the file names its columns.
        names: Each column's name. Without a header, the names are the positions "0", "1"...
        columns: The cells of each column, with any spaces that quote marks enclose or that follow.
        lines: The number of the line on which each row begins.
        decimal: The decimal mark.
        has_row_names: Whether the first column holds row names.
        empty_lines: The lines of the rows with no value at all, which the columns leave out. They
            may be a spreadsheet's padding, or points whose every value is missing.
    """

    path: PathLike
    has_header: bool
    names: list[str]
    columns: Sequence[Sequence[str]]
    lines: Sequence[int]
    decimal: str
    has_row_names: bool = False
    empty_lines: Sequence[int] = ()

    def cells(self, column: int) -> list[str]:
        """A column's cells, without the spaces around them."""
        return list(map(str.strip, self.columns[column]))

    def unstripped(self, column: int) -> list[str]:
        return list(self.columns[column])

    def with_empty_rows(self, *, at_the_end: bool = True) -> "Sheet":
        """The sheet with its empty rows as data, or just with those that come before other data."""
        kept = [line for line in self.empty_lines if at_the_end or line < self.lines[-1]]
        if not kept:
            return self
        lines = sorted([*self.lines, *kept])
        cells_by_line = (dict(zip(self.lines, column, strict=True)) for column in self.columns)
        columns = [[cells.get(line, "") for line in lines] for cells in cells_by_line]
        return self._replace(
            columns=columns, lines=lines, empty_lines=self.empty_lines[len(kept) :]
        )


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
    text = read_text(path)
    refuse_arff(path, text)
    if delimiter is None:
        refuse_libsvm(path, text)
    try:
        first_line, _, _ = text.partition("\n")
        if delimiter is None and first_line.strip('"\r ') in known_names:
            # There is one column, so any spaces or commas below are part of its cells.
            delimiter = "\t"
        delimiter = delimiter or find_delimiter(text, quotes)
        all_rows = read_rows(text, delimiter, quotes)
        rows = [row for row in all_rows if any(row.cells)]
        if not rows:
            raise ValueError("it holds no data")
        if header is None and known_names and set(known_names) <= set(rows[0].cells):
            header = True
        width = usual_width(rows)
        title_count = count_titles(rows, width, header)
        sheet = _as_sheet(path, rows[title_count:], width, header, delimiter, decimal)
    except ValueError as error:
        raise FormatError(f"{path}: {error}") from None
    for title in rows[:title_count]:
        has_shape_of_data = len(title.filled) > 1 and len(title.cells) >= width
        if has_shape_of_data or not sheet.has_header:
            warn(f"{path}: line {title.line}, {title.filled[0]!r:.40}, was passed over as a title")
    line_before_data = rows[title_count].line if sheet.has_header or title_count else 0
    below = [row for row in all_rows if row.line > line_before_data]
    return sheet._replace(empty_lines=[row.line for row in below if _is_empty_row(row, sheet)])


def _is_empty_row(row: Row, sheet: Sheet) -> bool:
    """Whether the row has cells, but nothing in them.

    A blank line has no cells, so it is no row. But a table of one column has no delimiters, and
    there a blank line above other data is how a missing value is written.
    """
    if any(row.cells):
        return False
    is_blank_line = not "".join(row.source).strip(" \n")
    return not is_blank_line or (len(sheet.names) == 1 and row.line < sheet.lines[-1])


def _as_sheet(
    path: PathLike,
    rows: list[Row],
    width: int,
    header: bool | None,
    delimiter: str,
    decimal: str | None,
) -> Sheet:
    """The sheet in the rows below the titles, most of which have `width` cells."""
    first, *below = rows
    has_row_names = header is not False and is_r_header(first, below, width)
    if has_row_names:
        # R leaves out the header's cell above the rows' names, so an empty one is put in.
        first = first._replace(cells=["", *first.cells])
        header = True
    rows = _at_one_width([first, *below])
    has_header = begins_with_header(rows) if header is None else header
    names = rows[0].cells if has_header else counting_from(0, len(rows[0].cells))
    data = rows[1:] if has_header else rows
    if not data:
        raise ValueError("it holds a header but no data")
    _refuse_repeated_names(names, data)
    decimal = decimal or find_decimal_mark(toolz.concat(row.cells for row in data), delimiter)
    if (total := find_total(data, decimal)) is not None:
        raise ValueError(f"line {total.line} is the total of other rows, or their mean; delete it")
    # Any cells past the shortest row's last are empty.
    columns = list(zip(*(row.unstripped for row in data), strict=False))[: len(names)]
    lines = [row.line for row in data]
    return Sheet(path, has_header, names, columns, lines, decimal, has_row_names)


def _at_one_width(rows: list[Row]) -> list[Row]:
    """The rows, cut to the shortest. ValueError if that would lose a cell that is not empty."""
    needed = max(map(_width_in_use, rows))
    for row in rows:
        if len(row.cells) < needed:
            longest = max(rows, key=_width_in_use)
            raise ValueError(
                f"line {row.line} has {len(row.cells)} cells, but line {longest.line} has more"
            )
    width = min(len(row.cells) for row in rows)
    return [
        row._replace(cells=row.cells[:width]) if len(row.cells) > width else row for row in rows
    ]


def _width_in_use(row: Row) -> int:
    """The number of cells up to the last that is filled. Every row has one that is."""
    width = len(row.cells)
    while not row.cells[width - 1]:
        width -= 1
    return width


def _refuse_repeated_names(names: list[str], rows: list[Row]) -> None:
    """Raise ValueError if two columns have the same name, since models match them by name.

    Columns with no name and no contents are never read, so there may be several of those.
    """
    names_in_use = [
        name for column, name in enumerate(names) if name or any(row.cells[column] for row in rows)
    ]
    if not toolz.isdistinct(names_in_use):
        repeated, _ = Counter(names_in_use).most_common(1)[0]
        fault = f"are named {repeated!r}" if repeated else "have no name"
        raise ValueError(f"two columns {fault}; give each its own, in a header of one row")
