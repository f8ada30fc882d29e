"""What kind of value each column holds. `automatic` and the command both ask here.

The kind depends on the cells, and not on what holds them. So a column means the same in a data
frame, in a list of dicts, and as the text of a CSV file.
"""

import re
from collections.abc import Sized
from enum import Enum, auto

import numpy as np

from fsvm._base.arrays import Array, object_array
from fsvm.kernels.features.times import holds_times
from fsvm.kernels.features.words import length_in_words
from fsvm.points.cells import (
    as_floats,
    has_leading_zeros,
    is_boolean,
    is_interval,
    is_number,
    number_in,
    spells_numbers,
)
from fsvm.points.conversions import as_grid, is_row
from fsvm.points.forms import Points
from fsvm.points.missing import is_blank
from fsvm.points.table import Key, Table

# A category with more levels than this is too wide to get an indicator for each.
MOST_LEVELS = 100
# Varied strings count as sentences if they have this many words on average. Names have fewer.
FEWEST_WORDS = 3
# Long strings that each fill more rows than this, on average, are the labels of a category.
MOST_ROWS_PER_TEXT = 10
# No more different strings than this make a category, whatever they look like, if they repeat.
FEW_LEVELS = 10
# Among fewer rows, a category's values might all differ by chance.
FEWEST_IDS = 20
# Ids have at least this many different values for each row. Few later rows could match one.
DISTINCT_IDS = 0.8
# Chance would hardly give this many whole numbers that are all different and close together.
FEWEST_SERIALS = 30
# A column was meant to hold one kind of value if that kind has this many cells for each other one.
MAJORITY = 10

_LIKE_A_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}([ T]\d.*)?")
# This is a number with a currency before it, a unit after it, or commas or spaces within it.
_NUMBER_WITH_UNIT = re.compile(
    r"[-+(]?([A-Z]{0,2}[^\w\s#]|[A-Z]{3} )? ?[-+]?\d[\d.,' \xa0]*( ?[^\d\s]{1,8}\d?)?"
)


class Kind(Enum):
    """What a column holds."""

    AMOUNTS = auto()
    LEVELS = auto()
    ORDERED_LEVELS = auto()
    MANY_LEVELS = auto()
    TEXT = auto()
    # These are dates, times of day or durations.
    TIMES = auto()
    # These are lists of numbers, all of one length.
    VECTORS = auto()
    # These are strings that differ in every row, and so say nothing of any other row.
    IDS = auto()
    # These look like dates, but are faulty or could be read in two ways.
    UNCLEAR_DATES = auto()
    EMPTY = auto()
    OTHER = auto()


def columns_of(points: Points) -> dict[Key, Array]:
    """The cells of each column."""
    return dict(points.columns if isinstance(points, Table) else enumerate(as_grid(points).T))


def orders_of(points: Points) -> dict[Key, tuple[object, ...]]:
    """For each category that was declared to have an order, its levels from lowest to highest."""
    categories = points.categories if isinstance(points, Table) else ()
    return {name: levels for name, levels, is_ordered in categories if is_ordered}


def kinds_of(points: Points) -> dict[Key, Kind]:
    """The kind of each column."""
    declared = points.categorical if isinstance(points, Table) else ()
    kinds = {key: kind_of(cells, key in declared) for key, cells in columns_of(points).items()}
    for key, order in orders_of(points).items():
        if kinds[key] is not Kind.EMPTY and len(order) > 1:
            kinds[key] = Kind.ORDERED_LEVELS
    return kinds


def kind_of(cells: Array, is_declared_categorical: bool = False) -> Kind:
    """The kind of one column."""
    if cells.dtype.kind in "iuf" and not is_declared_categorical:
        return Kind.EMPTY if np.isnan(cells).all() else Kind.AMOUNTS
    present = present_cells(cells)
    if not len(present):
        return Kind.EMPTY
    if is_declared_categorical:
        return _kind_of_labels(present)
    if all(map(is_boolean, present)):
        return Kind.LEVELS
    if spells_numbers(present) and not has_leading_zeros(present):
        return Kind.AMOUNTS
    if holds_times(cells):
        return Kind.TIMES
    if all(map(is_row, present)):
        return Kind.VECTORS if len(present) == len(cells) and _are_vectors(present) else Kind.OTHER
    if not all(
        isinstance(cell, str | bytes) or is_number(cell) or is_interval(cell) for cell in present
    ):
        return Kind.OTHER
    if _are_varied(present) and _nearly_all_match(_LIKE_A_DATE, present):
        return Kind.UNCLEAR_DATES
    return _kind_of_labels(present)


def present_cells(cells: Array) -> Array:
    """The cells that are not missing, as objects."""
    if cells.dtype.kind in "Mm":
        return object_array(cells[~np.isnat(cells)])
    return object_array(cell for cell in cells.tolist() if not is_blank(cell))


def _kind_of_labels(present: Array) -> Kind:
    """Whether strings are sentences, ids, or the levels of a category."""
    distinct = set(present)
    if _are_varied(present):
        lengths = [length_in_words(cell) if isinstance(cell, str) else 1 for cell in distinct]
        if np.mean(lengths) >= FEWEST_WORDS:
            return Kind.TEXT
    if look_like_ids(present):
        return Kind.IDS
    return Kind.MANY_LEVELS if len(distinct) > MOST_LEVELS else Kind.LEVELS


def look_like_ids(cells: Array) -> bool:
    """Whether the values are nearly all different, as ids are even where a few rows repeat."""
    present = present_cells(cells)
    return len(present) >= FEWEST_IDS and len(set(present)) >= DISTINCT_IDS * len(present)


def _are_varied(present: Array) -> bool:
    """Whether the values seldom repeat, unlike the levels of a category."""
    count = len(set(present))
    if count <= FEW_LEVELS:
        return count > len(present) / 2
    return count > MOST_LEVELS or count * MOST_ROWS_PER_TEXT >= len(present)


def _are_vectors(rows: Array) -> bool:
    lengths = {len(row) for row in rows if isinstance(row, Sized)}
    is_finite = (is_number(item) and np.isfinite(float(item)) for row in rows for item in row)
    return len(lengths) == 1 and lengths != {0} and all(is_finite)


def _nearly_all_match(pattern: re.Pattern[str], present: Array) -> bool:
    matches = sum(bool(pattern.fullmatch(str(cell).strip())) for cell in present)
    return matches > MAJORITY * (len(present) - matches)


def numbers_the_rows(amounts: Array) -> bool:
    """Whether a column of amounts looks like serial numbers: whole, distinct and close together."""
    values = as_floats(amounts)
    if len(values) < FEWEST_SERIALS or len(np.unique(values)) < len(values):
        return False
    return bool(np.ptp(values) < 2 * len(values) and (values % 1 == 0).all())


def obstacle_to_numbers(cells: Array) -> object | None:
    """If a column of strings was plainly meant to hold amounts, a cell that is no plain number.

    It may have a unit, as in "$1954", or be a word among the numbers, such as "unknown".
    """
    levels = object_array(dict.fromkeys(present_cells(cells)))
    if len(levels) <= FEW_LEVELS or not _nearly_all_match(_NUMBER_WITH_UNIT, levels):
        return None
    return next((x for x in levels if isinstance(x, str) and number_in(x) is None), None)
