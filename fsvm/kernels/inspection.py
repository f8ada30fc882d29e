"""Looking at a kernel on a sample of real points."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fsvm._base import checks
from fsvm._base.arrays import Array
from fsvm.kernels.evaluation.prepared import block, prepare
from fsvm.kernels.family import Member
from fsvm.kernels.kernel import Kernel, KernelLike, as_kernel
from fsvm.points.forms import Points, PointsLike, as_points, each_point

# A fault that is smaller than this, relative to the largest value, is put down to floating point.
ROUNDING = 1e-8
# Calling a kernel pair by pair is slow, so that form is compared on only this many points.
POINTWISE_ROWS = 24


@dataclass(frozen=True)
class KernelCheck:
    """What `check_kernel` found. It is true when there are no `problems`."""

    problems: tuple[str, ...]
    smallest_eigenvalue: float

    def __bool__(self) -> bool:
        return not self.problems

    def __str__(self) -> str:
        return "\n".join(self.problems) or "no problems found on these points"


def _sample(xs: PointsLike, size: int, seed: int) -> Points:
    """Up to `size` of the points, drawn at random and kept in their order."""
    points = as_points(xs)
    count = points.shape[0]
    if count < 2:
        raise ValueError(f"at least two points are needed, not {count}")
    shuffled = np.random.default_rng(seed).permutation(count)
    chosen = shuffled[: checks.whole("sample", size, least=2)]
    sample: Points = points[np.sort(chosen)]
    return sample


def _kernel_matrix(kernel: Kernel, points: Points) -> Array:
    """The kernel between every two of the points. Its values may be NaN or infinite."""
    prepared, _ = prepare(kernel, points)
    return block(kernel, prepared, prepared)


def check_kernel(
    kernel: KernelLike, xs: PointsLike, *, sample: int = 200, seed: int = 0
) -> KernelCheck:
    """Test the laws of a kernel on up to `sample` of the points.

    It reports non-finite values, asymmetry, negative eigenvalues, and a block form that disagrees
    with the pointwise one. Passing is evidence, not proof.

    Args:
        kernel: A kernel, or any function of two points.
        xs: The points.
        sample: The most points to use.
        seed: Fixes which they are.

    Returns:
        A result that is true if it has no `problems`. It also has `smallest_eigenvalue`.

    Raises:
        ValueError: If there are fewer than two points.

    Examples:
        >>> print(check_kernel(lambda x, y: abs(x - y), [0, 1]))
        not positive semi-definite: it has a negative eigenvalue, -1 (the largest is 1)
    """
    function = as_kernel(kernel)
    points = _sample(xs, sample, seed)
    matrix = _kernel_matrix(function, points)
    if count := np.count_nonzero(~np.isfinite(matrix)):
        problem = f"{count} of {matrix.size} values are non-finite"
        return KernelCheck(problems=(problem,), smallest_eigenvalue=np.nan)
    few = list(each_point(points[:POINTWISE_ROWS]))
    pointwise = np.array([[function(x, y) for y in few] for x in few])
    # These are the eigenvalues of the symmetric part, rising. Halving first avoids an overflow.
    eigenvalues = np.linalg.eigvalsh(matrix / 2 + matrix.T / 2)
    problems = tuple(_problems(matrix, eigenvalues, pointwise))
    return KernelCheck(problems=problems, smallest_eigenvalue=float(eigenvalues[0]))


def _problems(matrix: Array, eigenvalues: Array, pointwise: Array) -> Iterator[str]:
    """A sentence for each law that the matrix breaks. `pointwise` should be its top left corner."""
    allowance = ROUNDING * np.abs(matrix).max()

    asymmetry = np.abs(matrix - matrix.T).max()
    if asymmetry > allowance:
        yield f"asymmetric: k(x, y) and k(y, x) differ by up to {asymmetry:.3g}"

    if eigenvalues[0] < -ROUNDING * np.abs(eigenvalues).max():
        found = f"{eigenvalues[0]:.3g} (the largest is {eigenvalues[-1]:.3g})"
        yield f"not positive semi-definite: it has a negative eigenvalue, {found}"

    corner = matrix[: len(pointwise), : len(pointwise)]
    disagreement = np.abs(corner - pointwise).max()
    if disagreement > allowance or np.isnan(disagreement):
        yield f"the block form disagrees with the pointwise one by {disagreement:.3g}"


def median_sigma(xs: PointsLike, *, sample: int = 1000, seed: int = 0) -> float:
    """The median distance between different points: a first guess at a Gaussian's width.

    Args:
        xs: The points.
        sample: The most points to use.
        seed: Fixes which they are.

    Raises:
        ValueError: If no two points differ.

    Examples:
        >>> median_sigma([[0], [1], [3]])
        2.0
    """
    # This is no true kernel, but as a formula it gets the distances for points of every form.
    squared_distance = Member(formula=lambda pair: pair.squared_distance, arguments={})
    matrix = _kernel_matrix(squared_distance, _sample(xs, sample, seed))
    # Each pair counts once, above the diagonal.
    squares = np.triu(matrix, 1)
    if not squares.any():
        raise ValueError("all the points are equal, so no width suits them")
    return float(np.median(np.sqrt(squares[squares > 0])))
