"""The role that `automatic` gives each column of a table, and what it says of the odd ones."""

from typing import NamedTuple

import numpy as np
import toolz

from fsvm._base.arrays import Array
from fsvm._base.errors import warn
from fsvm.kernels.features.calendar import WithCalendar
from fsvm.kernels.features.ranks import rank_name
from fsvm.kernels.features.wild import tame_range
from fsvm.layers.imputed import flag_name
from fsvm.points.cells import as_floats
from fsvm.points.conversions import columns_of
from fsvm.points.forms import Points
from fsvm.points.table import Key
from fsvm.points.vectors import refuse_value
from fsvm.tables.kinds import MOST_LEVELS, Kind, kinds_of, numbers_the_rows, orders_of

# These kinds of column say nothing of a new row, and so are left out.
LEFT_OUT = {
    Kind.IDS: "differ in nearly every row, like ids, and are left out; drop them, or derive "
    "a category",
    Kind.EMPTY: "hold only gaps in the training rows, and are left out; drop them",
}


class Roles(NamedTuple):
    """The keys of the columns that the kernel reads in each way.

    Attributes:
        amounts: Numbers, which are filled and standardised.
        serials: Those of the amounts that seem to number the rows.
        wild: Those of the amounts that have wild cells.
        flags: The flags of the amounts that have missing values.
        categories: Levels that get an indicator each.
        wide_categories: Levels that are too many for that.
        orders: The levels of each ordered category, from lowest to highest.
        calendars: The feature for each column of times.
        texts: Sentences.
        vectors: Lists of numbers.
    """

    amounts: list[Key]
    serials: list[Key]
    wild: list[Key]
    flags: list[Key]
    categories: list[Key]
    wide_categories: list[Key]
    orders: dict[Key, list[str]]
    calendars: list[WithCalendar]
    texts: list[Key]
    vectors: list[Key]


def roles_of(points: Points, *, clips: bool) -> Roles:
    """The role of each column, with one warning for each that is left out or may surprise.

    `clips` says whether wild cells are to be clipped.
    """
    kinds = kinds_of(points)
    cells = columns_of(points)
    # The features name the columns that they add. Where the caller's table has one of those names
    # already, we do without that column.
    taken = set(kinds)

    def claim(*names: str) -> bool:
        are_free = taken.isdisjoint(names)
        taken.update(names)
        return are_free

    def keys_of(*wanted: Kind) -> list[Key]:
        return [key for key, kind in kinds.items() if kind in wanted]

    _check_kinds(kinds)
    calendars = [WithCalendar(key).fitted(points) for key in keys_of(Kind.TIMES)]
    for calendar in calendars:
        if not claim(*calendar.field_names):
            raise ValueError(
                f"column {calendar.key!r} becomes {calendar.field_names}; rename the columns "
                "that have those names already"
            )
    values = {key: _finite_or_missing(key, cells[key]) for key in keys_of(Kind.AMOUNTS)}
    orders = {key: list(map(str, orders_of(points)[key])) for key in keys_of(Kind.ORDERED_LEVELS)}
    narrow = [key for key, levels in orders.items() if len(levels) <= MOST_LEVELS]
    has_gaps = [key for key, column in values.items() if np.isnan(column).any()]
    return Roles(
        amounts=list(values),
        serials=_serials(values, usable_columns=len(kinds) - len(keys_of(*LEFT_OUT))),
        wild=_with_wild_cells(values) if clips else [],
        flags=[flag_name(key) for key in has_gaps if claim(flag_name(key))],
        categories=[key for key in kinds if kinds[key] is Kind.LEVELS or key in narrow],
        wide_categories=keys_of(Kind.MANY_LEVELS) + [key for key in orders if key not in narrow],
        orders={key: levels for key, levels in orders.items() if claim(rank_name(key))},
        calendars=calendars,
        texts=keys_of(Kind.TEXT),
        vectors=keys_of(Kind.VECTORS),
    )


def _check_kinds(kinds: dict[Key, Kind]) -> None:
    """Refuse the columns that cannot be read, and name those that are left out."""
    keys_by_kind = toolz.groupby(kinds.get, kinds)
    if Kind.OTHER in keys_by_kind:
        raise ValueError(
            f"automatic needs a table of numbers or text, but columns {keys_by_kind[Kind.OTHER]} "
            "hold objects that are no numbers, levels, text, times or full vectors of one length; "
            "drop them, or derive columns of those kinds from them"
        )
    messages = [
        f"columns {keys} {LEFT_OUT[kind]}"
        for kind, keys in keys_by_kind.items()
        if kind in LEFT_OUT
    ]
    if keys_by_kind.keys() <= LEFT_OUT.keys():
        reasons = "; and ".join(messages) or "it has no columns"
        raise ValueError(f"automatic needs a table of numbers or text, but {reasons}")
    for message in messages:
        warn(message)


def _finite_or_missing(key: Key, cells: Array) -> Array:
    values = as_floats(cells)
    if np.isinf(values).any():
        refuse_value(np.inf, int(np.isinf(values).argmax()), key)
    return values


def _serials(amounts: dict[Key, Array], usable_columns: int) -> list[Key]:
    serials = [key for key, values in amounts.items() if numbers_the_rows(values)]
    if len(serials) == usable_columns:
        # There is nothing else to learn from, so they count as ordinary amounts.
        return []
    if serials:
        warn(
            f"columns {serials} seem to number the rows, so count for little; drop them, "
            "unless the order matters"
        )
    return serials


def _with_wild_cells(amounts: dict[Key, Array]) -> list[Key]:
    wild = [key for key, values in amounts.items() if np.isfinite(tame_range(values)).any()]
    if wild:
        warn(
            f"columns {wild} have a few values far beyond the rest, which are clipped; mend them "
            "if they are errors, or take logarithms if they are not"
        )
    return wild
