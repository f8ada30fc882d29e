"""Finding starts from which the gradient is of use.

A kernel that is far too wide or too narrow gives every pair of different points the same value. The
loss is flat there. So each such width is first scanned over powers of ten, and moved to where the
kernel has *contrast*: where its values tell pairs apart. That needs no SVM, and few rows. A C or an
epsilon that is far from its usual size is reset too.
"""

from collections.abc import Iterator

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.matrices import is_sparse
from fsvm.tuning.expression import Subkernel, subkernels_of
from fsvm.tuning.objective import Objective
from fsvm.tuning.parameters import ParameterSpace
from fsvm.tuning.store import MeasureStore, kernel_matrix
from fsvm.tuning.units import diagonal_size, usual_values
from fsvm.tuning.widths import Width, few_rows, widths_of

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


def other_starts(objective: Objective) -> Iterator[Array]:
    """Up to two starts to try besides the caller's, or none if no value needs rescaling.

    The nearer start moves a width just enough for the kernel to tell points apart. The further one
    moves it beyond that, which a target that varies quickly may need.
    """
    given = objective.space.given_values
    nearer = _rescaled(objective, further=False)
    if np.array_equal(nearer, given):
        return
    yield nearer
    further = _rescaled(objective, further=True)
    if not np.array_equal(further, nearer) and not np.array_equal(further, given):
        yield further


def _rescaled(objective: Objective, *, further: bool) -> Array:
    """The caller's values, with those of plainly the wrong size brought near the right one."""
    space = objective.space
    values = space.given_values
    for subkernel in subkernels_of(space.task.kernel):
        values = _with_even_columns(space, objective.store, subkernel, values)
    few = few_rows(objective)
    for width in widths_of(space, few):
        values = _scanned(width, values, further)
    usual = usual_values(objective.target_spread, kernel_matrix(space.kernel_at(values), few))
    usual["C"] /= objective.mean_weight
    return space.rounded(_with_usual_own_values(space, values, usual))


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


def _scanned(width: Width, values: Array, further: bool) -> Array:
    """The values, with this width scaled if its leaf lacks contrast."""
    present = _contrast(width, values)
    if not present < CLEAR_CONTRAST:
        return values
    contrasts = np.array([_contrast(width, width.times(10**power, values)) for power in POWERS])
    if not present < FLAT_SHARE * contrasts.max():
        return values
    power = POWERS[np.argmax(contrasts >= ENOUGH_SHARE * contrasts.max())]
    if further:
        power += FURTHER * np.sign(power)
    return width.times(10**power, values)


def _contrast(width: Width, values: Array) -> float:
    """How well the width's leaf tells pairs of points apart, at these values.

    It is the mean distance of its k(x, y) from their median, over the mean size of k(x, x). It is 0
    if every pair of different points gets the same value.
    """
    try:
        K = width.matrix_at(values)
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
