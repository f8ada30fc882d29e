"""One look at a few values of a kernel before training, to refuse what is plainly no kernel.

The solver would converge on a distance or a constant as readily as on a kernel, and give a useless
model with no sign of trouble. Many useful similarities have some negative eigenvalues, so those
pass here. `check_kernel` is the thorough test.
"""

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array
from fsvm._base.errors import KernelError, NoSolution
from fsvm.kernels.evaluation.measure import Reads
from fsvm.kernels.evaluation.prepared import needs_of
from fsvm.kernels.kernel import Kernel, require_finite
from fsvm.kernels.precomputed import Lookup
from fsvm.matrix.matrix import Matrix
from fsvm.points.forms import Points, each_point

# The look takes in every pair of this many points, or of fewer if each value is slow to compute.
POINTS_SEEN = 48
SLOW_POINTS_SEEN = 8

# Of a matrix that the user gives whole, it takes in about this many rows and columns.
STORED_ROWS_SEEN = 256

# An asymmetry below this share of the largest value may be rounding, in a user's float32.
ROUNDING = 1e-5

# Values that differ by less than this share of the largest are equal even in float64.
EQUAL = 1e-14

# Scores that were estimated, or found by a search, are a little asymmetric and still train well.
# So k(x, y) and k(y, x) may differ by this share of the range of such values.
MOST_ASYMMETRY = 0.3

# A function is upside down if it ranks more than this share of the pairs as a distance would, and
# no positive eigenvalue reaches this share of the size of the most negative one.
MOST_REVERSED = 0.25
LEAST_POSITIVE = 0.5


def refuse_if_no_kernel(kernel: Kernel, points: Points, matrix: Matrix) -> None:
    """Refuse a kernel whose `matrix` over these points shows that no model could be of use."""
    count = min(len(matrix), SLOW_POINTS_SEEN if matrix.cost > costs.DEAR else POINTS_SEEN)
    if count < 2:
        return
    # Evenly spaced rows might fall in step with a pattern in the data.
    rows = np.sort(np.random.default_rng(0).choice(len(matrix), count, replace=False))
    values = require_finite(kernel, matrix.tile(rows, rows))
    if any(map(_is_asymmetric, [values, *_samples_of_given_matrices(kernel)])):
        raise KernelError(
            f"{kernel} is no kernel, since it is not symmetric: k(x, y) and k(y, x) differ. A "
            "matrix needs both triangles, and its columns in the order of its rows. If the two "
            "are meant to differ, use their mean"
        )
    if _is_upside_down(values):
        raise KernelError(
            f"{kernel} is no kernel, since it is often larger between two points than between a "
            "point and itself. Check its signs, and if it is a distance d, use a similarity such "
            "as exp(−d² / σ²)"
        )
    if _is_additive(values):
        raise KernelError(
            f"{kernel} is no kernel, since it is a sum f(x) + f(y), which never compares the two "
            "points. Check it for a + in place of a product or a difference"
        )
    if _is_constant(values, matrix) and _differ(points[rows]):
        raise NoSolution(
            f"{kernel} has the same value, {values[0, 0]:.3g}, for all these points, so it cannot "
            f"tell them apart; {_likely_causes(kernel)}"
        )
    if count == POINTS_SEEN and _shares_no_feature(kernel, values, matrix):
        raise NoSolution(
            f"under {kernel}, no two of these points have a feature in common, so a model would "
            f"know nothing of new ones; {_likely_causes(kernel)}"
        )


def _samples_of_given_matrices(kernel: Kernel) -> list[Array]:
    """Evenly spaced rows and columns of each precomputed matrix, with those only for prediction."""
    lookups = [reader for reader in needs_of(kernel).readers() if isinstance(reader, Lookup)]
    strides = [lookup.size // STORED_ROWS_SEEN + 1 for lookup in lookups]
    return [each.values[::step, ::step] for each, step in zip(lookups, strides, strict=True)]


def _off_diagonal(values: Array) -> Array:
    return np.asarray(values[~np.eye(len(values), dtype=bool)])


def _is_asymmetric(values: Array) -> bool:
    allowed = MOST_ASYMMETRY * np.ptp(_off_diagonal(values)) + ROUNDING * np.abs(values).max()
    return bool(np.abs(values - values.T).max() > allowed)


def _squared_distances(values: Array) -> Array:
    """Those between the points in feature space. None is negative for a true kernel."""
    selves = values.diagonal()
    return np.asarray(selves[:, None] + selves - 2 * values)


def _is_additive(values: Array) -> bool:
    """Whether the values differ, although every distance in feature space is zero."""
    largest = np.abs(values).max()
    has_no_distance = np.abs(_squared_distances(values)).max() <= EQUAL * largest
    return bool(has_no_distance and np.ptp(values) > ROUNDING * largest)


def _is_upside_down(values: Array) -> bool:
    """Whether it grows as points grow less alike, as a distance does."""
    squares = _squared_distances(values)
    is_clear = np.abs(squares) > EQUAL * np.abs(values).max()
    if not is_clear.any() or np.mean(squares[is_clear] < 0) <= MOST_REVERSED:
        return False
    # A similarity whose diagonal was set to zero looks the same so far, yet trains well. Once its
    # mean is taken out, it has large positive eigenvalues, and a distance has none. Ranks stand in
    # for the values, so that a few huge ones cannot decide this.
    ranks = np.searchsorted(np.sort(values, axis=None), values)
    centring = np.eye(len(values)) - 1 / len(values)
    eigenvalues = np.linalg.eigvalsh(centring @ ranks @ centring)
    return bool(eigenvalues[-1] < -LEAST_POSITIVE * eigenvalues[0])


def _is_constant(values: Array, matrix: Matrix) -> bool:
    """Whether all the points, and not just those of `values`, are one point in feature space."""
    allowed = EQUAL * np.abs(values).max()
    if np.ptp(values) > allowed:
        return False
    # If k(x, x) = k(x, z) = k(z, z), then the distance from x to z is 0. So one row settles it.
    return bool(np.ptp([matrix.diagonal, matrix[0]]) <= allowed)


def _differ(points: Points) -> bool:
    """Whether the points are not all the same. Their text is compared, since any object has one."""
    return len(set(map(str, each_point(points)))) > 1


def _shares_no_feature(kernel: Kernel, values: Array, matrix: Matrix) -> bool:
    """Whether a linear or precomputed matrix is diagonal: each row sums to its diagonal value.

    Any other may be just too narrow, which tuning can mend.
    """
    has_no_width = matrix.features is not None or bool(_samples_of_given_matrices(kernel))
    if not has_no_width or _off_diagonal(values).any() or not matrix.diagonal.all():
        return False
    row_sums = matrix.product(np.arange(len(matrix)), np.ones(len(matrix)))
    return np.allclose(row_sums, matrix.diagonal, rtol=ROUNDING, atol=0)


def _likely_causes(kernel: Kernel) -> str:
    """How such a kernel usually comes about, and the cure."""
    if _samples_of_given_matrices(kernel):
        return "check how the matrix was made, and any width that it was made with"
    if Reads.ANYTHING in needs_of(kernel).ways():
        return (
            "check what the function gets: a table's row is a dict, whose values are in .values(), "
            "and a function of just two points needs as_kernel"
        )
    return (
        "check its parameters, and that it suits the points: ngrams counts words, and spectrum(k) "
        "counts runs of k letters, as in DNA"
    )
