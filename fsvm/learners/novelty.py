"""The one-class SVM."""

from dataclasses import dataclass, replace
from math import inf, nextafter

import numpy as np

from fsvm._base.arrays import Array, rough_median
from fsvm.kernels.kernel import KernelLike, as_kernel
from fsvm.matrix.matrix import Matrix
from fsvm.models.machine import Machine
from fsvm.solver.feasible import feasible
from fsvm.training.data import Data
from fsvm.training.learner import Learner
from fsvm.training.task import Fit, Solver, Task, tolerance_unit


@dataclass(frozen=True, kw_only=True, repr=False)
class OneClass(Task):
    nu: float = 0.5
    name = "one_class"
    sums_to_zero = False

    def solve_dual(self, matrix: Matrix, data: Data, guess: Array, solver: Solver) -> Fit:
        """Decisions grow with ν and the weights, so the tolerance is in units of their level, ρ.

        ρ is not known beforehand. It is seldom above Σβ·k(x, x), or below an nth of that.
        """
        zeros, total = np.zeros(len(data)), self.nu * data.weights.sum()
        highest = (
            total * (float(rough_median(np.abs(matrix.diagonal))) or matrix.diagonal.max()) or 1.0
        )
        beta, pivots = feasible(guess, zeros, data.weights, total), 0
        unit = tolerance_unit(abs(highest), data.weights.mean())
        while True:
            solution = solver(self._problem(matrix, zeros, zeros, data.weights, unit=unit), beta)
            beta, level, pivots = solution.beta, solution.levels[0], pivots + solution.report.pivots
            found = max(abs(level), abs(highest) / len(data))
            if unit <= 2 * found or not solution.report.converged:
                break
            unit = found
        # Points on the boundary are only within the tolerance of zero, and they are inliers.
        threshold = nextafter(-self.tolerance * unit, -inf)
        return Fit(beta, -level, replace(solution.report, pivots=pivots), threshold=threshold)


def one_class(
    kernel: KernelLike,
    *,
    nu: float = 0.5,
    tolerance: float = 1e-3,
    time_limit: float | None = None,
    cache_mb: float = 1000,
    progress: bool = False,
) -> Learner[Machine]:
    """A detector of novelty that takes at most a share `nu` of its training points for outliers.

    Call it with points alone. It predicts 1 for an inlier, and −1 for an outlier.

    Args:
        kernel: A kernel, or any function of two points.
        nu: From 0 to 1. At least this share of the points become support vectors.
        tolerance: The KKT gap at which training stops.
        time_limit: Seconds after which to warn and give the best model so far, from which `start=`
            can resume.
        cache_mb: The memory for kernel values, in megabytes.
        progress: Whether to show a bar.

    Returns:
        A learner. Call it as `learn(xs)` to get a model.

    Raises:
        ValueError: If an option is out of range.

    Examples:
        >>> from fsvm import radial_bias
        >>> one_class(radial_bias(3.0), nu=0.1)([[0], [1], [2]]).predict([[1], [9]]).tolist()
        [1, -1]
    """
    return OneClass(**{**locals(), "kernel": as_kernel(kernel)})
