"""What the five kinds of SVM share: their options, and the way from data to a machine.

Every task is trained in three steps:

1. Bind the kernel to the points, which gives the matrix K.
2. State the task as the one dual problem of solver/problem.py, and solve it. Only the
   statement, `dual`, differs between the tasks, and tasks/ has all five.
3. Keep the points whose coefficients are not zero, which are the support vectors, as a `Machine`:

       decision(x) = Σᵢ coefficients[i]·kernel(points[i], x) + bias

Under a time limit, a fit that is slow to start is first made on samples of the rows (growing.py).
"""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import MISSING, dataclass, fields, replace
from functools import partial
from math import inf
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias, cast

import numpy as np

from fsvm._base import checks, costs
from fsvm._base.arrays import EPSILON, Array
from fsvm._base.errors import NoSolution, numbered_as
from fsvm.kernels.evaluation.linear import is_linear
from fsvm.kernels.evaluation.reading import stored_points
from fsvm.kernels.kernel import Kernel
from fsvm.matrix.binding import Bound, bind, seconds_to_first_model, shared_matrix
from fsvm.matrix.matrix import Matrix, View
from fsvm.matrix.threads import one_blas_thread
from fsvm.points.forms import Points
from fsvm.solver.limits import Limits, Watcher
from fsvm.solver.problem import Problem
from fsvm.solver.report import (
    CUT_SHORT,
    NUMERICAL,
    Report,
    Status,
    numerical_cause,
    outlier_description,
)
from fsvm.solver.solve import Solution, solve
from fsvm.svm.class_weights import ClassWeight, with_class_shares_of
from fsvm.svm.data import Data
from fsvm.svm.dual import Dual, coefficients_of, feasible_start, problem_of
from fsvm.svm.growing import Size, largest_fit, renumbered, rows_to_sample, sample_sizes
from fsvm.svm.learner import Learner, checked_start
from fsvm.svm.machine import Machine
from fsvm.svm.model import Model
from fsvm.svm.parallel import stop_if_abandoned
from fsvm.svm.plans import Plan, Posed, alone, suits_batches
from fsvm.svm.progress import kkt_gap_bar

# A function that solves a problem, starting from a β that meets the problem's constraints.
Solver: TypeAlias = Callable[[Problem, Array], Solution]

# A bias is rounded to zero only below this share of the tolerance, where no check could notice.
NEGLIGIBLE_BIAS = 1e-9

# A fit that has its first model within this many seconds is never preceded by fits to samples.
QUICK_START = 0.1

# Nor is one whose time limit is this many times that wait. The estimate of it may be far too low.
AMPLE_TIME = 20


class DualFit(NamedTuple):
    """A task's answer, before it becomes a `Machine`.

    Attributes:
        coefficients: One for each point, and zero unless it is a support vector.
        bias: The constant term of the decision.
        report: How the solver's run ended.
        epsilon: In regression, half the width of the tube.
        threshold: A decision above this means the larger label, or an inlier.
    """

    coefficients: Array
    bias: float
    report: Report
    epsilon: float | None = None
    threshold: float = 0.0


@dataclass(frozen=True, kw_only=True, repr=False)
class Task(Learner[Machine]):
    """One kind of SVM. A subclass adds and checks its own options, and writes `dual`.

    Attributes:
        kernel: The kernel.
        tolerance: The KKT gap at which training stops.
        time_limit: The seconds after which training stops anyway, if any.
        cache_mb: The memory for kernel values, in megabytes.
        progress: Whether to show a bar.
        max_pivots: The most pivots, for the interfaces whose users count iterations.
        trace: A function to call after every pivot.
    """

    kernel: Kernel
    tolerance: float = 1e-3
    time_limit: float | None = None
    cache_mb: float = 1000
    progress: bool = False
    max_pivots: float = inf
    trace: Watcher | None = None

    # This is the name of the public function that makes the task, such as "svc".
    name: ClassVar[str]

    # If the coefficients sum to zero, then moving the origin changes nothing but the bias. So a
    # linear kernel's features may be centred, which saves digits when they are far from it.
    sums_to_zero: ClassVar[bool] = True

    def __post_init__(self) -> None:
        checks.positive("tolerance", self.tolerance)
        checks.positive("cache_mb", self.cache_mb)
        if self.time_limit is not None:
            checks.non_negative("time_limit", self.time_limit, infinite=True)

    @abstractmethod
    def dual(self, data: Data) -> Dual:
        """This task as the one dual problem, for rows whose weights are all positive."""

    def solve_dual(self, matrix: Matrix, data: Data, guess: Array, solver: Solver) -> DualFit:
        """State the dual, solve it, and read the answer. `matrix` is K for the rows of `data`.

        `guess` has a coefficient for each row to start near, and need not meet the constraints.
        """
        dual = self.dual(data)
        problem = problem_of(dual, matrix, self.tolerance)
        solution = solver(problem, feasible_start(dual, guess))
        # If no function meets the targets and β has no bound, β grows until floating point fails.
        if not problem.is_bounded and solution.report.status == Status.ILL_CONDITIONED:
            why = "the classes overlap" if self.classifies else "no tube this narrow fits"
            raise NoSolution(f"no hard margin exists: {why}; use a finite C")
        return self.answer(dual, solution, len(data))

    def answer(self, dual: Dual, solution: Solution, point_count: int) -> DualFit:
        """A free variable has (Kβ)ᵢ + b = tᵢ. So the level, (Kβ)ᵢ − tᵢ, is minus the bias."""
        (level,) = solution.levels
        coefficients = coefficients_of(dual, solution.beta, point_count)
        return DualFit(coefficients, bias=dual.offset - level, report=solution.report)

    @property
    def own_options(self) -> Mapping[str, object]:
        """The options that state its dual, such as C."""
        return {name: value for name, value in vars(self).items() if name in ("C", "nu", "epsilon")}

    @property
    def class_weights(self) -> ClassWeight:
        """The factor on the weights of each class's rows. Only a classifier has any."""
        return None

    @property
    def classifies(self) -> bool:
        """Whether the targets are classes."""
        return False

    @property
    def task(self) -> Self:
        return self

    def with_options(self, **options: Any) -> Self:
        """The task with these options changed. It ignores any that are meant for a combinator."""
        own = {name: value for name, value in options.items() if name in vars(self)}
        return replace(self, **own)

    @property
    def keeps_points(self) -> bool:
        return True

    def with_fitted_kernel(self, data: Data) -> Self:
        """The task, with any settings of its kernel that await training decided by this data."""
        if not self.kernel.awaits_training:
            return self
        counted = data[data.counted_rows]
        with numbered_as(counted.rows):
            return replace(self, kernel=self.kernel.fitted(counted.points))

    def limits(self) -> Limits:
        """The limits of a fit that begins now, so the time limit is counted from this call."""
        limits = Limits(max_pivots=self.max_pivots, progress=self.progress, trace=self.trace)
        return limits.ending_in(self.time_limit)

    def bind(self, data: Data, store: int = costs.ALWAYS_FLOAT64) -> Bound:
        """The kernel's matrix over the points. With at most `store`, it is computed whole."""
        with numbered_as(data.rows):
            return bind(
                self.kernel, data.points, self.cache_mb, centre=self.sums_to_zero, store=store
            )

    def starts_slowly(self, data: Data, limits: Limits) -> bool:
        """Whether the deadline may well come before a fit to this data has any model."""
        if limits.seconds_left == inf:
            return False
        with numbered_as(data.rows):
            seconds = seconds_to_first_model(self.kernel, data.points)
        return seconds > max(QUICK_START, limits.seconds_left / AMPLE_TIME)

    def train(self, data: Data, start: Model | None) -> Machine:
        """The machine for this data, or for as large a sample of it as the time limit allows."""
        stop_if_abandoned()
        if self.kernel.awaits_training:
            # A subclass has prepared the data already, so its own `train` must not run again.
            return Task.train(self.with_fitted_kernel(data), data, start)
        limits = self.limits()
        rows = data.counted_rows
        guess = _coefficients_by_row(checked_start(start, Machine), len(data))[rows]
        counted = data[rows]
        # A start is a model already, which a fit to a sample might only make worse.
        if not guess.any() and self.starts_slowly(counted, limits):
            machine = self._train_on_growing_samples(counted, limits)
        else:
            machine = self._train_once(counted, guess, limits)
        if machine.report.status in CUT_SHORT:
            machine = self.made_usable(machine, counted)
        return replace(machine, support=rows[machine.support])

    @property
    def has_one_dual(self) -> bool:
        """Whether it solves just the dual that it states, with a tolerance known beforehand."""
        return type(self).solve_dual is Task.solve_dual

    @property
    def can_be_batched(self) -> bool:
        """Whether the batched steps suit it. They solve one dual, with no limits of its own."""
        has_limits = self.time_limit is not None or self.max_pivots != inf
        is_watched = self.progress or self.trace is not None
        return self.has_one_dual and not has_limits and not is_watched

    def plan(self, data: Data, start: Model | None) -> Plan[Machine]:
        """Pose the dual for a batch, if the points are row numbers in a small shared matrix."""
        shared = shared_matrix(self.kernel)
        # A subclass has prepared the data already, so its own `train` must not run again.
        train_from = partial(Task.train, self, data)
        if shared is None or not suits_batches(shared.matrix) or not self.can_be_batched:
            return alone(partial(train_from, start))
        rows = data.counted_rows
        counted = data[rows]
        dual = self.dual(counted)
        if dual.groups or not np.isfinite(dual.upper - dual.lower).all():
            return alone(partial(train_from, start))
        points = np.asarray(counted.points)
        guess = _coefficients_by_row(checked_start(start, Machine), len(data))[rows]

        def finish(solutions: Sequence[Solution | None]) -> Machine:
            if solutions[0] is None:
                return train_from(start)
            fit = self.answer(dual, solutions[0], len(rows))
            fit = fit._replace(coefficients=np.bincount(rows, fit.coefficients, len(data)))
            view = View(shared.matrix, np.asarray(data.points))
            machine = self._machine(fit, data, Bound(self.kernel, view))
            if fit.report.converged:
                return machine
            # A straggler goes on alone, with Newton moves. One that overflowed begins again.
            return train_from(machine if np.isfinite(fit.coefficients).all() else start)

        variables = points if dual.rows is None else points[dual.rows]
        beta = feasible_start(dual, guess)
        return Plan(
            [Posed(shared.matrix, variables, dual, beta, self.tolerance * dual.unit)], finish
        )

    def plan_part(self, data: Data, start: Model | None) -> Plan[Machine]:
        """`plan`, for a part of a model of many classes. Its targets are −1 and 1."""
        return self.plan(data, start)

    def made_usable(self, machine: Machine, data: Data) -> Machine:
        """A machine whose fit to this data was cut short, with any repair that it needs."""
        return machine

    def _train_on_growing_samples(self, data: Data, limits: Limits) -> Machine:
        """The machine for the largest sample for which there is time, which may be all the rows."""
        order = rows_to_sample(data, self.classifies, seed=0)

        def fit(size: Size, may_give_up: bool) -> Model:
            if size.rows == len(data):
                return self._train_once(data, np.zeros(len(data)), limits)
            rows = np.sort(order[: size.rows])
            sample = with_class_shares_of(data, data[rows]) if self.classifies else data[rows]
            # The first sample is tiny. It has no deadline, so that there is always a model.
            quiet = Limits(deadline=limits.deadline if may_give_up else inf)
            return renumbered(self._train_once(sample, np.zeros(size.rows), quiet), rows)

        sizes = sample_sizes(len(data), power=1 if is_linear(self.kernel) else 2)
        machine, _ = largest_fit(fit, sizes, limits)
        return cast(Machine, machine)

    def _train_once(self, data: Data, guess: Array, limits: Limits) -> Machine:
        """Bind the kernel, solve the dual from `guess`, and keep the support vectors."""
        bar = kkt_gap_bar() if limits.progress else nullcontext()
        with one_blas_thread(), bar as watch:
            bound = self.bind(data)
            solver = partial(solve, limits=limits, watch=watch)
            fit = self._solve_and_diagnose(bound.matrix, data, guess, solver)
        return self._machine(fit, data, bound)

    def _machine(self, fit: DualFit, data: Data, bound: Bound) -> Machine:
        """The machine of the points whose coefficients are not zero."""
        (support,) = fit.coefficients.nonzero()
        coefficients = fit.coefficients[support]
        return Machine(
            task=self.name,
            kernel=self.kernel,
            support=support,
            support_vectors=self.points_to_keep(data.points[support]),
            coefficients=coefficients,
            bias=self._final_bias(fit.bias, bound, support, coefficients),
            report=fit.report,
            threshold=fit.threshold,
            epsilon=fit.epsilon,
        )

    def _solve_and_diagnose(
        self, matrix: Matrix, data: Data, guess: Array, solver: Solver
    ) -> DualFit:
        """`solve_dual`, but a failure says what in the data caused it, if that is plain to see.

        The diagonal of K holds the points' squared lengths. One that is huge swamps the other
        kernel values in floating point, which looks just like a problem with no solution.
        """
        try:
            fit = self.solve_dual(matrix, data, guess, solver)
        except NoSolution:
            description = outlier_description(matrix.diagonal, data.rows)
            if not description:
                raise
            message = f"{description}, which hides any solution; mend or remove it"
            raise NoSolution(message) from None
        if fit.report.status not in NUMERICAL:
            return fit
        return fit._replace(
            report=replace(fit.report, cause=numerical_cause(matrix.diagonal, data.rows))
        )

    def _final_bias(self, bias: float, bound: Bound, support: Array, coefficients: Array) -> float:
        """The bias for the caller's own points, since `bound` may have centred them.

        A bias that is only rounding error becomes exactly zero. Otherwise, on data that is
        symmetric about the origin, rounding would choose the class of a point on the boundary.
        """
        bias = float(bias + bound.bias_change(support, coefficients))
        rounding = EPSILON * float(np.abs(coefficients) @ np.abs(bound.matrix.diagonal[support]))
        negligible = min(rounding, NEGLIGIBLE_BIAS * self.tolerance)
        return bias if abs(bias) > negligible else 0.0

    def points_to_keep(self, support_vectors: Points) -> Points:
        """The support vectors as a model stores them. Row numbers (sharing.py) stay as they are."""
        if shared_matrix(self.kernel):
            return support_vectors
        return stored_points(self.kernel, support_vectors)

    def __repr__(self) -> str:
        """The call that makes this task, without the options that have their defaults."""
        arguments = [f"{self.kernel}"]
        for option in fields(self):
            value = vars(self).get(option.name, option.default)
            if option.default is not MISSING and value != option.default:
                arguments.append(f"{option.name}={value!r}")
        return f"{self.name}({', '.join(arguments)})"


def _coefficients_by_row(model: Machine | None, count: int) -> Array:
    """An earlier model's coefficient for each of the first `count` rows, to resume from.

    It is zero for a row that was no support vector, and for every row if there is no model.
    """
    coefficients = np.zeros(count)
    if model is not None:
        is_present = model.support < count
        coefficients[model.support[is_present]] = model.coefficients[is_present]
    return coefficients
