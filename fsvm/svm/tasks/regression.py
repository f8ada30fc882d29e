"""ε-SVR and ν-SVR, which fit a function that passes within a *tube* of ±ε around the targets.

Point i has a target yᵢ, a row weight sᵢ, and two Lagrange multipliers. αᵢ is positive only if the
target is on or above the top of the tube, and αᵢ* only if it is on or below the bottom:

    prediction(x) = Σᵢ (αᵢ − αᵢ*)·kernel(xᵢ, x) + b

So the solver gets 2n variables, β = (α, −α*), and a matrix in which every point appears twice.
Then βᵀKβ on that matrix is (α − α*)ᵀK(α − α*) on the original one.

tasks/__init__.py states the one dual problem to which each task is reduced, and its terms.
"""

from dataclasses import dataclass, replace

import numpy as np

from fsvm._base import checks, schema
from fsvm._base.arrays import Array
from fsvm._base.currying import options_first
from fsvm.kernels.kernel import KernelLike, as_kernel
from fsvm.solver.solve import Solution
from fsvm.svm.data import Data, regression_targets
from fsvm.svm.dual import Dual, coefficients_of
from fsvm.svm.learner import Learner
from fsvm.svm.machine import Machine
from fsvm.svm.task import DualFit, Task
from fsvm.svm.tasks.tolerance import tolerance_unit

# This many mean absolute deviations span nearly all the targets, and so the outputs too.
DEVIATIONS_IN_RANGE = 10


def _centred_targets(data: Data) -> tuple[Array, float]:
    """The targets less their median, and that median, which goes into the bias instead.

    This changes no coefficient, and keeps a large offset from using up the solver's digits.
    """
    targets = regression_targets(data)
    median = float(np.median(targets))
    return targets - median, median


def unit_of_tolerance(centred_targets: Array) -> float:
    """The factor on the tolerance, for targets of this spread.

    It is usually 1. It shrinks for tiny targets, which a fixed tolerance would not resolve, and
    grows for huge ones, whose rounding errors would exceed a fixed tolerance.
    """
    deviation = float(np.abs(centred_targets).mean())
    if deviation == 0:
        return 1.0
    return tolerance_unit(output_size=DEVIATIONS_IN_RANGE * deviation, input_size=deviation)


def _tube_dual(data: Data, C: float, epsilon: float) -> Dual:
    """The dual in β = (α, −α*), where α and α* are from 0 to C·s, and t = (y − ε, y + ε)."""
    y, median = _centred_targets(data)
    largest_alpha = C * data.weights
    zeros = np.zeros(len(data))
    return Dual(
        targets=np.concatenate([y - epsilon, y + epsilon]),
        lower=np.concatenate([zeros, -largest_alpha]),
        upper=np.concatenate([largest_alpha, zeros]),
        rows=np.tile(np.arange(len(data)), 2),
        offset=median,
        unit=unit_of_tolerance(y),
    )


class RegressionTask(Task):
    """A task whose targets are amounts."""

    @property
    def regresses(self) -> bool:
        return True


@schema.pickled_as("svr")
@dataclass(frozen=True, kw_only=True, repr=False)
class SVR(RegressionTask):
    """ε-SVR (Vapnik, 1995), in which each unit of error outside the tube costs C."""

    C: float = 1.0
    epsilon: float = 0.1
    name = "svr"

    def __post_init__(self) -> None:
        checks.non_negative("epsilon", self.epsilon)
        super().__post_init__()
        checks.positive("C", self.C, infinite=True)

    def dual(self, data: Data) -> Dual:
        """The textbook dual:

            minimise  ½ (α − α*)ᵀK(α − α*) − yᵀ(α − α*) + ε·Σ(αᵢ + αᵢ*)
            where  0 ≤ αᵢ, αᵢ* ≤ C·sᵢ  and  Σ(αᵢ − αᵢ*) = 0

        With β = (α, −α*), the linear terms are −tᵀβ for t = (y − ε, y + ε), and Σβ = 0.
        """
        return _tube_dual(data, self.C, self.epsilon)

    def answer(self, dual: Dual, solution: Solution, point_count: int) -> DualFit:
        return super().answer(dual, solution, point_count)._replace(epsilon=float(self.epsilon))


@schema.pickled_as("nu_svr")
@dataclass(frozen=True, kw_only=True, repr=False)
class NuSVR(RegressionTask):
    """ν-SVR (Schölkopf and others, 2000), which finds the width of the tube by itself.

    At most a share ν of the points lie outside it, and at least that share are support vectors.
    """

    C: float = 1.0
    nu: float = 0.5
    name = "nu_svr"

    def __post_init__(self) -> None:
        super().__post_init__()
        # The multipliers sum to a multiple of C, so here it cannot be infinite.
        checks.positive("C", self.C)
        checks.share("nu", self.nu)

    def dual(self, data: Data) -> Dual:
        """The dual, on LIBSVM's scale:

            minimise  ½ (α − α*)ᵀK(α − α*) − yᵀ(α − α*)
            where  0 ≤ αᵢ, αᵢ* ≤ C·sᵢ,  Σ(αᵢ − αᵢ*) = 0  and  Σ(αᵢ + αᵢ*) = ν·C·Σsᵢ

        With β = (α, −α*), the problem's targets are (y, y). The two sums say that α and α* each
        add up to ν·C·Σs/2. So each half of β is a group.
        """
        group_sum = self.nu * (self.C * data.weights).sum() / 2
        groups = (len(data), group_sum), (len(data), -group_sum)
        return replace(_tube_dual(data, self.C, epsilon=0), groups=groups)

    def answer(self, dual: Dual, solution: Solution, point_count: int) -> DualFit:
        """The tube is found, not given.

        A free α's target is on its top, where (Kβ)ᵢ + b + ε = yᵢ, so the first level is −b − ε. A
        free α*'s is on its bottom, so the second level is −b + ε.
        """
        top_level, bottom_level = solution.levels
        return DualFit(
            coefficients=coefficients_of(dual, solution.beta, point_count),
            bias=dual.offset - (top_level + bottom_level) / 2,
            report=solution.report,
            # The levels are only as exact as the tolerance, so a width of zero may come out below.
            epsilon=max((bottom_level - top_level) / 2, 0.0),
        )


@options_first
def svr(
    kernel: KernelLike,
    *,
    C: float = 1.0,
    epsilon: float = 0.1,
    tolerance: float = 1e-3,
    time_limit: float | None = None,
    cache_mb: float = 1000,
    progress: bool = False,
) -> Learner[Machine]:
    """A regressor that ignores errors up to `epsilon`, and pays C for each unit beyond.

    Args:
        kernel: A kernel, or any function of two points.
        C: The price of each unit of error outside the tube. `math.inf` allows none.
        epsilon: Half the width of the tube, in the targets' units.
        tolerance: The KKT gap at which training stops.
        time_limit: Seconds after which to warn and give the best model so far, from which `start=`
            can resume.
        cache_mb: The memory for kernel values, in megabytes.
        progress: Whether to show a bar.

    Returns:
        A learner. Call it as `learn(xs, targets, weights=None)` to get a model.

    Raises:
        ValueError: If an option is out of range; or, in training, if a target is not a finite
            number.

    Examples:
        >>> from fsvm import dot
        >>> model = svr(dot, C=100, epsilon=0.01)([[0], [1], [2]], [1.0, 3.0, 5.0])
        >>> model.predict([[3]]).round(1).tolist()
        [7.0]
    """
    return SVR(
        kernel=as_kernel(kernel),
        C=C,
        epsilon=epsilon,
        tolerance=tolerance,
        time_limit=time_limit,
        cache_mb=cache_mb,
        progress=progress,
    )


@options_first
def nu_svr(
    kernel: KernelLike,
    *,
    C: float = 1.0,
    nu: float = 0.5,
    tolerance: float = 1e-3,
    time_limit: float | None = None,
    cache_mb: float = 1000,
    progress: bool = False,
) -> Learner[Machine]:
    """A regressor whose tube leaves out at most a share `nu` of the points.

    Args:
        kernel: A kernel, or any function of two points.
        C: The price of each unit of error outside the tube.
        nu: From 0 to 1. At least this share of the points become support vectors. The tube's width
            follows, and is the model's `epsilon`.
        tolerance: The KKT gap at which training stops.
        time_limit: Seconds after which to warn and give the best model so far, from which `start=`
            can resume.
        cache_mb: The memory for kernel values, in megabytes.
        progress: Whether to show a bar.

    Returns:
        A learner. Call it as `learn(xs, targets, weights=None)` to get a model.

    Raises:
        ValueError: If an option is out of range; or, in training, if a target is not a finite
            number.

    Examples:
        >>> from fsvm import dot
        >>> model = nu_svr(dot, C=100)([[0], [1], [2]], [1.0, 3.0, 5.0])
        >>> model.predict([[3]]).round(1).tolist()
        [7.0]
    """
    return NuSVR(
        kernel=as_kernel(kernel),
        C=C,
        nu=nu,
        tolerance=tolerance,
        time_limit=time_limit,
        cache_mb=cache_mb,
        progress=progress,
    )
