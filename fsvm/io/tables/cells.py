"""Numbers as spreadsheets write them, with a decimal point or a decimal comma.

Whichever of "." and "," is not the decimal mark may group the thousands, and so may a space or an
apostrophe. So "1,234" has two readings, and the rest of the file must settle which is meant.
"""

import math
import re
from collections.abc import Iterable
from functools import partial

import numpy as np
import toolz

from fsvm._base.arrays import Array
from fsvm.io.decimals import read_decimals
from fsvm.io.tables.columns import Column
from fsvm.points.cells import PADDED, is_blank
from fsvm.tables.amounts import taken_apart

# No number without a unit has any other character than these, or a hyphen after a digit.
_SIGN_OF_TEXT = re.compile(r"[^\d\s.,'’()eE+−–-]|\d-")
# Among numbers these mark a missing value, but they are also ordinary names for a class or column.
_MARKS_THAT_ARE_WORDS = frozenset({"none", "nat"})


def means_missing(cell: str) -> bool:
    """Whether the cell is empty, or holds a mark for a missing value that can mean nothing else."""
    return is_blank(cell) and cell.lower() not in _MARKS_THAT_ARE_WORDS


def parse_number(cell: str, decimal: str) -> float | None:
    """The cell's value under this decimal mark, or None if it is not a number."""
    if _SIGN_OF_TEXT.search(cell):
        return None
    # Most numbers have no thousands mark, and those are much quicker to read.
    if cell.isascii() and (decimal == "." or "." not in cell):
        try:
            plain = float(cell.replace(decimal, "."))
        except ValueError:
            pass
        else:
            return plain if math.isfinite(plain) else None
    written = taken_apart(cell)
    # A column with a unit stays text, so that a model can learn which unit to expect.
    if written is None or any(written.unit):
        return None
    return written.value(decimal)


def parse_numbers(cells: Column, decimal: str) -> Array:
    """`parse_number` of each cell, with NaN for None. numpy converts plain numbers all at once."""
    numbers = read_decimals(cells.tokens, decimal)
    are_left = ~np.isfinite(numbers)
    numbers[are_left] = cells.chosen(are_left).mapped(partial(parse_number, decimal=decimal), float)
    return numbers


def has_padded_digits(cells: Column) -> bool:
    """Whether some cell is like "007". Nobody writes an amount so, and it must be a code."""
    content = cells.tokens.bytes
    # Most columns have no 0 at all between a space or a separator and a digit.
    may_be_space = (content[:-2] <= ord(" ")) | (content[:-2] > 127)
    may_have = (may_be_space & (content[1:-1] == ord("0")) & (content[2:] >= ord("0"))).any()
    return bool(may_have) and any(map(PADDED.fullmatch, cells))


def spells_number(cell: str) -> bool:
    """Whether the cell is a number under either decimal mark."""
    return parse_number(cell, ".") is not None or parse_number(cell, ",") is not None


def _has_mark(cells: Column) -> bool:
    return any("." in piece or "," in piece for piece in cells.pieces)


def find_decimal_mark(columns: Iterable[Column], delimiter: str) -> str:
    """The decimal mark of the first cell, row by row, that is a number under only one of the two.

    If there is no such cell, it is the point. But where that would be a guess which changes a
    value, ValueError is raised.
    """
    first_ambiguous = None
    with_marks = [iter(each) for each in columns if _has_mark(each)]
    for cell in toolz.unique(toolz.interleave(with_marks)):
        if "." not in cell and "," not in cell:
            continue
        with_point = parse_number(cell, ".")
        with_comma = parse_number(cell, ",")
        if with_point == with_comma:
            continue
        if with_comma is None:
            return "."
        if with_point is None:
            return ","
        # "1.234" is taken at face value, except between semicolons, which are the usual delimiter
        # in countries that write a decimal comma.
        if first_ambiguous is None and ("," in cell or delimiter == ";"):
            first_ambiguous = cell
    if first_ambiguous is not None:
        raise ValueError(
            f"{first_ambiguous!r} may have a decimal mark or a thousands mark; give decimal"
        )
    return "."
