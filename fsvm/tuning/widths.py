"""The parameters that set the scale on which a kernel compares points, and a quick look at them.

A *width* is such a parameter, as σ is. Formulas do not say which those are, so each parameter of a
leaf is tried as one. So is each of a feature around the leaf. The factors of columns are taken
together, since scaling every column alike changes the width too.
"""

from itertools import chain
from typing import NamedTuple

import numpy as np

from fsvm._base.arrays import Array
from fsvm.kernels.family import Member
from fsvm.kernels.kernel import Custom
from fsvm.tuning.expression import Subkernel, subkernels_of
from fsvm.tuning.objective import Objective
from fsvm.tuning.parameters import ParameterSpace
from fsvm.tuning.store import MeasureStore, kernel_matrix

# This many rows show well enough what a width does.
ROWS = 100


class Width(NamedTuple):
    """Free parameters that are scaled as one, and the leaf on which they act.

    Attributes:
        places: The places of those parameters.
        leaf: The leaf's index in `subkernels_of` the kernel.
        space: The meaning of a vector of values.
        store: A few of the sample's points.
    """

    places: list[int]
    leaf: int
    space: ParameterSpace
    store: MeasureStore

    def times(self, factor: float, values: Array) -> Array:
        """The values, with this width multiplied by the factor."""
        result = values.copy()
        result[self.places] *= factor
        return result

    def matrix_at(self, values: Array) -> Array:
        """The matrix of the leaf alone. It raises ValueError if the formula refuses the values."""
        leaf = subkernels_of(self.space.kernel_at(values))[self.leaf]
        return kernel_matrix(leaf.alone, self.store)


def few_rows(objective: Objective) -> MeasureStore:
    """Some points of the sample. Evenly spaced ones could all fall at one phase of a period."""
    rows = np.random.default_rng(0).permutation(len(objective.sample))[:ROWS]
    return MeasureStore(objective.sample.points[rows], objective.store.checkpoint)


def widths_of(space: ParameterSpace, store: MeasureStore) -> list[Width]:
    """Everything that may be a width in the task's kernel, to be looked at on these points."""
    subkernels = subkernels_of(space.task.kernel)
    widths = []
    for index, leaf in enumerate(subkernels):
        if not isinstance(leaf.kernel, Member | Custom):
            continue
        own = [[place] for place in leaf.places]
        # Each subkernel is listed before those within it.
        around = [outer for outer in subkernels[:index] if _is_around(outer, leaf)]
        for places in chain(own, *map(_scaled_as_one, around)):
            if free := [place for place in places if space.is_free[place]]:
                widths.append(Width(free, index, space, store))
    return widths


def _scaled_as_one(outer: Subkernel) -> list[list[int]]:
    """The places of a feature's parameters, in the groups that may each be a width."""
    places = list(outer.feature_places)
    return [places] if outer.has_factors else [[place] for place in places]


def _is_around(outer: Subkernel, leaf: Subkernel) -> bool:
    """Whether `outer` is `inner.on(feature)`, with the leaf somewhere in `inner`."""
    if outer.feature not in leaf.features:
        return False
    # An equal feature may be around another leaf. The places of `inner` come just before those of
    # its feature, so they tell whether it is this one.
    return outer.places.start <= leaf.places.start <= outer.feature_places.start
