"""ε-SVR and ν-SVR. Each point has two weights, one that pulls up and one that pulls down."""

from dataclasses import dataclass
from math import inf

import numpy as np

from fsvm._base import checks
from fsvm._base.arrays import Array
from fsvm._base.errors import NoSolution
from fsvm.kernels.kernel import KernelLike, as_kernel
from fsvm.matrix.matrix import Matrix, View
from fsvm.models.machine import Machine
from fsvm.solver.feasible import feasible
from fsvm.solver.report import Status
from fsvm.training.data import Data
from fsvm.training.learner import Learner
from fsvm.training.task import Fit, Solver, Task, tolerance_unit


def regression_targets(data: Data) -> Array:
    """The targets as finite numbers."""
    try:
        targets = data.targets.astype(float)
    except (TypeError, ValueError):
        raise ValueError("regression needs targets that are numbers") from None
    if not np.isfinite(targets).all():
        raise ValueError("the targets contain NaN or infinity")
    return targets


def _centred(data: Data) -> tuple[Array, float]:
    """The targets less their median, which goes into the bias instead."""
    targets = regression_targets(data)
    centre = float(np.median(targets))
    return targets - centre, centre


def _unit(values: Array) -> float:
    """The tolerance's unit, for centred targets. Ten mean deviations span nearly all of them."""
    deviation = float(np.abs(values).mean())
    return tolerance_unit(10 * deviation, deviation) or 1.0


def _doubled(matrix: Matrix, sizes: Array) -> tuple[Matrix, Array, Array]:
    """The matrix and the bounds for all the upward weights, then all the downward ones."""
    zeros, twice = np.zeros(len(sizes)), np.tile(np.arange(len(sizes)), 2)
    return View(matrix, twice), np.append(zeros, -sizes), np.append(sizes, zeros)


class Regressor(Task):
    """A task whose targets are amounts."""

    @property
    def regresses(self) -> bool:
        return True


@dataclass(frozen=True, kw_only=True, repr=False)
class SVR(Regressor):
    C: float = 1.0
    epsilon: float = 0.1
    name = "svr"

    def solve_dual(self, matrix: Matrix, data: Data, guess: Array, solver: Solver) -> Fit:
        values, centre = _centred(data)
        twice, lower, upper = _doubled(matrix, self.C * data.weights)
        targets = np.append(values - self.epsilon, values + self.epsilon)
        beta = feasible(np.tile(guess, 2), lower, upper, 0)
        solution = solver(self._problem(twice, targets, lower, upper, unit=_unit(values)), beta)
        if inf == self.C and solution.report.status == Status.ILL_CONDITIONED:
            raise NoSolution("no hard margin exists: no tube this narrow fits; use a finite C")
        coefficients = solution.beta.reshape(2, -1).sum(axis=0)
        return Fit(coefficients, centre - solution.levels[0], solution.report, float(self.epsilon))


@dataclass(frozen=True, kw_only=True, repr=False)
class NuSVR(Regressor):
    C: float = 1.0
    nu: float = 0.5
    name = "nu_svr"

    def solve_dual(self, matrix: Matrix, data: Data, guess: Array, solver: Solver) -> Fit:
        """Each direction's weights sum to ν/2 of their bounds. The tube is found, not given."""
        (values, centre), sizes = _centred(data), self.C * data.weights
        twice, lower, upper = _doubled(matrix, sizes)
        total, zeros = self.nu * sizes.sum() / 2, np.zeros(len(data))
        guess = guess * (2 * total / (np.abs(guess).sum() or 1))
        beta = np.append(
            feasible(guess, zeros, sizes, total), feasible(guess, -sizes, zeros, -total)
        )
        solution = solver(
            self._problem(
                twice, np.tile(values, 2), lower, upper, unit=_unit(values), splits=(len(data),)
            ),
            beta,
        )
        coefficients, (up, down) = solution.beta.reshape(2, -1).sum(axis=0), solution.levels
        return Fit(
            coefficients, centre - (up + down) / 2, solution.report, max((down - up) / 2, 0.0)
        )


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
    checks.non_negative("epsilon", epsilon)
    return SVR(**{**locals(), "kernel": as_kernel(kernel)})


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
    return NuSVR(**{**locals(), "kernel": as_kernel(kernel)})
