"""A kernel with which a one-class SVM finds the unusual rows of a table.

There are no targets to tune by, so every column counts alike, and the width comes from the
distances between the rows. Nothing is clipped, since a wild cell is just what should be found.
"""

import numpy as np

from fsvm._base.arrays import Array
from fsvm.auto.first_kernel import (
    amounts_of,
    on_derived_columns,
    own_summands,
    rounded,
    with_derived_columns,
)
from fsvm.auto.roles import Roles
from fsvm.kernels.features.scaling import ScaledColumns
from fsvm.kernels.features.wild import tame_range
from fsvm.kernels.inspection import median_sigma
from fsvm.kernels.kernel import Kernel
from fsvm.kernels.vector import radial_bias
from fsvm.points.cells import as_floats
from fsvm.points.conversions import columns_of
from fsvm.points.forms import Points
from fsvm.points.table import Key

# With this factor, a level that differs counts as much as two deviations of an amount do.
CATEGORY_FACTOR = 1.4


def novelty_kernel_for(roles: Roles, points: Points) -> Kernel:
    """A Gaussian on all the columns of these points, which must be filled and standardised."""
    # Every later row would be unusual in a column that numbers the rows.
    amounts = {
        key: rounded(1 / _tame_deviation(values))
        for key, values in amounts_of(roles, points).items()
        if key not in roles.serials
    }
    categories = dict.fromkeys(roles.categories + roles.flags, CATEGORY_FACTOR)
    summands = own_summands(roles, points)
    if amounts or categories:
        feature = ScaledColumns(
            amounts=tuple(amounts),
            categories=tuple(categories),
            factors=(*amounts.values(), *categories.values()),
        )
        derived = with_derived_columns(points, roles)
        vectors = np.asarray(feature.encoder(derived)(derived))
        width = median_sigma(vectors) if np.ptp(vectors, axis=0).any() else 1.0
        summands.insert(0, radial_bias(rounded(width)).on(feature))
    return on_derived_columns(sum(summands[1:], summands[0]), roles)


def tame_amounts(roles: Roles, points: Points) -> tuple[Key, ...]:
    """The columns of numbers that have no wild cell, and so can be standardised.

    One wild cell would decide its column's deviation, so the kernel's factor scales those instead.
    """
    cells = columns_of(points)
    return tuple(key for key in roles.amounts if np.isinf(tame_range(as_floats(cells[key]))).all())


def _tame_deviation(values: Array) -> float:
    """The standard deviation without the wild cells, or 1 if the column is constant."""
    return float(values.clip(*tame_range(values)).std()) or 1.0
