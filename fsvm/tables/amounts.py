"""Amounts that are written with text around them, such as "$1,954", "12 kg" and "19,5 %".

If every cell of a column is a number with the same text around it, the column is that number.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm.points.cells import is_number, number_in
from fsvm.points.missing import is_blank

# Spreadsheets may write a true minus sign, a no-break space or a curly apostrophe.
_TO_ASCII = str.maketrans({"−": "-", "\xa0": " ", "\u202f": " ", "’": "'"})

_AMOUNT = re.compile(
    r"""(?P<sign>[-+]?)
    (?P<before>[^\d\s.,+-][^\d,+-]*?)??
    (?P<inner_sign>(?<![^\W\d])[-+])?  # After a letter, as in "A-12", a hyphen is no sign.
    (?P<digits>\.?\d(?:[\d.,' ]*\d)?(?:[eE][-+]?\d+)?)
    (?P<after>\ ?[^\d\s@.,:_+-][^\d@]*[23]?)?  # The last digit is for units such as m2.""",
    re.VERBOSE,
)


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    # In India, all the groups but the last have two digits.
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} ']\d{{2,3}})*[{thousands} ']\d{{3}}"
    return re.compile(rf"(?:{grouped}|\d*)(?:[{decimal}]\d+)?(?:[eE][-+]?\d+)?")


# Whichever of "." and "," is not the decimal mark may group the thousands.
_NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


class Unit(NamedTuple):
    """The text before and after a number."""

    before: str = ""
    after: str = ""


class Written(NamedTuple):
    """One amount, taken apart. What its digits mean depends on the column's decimal mark."""

    sign: int
    digits: str
    unit: Unit

    def value(self, decimal: str) -> float | None:
        """The number, or None if the digits make none under this decimal mark."""
        if not _NUMBERS[decimal].fullmatch(self.digits):
            return None
        whole, _, fraction = self.digits.partition(decimal)
        ungrouped = re.sub("[.,' ]", "", whole)
        return self.sign * float(f"{ungrouped}.{fraction}" if fraction else ungrouped)


class Notation(NamedTuple):
    """How a column writes its amounts."""

    unit: Unit
    decimal: str


def taken_apart(text: str) -> Written | None:
    """The parts of an amount, or None if the text is not one number with some text around it.

    >>> taken_apart("-$1,954.50")
    Written(sign=-1, digits='1,954.50', unit=Unit(before='$', after=''))
    """
    text = text.translate(_TO_ASCII).strip()
    # Accountants put a loss in brackets.
    is_loss = text.startswith("(") and text.endswith(")")
    match = _AMOUNT.fullmatch(text[1:-1] if is_loss else text)
    if match is None:
        return None
    is_negative = is_loss or "-" in (match["sign"], match["inner_sign"])
    unit = Unit((match["before"] or "").strip(), _singular((match["after"] or "").strip()))
    written = Written(-1 if is_negative else 1, match["digits"], unit)
    return written if any(written.value(mark) is not None for mark in _NUMBERS) else None


def _singular(unit: str) -> str:
    """A word such as "days" without its plural. A symbol such as "ms" stays as it is."""
    return unit.removesuffix("s") if len(unit) > len("hrs") else unit


def notation_of(texts: Iterable[str]) -> Notation | None:
    """The notation that all these texts share, if they do.

    Where both decimal marks fit, as in "1,954", it is the point, as everywhere else in Python.

    >>> notation_of(["19,5 kg", "1.200 kg"])
    Notation(unit=Unit(before='', after='kg'), decimal=',')
    """
    amounts = []
    for text in texts:
        written = taken_apart(text)
        if written is None:
            return None
        amounts.append(written)
    # Nothing is nothing in any unit, so a zero often goes without one.
    units = {each.unit for each in amounts if each.digits != "0" or any(each.unit)}
    marks = [mark for mark in _NUMBERS if all(each.value(mark) is not None for each in amounts)]
    return Notation(units.pop(), marks[0]) if len(units) == 1 and marks else None


def amount_in(cell: object, notation: Notation) -> float | None:
    """The cell's number, with or without the unit; NaN if it is missing; or else None."""
    if is_blank(cell):
        return np.nan
    if not isinstance(cell, str):
        return float(cell) if is_number(cell) else None  # type: ignore[arg-type]
    written = taken_apart(cell)
    if written is None or written.unit not in (notation.unit, Unit()):
        return None
    value = written.value(notation.decimal)
    return number_in(cell) if value is None else value


def read_amounts(cells: Array, notation: Notation, name: object) -> Array:
    """The column as floats, with NaN for each missing value, or an error that names a cell."""
    amounts = [amount_in(cell, notation) for cell in cells.tolist()]
    if None in amounts:
        example = f"{notation.unit.before}1234{notation.decimal}5 {notation.unit.after}".strip()
        raise ValueError(
            f"column {name!r} holds amounts such as {example!r}, but one cell is "
            f"{cells[amounts.index(None)]!r:.40}; write it likewise, or leave it empty"
        )
    return np.array(amounts, float)
