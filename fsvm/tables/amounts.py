"""Amounts that are written with text around them, such as "$1,954", "12 kg" and "19,5 %".

If every cell of a column is a number with the same text around it, the column is that number.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import ROW, BadPoint
from fsvm.points.cells import (
    PADDED,
    as_floats,
    holds_numbers,
    is_blank,
    is_number,
    number_in,
    spells_numbers,
)

# No more different values than this may be the levels of a category, such as "1", "2" and "3+".
FEW_LEVELS = 10
# With more different cells than this that are no numbers, or more units, a column holds codes.
MOST_ODD_CELLS = 3
MOST_UNITS = 5
# A long column may have more odd cells: one for each this many different ones.
CELLS_PER_ODD_CELL = 20

# After any other word, a number may be a name, as in "store 12".
_CURRENCIES = re.findall(
    r"\w+", "AUD BRL CAD CHF CNY DKK EUR GBP HKD INR JPY MXN NOK NZD PLN SEK SGD USD ZAR Rp Rs kr"
)

# Spreadsheets may write a true minus sign, a no-break space or a curly apostrophe.
_TO_ASCII = str.maketrans({"−": "-", "\xa0": " ", "\u202f": " ", "’": "'"})
# A price may have a dash in place of its cents, as in "1954,-".
_NO_CENTS = re.compile(r"(?<=\d[.,])[-–]+(?!\d)")

_AMOUNT = re.compile(
    r"""(?P<sign>[-+]?)
    (?P<before>[^\d\s.,+-][^\d,+-]*?)??
    (?P<inner_sign>(?<![^\W\d])[-+])?  # After a letter, as in "A-12", a hyphen is no sign.
    (?P<digits>\.?\d(?:[\d.,' ]*\d)?(?:[eE][-+]?\d+)?)
    (?P<after>\ ?[^\d\s@.,:_+-][^@]*)?  # A unit may have digits, as in m2 or /10.""",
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

    @property
    def is_plain_zero(self) -> bool:
        """Nothing is nothing in any unit, so a zero often goes without one."""
        return self.digits == "0" and not any(self.unit)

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


# This stands for the decimal mark of a column in which every cell is like "1.200". The point is
# taken at face value, which keeps the amounts in proportion for as long as every cell has one.
UNSETTLED = "?"


def taken_apart(text: str) -> Written | None:
    """The parts of an amount, or None if the text is not one number with some text around it.

    >>> taken_apart("-$1,954.50")
    Written(sign=-1, digits='1,954.50', unit=Unit(before='$', after=''))
    >>> taken_apart("--1") is None
    True
    """
    text = _NO_CENTS.sub("00", text.translate(_TO_ASCII).strip())
    # Accountants put a loss in brackets.
    is_loss = text.startswith("(") and text.endswith(")")
    match = _AMOUNT.fullmatch(text[1:-1] if is_loss else text)
    if match is None or (match["sign"] and match["inner_sign"]):
        return None
    is_negative = is_loss or "-" in (match["sign"], match["inner_sign"])
    unit = Unit((match["before"] or "").strip(), _singular((match["after"] or "").strip()))
    written = Written(-1 if is_negative else 1, match["digits"], unit)
    return written if any(written.value(mark) is not None for mark in _NUMBERS) else None


def _singular(unit: str) -> str:
    """A word such as "days" without its plural. A symbol such as "ms" stays as it is."""
    return unit.removesuffix("s") if len(unit) > len("hrs") else unit


def notation_of(cells: Collection[object]) -> Notation | None:
    """The notation of a column that was plainly meant to hold amounts, given its distinct cells.

    A few odd cells, or several units, do not change that. `read_amounts` will refuse them by name.

    >>> notation_of(["19,5 kg", "1.200 kg"])
    Notation(unit=Unit(before='', after='kg'), decimal=',')
    """
    amounts = []
    odd_count = 0
    most_odd = max(MOST_ODD_CELLS, len(cells) // CELLS_PER_ODD_CELL)
    for cell in cells:
        if written := taken_apart(str(cell)):
            amounts.append(written)
        else:
            odd_count += 1
        if odd_count > most_odd:
            return None
    units = Counter(each.unit for each in amounts if not each.is_plain_zero)
    is_uniform = len(units) == 1 and not odd_count
    if not is_uniform and not (len(amounts) > FEW_LEVELS and len(units) <= MOST_UNITS):
        return None
    unit, _ = units.most_common(1)[0]
    if _are_codes(amounts, unit, cells):
        return None
    return Notation(unit, _decimal_mark(amounts))


def _are_codes(amounts: list[Written], unit: Unit, cells: Collection[object]) -> bool:
    """Whether the numbers only name things, as in "C17", "12B", "007" or "555 010 999"."""
    has_fractions = any(re.search(r"[.,]\d", each.digits) for each in amounts)
    digits = [each.digits for each in amounts]
    # A number that varies in the text after the first one, as in "12/3" and "14/2", is no unit.
    if len({x.unit.after for x in amounts if re.search(r"\d", x.unit.after)}) > 1:
        return True
    if begins_a_name(unit.before):
        stands_apart = any(f"{unit.before} " in str(cell).translate(_TO_ASCII) for cell in cells)
        is_one_series = len({each.unit for each in amounts if not each.is_plain_zero}) == 1
        if len(unit.before) > 1 and has_fractions:
            return False
        return not (is_one_series and (stands_apart or has_fractions)) or are_padded_codes(digits)
    # Some systems of codes mix plain numbers with names, as in "250.1" and "V45".
    if sum(begins_a_name(each.unit.before) for each in amounts) > MOST_ODD_CELLS:
        return True
    endings = {each.unit.after for each in amounts} - {unit.after}
    if endings and not has_fractions and all(re.fullmatch("[A-Fa-f]?", x) for x in endings):
        return any(map(str.isalpha, endings))
    is_phone = len(set(map(len, digits))) == 1 and all(text.count(" ") > 1 for text in digits)
    return not any(unit) and (is_phone or are_padded_codes(digits))


def begins_a_name(before: str) -> bool:
    """Whether the text before a number is a word or "#", and no currency."""
    has_sign = any(unicodedata.category(letter) == "Sc" for letter in before)
    is_currency = has_sign or before.rstrip(".") in _CURRENCIES
    return bool(re.search(r"[^\W\d]|#", before)) and not is_currency


def are_padded_codes(texts: Collection[object]) -> bool:
    """Whether more of these distinct cells have a leading zero than a slip would explain."""
    padded = sum(isinstance(text, str) and bool(PADDED.fullmatch(text)) for text in texts)
    return padded > (1 if len(texts) > FEW_LEVELS else 0)


def _decimal_mark(amounts: list[Written]) -> str:
    """The mark under which more of the digits make numbers."""
    point, comma = (sum(each.value(mark) is not None for each in amounts) for mark in ".,")
    if point != comma:
        return "." if point > comma else ","
    # Every mark has three digits after it. If it was the decimal one, all cells would have it.
    has_point = {"." in each.digits for each in amounts if not each.is_plain_zero}
    has_units = any(any(each.unit) for each in amounts)
    if not has_units or True not in has_point:
        return "."
    if False in has_point:
        return ","
    return UNSETTLED if any(each.value(".") != each.value(",") for each in amounts) else "."


def read_amounts(cells: Array, notation: Notation, name: object) -> Array:
    """The column as floats, with NaN for each missing value, or an error that names a cell.

    A later column may do without the unit, but then in all of its cells.
    """
    if holds_numbers(cells) and notation.decimal != UNSETTLED:
        return as_floats(cells)
    if spells_numbers(cells):
        notation = notation._replace(unit=Unit())
    amounts = np.empty(len(cells))
    for row, cell in enumerate(cells.tolist()):
        amount = amount_in(cell, notation)
        if amount is None and notation.decimal == UNSETTLED:
            raise BadPoint(
                f"column {name!r} holds amounts such as '1.200', whose point may mark decimals or "
                f"thousands, but row {ROW} has {cell!r:.40}; write it likewise, or else train "
                "on plain numbers",
                row,
            )
        if amount is None:
            example = f"{notation.unit.before}12{notation.decimal}5 {notation.unit.after}".strip()
            raise BadPoint(
                f"column {name!r} holds amounts such as {example!r}, but row {ROW} has "
                f"{cell!r:.40}; write it likewise or leave it empty, or make the column a category",
                row,
            )
        amounts[row] = amount
    return amounts


def amount_in(cell: Any, notation: Notation) -> float | None:
    """The cell's number; NaN if it is missing; or else None."""
    if is_blank(cell):
        return np.nan
    if notation.decimal == UNSETTLED:
        amount = amount_in(cell, notation._replace(decimal="."))
        return amount if amount == 0 or "." in str(cell) else None
    if is_number(cell):
        return float(cell)
    written = taken_apart(str(cell))
    if written is None or not (written.unit == notation.unit or written.is_plain_zero):
        return None
    value = written.value(notation.decimal)
    return number_in(cell) if value is None else value
