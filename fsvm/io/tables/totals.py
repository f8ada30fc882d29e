"""Finding a row of totals, which a spreadsheet adds to a table, and which is no point.

The word "total" proves nothing, since it may be a level, as in "total loss", and other languages
have other words. The proof is in the arithmetic: the row's numbers are the sums of other rows'.
"""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

from fsvm.io.tables.cells import parse_number
from fsvm.io.tables.rows import Row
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


def find_total(rows: Sequence[Row], decimal: str) -> Row | None:
    """A row that holds totals, subtotals or means, if there is one."""
    named = [place for place, row in enumerate(rows) if _is_called_total(row)]
    subtotals = [
        rows[place]
        for previous, place in pairwise([-1, *named])
        if _is_total(rows[place], rows[previous + 1 : place], decimal)
    ]
    # If the word is a level, then only a few of its rows will happen to sum those above them.
    if subtotals and len(subtotals) >= len(named) / 2:
        return subtotals[0]
    last = [(rows[at], rows[:at]) for at in range(1, len(rows))[-MOST_SUMMARIES:]]
    for row, others in [*last, (rows[0], rows[1:])]:
        if _is_total(row, others, decimal) or _is_mean(row, others, decimal):
            return row
    return None


def _is_mean(row: Row, others: Sequence[Row], decimal: str) -> bool:
    """Whether the row alone is called a mean, and half of its numbers are the others' means."""
    called = [
        at for at, cell in enumerate(row.cells) if cell.lower().strip(":.") in _WORDS_FOR_MEAN
    ]
    # The word may also be a level, between "poor" and "good".
    if not called or any(each.cells[called[0]] == row.cells[called[0]] for each in others):
        return False
    are_means = []
    for column, cell in enumerate(row.cells):
        if number := _amount_in(cell, decimal):
            amounts = (_amount_in(each.cells[column], decimal) for each in others)
            terms = [amount for amount in amounts if amount is not None]
            is_mean = math.isclose(sum(terms), number * len(terms), rel_tol=ROUNDING_OF_MEAN)
            are_means.append(is_mean and len(set(terms)) > 1)
    return any(are_means) and sum(are_means) >= len(are_means) / 2


def _is_called_total(row: Row) -> bool:
    return _WORD_FOR_TOTAL.search(" ".join(row.cells)) is not None


def _amount_in(cell: str, decimal: str) -> float | None:
    """The cell's number, with or without a unit."""
    written = taken_apart(cell)
    if written is None or not any(written.unit):
        return parse_number(cell, decimal)
    # Cells with units do not settle the file's decimal mark, so they may have a comma in any case.
    return written.value(decimal) or written.value(",")


def _is_total(row: Row, others: Sequence[Row], decimal: str) -> bool:
    """Whether two of three signs show: the word, a large sum, and sums in half of the numbers.

    The other numbers may be means, or rates, which do not add up.
    """
    numbers = [_amount_in(cell, decimal) for cell in row.cells]
    ratios = [
        _ratio_to_largest_term(number, others, column, decimal, _is_called_total(row))
        for column, number in enumerate(numbers)
        if number
    ]
    sums = [ratio for ratio in ratios if ratio is not None]
    if not sums:
        return False
    signs = [_is_called_total(row), max(sums) > LARGE_SUM, len(sums) >= len(ratios) / 2]
    return sum(signs) >= 2


def _ratio_to_largest_term(
    total: float, rows: Sequence[Row], column: int, decimal: str, is_called_total: bool
) -> float | None:
    """How many times the column's largest number `total` is, or None if it is not their sum."""
    terms = []
    for row in rows:
        term = _amount_in(row.cells[column], decimal) or 0.0
        if abs(term) >= abs(total):
            # An ordinary row soon meets a number as large as its own, so few cells are parsed.
            return None
        terms.append(term)
    if not any(terms):
        return None
    ratio = abs(total) / max(map(abs, terms))
    tolerance = STALENESS if is_called_total and ratio > LARGE_SUM else ROUNDING
    return ratio if math.isclose(sum(terms), total, rel_tol=tolerance) else None
