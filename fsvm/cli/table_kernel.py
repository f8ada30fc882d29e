"""The kernel for a table: the one that -t names on its amounts, plus a term for each other kind.

Nothing here is tuned. That is what --auto is for.
"""

import fsvm
from fsvm.kernels.features.calendar import PERIODS, WithCalendar
from fsvm.kernels.kernel import Kernel
from fsvm.points.conversions import columns_of
from fsvm.points.forms import Points
from fsvm.points.table import Key
from fsvm.tables.kinds import Kind, numbers_the_rows

AMOUNTS = (Kind.AMOUNTS, Kind.WRITTEN_AMOUNTS)
CATEGORIES = (Kind.LEVELS, Kind.MANY_LEVELS)
# A date becomes a few numbers of about unit size: the elapsed time, and a point on each cycle.
CALENDAR_SIGMA = 1.5


def keys_of(kinds: dict[Key, Kind], *wanted: Kind) -> list[Key]:
    return [key for key, kind in kinds.items() if kind in wanted]


def kernel_for_columns(on_amounts: Kernel, kinds: dict[Key, Kind]) -> Kernel:
    """A kernel that reads each column by its kind. It leaves out ids, so no model stores them."""
    amounts = keys_of(kinds, *AMOUNTS)
    if len(amounts) == len(kinds):
        return on_amounts
    if unread := keys_of(kinds, Kind.OTHER):
        raise ValueError(f"columns {unread} are of no known kind; use --categories, or --ignore")
    terms = [on_amounts.on(fsvm.columns(amounts))] if amounts else []
    if categories := keys_of(kinds, *CATEGORIES):
        terms.append(fsvm.overlap.on(fsvm.columns(categories)))
    for key in keys_of(kinds, Kind.TIMES):
        calendar = WithCalendar(key, cycles=tuple(PERIODS))
        on_fields = fsvm.radial_bias(CALENDAR_SIGMA).on(fsvm.columns(calendar.field_names))
        terms.append(on_fields.on(calendar))
    on_words = fsvm.normalized(fsvm.dot.on(fsvm.ngrams(1, 1)))
    terms += [on_words.on(fsvm.columns(key)) for key in keys_of(kinds, Kind.TEXT)]
    if not terms:
        raise ValueError(
            "every column but the label is empty or an id, so there is nothing to learn"
        )
    return sum(terms[1:], terms[0])


def notes_on_kinds(kinds: dict[Key, Kind], points: Points, idle: list[Key]) -> tuple[str, ...]:
    """What that kernel makes of the columns that are not plain amounts. `idle` are texts."""
    amounts = keys_of(kinds, Kind.AMOUNTS)
    cells = columns_of(points) if amounts else {}
    serials = [key for key in amounts if numbers_the_rows(cells[key])]
    keys_by_note = {
        "were taken as amounts, without their units": keys_of(kinds, Kind.WRITTEN_AMOUNTS),
        "were taken as categories": keys_of(kinds, *CATEGORIES),
        "were taken as dates or times": keys_of(kinds, Kind.TIMES),
        "were taken as text, which the model stores; --ignore leaves one out": [
            key for key in keys_of(kinds, Kind.TEXT) if key not in idle
        ],
        "hold text that does not help to predict, and were left out": idle,
        "look like ids, and were left out": keys_of(kinds, Kind.IDS),
        "hold only missing values, and were left out": keys_of(kinds, Kind.EMPTY),
        "were taken as amounts, but may number the rows; --ignore leaves one out": serials,
    }
    return tuple(f"columns {keys} {note}" for note, keys in keys_by_note.items() if keys)
