"""What kind of value each column holds. `automatic` and the command both ask here.

The kind depends on the cells, and not on what holds them. So a column means the same in a data
frame, in a list of dicts, and as the text of a CSV file.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import suppress
from enum import Enum, auto
from itertools import filterfalse, islice

import numpy as np

from fsvm._base.arrays import Array, object_array
from fsvm.kernels.features.times import day_comes_first, is_time, read_days
from fsvm.kernels.features.words import length_in_words
from fsvm.points.cells import (
    as_floats,
    holds_numbers,
    is_blank,
    is_boolean,
    is_interval,
    is_number,
    is_period,
    spells_numbers,
)
from fsvm.points.conversions import columns_of
from fsvm.points.forms import Points, declared_categories, is_row
from fsvm.points.table import Key, Table
from fsvm.tables.amounts import (
    FEW_LEVELS,
    Notation,
    amount_in,
    are_padded_codes,
    begins_a_name,
    notation_of,
    read_amounts,
)

# A category with more levels than this is too wide to get an indicator for each.
MOST_LEVELS = 100
# Varied strings count as sentences if they have this many words on average. Names have fewer.
FEWEST_WORDS = 3
# Long strings that each fill more rows than this, on average, are the labels of a category.
MOST_ROWS_PER_TEXT = 10
# Fewer values than this might all be rare by chance, in a category of a short table.
FEWEST_IDS = 20
# In a column of ids, this share of the rows have a value that occurs only once or twice.
RARE_IDS = 0.7
# Numbers and names together, such as the chromosomes 1 to 22, X and Y, may be this many levels.
MOST_MIXED_LEVELS = 30
# Chance would hardly give this many whole numbers that are all different and close together.
FEWEST_SERIALS = 30
# Serial numbers stay so where a few rows come twice.
DISTINCT_SERIALS = 0.95
# A card's number has 16 digits. Those that begin with 1 are far more often times in microseconds.
LOWEST_CARD = 2e15
HIGHEST_CARD = 1e16
# A column was meant to hold one kind of value if that kind has this many cells for each other one.
MAJORITY = 10

# This is a date with a time of day in any form, even one that cannot be read.
_LIKE_A_DATE = re.compile(r"\d{1,4}([-/])\d\d?\1\d{1,4}[ T]\d+:.*")
# The groups of digits in the number of a phone or a card are no words.
_LIKE_A_PHONE_NUMBER = re.compile(r"[-+()\d ]{9,20}")


class Kind(Enum):
    """What a column holds."""

    AMOUNTS = auto()
    # These are amounts in a notation, such as "$1,954", which `with_amounts_read` reads.
    WRITTEN_AMOUNTS = auto()
    LEVELS = auto()
    ORDERED_LEVELS = auto()
    MANY_LEVELS = auto()
    TEXT = auto()
    # These are dates, times of day or durations.
    TIMES = auto()
    # These are lists of numbers, all of one length.
    VECTORS = auto()
    # These are strings that differ in nearly every row, and so say nothing of any other row.
    IDS = auto()
    EMPTY = auto()
    OTHER = auto()


def orders_of(points: Points) -> dict[Key, tuple[object, ...]]:
    """For each category that was declared to have an order, its levels from lowest to highest."""
    categories = points.categories if isinstance(points, Table) else ()
    return {name: levels for name, levels, is_ordered in categories if is_ordered}


def kinds_of(points: Points) -> dict[Key, Kind]:
    """The kind of each column."""
    declared = declared_categories(points)
    kinds = {key: kind_of(cells, key in declared) for key, cells in columns_of(points).items()}
    for key, order in orders_of(points).items():
        if kinds[key] is not Kind.EMPTY and len(order) > 1:
            kinds[key] = Kind.ORDERED_LEVELS
    return kinds


def kind_of(cells: Array, is_declared_categorical: bool = False) -> Kind:
    """The kind of one column."""
    if cells.dtype.kind in "iuf" and not is_declared_categorical:
        return Kind.EMPTY if np.isnan(cells).all() else _kind_of_numbers(cells)
    present = present_cells(cells)
    if not len(present):
        return Kind.EMPTY
    if is_declared_categorical:
        return _kind_of_labels(present)
    if all(map(is_boolean, present)):
        return Kind.LEVELS
    if holds_numbers(present):
        return _kind_of_numbers(present)
    if len(present) == len(cells) and _are_vectors(present):
        return Kind.VECTORS
    if any(is_row(cell) or not isinstance(cell, Hashable) for cell in present):
        return Kind.OTHER
    distinct = object_array(dict.fromkeys(present))
    if spells_numbers(distinct):
        return _kind_of_labels(present) if are_padded_codes(distinct) else _kind_of_numbers(present)
    if _are_times(distinct, present):
        return Kind.TIMES
    if not all(isinstance(x, str | bytes) or is_number(x) or is_interval(x) for x in distinct):
        return Kind.OTHER
    notation = notation_of(distinct)
    if notation is None or _are_labels(distinct, present, notation):
        return _kind_of_labels(present)
    return Kind.WRITTEN_AMOUNTS


def _are_labels(distinct: Array, present: Array, notation: Notation) -> bool:
    """Whether cells that could be read as amounts are rather names, as "4G" and "store 12" are."""
    amounts = {cell: amount_in(cell, notation) for cell in distinct}
    if len(distinct) <= MOST_MIXED_LEVELS and len(present) > 2 * len(distinct):
        # A single odd cell is a slip, which must not turn amounts into levels.
        odd_count = sum(amounts[cell] is None for cell in present)
        if len(distinct) <= FEW_LEVELS or odd_count > 1:
            return True
    if not begins_a_name(notation.unit.before):
        return False
    values = np.array([amount for amount in amounts.values() if amount is not None])
    if len(notation.unit.before) > 1 and (values % 1).any():
        return False
    # After a word, numbers that recur are levels, and those that count the rows are ids.
    return not look_like_ids(present) or numbers_the_rows(values)


def _kind_of_numbers(cells: Array) -> Kind:
    """Numbers are amounts, unless they are those of payment cards, which no model should keep."""
    values = as_floats(cells)
    values = values[~np.isnan(values)]
    are_as_long_as_cards = ((values >= LOWEST_CARD) & (values <= HIGHEST_CARD)).all()
    are_cards = are_as_long_as_cards and not (values % 1).any()
    return Kind.IDS if are_cards and look_like_ids(cells) else Kind.AMOUNTS


def _are_times(distinct: Array, present: Array) -> bool:
    """Whether the cells were meant as times. `with_calendar` will refuse any that is not one."""

    def is_like_a_time(cell: object) -> bool:
        if isinstance(cell, str) and _LIKE_A_DATE.fullmatch(cell):
            return True
        # A year by itself is a time to a calendar, but among other numbers it is an amount.
        return not str(cell).strip().isdigit() and is_time(cell)

    if all(map(is_period, distinct)):
        return True
    if not _nearly_all(is_like_a_time, distinct):
        return False
    if _are_varied(present):
        return True
    # A few dates that repeat can serve as levels, even if they cannot be read.
    try:
        read_days(distinct, day_comes_first(distinct))
    except ValueError:
        return False
    return True


def present_cells(cells: Array) -> Array:
    """The cells that are not missing, as objects."""
    if cells.dtype.kind in "Mm":
        return object_array(cells[~np.isnat(cells)])
    return object_array(cell for cell in cells.tolist() if not is_blank(cell))


def _kind_of_labels(present: Array) -> Kind:
    """Whether strings are sentences, ids, or the levels of a category."""
    distinct = set(present)
    if _are_varied(present):
        lengths = [length_in_words(cell) if _may_be_sentence(cell) else 1 for cell in distinct]
        if np.mean(lengths) >= FEWEST_WORDS:
            return Kind.TEXT
    if look_like_ids(present):
        return Kind.IDS
    return Kind.MANY_LEVELS if len(distinct) > MOST_LEVELS else Kind.LEVELS


def _may_be_sentence(cell: object) -> bool:
    return isinstance(cell, str) and not _LIKE_A_PHONE_NUMBER.fullmatch(cell)


def look_like_ids(cells: Array) -> bool:
    """Whether the values are nearly all rare, as ids are even where rows come twice."""
    counts = sorted(Counter(present_cells(cells)).values())
    if counts and counts[-1] > 2:
        # The commonest value may stand for no id, as "none given" does.
        counts.pop()
    rare_rows = sum(count for count in counts if count <= 2)
    return len(counts) >= FEWEST_IDS and rare_rows >= RARE_IDS * sum(counts)


def _are_varied(present: Array) -> bool:
    """Whether the values seldom repeat, unlike the levels of a category."""
    count = len(set(present))
    if count <= FEW_LEVELS:
        return count > len(present) / 2
    return count > MOST_LEVELS or count * MOST_ROWS_PER_TEXT >= len(present)


def _are_vectors(present: Array) -> bool:
    if not all(map(is_row, present)):
        return False
    lengths = set(map(len, present))
    is_finite = (is_number(item) and np.isfinite(float(item)) for row in present for item in row)
    return len(lengths) == 1 and lengths != {0} and all(is_finite)


def _nearly_all(test: Callable[[object], bool], cells: Array) -> bool:
    """Whether so few cells fail the test that those are odd ones. It stops at one too many."""
    most_odd = len(cells) // (MAJORITY + 1)
    failures = filterfalse(test, cells)
    return len(list(islice(failures, most_odd + 1))) <= most_odd


def sizes_in(cells: Array, kind: Kind) -> Array:
    """Amounts as numbers and times as days, for a picture. A column that has none gives NaNs."""
    with suppress(ValueError):
        if kind is Kind.AMOUNTS:
            return as_floats(cells)
        if kind is Kind.TIMES:
            return read_days(cells, day_comes_first(cells)).instants
        if kind is Kind.WRITTEN_AMOUNTS and (notation := notation_of(set(present_cells(cells)))):
            return read_amounts(cells, notation, name=None)
    return np.full(len(cells), np.nan)


def numbers_the_rows(amounts: Array) -> bool:
    """Whether a column of amounts looks like serial numbers: whole, distinct and close together."""
    values = as_floats(amounts)
    if len(values) < FEWEST_SERIALS or len(np.unique(values)) < DISTINCT_SERIALS * len(values):
        return False
    return bool(np.ptp(values) < 2 * len(values) and (values % 1 == 0).all())
