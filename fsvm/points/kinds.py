"""What kind of value each column holds. `automatic` and the command both ask here."""

import re
from enum import Enum, auto

import numpy as np

from fsvm._base.arrays import Array
from fsvm.points.cells import as_floats, holds_numbers, is_number
from fsvm.points.conversions import as_grid
from fsvm.points.forms import Points
from fsvm.points.layouts import layout_of
from fsvm.points.missing import is_missing
from fsvm.points.table import Key, Table

# A category with more levels than this is too wide to get an indicator for each.
MOST_LEVELS = 100
# Varied strings count as sentences if they have this many words on average. Names have fewer.
FEWEST_WORDS = 3
# Chance would hardly give this many whole numbers that are all different and close together.
FEWEST_SERIALS = 30
# A column of text was probably meant to hold numbers if it has this many for each other level.
NUMBERS_PER_WORD = 10

DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}([ T]\d.*)?")


class Kind(Enum):
    """What a column holds."""

    AMOUNTS = auto()
    LEVELS = auto()
    MANY_LEVELS = auto()
    TEXT = auto()
    OTHER = auto()


def columns_of(points: Points) -> dict[Key, Array]:
    """The cells of each column."""
    return dict(points.columns if isinstance(points, Table) else enumerate(as_grid(points).T))


def kinds_of(points: Points) -> dict[Key, Kind]:
    """The kind of each column."""
    declared = layout_of(points).categorical
    return {key: kind_of(cells, key in declared) for key, cells in columns_of(points).items()}


def kind_of(cells: Array, is_declared_categorical: bool = False) -> Kind:
    """The kind of one column. Booleans are levels."""
    if cells.dtype != bool and not is_declared_categorical and holds_numbers(cells):
        return Kind.AMOUNTS
    present = [cell for cell in cells.tolist() if not is_missing(cell)]
    if not is_declared_categorical:
        holds_times = cells.dtype.kind in "Mm"
        if holds_times or not all(isinstance(x, str | bytes) or is_number(x) for x in present):
            return Kind.OTHER
        if _are_varied_strings(present):
            distinct = set(present)
            if all(map(DATE.fullmatch, distinct)):
                return Kind.OTHER
            if np.mean([len(text.split()) for text in distinct]) >= FEWEST_WORDS:
                return Kind.TEXT
    return Kind.MANY_LEVELS if len(set(present)) > MOST_LEVELS else Kind.LEVELS


def _are_varied_strings(cells: list[object]) -> bool:
    """Whether these are strings that seldom repeat, unlike the levels of a category."""
    distinct = set(cells)
    is_varied = len(distinct) > min(MOST_LEVELS, len(cells) / 2)
    return is_varied and all(isinstance(cell, str) for cell in distinct)


def numbers_the_rows(amounts: Array) -> bool:
    """Whether a column of amounts looks like serial numbers: whole, distinct and close together."""
    values = as_floats(amounts)
    if len(values) < FEWEST_SERIALS or len(np.unique(values)) < len(values):
        return False
    return bool(np.ptp(values) < 2 * len(values) and (values % 1 == 0).all())


def mixes_numbers_with_text(cells: Array) -> bool:
    """Whether nearly all of a column's levels are numbers, as when a file has "?" for missing."""
    levels = {str(cell) for cell in cells.tolist() if not is_missing(cell)}
    numbers = sum(level.lstrip("-").replace(".", "", 1).isdigit() for level in levels)
    words = len(levels) - numbers
    return words > 0 and numbers > NUMBERS_PER_WORD * words
