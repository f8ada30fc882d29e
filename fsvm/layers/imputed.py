"""The combinator that fills missing values with medians."""

from dataclasses import dataclass

import numpy as np

from fsvm._base import schema
from fsvm._base.arrays import Array
from fsvm._base.currying import options_first
from fsvm._base.errors import warn
from fsvm.kernels.evaluation.measure import Reads
from fsvm.kernels.evaluation.reading import Reading
from fsvm.layers.layer import ReadingOf
from fsvm.layers.layered import Layered
from fsvm.layers.step import Internal, Step
from fsvm.points.conversions import in_columns
from fsvm.points.copying import without_rows
from fsvm.points.forms import Points, has_fixed_columns, is_opaque, is_stored_form, leaves_out_zeros
from fsvm.points.layouts import EVERY_COLUMN, Entries, Layout, layout_of
from fsvm.points.reshaping import (
    are_incomplete_records,
    table_form,
    tabulate,
    with_appended_columns,
    with_named_columns,
    without_added_columns,
)
from fsvm.points.statistics import medians_of
from fsvm.points.table import Key
from fsvm.points.vectors import column_as_numbers
from fsvm.svm.data import Data
from fsvm.svm.learner import Learner, LearnerLike
from fsvm.svm.model import Frozen


def flag_name(key: Key) -> str:
    """The name of the column that is 1 where this one was missing, and 0 elsewhere."""
    return f"missing({key})"


def _are_medians(value: object) -> bool:
    """Whether this is a flat array of floats, each finite or NaN."""
    if not isinstance(value, np.ndarray) or value.ndim != 1 or value.dtype.kind != "f":
        return False
    return not np.isinf(value).any()


@schema.saved_as(
    "medians",
    layout=is_stored_form,
    keys=schema.labels,
    medians=_are_medians,
    flagged=tuple,
    kernel_names_flags=bool,
    fills_absent_keys=bool,
)
@dataclass(frozen=True, eq=False)
class Medians(Frozen):
    """What `imputed` learns.

    Attributes:
        layout: The training points without their rows.
        keys: The columns to fill.
        medians: The training median of each. It is NaN if every value was missing.
        flagged: The columns that get a flag.
        kernel_names_flags: Whether the kernel asks for flags by name, and so needs a table.
        fills_absent_keys: Whether the training points were records that lacked some keys.
    """

    layout: Points
    keys: Array
    medians: Array
    flagged: tuple[Key, ...] = ()
    kernel_names_flags: bool = False
    fills_absent_keys: bool = False

    def check_fields(self) -> None:
        schema.expect(len(self.keys) == len(self.medians))


def find_medians(data: Data, read: Reading, flags: bool) -> Medians:
    """The medians of the columns whose sizes the kernel uses, and which of them get flags."""
    points = in_columns(data.points)
    fills_absent_keys = are_incomplete_records(points) and any(
        map(read.needs_number, layout_of(points).keys)
    )
    layout = layout_of(tabulate(table_form(points), points) if fills_absent_keys else points)
    entries = layout.numeric_entries(read.needs_amount, read.needs_number)
    medians = medians_of(entries, data.weights)
    if empty := entries.keys[np.isnan(medians)].tolist():
        warn(f"columns {empty} hold only gaps in the training rows, so they have no effect")
    keys = entries.keys.tolist()
    named = [key for key in keys if flag_name(key) in read.ways and flag_name(key) not in keys]
    others = _flags_for_gaps(layout, entries, read, named) if flags else []
    return Medians(
        layout=table_form(points) if fills_absent_keys else without_rows(points, read.includes),
        keys=entries.keys,
        medians=medians,
        flagged=(*named, *others),
        kernel_names_flags=bool(named),
        fills_absent_keys=fills_absent_keys,
    )


def _flags_for_gaps(layout: Layout, entries: Entries, read: Reading, named: list[Key]) -> list[Key]:
    """The columns that are missing in some rows but not all, if the kernel would see flags."""
    if entries.rows is not None:
        raise ValueError(
            "flags=True needs a table or a dense array, with the same columns in each row"
        )
    is_missing = np.isnan(entries.values)
    partly_missing = entries.keys[is_missing.any(axis=0) & ~is_missing.all(axis=0)].tolist()
    keys = [key for key in partly_missing if key not in named]
    names = [flag_name(key) for key in keys]
    if taken := [name for name in names if name in layout.keys]:
        raise ValueError(
            f"flags=True would add a column {taken[0]!r}, which the points already have"
        )
    if EVERY_COLUMN in read.ways:
        return keys
    if keys and not named:
        raise ValueError(
            f"the kernel chooses its columns, and none is a flag; add {names} to them, "
            "or leave out flags=True"
        )
    return []


def fill(state: Medians, points: Points) -> Points:
    """The points with each missing value replaced by its column's median, and with any flags."""
    if not points.shape[0]:
        return state.layout
    if not len(state.keys):
        return points
    layout = layout_of(state.layout)
    points = tabulate(state.layout, points) if state.fills_absent_keys else in_columns(points)
    has_median = ~np.isnan(state.medians)
    if not has_median.all():
        # The model learnt nothing of a column with no median, so any later value is ignored.
        points = layout.with_zeros_in(points, state.keys[~has_median])

    def filled_values(values: Array, places: Array) -> Array:
        return np.where(np.isnan(values), state.medians[places], values)

    filled = layout.map_columns(points, state.keys, filled_values)
    if not state.flagged:
        return filled
    before = layout.as_table(points, state.flagged)
    flags: dict[Key, Array] = {
        flag_name(key): np.isnan(column_as_numbers(before, key)) * 1.0 for key in state.flagged
    }
    add = with_named_columns if state.kernel_names_flags else with_appended_columns
    return add(filled, flags)


def _without_flags(state: Medians, points: Points) -> Points:
    if not state.flagged:
        return points
    return without_added_columns(state.layout, points, [flag_name(key) for key in state.flagged])


def _reading_with_flags(inner_reading: ReadingOf, points: Points) -> Reading:
    """How the points are read, by a kernel that may ask for flags that they do not have yet."""
    points = in_columns(points)
    if are_incomplete_records(points):
        points = tabulate(table_form(points), points[:1])
    try:
        return inner_reading(points)
    except ValueError as lacks_a_column:
        layout = layout_of(points)
        if leaves_out_zeros(points) or not has_fixed_columns(points) or is_opaque(points):
            raise
        sources = {flag_name(key): key for key in layout.keys if flag_name(key) not in layout.keys}
        example = with_named_columns(points[:1], dict.fromkeys(sources, np.zeros(1)))
        try:
            read = inner_reading(example)
        except ValueError:
            raise lacks_a_column from None
    flagged = (key for name, key in sources.items() if name in read.ways)
    return Reading({**read.ways, **{key: read.of(key) | {Reads.NUMBERS} for key in flagged}})


IMPUTED = Step(
    "imputed",
    before=find_medians,
    points=fill,
    options={"flags": False},
    invert=_without_flags,
    internal=Internal(
        "imputed",
        fits=lambda state, model: isinstance(state, Medians),
        reading=_reading_with_flags,
    ),
)


@options_first
def imputed(learner: LearnerLike, *, flags: bool = False) -> Learner[Layered]:
    """The learner, with each missing value in a numeric column filled by its median.

    The medians come from the training rows alone, and are part of the model. A column that only
    `overlap` or `hamming` reads is left alone, since there being missing is a level. Among
    dicts that mostly have the same keys, an absent key is missing too.

    Args:
        learner: Any learner.
        flags: Whether to let the model learn from a value's being missing. Each column "age" that
            has missing values in training then gets another, "missing(age)", which is 1 for those
            and 0 for the rest. In an array, the flags follow the last column. A kernel that
            chooses its columns must name the flags that it wants, and then gets them in any case.

    Returns:
        A learner whose models take NaN, None and `pd.NA`, in training and in prediction.

    Raises:
        TypeError: If it is given something other than a learner.

    Examples:
        >>> from fsvm import dot, svc
        >>> imputed(svc(dot))([[1], [3], [None], [8]], [0, 0, 1, 1]).medians.tolist()
        [3.0]
    """
    return IMPUTED(learner, flags=bool(flags))
