"""The step with which `automatic` keeps a wild cell from deciding its column's scale.

One value of a billion among values near 1 makes the standard deviation so large that standardising
squeezes all the others together. So such a cell is moved to the nearest value that is not wild.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fsvm._base import schema
from fsvm._base.arrays import Array
from fsvm.kernels.evaluation.reading import Reading
from fsvm.kernels.features.wild import tame_range
from fsvm.layers.standardized import reads_as_inner
from fsvm.layers.step import Internal, Step
from fsvm.points.conversions import in_columns
from fsvm.points.copying import without_rows
from fsvm.points.forms import Points, is_stored_form
from fsvm.points.layouts import Layout, layout_of
from fsvm.svm.data import Data
from fsvm.svm.model import Frozen


def _are_bounds(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.ndim == 2


@schema.saved_as("bounds", layout=is_stored_form, keys=schema.labels, bounds=_are_bounds)
@dataclass(frozen=True, eq=False)
class Bounds(Frozen):
    """A row of (lowest, highest) for each of the columns `keys`, which had wild cells."""

    layout: Points
    keys: Array
    bounds: Array

    @cached_property
    def training_layout(self) -> Layout:
        return layout_of(self.layout)

    def check_fields(self) -> None:
        schema.expect(self.bounds.shape == (len(self.keys), 2))
        schema.expect((self.bounds[:, 0] <= self.bounds[:, 1]).all())


def _find_bounds(data: Data, read: Reading) -> Bounds:
    layout = layout_of(in_columns(data[data.counted_rows].points))
    entries = layout.numeric_entries(read.needs_number, read.needs_number)
    bounds = np.array([tame_range(column) for column in entries.values.T]).reshape(-1, 2)
    has_wild_cells = np.isfinite(bounds).any(axis=1)
    form = without_rows(layout.points, read.includes)
    return Bounds(form, entries.keys[has_wild_cells], bounds[has_wild_cells])


def _clip(state: Bounds, points: Points) -> Points:
    def clipped(values: Array, places: Array) -> Array:
        inside = values.clip(state.bounds[places, 0], state.bounds[places, 1])
        # Infinity is an error in the data, and is left for the kernel to name.
        return np.where(np.isinf(values), values, inside)

    if not points.shape[0]:
        return state.layout
    return state.training_layout.map_columns(in_columns(points), state.keys, clipped)


CLIPPED = Step(
    "clipped",
    before=_find_bounds,
    points=_clip,
    # Clipping changes no units.
    invert=lambda state, points: points,
    internal=Internal(
        "clipped", fits=lambda state, model: isinstance(state, Bounds), reading=reads_as_inner
    ),
)
