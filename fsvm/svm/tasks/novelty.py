"""The one-class SVM, which learns where its points lie, and needs no labels.

It separates the points from the origin of the kernel's space by the widest margin that it can.
Point i has a row weight sᵢ and a Lagrange multiplier αᵢ, and the decision is positive for inliers:

    decision(x) = Σᵢ αᵢ·kernel(xᵢ, x) − ρ

tasks/__init__.py states the one dual problem to which each task is reduced, and its terms.
"""

from dataclasses import dataclass, replace
from math import ceil, inf, nextafter

import numpy as np

from fsvm._base import checks, schema
from fsvm._base.arrays import Array, rough_median
from fsvm._base.currying import options_first
from fsvm._base.errors import numbered_as
from fsvm.kernels.kernel import KernelLike, as_kernel
from fsvm.matrix.matrix import Matrix
from fsvm.svm.data import Data
from fsvm.svm.dual import Dual, feasible_start, problem_of
from fsvm.svm.learner import Learner
from fsvm.svm.machine import Machine
from fsvm.svm.task import DualFit, Solver, Task
from fsvm.svm.tasks.tolerance import tolerance_unit

# The tolerance should be in units of ρ. If the unit that was guessed turns out to be at most this
# many times ρ, then it is near enough, and the solver is not run again.
UNIT_ALLOWANCE = 2

# The ρ of an unfinished fit is read from a sample that should hold this many outliers, which gives
# their rate to about a third of itself. It is made after the time limit, so its size is bounded.
SAMPLED_OUTLIERS = 10
LEAST_SAMPLED_ROWS = 100
MOST_SAMPLED_ROWS = 1000


@schema.pickled_as("one_class")
@dataclass(frozen=True, kw_only=True, repr=False)
class OneClass(Task):
    """The one-class SVM (Schölkopf and others, 2001).

    At most a share ν of the training points are outliers, and at least that share are support
    vectors.
    """

    nu: float = 0.5
    name = "one_class"
    sums_to_zero = False

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.share("nu", self.nu)

    def dual(self, data: Data) -> Dual:
        """The dual, on LIBSVM's scale:

            minimise  ½ αᵀKα    where  0 ≤ αᵢ ≤ sᵢ  and  Σαᵢ = ν·Σsᵢ

        This is the one problem as it stands, with β = α and targets of zero.
        """
        zeros = np.zeros(len(data))
        return Dual(zeros, lower=zeros, upper=data.weights, total=self.nu * data.weights.sum())

    def solve_dual(self, matrix: Matrix, data: Data, guess: Array, solver: Solver) -> DualFit:
        """A free point lies on the boundary, where (Kα)ᵢ = ρ. So the level is ρ.

        Decisions grow with ν and the rows' weights, so the tolerance is in units of ρ, which is not
        known beforehand. The first run takes it to be large. While it turns out to be far smaller,
        the solver goes on from where it stopped, with a finer tolerance.
        """
        dual = self.dual(data)
        least_rho, most_rho = _likely_range_of_rho(matrix.diagonal, dual.total)
        unit = tolerance_unit(output_size=most_rho, input_size=data.weights.mean())
        beta = feasible_start(dual, guess)
        pivots = 0
        while True:
            solution = solver(problem_of(dual, matrix, self.tolerance * unit), beta)
            beta = solution.beta
            (rho,) = solution.levels
            pivots += solution.report.pivots
            # ρ can be zero, and the floor keeps the tolerance from following it there.
            size_of_rho = max(abs(rho), least_rho)
            if unit <= UNIT_ALLOWANCE * size_of_rho or not solution.report.converged:
                break
            unit = size_of_rho
        # Points on the boundary count as inliers, but their decisions may be below zero by as much
        # as the tolerance. So the threshold is set just below that.
        threshold = nextafter(-self.tolerance * unit, -inf)
        report = replace(solution.report, pivots=pivots)
        return DualFit(coefficients=beta, bias=-rho, report=report, threshold=threshold)

    def made_usable(self, machine: Machine, data: Data) -> Machine:
        """The machine, with the ρ at which a share ν of the data are outliers.

        The level is such a ρ only at the optimum. Before that, or after a fit to only some of the
        rows, it may take nearly every point for an outlier.
        """
        # As many rows as there are support vectors cost no more than the fit has spent already.
        wanted = max(ceil(SAMPLED_OUTLIERS / self.nu), LEAST_SAMPLED_ROWS, len(machine.support))
        shuffled = np.random.default_rng(0).permutation(data.counted_rows)
        sample = data[np.sort(shuffled[: min(wanted, MOST_SAMPLED_ROWS)])]
        with numbered_as(sample.rows):
            outputs = replace(machine, bias=0.0).decision(sample.points)
        rho = float(np.quantile(outputs, self.nu, weights=sample.weights, method="inverted_cdf"))
        # This ρ may be far below the unit of the tolerance, which would then admit every point.
        threshold = max(machine.threshold, nextafter(-self.tolerance * abs(rho), -inf))
        return replace(machine, bias=-rho, threshold=threshold)


def _likely_range_of_rho(diagonal: Array, total: float) -> tuple[float, float]:
    """The least and the most that ρ is likely to be, if the α sum to `total`.

    If the points were all alike, then ρ would be total·k(x, x). If each were orthogonal to all the
    others, it would be an nth of that. It is seldom outside that range.
    """
    typical_value = float(rough_median(np.abs(diagonal)))
    if typical_value == 0:
        typical_value = diagonal.max()
    most = abs(total * typical_value)
    if most == 0:
        # The kernel is zero on these points, so any unit will do.
        most = 1.0
    return most / len(diagonal), most


@options_first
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

    Call it with points alone. It predicts 1 for an inlier, and −1 for an outlier. A decision just
    below zero, within the tolerance, counts as an inlier, since the rows on the boundary are only
    placed that exactly.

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
    return OneClass(
        kernel=as_kernel(kernel),
        nu=nu,
        tolerance=tolerance,
        time_limit=time_limit,
        cache_mb=cache_mb,
        progress=progress,
    )
