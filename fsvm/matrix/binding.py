"""Binding a kernel to points: choosing the kind of matrix that suits them."""

from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, rough_median
from fsvm._base.errors import numbered_as, warn
from fsvm._base.matrices import is_sparse, squared_norms
from fsvm.kernels.evaluation.linear import feature_map, is_linear
from fsvm.kernels.evaluation.measure import Pair
from fsvm.kernels.evaluation.prepared import Prepared, block, diagonal, prepare
from fsvm.kernels.evaluation.reading import refuse_levels_as_numbers
from fsvm.kernels.family import is_member_of
from fsvm.kernels.kernel import Kernel, KernelLike, as_kernel, require_finite
from fsvm.kernels.precomputed import Precomputed, RowLookup
from fsvm.kernels.vector import dot, sigmoid
from fsvm.matrix import tiles
from fsvm.matrix.cache import Allowance
from fsvm.matrix.computed import ByRows, Computed
from fsvm.matrix.factored import Factored
from fsvm.matrix.features import InMemory, compacted
from fsvm.matrix.matrix import Matrix, Stored, View
from fsvm.points.conversions import comparable_with
from fsvm.points.forms import Points, as_points
from fsvm.points.repeats import distinct_rows

DISTANT = 100  # times the points' squared distance from their centre: two digits
HOURS = 1000  # seconds for the whole matrix in float32. A hard fit takes several times that.
MINUTES = 120  # seconds of Python calls that earn a warning


@dataclass(frozen=True, eq=False)
class Bound(RowLookup):
    """A kernel's matrix over some points.

    `as_kernel()` is a kernel on the points' row numbers. Learners that are handed it in place of
    the original all share this one matrix, and its cache.
    """

    kernel: Kernel
    matrix: Matrix = field(repr=False)
    shift: Array | None = None  # what centring took from each point's dot products

    @property
    def size(self) -> int:
        return len(self.matrix)

    def as_kernel(self) -> Kernel:
        return Precomputed(self)

    def block(self, left: Array, right: Array, pair: Pair) -> Array:
        return self.matrix.block(left, right)

    def diagonal(self, rows: Array) -> Array:
        return self.matrix.diagonal[rows]

    def bias_change(self, support: Array, coefficients: Array) -> Any:
        """What to add to a bias found with this matrix, to suit the original kernel."""
        return 0.0 if self.shift is None else -self.shift[support] @ coefficients


def shared_matrix(kernel: Kernel) -> Bound | None:
    """The matrix behind a kernel that came from `Bound.as_kernel`."""
    measure = kernel.measure if isinstance(kernel, Precomputed) else None
    return measure if isinstance(measure, Bound) else None


def bind(
    kernel: Kernel,
    points: Points,
    cache_mb: float,
    centre: bool = False,
    store: int = 0,
) -> Bound:
    """The kernel's matrix over the points. With at most `store` of them, it is computed whole.

    `centre` lets a linear kernel's features be centred: sound if the weights will sum to zero.
    """
    if whole := shared_matrix(kernel):
        return Bound(kernel, whole.matrix.subset(points))
    refuse_levels_as_numbers(kernel, points)
    if is_linear(kernel):
        return _bind_linear(kernel, points, cache_mb, centre, store)
    first, places = _distinct(points)
    with numbered_as(first):
        distinct = points if first is None else points[first]
        matrix = _matrix(kernel, distinct, cache_mb, store)
    return Bound(kernel, matrix if places is None else View(matrix, places))


def _bind_linear(
    kernel: Kernel, points: Points, cache_mb: float, centre: bool, store: int
) -> Bound:
    with np.errstate(all="ignore"):
        vectors = feature_map(kernel, points)[0].matrix
        origin = _distant_centre(vectors) if centre and not is_sparse(vectors) else None
        vectors = vectors if origin is None else vectors - origin
        own = require_finite(kernel, squared_norms(vectors))
    shift = None if origin is None else vectors @ origin
    vectors = compacted(vectors) if is_sparse(vectors) and len(own) > costs.SMALL else vectors
    count, width = vectors.shape
    fits = 8 * count**2 <= cache_mb * 1e6
    if fits and is_sparse(vectors) and width > costs.MOST_UNKNOWNS and count <= costs.WIDE_ROWS:
        return Bound(kernel, _matrix(dot, vectors, cache_mb, count))
    matrix: Matrix = Factored(InMemory(vectors), own)
    is_long = count > costs.ROWS_PER_FEATURE * width or (is_sparse(vectors) and count > costs.SMALL)
    if fits and count <= (min(store, costs.ALWAYS_FLOAT64) if is_long else store):
        matrix = _stored(matrix.square(np.arange(count)), cache_mb)
    return Bound(kernel, matrix, shift)


def _stored(values: Array, cache_mb: float) -> Stored:
    return Stored(values, spare=min(cache_mb * 1e6 - values.nbytes, 2 * values.nbytes))


def _distant_centre(vectors: Array) -> Array | None:
    """The points' centre, if it is so far from the origin that dot products would lose digits."""
    centre, sample = rough_median(vectors), vectors[:: len(vectors) // 64 + 1]
    return (
        centre if centre @ centre > DISTANT * rough_median(squared_norms(sample - centre)) else None
    )


def _matrix(kernel: Kernel, points: Points, cache_mb: float, store: int) -> Matrix:
    side, _ = prepare(kernel, points)
    count = len(side)
    warn_if_slow(kernel, side, side, count * min(count, 100 + count // 5))
    if side.cost < costs.PYTHON_CALL and count**2 * side.cost > HOURS * 1e9:
        advice = "low_rank(learner) approximates the kernel, and is far quicker"
        warn(f"an exact fit to {count:,} points is likely to take hours; {advice}")
    matrix = Computed(
        kernel, side, require_finite(kernel, diagonal(kernel, side)), Allowance(cache_mb)
    )
    # sigmoid is known to be no kernel, and LIBSVM's users expect no word of it.
    is_negative = matrix.diagonal.min() < -1e-12 * np.abs(matrix.diagonal).max()
    if is_negative and not is_member_of(kernel, sigmoid):
        warn(f"{kernel} gives a negative k(x, x), so it is no kernel, and the model may be poor")
    if side.cost >= costs.PYTHON_CALL:
        return ByRows(matrix, cache_mb * 1e6 / 2)
    if count <= store and 8 * count**2 <= cache_mb * 1e6:
        return _stored(
            require_finite(kernel, tiles.filled_square(kernel, side, matrix.cost)), cache_mb
        )
    return matrix


def _distinct(points: Points) -> tuple[Array | None, Array | None]:
    """The distinct rows' numbers and each point's place among them, if enough rows are repeats."""
    found = distinct_rows(points) if points.shape[0] >= costs.WORTH_A_DUPLICATE_SEARCH else None
    return found or (None, None)


def warn_if_slow(kernel: Kernel, left: Prepared, right: Prepared, values: int) -> None:
    """Time a few calls of a pointwise function, and warn if `values` of them will take minutes."""
    if left.cost < costs.PYTHON_CALL or values < 10_000:
        return
    few, others, seconds = left[:4], right[:4], []
    for _ in range(2):  # the first calls may pay for imports
        start = perf_counter()
        size = block(kernel, few, others).size
        seconds.append((perf_counter() - start) / size)
    if min(seconds) * values > MINUTES:
        warn(
            f"{kernel} calls a Python function for each pair of points, which will take minutes "
            "here; write it for two blocks of points, and wrap it in fsvm.vectorized"
        )


def gram(kernel: KernelLike, xs: Any, ys: Any = None) -> Array:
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
    function, points = as_kernel(kernel), as_points(xs)
    others = points if ys is None else as_points(ys)
    if not points.shape[0] or not others.shape[0]:
        return np.zeros((points.shape[0], others.shape[0]))
    points = comparable_with(points, others)
    refuse_levels_as_numbers(function, points)
    left, encode = prepare(function, points)
    right = left if ys is None else encode(others)
    warn_if_slow(function, left, right, len(left) * len(right))
    return require_finite(function, tiles.filled(function, left, right, costs.FLOAT64 * left.cost))
