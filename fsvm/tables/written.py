"""The step that reads columns such as "$1,954" as numbers, and remembers their units."""

from dataclasses import dataclass

import numpy as np

from fsvm._base import schema
from fsvm._base.arrays import Array, object_array
from fsvm.kernels.evaluation.reading import Reading
from fsvm.layers.standardized import reads_as_inner
from fsvm.layers.step import Internal, Step
from fsvm.points.conversions import as_grid, columns_of, in_columns, without_names
from fsvm.points.copying import without_rows
from fsvm.points.forms import Points, as_points, each_point, has_names, is_stored_form
from fsvm.points.layouts import layout_of
from fsvm.points.table import Key, Table, named_fields
from fsvm.svm.data import Data
from fsvm.svm.model import Frozen
from fsvm.tables.amounts import UNSETTLED, Notation, Unit, notation_of, read_amounts
from fsvm.tables.kinds import Kind, kinds_of, present_cells


@schema.saved_as(
    "notations",
    layout=is_stored_form,
    keys=tuple,
    units=tuple,
    decimal_marks=tuple,
)
@dataclass(frozen=True, eq=False)
class Notations(Frozen):
    """For each of the columns `keys`, the text before and after its numbers, and its decimal mark.

    `layout` is the training points without their rows.
    """

    layout: Points
    keys: tuple[Key, ...]
    units: tuple[tuple[str, str], ...]
    decimal_marks: tuple[str, ...]

    def check_fields(self) -> None:
        schema.expect(len(self.keys) == len(self.units) == len(self.decimal_marks))
        schema.expect(all(schema.tuple_of(str)(unit) and len(unit) == 2 for unit in self.units))
        schema.expect(all(mark in (".", ",", UNSETTLED) for mark in self.decimal_marks))


def written_columns(points: Points, read: Reading | None = None) -> dict[Key, Notation]:
    """The notation of each column that holds amounts with text around them.

    In a fold, amounts may be so few that they look like levels. `read` tells if they are numbers.
    """
    cells = columns_of(points)
    keys = [
        key
        for key, kind in kinds_of(points).items()
        if kind is Kind.WRITTEN_AMOUNTS
        or (kind in (Kind.LEVELS, Kind.MANY_LEVELS) and read and read.needs_number(key))
    ]
    notations = {key: notation_of(dict.fromkeys(present_cells(cells[key]))) for key in keys}
    return {key: notation for key, notation in notations.items() if notation is not None}


def _find_notations(data: Data, read: Reading) -> Notations:
    points = in_columns(data[data.counted_rows].points)
    found = {
        key: each for key, each in written_columns(points, read).items() if read.needs_amount(key)
    }
    return Notations(
        layout=without_rows(points, read.includes),
        keys=tuple(found),
        units=tuple((each.unit.before, each.unit.after) for each in found.values()),
        decimal_marks=tuple(each.decimal for each in found.values()),
    )


def _with_numbers(state: Notations, points: Points) -> Points:
    if not state.keys or not points.shape[0]:
        return points
    points = in_columns(points)
    cells = layout_of(state.layout).as_table(points, state.keys).columns
    numbers = {
        key: read_amounts(cells[key], Notation(Unit(*unit), decimal), key)
        for key, unit, decimal in zip(state.keys, state.units, state.decimal_marks, strict=True)
    }
    return _with_columns_replaced(state.layout, points, numbers)


def _with_columns_replaced(form: Points, points: Points, changed: dict[Key, Array]) -> Points:
    """New points, in their own form, with other cells in some columns of the training `form`."""
    if not isinstance(form, Table) or not has_names(points):
        grid = as_grid(without_names(points)).astype(object)
        positions = [form.names.index(key) if isinstance(form, Table) else key for key in changed]
        grid[:, np.array(positions)] = np.column_stack(list(changed.values()))
        return grid
    if isinstance(points, Table):
        return points.with_columns(changed)
    rows = zip(each_point(points), Table(changed), strict=True)
    return as_points(object_array({**named_fields(old), **new} for old, new in rows))


# It goes outside any step that fills or scales, since those need the numbers.
with_amounts_read = Step(
    "with_amounts_read",
    before=_find_notations,
    points=_with_numbers,
    # The support vectors hold the same amounts, as plain numbers.
    invert=lambda state, points: points,
    internal=Internal(
        "with_amounts_read",
        fits=lambda state, model: isinstance(state, Notations),
        reading=reads_as_inner,
    ),
)
