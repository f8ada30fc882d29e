"""Telling the titles and the header of a delimited file from its data.

The main sign of a header is that it has words where the rows below have numbers. Where the signs
are unclear, the user is asked, since a wrong guess would lose a row of data or learn from a row of
names.

The option `header` is what the user said, or None if they said nothing.
"""

from itertools import chain, compress

import toolz

from fsvm.io.tables.cells import means_missing, spells_number
from fsvm.io.tables.rows import Row, Rows
from fsvm.tables.amounts import notation_of, taken_apart

# No file is expected to have this many titles, so the search for them ends here.
MOST_TITLES = 20
# This many rows are enough to tell a column of numbers from one of text.
ROWS_TO_JUDGE = 50


def count_titles(rows: Rows, width: int, header: bool | None) -> int:
    """The number of titles above a table whose rows have `width` cells.

    A row with empty cells may be data, so it is a title only if it cannot be: because a header
    follows it, or it is too short, or it has words where the table has numbers.
    """
    header_place = None if header is False else _place_of_header(rows, width)
    if header_place is not None:
        return header_place
    places = range(min(len(rows), MOST_TITLES))
    return next((at for at in places if not _begins_with_title(rows[at:], width, header)), 0)


def _place_of_header(rows: Rows, width: int) -> int | None:
    """The index of the header, if there is one that names columns of numbers.

    A title fills fewer cells than a header does. So only a row that has more filled cells than
    every row above it is considered.
    """
    first_rows = list(rows[:MOST_TITLES])
    for place, row in enumerate(first_rows):
        spans_the_table = len(row.cells) >= width and len(row.filled) > 1
        is_fullest_yet = all(len(above.filled) < len(row.filled) for above in first_rows[:place])
        if spans_the_table and is_fullest_yet:
            if _names_numeric_columns(row, below=rows[place + 1 :]):
                return place
            if all(row.cells):
                # A full row that is no header is data, and no header can follow data.
                return None
    return None


def _begins_with_title(rows: Rows, width: int, header: bool | None) -> bool:
    """Whether the first row is a lone text that can be neither data nor a header."""
    first = rows.at(0)
    is_lone_text = width > 1 and len(first.filled) == 1 and _is_word(first.filled[0])
    if not is_lone_text or is_r_header(first, below=rows[1:], width=width):
        return False
    if len(first.cells) < width:
        return True
    # A spreadsheet writes a title in the first cell, and pads it with empty ones. But in a table
    # of two columns, that is just a row with one missing value.
    is_padded = width > 2 and first.cells[0] != ""
    return is_padded and (bool(header) or _numeric_columns(rows, 1)[0])


def _is_word(cell: str) -> bool:
    """Whether the cell could be a name. A number or a mark for a missing value is none."""
    return not spells_number(cell) and not means_missing(cell)


def is_r_header(row: Row, below: Rows, width: int) -> bool:
    """Whether the row is a header with no cell above the rows' names, as R's `write.table` has it.

    R either numbers the rows from 1, or quotes their distinct names as it does the header's.
    """
    is_one_cell_short = len(row.cells) == width - 1
    is_all_words = all(cell and not spells_number(cell) for cell in row.cells)
    if not (below and is_one_cell_short and is_all_words):
        return False
    row_names = list(below.column(0))
    if width > 2 and row_names == counting_from(1, len(row_names)):
        return True
    are_quoted = all(each.source.startswith('"') for each in chain([row], below))
    return are_quoted and toolz.isdistinct(row_names)


def is_header(first: Row, below: Rows) -> bool:
    """Whether the first row is a header. ValueError if it is not plainly that, or plainly data."""
    if _names_numeric_columns(first, below):
        return True
    if _is_plainly_data(first, below):
        return False
    if _names_amounts(first, below):
        return True
    words = [cell for cell in first.filled if _is_word(cell)]
    evidence = f" (it has {words[0]!r:.30})" if words else ""
    raise ValueError(f"line {first.line} may be a header or data{evidence}; say which with header")


def _names_amounts(row: Row, below: Rows) -> bool:
    """Whether the row has words above all the columns such as "12 kg", and there is one."""
    columns = zip(*(each.cells for each in [row, *below[:ROWS_TO_JUDGE]]), strict=False)
    names = [name for name, *cells in columns if notation_of({x for x in cells if _is_word(x)})]
    has_numbers = any(map(spells_number, row.cells)) or any(map(taken_apart, names))
    return any(map(_is_word, names)) and not has_numbers


def _is_plainly_data(row: Row, below: Rows) -> bool:
    """Whether the row has numbers where the table has, and shows no sign of being names."""
    if all(map(means_missing, row.cells)) and len(set(row.cells)) < len(row.cells):
        # One column might be named "NA", but a header's names would all differ.
        return True
    width = len(row.cells)
    is_numeric = _numeric_columns(below or [row], width)
    above_numbers = [cell for cell in compress(row.cells, is_numeric) if not means_missing(cell)]
    if not above_numbers or not all(map(spells_number, above_numbers)):
        return False
    # pandas names columns 0, 1, 2 and so on by default, and a user then adds one for the label.
    may_be_default_names = width > 2 and row.cells[:-1] == counting_from(0, width - 1)
    return not may_be_default_names and not _names_a_category(row, below, is_numeric)


def _names_numeric_columns(row: Row, below: Rows) -> bool:
    """Whether the row has words above all the columns of numbers, and there is such a column."""
    width = len(row.cells)
    is_numeric = _numeric_columns(below, width) if below else [True] * width
    above_numbers = list(compress(row.cells, is_numeric))
    if not row.cells[0] and is_numeric[0] and not any(map(spells_number, row.cells)):
        # The first column may be row numbers, above which a header has an empty cell. That proves
        # nothing, so there must be another column of numbers, or a named categorical one.
        return any(map(_is_word, above_numbers)) or _names_a_category(row, below, is_numeric)
    has_numbers = any(map(spells_number, above_numbers))
    return not has_numbers and not all(map(means_missing, above_numbers))


def _names_a_category(row: Row, below: Rows, is_numeric: list[bool]) -> bool:
    """Whether the row has a word that looks like the name of a categorical column.

    Such a column repeats a few values, its *levels*. A word above it that is none of those is
    probably its name, and so is a sign of a header.
    """
    for column, word in enumerate(row.cells):
        if not means_missing(word) and not is_numeric[column]:
            levels = set(below.column(column))
            levels_repeat = len(levels) <= len(below) / 2
            if levels_repeat and word not in levels:
                return True
    return False


def _numeric_columns(rows: Rows | list[Row], width: int) -> list[bool]:
    """For each column, whether most of its first cells are numbers, leaving aside any gaps."""
    first_rows = [row.cells for row in rows[:ROWS_TO_JUDGE]]
    columns = ([row[at] for row in first_rows if at < len(row)] for at in range(width))
    return list(map(_are_mostly_numbers, columns))


def _are_mostly_numbers(cells: list[str]) -> bool:
    numbers = words = 0
    for cell in cells:
        if spells_number(cell):
            numbers += 1
        elif not means_missing(cell):
            words += 1
        if max(numbers, words) > len(cells) / 2:
            break
    return numbers > words


def counting_from(first: int, count: int) -> list[str]:
    """The cells of a row or column that merely counts: "1", "2", "3", for example."""
    return [str(number) for number in range(first, first + count)]
