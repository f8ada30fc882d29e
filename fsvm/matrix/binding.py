"""Binding a kernel to points: choosing the kind of matrix that suits them.

| the kernel and the points                     | the matrix                                    |
|-----------------------------------------------|-----------------------------------------------|
| a Python function of two points               | `ByRows`: only the rows that are asked for    |
| few points, or many fits that will share them | `Stored`: all of it, computed at once         |
| a dot product of features                     | `Factored`: the features, and no kernel value |
| any other                                     | `Computed`: tiles on demand, and a row cache  |

If many points are repeats, the matrix is of the distinct ones, and a `View` repeats its rows.
"""

from dataclasses import dataclass, field
from time import perf_counter

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import MEDIAN_SAMPLE, Array, rough_median
from fsvm._base.errors import numbered_as, warn
from fsvm._base.matrices import dense, squared_norms
from fsvm.kernels.evaluation.linear import is_linear, linear_map
from fsvm.kernels.evaluation.measure import Pair
from fsvm.kernels.evaluation.prepared import Prepared, block, diagonal, needs_of, prepare
from fsvm.kernels.evaluation.reading import refuse_levels_as_numbers
from fsvm.kernels.kernel import Kernel, KernelLike, as_kernel, require_finite
from fsvm.kernels.precomputed import Precomputed, RowLookup
from fsvm.kernels.vector import dot
from fsvm.matrix import tiles
from fsvm.matrix.cache import Allowance
from fsvm.matrix.computed import ByRows, Computed
from fsvm.matrix.features import InMemory
from fsvm.matrix.matrix import VALUE_BYTES, Factored, Matrix, Stored, View
from fsvm.matrix.vetting import refuse_if_no_kernel
from fsvm.points.forms import Points, PointsLike, as_points
from fsvm.points.pairs import comparable_with
from fsvm.points.repeats import distinct_rows

# Features are centred if their centre's squared length is this many times their squared distance
# from it. Their dot products would otherwise lose two digits or more.
DISTANT = 100

# A fit is said to take hours if its whole matrix takes this many seconds in float32, since a hard
# fit takes several times that.
HOURS = 1000

# A Python function is said to take minutes if its calls take this many seconds in all.
MINUTES = 120

# A Python function is not timed if fewer than this many values are wanted of it.
WORTH_TIMING = 10_000

# A Python function is timed on every pair of this many points.
TIMED_POINTS = 4

# A typical fit asks for the rows of this many points, and of one in every POINTS_PER_ROW_USED.
LEAST_ROWS_USED = 100
POINTS_PER_ROW_USED = 5

# The cost of a kernel is judged from this many of the points.
JUDGED_POINTS = 16

# A linear fit has its first model after about as much work as this many passes over the features.
PASSES_TO_FIRST_MODEL = 200


@dataclass(frozen=True, eq=False)
class Bound(RowLookup):
    """A kernel's matrix over some points.

    `as_kernel()` is a kernel on the points' row numbers. Learners that are handed it in place of
    the original all share this one matrix, and its cache.

    Attributes:
        shift: If the features were centred on c, then (φ(x) − c)·c for each point. Else None.
    """

    kernel: Kernel
    matrix: Matrix = field(repr=False)
    shift: Array | None = None

    @property
    def size(self) -> int:
        return len(self.matrix)

    def as_kernel(self) -> Kernel:
        return Precomputed(self)

    def block(self, left: Array, right: Array, pair: Pair) -> Array:
        return self.matrix.block(left, right)

    def diagonal(self, rows: Array) -> Array:
        return self.matrix.diagonal[rows]

    def bias_change(self, support: Array, coefficients: Array) -> float | Array:
        """What to add to a bias found with this matrix, to suit the original kernel.

        With centred features the decision is w·(φ(x) − c) + b, so the change is −w·c. The arguments
        hold one machine, or have a row for each of several.
        """
        if self.shift is None:
            return 0.0
        return np.asarray(-np.vecdot(self.shift[support], coefficients))


def shared_matrix(kernel: Kernel) -> Bound | None:
    """The matrix behind a kernel that came from `Bound.as_kernel`, or None for any other."""
    if isinstance(kernel, Precomputed) and isinstance(kernel.measure, Bound):
        return kernel.measure
    return None


def bind(
    kernel: Kernel, points: Points, cache_mb: float, centre: bool = False, store: int = 0
) -> Bound:
    """The kernel's matrix over the points.

    Args:
        points: They are row numbers, if the kernel came from `Bound.as_kernel`.
        cache_mb: The megabytes of kernel values that may be kept.
        centre: Whether a linear kernel's features may be centred. That changes only the bias if
            the dual coefficients will sum to zero, and is unsound otherwise.
        store: With at most this many points, the matrix is computed whole. A single fit asks for
            no more than `costs.SMALL`, so more says that several fits will share the matrix.
    """
    shared = shared_matrix(kernel)
    if shared is not None:
        return Bound(kernel, shared.matrix.subset(np.asarray(points)))
    refuse_levels_as_numbers(kernel, points)
    if is_linear(kernel):
        return _bind_linear(kernel, points, cache_mb, centre, store)
    repeats = distinct_rows(points) if points.shape[0] >= costs.WORTH_A_DUPLICATE_SEARCH else None
    if repeats is None:
        return Bound(kernel, _kernel_matrix(kernel, points, cache_mb, store))
    if any(isinstance(measure, RowLookup) for measure in needs_of(kernel).measures()):
        # Once its repeats are merged, a mask in one column would pass for rows 0 and 1.
        prepare(kernel, points)
    first_rows, places = repeats
    with numbered_as(first_rows):
        distinct_matrix = _kernel_matrix(kernel, points[first_rows], cache_mb, store)
    return Bound(kernel, View(distinct_matrix, places))


def check_for_training(kernel: Kernel, points: Points) -> None:
    """Raise whatever `bind` would, for those who compute the kernel's values in another way."""
    refuse_levels_as_numbers(kernel, points)
    if is_linear(kernel):
        _bind_linear(kernel, points, cache_mb=0, centre=False, store=0)
    else:
        _vetted_matrix(kernel, points, cache_mb=0)


def seconds_to_first_model(kernel: Kernel, points: Points) -> float:
    """Roughly how long a fit must work before it has any model. It looks at only a few points.

    A linear fit must finish a step through the features. Any other first computes the matrix of up
    to `costs.SMALL` points. A shared matrix counts as free, since its owner has weighed that.
    """
    if shared_matrix(kernel) is not None:
        return 0.0
    refuse_levels_as_numbers(kernel, points)
    count: int = points.shape[0]
    few = points[np.arange(min(count, JUDGED_POINTS))]
    if is_linear(kernel):
        with np.errstate(all="ignore"):
            features = linear_map(kernel, few).images.matrix
        # The size of a sparse matrix is the number of entries that it stores.
        entries = int(features.size) * count / min(count, JUDGED_POINTS)
        return PASSES_TO_FIRST_MODEL * entries * costs.DENSE_TERM / 1e9
    side, _ = prepare(kernel, few)
    values = min(count, costs.SMALL) ** 2 / 2
    if side.cost < costs.PYTHON_CALL:
        return values * costs.FLOAT64 * side.cost / 1e9
    timed = side[:TIMED_POINTS]
    return values * _seconds_per_value(kernel, timed, timed)


def _whole_matrix_fits(count: int, cache_mb: float) -> bool:
    return VALUE_BYTES * count**2 <= cache_mb * 1e6


def _kernel_matrix(kernel: Kernel, points: Points, cache_mb: float, store: int) -> Matrix:
    """Choose among `ByRows`, `Stored` and `Computed`, for a kernel that is not linear."""
    computed = _vetted_matrix(kernel, points, cache_mb)
    side = computed.side
    count = len(side)
    _warn_if_fit_is_slow(kernel, side)
    if side.cost >= costs.PYTHON_CALL:
        # `ByRows` remembers rows by itself, outside the allowance, in up to half of `cache_mb`.
        return ByRows(computed, cache_bytes=cache_mb * 1e6 / 2)
    if count <= store and _whole_matrix_fits(count, cache_mb):
        values = tiles.kernel_square(kernel, side, computed.cost)
        return Stored(require_finite(kernel, values))
    return computed


def _vetted_matrix(kernel: Kernel, points: Points, cache_mb: float) -> Computed:
    """The matrix that computes values on demand, unless a few of them show it to be no kernel's."""
    side, _ = prepare(kernel, points)
    self_products = require_finite(kernel, diagonal(kernel, side))
    matrix = Computed(kernel, side, self_products, Allowance(cache_mb))
    if not kernel.is_trusted:
        refuse_if_no_kernel(kernel, points, matrix)
    return matrix


def _bind_linear(
    kernel: Kernel, points: Points, cache_mb: float, centre: bool, store: int
) -> Bound:
    """`bind` for a kernel that is a dot product of features, φ(x)·φ(y)."""
    with np.errstate(all="ignore"):
        features = InMemory(linear_map(kernel, points).images.matrix)
        origin = _distant_centre(features) if centre else None
        if origin is not None:
            features = InMemory(features.matrix - origin)
        self_products = require_finite(kernel, squared_norms(features.matrix))
    if not kernel.is_trusted:
        refuse_if_no_kernel(kernel, points, Factored(features, self_products))
    shift = None if origin is None else features.matrix @ origin
    return Bound(kernel, _linear_matrix(features, self_products, cache_mb, store), shift)


def _distant_centre(features: InMemory) -> Array | None:
    """The points' centre, if it is so far from the origin that dot products would lose digits."""
    centre = features.rough_centre()
    if centre is None:
        return None
    stride = features.shape[0] // MEDIAN_SAMPLE + 1
    sample = dense(features.matrix[::stride])
    squared_spread = rough_median(squared_norms(sample - centre))
    return centre if centre @ centre > DISTANT * squared_spread else None


def _linear_matrix(features: InMemory, self_products: Array, cache_mb: float, store: int) -> Matrix:
    """F·Fᵀ, which is computed whole where that will be quicker than working through F."""
    count = features.shape[0]
    if count > costs.SMALL:
        features = features.compacted()
    factored = Factored(features, self_products)
    if not _whole_matrix_fits(count, cache_mb):
        return factored
    if features.is_wide_and_sparse and _repays_wide_matrix(count, store):
        return _kernel_matrix(dot, features.matrix, cache_mb, store=count)
    if count <= store and not _is_quicker_unstored(features):
        return Stored(factored.square(np.arange(count)))
    return factored


def _repays_wide_matrix(count: int, store: int) -> bool:
    """Whether to compute the whole matrix of wide sparse features.

    Solving through such features is slow. So if several fits will share the matrix, it is worth
    computing even for more points than `store`. A single fit would be up to seven times slower for
    it.
    """
    is_shared = store > costs.SMALL
    return count <= costs.WIDE_ROWS and (is_shared or count <= store)


def _is_quicker_unstored(features: InMemory) -> bool:
    """Whether there are so many points for the features that the whole matrix would be a waste."""
    count, width = features.shape
    is_long = count > min(costs.ROWS_PER_FEATURE * width, features.most_rows_for_pivots)
    return is_long and count > costs.ALWAYS_FLOAT64


def _warn_if_fit_is_slow(kernel: Kernel, side: Prepared) -> None:
    """Warn before a fit whose kernel values alone will take very long, and say what is quicker."""
    count = len(side)
    rows_used = min(count, LEAST_ROWS_USED + count // POINTS_PER_ROW_USED)
    _warn_if_calls_are_slow(kernel, side, side, values=count * rows_used)
    if side.cost < costs.PYTHON_CALL and count**2 * side.cost > HOURS * 1e9:
        advice = "set a time_limit, or approximate the kernel with low_rank(learner)"
        warn(f"an exact fit to {count:,} points is likely to take hours; {advice}")


def _warn_if_calls_are_slow(kernel: Kernel, left: Prepared, right: Prepared, values: int) -> None:
    """Time a few calls of a pointwise function, and warn if `values` of them will take minutes."""
    if left.cost < costs.PYTHON_CALL or values < WORTH_TIMING:
        return
    left_sample = left[:TIMED_POINTS]
    right_sample = right[:TIMED_POINTS]
    # The first calls may pay for imports, so the better of two timings counts.
    seconds = min(_seconds_per_value(kernel, left_sample, right_sample) for _ in range(2))
    if seconds * values > MINUTES:
        warn(
            f"{kernel} calls a Python function for each pair of points, which will take minutes "
            "here; write it for two blocks of points, and wrap it in fsvm.vectorized"
        )


def _seconds_per_value(kernel: Kernel, left: Prepared, right: Prepared) -> float:
    start = perf_counter()
    values = block(kernel, left, right)
    return (perf_counter() - start) / values.size


def gram(kernel: KernelLike, xs: PointsLike, ys: PointsLike = None) -> Array:
    """The matrix of `kernel(x, y)`.

    Args:
        kernel: A kernel, or any function of two points.
        xs: The points, each of which gets a row.
        ys: The points that get a column. By default, `xs`.

    Returns:
        An array of float64.

    Raises:
        ValueError: If the kernel cannot read a point, or gives a value that is not finite.

    Examples:
        >>> from fsvm import dot
        >>> gram(dot, [[1, 0], [1, 1]]).tolist()
        [[1.0, 1.0], [1.0, 2.0]]
    """
    kernel = as_kernel(kernel)
    row_points = as_points(xs)
    column_points = row_points if ys is None else as_points(ys)
    shape = (row_points.shape[0], column_points.shape[0])
    if 0 in shape:
        return np.zeros(shape)
    row_points = comparable_with(row_points, column_points)
    refuse_levels_as_numbers(kernel, row_points)
    left, encode = prepare(kernel, row_points)
    right = left if ys is None else encode(column_points)
    _warn_if_calls_are_slow(kernel, left, right, values=len(left) * len(right))
    return require_finite(
        kernel, tiles.kernel_block(kernel, left, right, costs.FLOAT64 * left.cost)
    )
