"""Looking at a kernel on a sample of real points."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fsvm._base import checks
from fsvm.kernels.evaluation.prepared import block, prepare
from fsvm.kernels.family import Member
from fsvm.kernels.kernel import KernelLike, as_kernel
from fsvm.points.forms import Points, as_points, each_point

ROUNDING = 1e-8  # relative faults below this are put down to floating point
POINTWISE_ROWS = 24  # the pointwise form is slow, so it is compared on this many points


@dataclass(frozen=True)
class KernelCheck:
    """What `check_kernel` found. It is true when there are no `problems`."""

    problems: tuple[str, ...]
    smallest_eigenvalue: float

    def __bool__(self) -> bool:
        return not self.problems

    def __str__(self) -> str:
        return "\n".join(self.problems) or "no problems found on these points"


def _sample(xs: Any, size: int, seed: int) -> Points:
    points = as_points(xs)
    if points.shape[0] < 2:
        raise ValueError(f"at least two points are needed, not {points.shape[0]}")
    order = np.random.default_rng(seed).permutation(points.shape[0])
    return points[np.sort(order[: checks.whole("sample", size, 2)])]


def check_kernel(kernel: KernelLike, xs: Any, *, sample: int = 200, seed: int = 0) -> KernelCheck:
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
    function, points = as_kernel(kernel), _sample(xs, sample, seed)
    side, _ = prepare(function, points)
    matrix = block(function, side, side)
    if count := np.count_nonzero(~np.isfinite(matrix)):
        return KernelCheck((f"{count} of {matrix.size} values are non-finite",), np.nan)
    few = list(each_point(points[:POINTWISE_ROWS]))
    pointwise = np.array([[function(x, y) for y in few] for x in few])
    eigenvalues = np.linalg.eigvalsh(matrix / 2 + matrix.T / 2)
    asymmetry = np.abs(matrix - matrix.T).max()
    disagreement = np.abs(matrix[: len(few), : len(few)] - pointwise).max()
    slack, problems = ROUNDING * np.abs(matrix).max(), []
    if asymmetry > slack:
        problems.append(f"asymmetric: k(x, y) and k(y, x) differ by up to {asymmetry:.3g}")
    if eigenvalues[0] < -ROUNDING * np.abs(eigenvalues).max():
        found = f"{eigenvalues[0]:.3g} (the largest is {eigenvalues[-1]:.3g})"
        problems.append(f"not positive semi-definite: it has a negative eigenvalue, {found}")
    if not disagreement <= slack:
        problems.append(f"the block form disagrees with the pointwise one by {disagreement:.3g}")
    return KernelCheck(tuple(problems), float(eigenvalues[0]))


def median_sigma(xs: Any, *, sample: int = 1000, seed: int = 0) -> float:
    """The median distance between different points: a first guess at a Gaussian's width.

    Args:
        xs: The points.
        sample: The most points to use.
        seed: Fixes which they are.

    Returns:
        The distance.

    Raises:
        ValueError: If no two points differ.

    Examples:
        >>> median_sigma([[0], [1], [3]])
        2.0
    """
    distance = Member(lambda pair: pair.squared_distance, {})
    side, _ = prepare(distance, _sample(xs, sample, seed))
    squares = np.triu(block(distance, side, side), 1)
    if not squares.any():
        raise ValueError("all the points are equal, so no width suits them")
    return float(np.median(np.sqrt(squares[squares > 0])))
