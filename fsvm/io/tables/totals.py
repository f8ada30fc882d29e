"""Finding a row of totals, which a spreadsheet adds to a table, and which is no point.

The word "total" proves nothing, since it may be a level, as in "total loss", and other languages
have other words. The proof is in the arithmetic: the row's numbers are the sums of other rows'.
"""

import math
import re
from itertools import chain, pairwise

import numpy as np

from fsvm._base.arrays import Array
from fsvm.io.tables.cells import parse_number, parse_numbers
from fsvm.io.tables.columns import Column
from fsvm.io.tables.rows import Row, Rows
from fsvm.tables.amounts import taken_apart

_WORD_FOR_TOTAL = re.compile(r"\b(?:(?:sub)?totals?|sum)\b", re.IGNORECASE)
_WORDS_FOR_MEAN = frozenset({"average", "avg", "mean"})
# A table may end in this many rows that sum it up: totals, means and counts, for example.
MOST_SUMMARIES = 3
# A mean is often shown with only three digits, so it may be off by this share.
ROUNDING_OF_MEAN = 5e-3
# A large sum that is called a total may be off by this share, as rows were edited after it.
STALENESS = 0.1
# A spreadsheet adds up exact values but saves rounded ones, so a sum may be off by this share.
ROUNDING = 1e-3
# A few small counts often add up to another by chance. A sum is *large*, and hardly due to chance,
# if it is over this many times each of its terms.
LARGE_SUM = 4
# An ordinary row meets a number as large as its own within this many rows of an end, as a rule.
ROWS_TO_TRY = 30


def find_total(rows: Rows, width: int, decimal: str) -> Row | None:
    """A row that holds totals, subtotals or means, if there is one."""
    named = sorted({at for column in range(width) for at in _called_total(rows.column(column))})
    candidates = ((rows.at(at), rows[above + 1 : at]) for above, at in pairwise([-1, *named]))
    subtotals = [row for row, others in candidates if _is_total(row, others, decimal)]
    # If the word is a level, then only a few of its rows will happen to sum those above them.
    if subtotals and len(subtotals) >= len(named) / 2:
        return subtotals[0]
    last = [(rows.at(at), rows[:at]) for at in range(1, len(rows))[-MOST_SUMMARIES:]]
    for row, others in [*last, (rows.at(0), rows[1:])]:
        if _is_total(row, others, decimal) or _is_mean(row, others, decimal):
            return row
    return None


def _called_total(cells: Column) -> list[int]:
    """The places of the cells that hold a word for a total."""
    # Looking for a fixed text is many times quicker than matching a pattern.
    text = cells.text.casefold()
    if "total" not in text and "sum" not in text:
        return []
    return np.flatnonzero(cells.mapped(_WORD_FOR_TOTAL.search, bool)).tolist()


def _is_mean(row: Row, others: Rows, decimal: str) -> bool:
    """Whether the row alone is called a mean, and half of its numbers are the others' means."""
    called = [
        at for at, cell in enumerate(row.cells) if cell.lower().strip(":.") in _WORDS_FOR_MEAN
    ]
    # The word may also be a level, between "poor" and "good".
    if not called or row.cells[called[0]] in others.column(called[0]):
        return False
    are_means = []
    for column, cell in enumerate(row.cells):
        if number := _amount_in(cell, decimal):
            terms = _amounts_in(others.column(column), decimal).tolist()
            is_mean = math.isclose(sum(terms), number * len(terms), rel_tol=ROUNDING_OF_MEAN)
            are_means.append(is_mean and len(set(terms)) > 1)
    return any(are_means) and sum(are_means) >= len(are_means) / 2


def _amount_in(cell: str, decimal: str) -> float | None:
    """The cell's number, with or without a unit."""
    if (number := parse_number(cell, decimal)) is not None:
        return number
    written = taken_apart(cell)
    if written is None or not any(written.unit):
        return None
    # Cells with units do not settle the file's decimal mark, so they may have a comma in any case.
    return written.value(decimal) or written.value(",")


def _amounts_in(cells: Column, decimal: str) -> Array:
    """The numbers of the cells that have one."""
    amounts = parse_numbers(cells, decimal)
    if np.isnan(amounts).any():
        amounts = cells.mapped(lambda cell: _amount_in(cell, decimal), float)
    return amounts[~np.isnan(amounts)]


def _is_total(row: Row, others: Rows, decimal: str) -> bool:
    """Whether two of three signs show: the word, a large sum, and sums in half of the numbers.

    The other numbers may be means, or rates, which do not add up.
    """
    is_called_total = _WORD_FOR_TOTAL.search(" ".join(row.cells)) is not None
    amounts = enumerate(_amount_in(cell, decimal) for cell in row.cells)
    numbers = {column: number for column, number in amounts if number}
    # A sum exceeds each of its terms, so a few rows rule out most columns before they are parsed.
    candidates = numbers
    for other in chain(others[-ROWS_TO_TRY:], others[:ROWS_TO_TRY]):
        candidates = {
            column: number
            for column, number in candidates.items()
            if abs(_amount_in(other.cells[column], decimal) or 0.0) < abs(number)
        }
        if not candidates or (not is_called_total and len(candidates) < len(numbers) / 2):
            return False
    ratios = [
        _ratio_to_largest_term(number, _amounts_in(others.column(column), decimal), is_called_total)
        for column, number in candidates.items()
    ]
    sums = [ratio for ratio in ratios if ratio is not None]
    if not sums:
        return False
    signs = [is_called_total, max(sums) > LARGE_SUM, len(sums) >= len(numbers) / 2]
    return sum(signs) >= 2


def _ratio_to_largest_term(total: float, terms: Array, is_called_total: bool) -> float | None:
    """How many times the largest of the terms `total` is, or None if it is not their sum."""
    largest = float(np.abs(terms).max(initial=0))
    if not 0 < largest < abs(total):
        return None
    ratio = abs(total) / largest
    tolerance = STALENESS if is_called_total and ratio > LARGE_SUM else ROUNDING
    return ratio if math.isclose(sum(terms.tolist()), total, rel_tol=tolerance) else None
