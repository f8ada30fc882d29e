"""What the five tasks share: their options, and the way from data to a machine."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import MISSING, dataclass, fields, replace
from functools import partial
from math import inf
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

import numpy as np
import toolz

from fsvm._base import checks, costs
from fsvm._base.arrays import EPSILON, Array
from fsvm._base.errors import NoSolution, numbered_as
from fsvm.kernels.evaluation.reading import Reading, reading, stored_points
from fsvm.kernels.kernel import Kernel
from fsvm.matrix.binding import Bound, bind, shared_matrix
from fsvm.matrix.matrix import Matrix
from fsvm.matrix.threads import one_blas_thread
from fsvm.models.machine import Machine
from fsvm.points.forms import Points
from fsvm.solver.limits import Limits, Watcher
from fsvm.solver.problem import Problem
from fsvm.solver.report import NUMERICAL, Report, cause, outlier
from fsvm.solver.solve import Solution, solve
from fsvm.training.class_weights import ClassWeight
from fsvm.training.data import Data
from fsvm.training.learner import Learner, checked_start
from fsvm.training.parallel import stop_if_abandoned
from fsvm.training.progress import gap_bar

Solver: TypeAlias = Callable[[Problem, Array], Solution]


class Fit(NamedTuple):
    coefficients: Array  # one for each point
    bias: float
    report: Report
    epsilon: float | None = None
    threshold: float = 0.0


@dataclass(frozen=True, kw_only=True, repr=False)
class Task(Learner[Machine]):
    kernel: Kernel
    tolerance: float = 1e-3
    time_limit: float | None = None
    cache_mb: float = 1000
    progress: bool = False
    max_pivots: float = inf  # for the doors whose users count iterations
    trace: Watcher | None = None

    name: ClassVar[str]
    sums_to_zero: ClassVar[bool] = True

    def __post_init__(self) -> None:
        checks.positive("tolerance", self.tolerance)
        checks.positive("cache_mb", self.cache_mb)
        if self.time_limit is not None:
            checks.non_negative("time_limit", self.time_limit, infinite=True)
        if hasattr(self, "C"):
            checks.positive("C", self.C, infinite=not hasattr(self, "nu"))
        if hasattr(self, "nu") and checks.positive("nu", self.nu) > 1:
            raise ValueError(f"nu is a share, so it must be at most 1, not {self.nu}")

    @abstractmethod
    def solve_dual(self, matrix: Matrix, data: Data, guess: Array, solver: Solver) -> Fit:
        """State this task as the dual problem, solve it from near `guess`, and read the answer."""

    def _problem(self, matrix: Matrix, *vectors: Array, unit: float = 1, **rest: Any) -> Problem:
        """The vectors are the targets, and the lower and upper bounds."""
        targets, lower, upper = vectors
        return Problem(
            matrix, matrix.diagonal, targets, lower, upper, self.tolerance * unit, **rest
        )

    @property
    def class_weights(self) -> ClassWeight:
        """The factor on the weights of each class's rows. Only a classifier has any."""
        return None

    @property
    def task(self) -> Self:
        return self

    def with_options(self, **options: Any) -> Self:
        return replace(self, **toolz.keyfilter(vars(self).__contains__, options))

    def reading(self, points: Points) -> Reading:
        return reading(self.kernel, points)

    def limits(self) -> Limits:
        limits = Limits(max_pivots=self.max_pivots, progress=self.progress, trace=self.trace)
        return limits.ending_in(self.time_limit)

    def bind(self, data: Data, store: int = costs.ALWAYS_FLOAT64) -> Bound:
        with numbered_as(data.rows):
            return bind(self.kernel, data.points, self.cache_mb, self.sums_to_zero, store)

    def train(self, data: Data, start: Any) -> Machine:
        stop_if_abandoned()
        limits = self.limits()
        rows, guess = data.weighted_rows, np.zeros(len(data))
        if checked_start(start, Machine):
            within = start.support < len(data)
            guess[start.support[within]] = start.coefficients[within]
        data = data[rows]
        with one_blas_thread(), gap_bar(limits.progress) as watch:
            bound = self.bind(data)
            try:
                fit = self.solve_dual(
                    bound.matrix, data, guess[rows], partial(solve, limits=limits, watch=watch)
                )
            except NoSolution:
                if not (far := outlier(bound.matrix.diagonal, data.rows)):
                    raise
                raise NoSolution(f"{far}, which hides any solution; mend or remove it") from None
        report = fit.report
        if report.status in NUMERICAL:
            report = replace(report, cause=cause(bound.matrix.diagonal, data.rows))
        used = np.flatnonzero(fit.coefficients)
        coefficients = fit.coefficients[used]
        bias = float(fit.bias + bound.bias_change(used, coefficients))
        rounding = EPSILON * float(np.abs(coefficients) @ np.abs(bound.matrix.diagonal[used]))
        bias = bias if abs(bias) > min(rounding, 1e-9 * self.tolerance) else 0.0  # as symmetry asks
        vectors = (
            data.points[used]
            if shared_matrix(self.kernel)
            else stored_points(self.kernel, data.points[used])
        )
        values = self.name, self.kernel, rows[used], vectors, coefficients, bias, report
        return Machine(*values, threshold=fit.threshold, epsilon=fit.epsilon)

    def __repr__(self) -> str:
        changed = [
            f", {each.name}={getattr(self, each.name)!r}"
            for each in fields(self)
            if each.default is not MISSING and getattr(self, each.name) != each.default
        ]
        return f"{self.name}({self.kernel}{''.join(changed)})"


def tolerance_unit(outputs: float, given: float) -> float:
    """What a tolerance of 1 stands for, with outputs of about this size.

    It is 1 for ordinary problems, as in LIBSVM. It shrinks with small outputs, and grows once the
    targets or weights that were `given` are so large that floating point could not confirm it.
    """
    return float(min(outputs, max(1.0, given * 1e-6)))
