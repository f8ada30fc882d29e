"""Finding values from which the gradient is of use.

A kernel that is far too wide or too narrow gives every pair of different points the same value. The
loss is flat there. So each such width is first scanned over powers of ten, and moved to where the
kernel has *contrast*: where its values tell pairs apart. That needs no SVM, and few rows.

Terms:
- A *width* is a parameter that sets the scale on which a kernel compares points, such as σ.
  Formulas do not say which those are, so every parameter is tried as one.
- A *leaf* is a single formula, such as `radial_bias(σ)`, within sums and products of kernels.
- A *feature* is a map that the points go through first. It is *around* every leaf of `inner` in
  `inner.on(feature)`. If it scales the points, its parameters act as a width too.
- A parameter's *place* is its index in the vector of all the parameters' values.
- A parameter is *free* if tuning may change it.
"""

from functools import reduce

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.matrices import is_sparse
from fsvm.kernels.family import Member
from fsvm.kernels.kernel import On
from fsvm.tuning.expression import Subkernel, subkernels_of
from fsvm.tuning.objective import Objective
from fsvm.tuning.parameters import ParameterSpace
from fsvm.tuning.store import MeasureStore, kernel_matrix
from fsvm.tuning.units import diagonal_size, usual_values

# About this many rows show a kernel's contrast well enough.
ROWS = 100
# A width is multiplied by ten to each of these powers. The nearest come first.
POWERS = np.array([0.5, -0.5, 1, -1, 1.5, -1.5, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6])
# A contrast of this much gives a useful slope, so needs no scan.
CLEAR_CONTRAST = 0.03
# A width is moved only if its contrast is below this share of the best that the scan finds.
FLAT_SHARE = 0.2
# It is moved to the nearest width that has this share of the best, to stay near the caller's value.
ENOUGH_SHARE = 0.6
# A target that varies quickly may need a width that is this many powers of ten further on.
FURTHER = 1
# C and epsilon are reset if they are this many times larger or smaller than is usual.
FAR = 30
# Scaled columns are brought to one spread if their spreads differ by more than this factor.
UNEVEN = 100


def rescaled(objective: Objective, *, further: bool) -> Array:
    """The caller's values, with those of plainly the wrong size brought near the right one.

    A width moves just enough to give contrast, or with `further` some way beyond that.
    """
    space = objective.space
    sample = objective.sample
    some_rows = np.arange(0, len(sample), len(sample) // ROWS + 1)
    store = MeasureStore(sample.points[some_rows], objective.store.checkpoint)

    values = space.given_values
    subkernels = subkernels_of(space.task.kernel)
    for subkernel in subkernels:
        values = _with_even_columns(space, objective.store, subkernel, values)
    for index, subkernel in enumerate(subkernels):
        if isinstance(subkernel.kernel, Member):
            for places in _width_groups(subkernel, subkernels[:index], space.is_free):
                values = _scanned(space, store, index, values, places, further)

    K = kernel_matrix(space.kernel_at(values), store)
    usual = usual_values(objective.target_spread, K)
    usual["C"] /= objective.mean_weight
    return _with_usual_own_values(space, values, usual)


def _with_even_columns(
    space: ParameterSpace, store: MeasureStore, subkernel: Subkernel, values: Array
) -> Array:
    """The values, with a `scaled` feature's factors set to 1 / spread if the columns are uneven.

    A column in tiny units adds nothing to any distance, so its factor would have no slope.
    """
    if subkernel.feature is None or not subkernel.has_factors:
        return values
    reached = store.through(subkernel.features)
    if is_sparse(reached.points):
        return values
    places = np.array(subkernel.feature_places)
    images, factor_of_column = reached.unscaled(subkernel.feature)
    variances = np.bincount(factor_of_column, np.var(np.asarray(images), axis=0), len(places))
    can_move = space.is_free[places] & (variances > 0)
    places = places[can_move]
    spreads = np.sqrt(variances[can_move])
    scaled_spreads = np.abs(values[places]) * spreads
    if len(places) < 2 or scaled_spreads.max() <= UNEVEN * scaled_spreads.min():
        return values
    result = values.copy()
    result[places] = np.sign(values[places]) / spreads
    return result


def _width_groups(leaf: Subkernel, earlier: list[Subkernel], is_free: Array) -> list[list[int]]:
    """The groups of free parameters that may set one formula's width, as lists of their places.

    A group is scaled as one. Each of the leaf's own parameters is a group by itself. All those of
    one feature around it make one group, since scaling every column alike changes the width.
    `earlier` holds the subkernels that are listed before the leaf, which include all around it.
    """
    own = [[place] for place in leaf.places]
    of_features = [list(outer.feature_places) for outer in earlier if _is_around(outer, leaf)]
    groups = ([place for place in group if is_free[place]] for group in own + of_features)
    return [group for group in groups if group]


def _is_around(outer: Subkernel, leaf: Subkernel) -> bool:
    """Whether `outer` is `inner.on(feature)`, with the leaf somewhere in `inner`."""
    if outer.feature not in leaf.features:
        return False
    # An equal feature may be around another leaf. The places of `inner` come just before those of
    # its feature, so they tell whether it is this one.
    return outer.places.start <= leaf.places.start <= outer.feature_places.start


def _scanned(
    space: ParameterSpace,
    store: MeasureStore,
    index: int,
    values: Array,
    places: list[int],
    further: bool,
) -> Array:
    """The values, with those at `places` scaled together if subkernel `index` lacks contrast."""
    present = _contrast(space, store, index, values)
    if not present < CLEAR_CONTRAST:
        return values
    candidates = [_times_ten_to(power, values, places) for power in POWERS]
    contrasts = np.array([_contrast(space, store, index, each) for each in candidates])
    if not present < FLAT_SHARE * contrasts.max():
        return values
    nearest = int(np.argmax(contrasts >= ENOUGH_SHARE * contrasts.max()))
    if not further:
        return candidates[nearest]
    return _times_ten_to(FURTHER * np.sign(POWERS[nearest]), candidates[nearest], places)


def _times_ten_to(power: float, values: Array, places: list[int]) -> Array:
    """The values, with those at `places` multiplied by ten to this power."""
    powers = np.zeros(len(values))
    powers[places] = power
    return values * 10.0**powers


def _contrast(space: ParameterSpace, store: MeasureStore, index: int, values: Array) -> float:
    """How well subkernel `index` tells pairs of points apart, at these values.

    It is the mean distance of its k(x, y) from their median, over the mean size of k(x, x). It is 0
    if every pair of different points gets the same value.
    """
    try:
        leaf = subkernels_of(space.kernel_at(values))[index]
        on_its_features = reduce(On, reversed(leaf.features), leaf.kernel)
        K = kernel_matrix(on_its_features, store)
    except ValueError:
        # A formula may refuse such values, or overflow at them.
        return 0.0
    off_diagonal = K[np.triu_indices(len(K), 1)]
    deviation = np.abs(off_diagonal - np.median(off_diagonal)).mean()
    return float(deviation / diagonal_size(K))


def _with_usual_own_values(space: ParameterSpace, values: Array, usual: dict[str, float]) -> Array:
    """The values, with C and epsilon at their usual sizes if they are free and far from those."""
    result = values.copy()
    for name, place in space.own_places.items():
        is_near = usual[name] / FAR < values[place] < usual[name] * FAR
        if space.is_free[place] and not is_near:
            result[place] = usual[name]
    return result
