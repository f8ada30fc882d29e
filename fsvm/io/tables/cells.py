"""Numbers as spreadsheets write them, with a decimal point or a decimal comma.

Whichever of "." and "," is not the decimal mark may group the thousands, and so may a space or an
apostrophe. So "1,234" has two readings, and the rest of the file must settle which is meant.
"""

import re
from collections.abc import Iterable

from fsvm.points.missing import is_blank

# Among numbers these mark a missing value, but they are also ordinary names for a class or column.
_MARKS_THAT_ARE_WORDS = frozenset({"none", "nat"})

# Spreadsheets may write a true minus sign, a no-break space or a curly apostrophe.
_TO_ASCII = str.maketrans({"−": "-", "\xa0": " ", "\u202f": " ", "’": "'"})


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped_digits = rf"[1-9][0-9]{{0,2}}(?:[{thousands} '][0-9]{{3}})+"
    whole_part = rf"(?:{grouped_digits}|[0-9]+)"
    mantissa = rf"(?:{whole_part}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    exponent = r"(?:[eE][-+]?[0-9]+)"
    return re.compile(rf"[-+]?{mantissa}{exponent}?")


# Both of these are looked up by the decimal mark.
_THOUSANDS_MARKS = {".": ",", ",": "."}
_NUMBER_PATTERNS = {mark: _number_pattern(mark, other) for mark, other in _THOUSANDS_MARKS.items()}


def means_missing(cell: str) -> bool:
    """Whether the cell is empty, or holds a mark for a missing value that can mean nothing else."""
    return is_blank(cell) and cell.lower() not in _MARKS_THAT_ARE_WORDS


def parse_number(cell: str, decimal: str) -> float | None:
    """The cell's value under this decimal mark, or None if it is not a number."""
    text = cell if cell.isascii() else cell.translate(_TO_ASCII)
    if not _NUMBER_PATTERNS[decimal].fullmatch(text):
        return None
    ungrouped = text.replace(_THOUSANDS_MARKS[decimal], "").replace(" ", "").replace("'", "")
    return float(ungrouped.replace(",", "."))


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
