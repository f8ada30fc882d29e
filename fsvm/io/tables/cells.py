"""Numbers as spreadsheets write them, with a decimal point or a decimal comma.

Whichever of "." and "," is not the decimal mark may group the thousands, and so may a space or an
apostrophe. So "1,234" has two readings, and the rest of the file must settle which is meant.
"""

import math
from collections.abc import Iterable

from fsvm.points.cells import is_blank, number_in
from fsvm.tables.amounts import taken_apart

# Among numbers these mark a missing value, but they are also ordinary names for a class or column.
_MARKS_THAT_ARE_WORDS = frozenset({"none", "nat"})


def means_missing(cell: str) -> bool:
    """Whether the cell is empty, or holds a mark for a missing value that can mean nothing else."""
    return is_blank(cell) and cell.lower() not in _MARKS_THAT_ARE_WORDS


def parse_number(cell: str, decimal: str) -> float | None:
    """The cell's value under this decimal mark, or None if it is not a number."""
    # Most numbers have no thousands mark, and those are much quicker to read.
    if decimal == "." or "." not in cell:
        plain = number_in(cell.replace(decimal, "."))
        if plain is not None:
            return plain if math.isfinite(plain) else None
    written = taken_apart(cell)
    # A column with a unit stays text, so that a model can learn which unit to expect.
    if written is None or any(written.unit):
        return None
    return written.value(decimal)


def spells_number(cell: str) -> bool:
    """Whether the cell is a number under either decimal mark."""
    return parse_number(cell, ".") is not None or parse_number(cell, ",") is not None


def find_decimal_mark(cells: Iterable[str], delimiter: str) -> str:
    """The decimal mark of the first cell that is a number under only one of the two.

    If there is no such cell, it is the point. But where that would be a guess which changes a
    value, ValueError is raised.
    """
    first_ambiguous = None
    for cell in cells:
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
