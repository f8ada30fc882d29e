"""C-SVC and ν-SVC. In both, β = y·α."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from math import floor, inf
from typing import Any

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.errors import NoSolution
from fsvm.combinators.one_vs_one import OneVsOneLearner
from fsvm.kernels.kernel import KernelLike, as_kernel
from fsvm.matrix.matrix import Matrix
from fsvm.models.machine import Machine
from fsvm.solver.feasible import feasible
from fsvm.solver.optimality import least_margin
from fsvm.solver.report import Status
from fsvm.training.class_weights import ClassWeight, checked, with_class_weights
from fsvm.training.data import Data
from fsvm.training.learner import Learner
from fsvm.training.task import Fit, Solver, Task


@dataclass(frozen=True, kw_only=True, repr=False)
class Classifier(Task):
    class_weight: ClassWeight = None
    break_ties: bool = False
    executor: Executor | None = None

    @property
    def class_weights(self) -> ClassWeight:
        return self.class_weight

    def train(self, data: Data, start: Any) -> Any:
        data = with_class_weights(data, self.class_weight)
        classes, codes = data.classes()
        self._check(np.bincount(codes + 1, data.weights)[1:])
        if len(classes) > 2:
            binary = replace(self, class_weight=None, executor=None)
            return OneVsOneLearner(binary, self.executor, self.break_ties).train(data, start)
        signed = replace(data, given_targets=2.0 * codes - 1)
        return replace(super().train(signed, start), classes=classes)

    def _check(self, class_totals: Array) -> None:
        """Refuse settings that classes of these weights rule out."""


def box(signs: Array, sizes: Array | float) -> tuple[Array, Array]:
    """The bounds on β = y·α, when 0 ≤ α ≤ size."""
    return np.where(signs > 0, 0.0, -sizes), np.where(signs > 0, sizes, 0.0)


@dataclass(frozen=True, kw_only=True, repr=False)
class SVC(Classifier):
    C: float = 1.0
    name = "svc"

    def solve_dual(self, matrix: Matrix, data: Data, guess: Array, solver: Solver) -> Fit:
        lower, upper = box(data.targets, self.C * data.weights)
        problem = self._problem(matrix, data.targets, lower, upper)
        solution = solver(problem, feasible(guess, lower, upper, 0))
        if inf == self.C and solution.report.status == Status.ILL_CONDITIONED:
            raise NoSolution("no hard margin exists: the classes overlap; use a finite C")
        return Fit(solution.beta, -solution.levels[0], solution.report)

    def stays_optimal(self, model: Any, other: Learner[Any], data: Data) -> bool:
        """A solution with no weight at its bound is also the solution for every larger C."""
        largest = np.abs(getattr(model, "parts", model).coefficients).max(initial=0)
        is_free = not self.class_weight and largest < self.C * data.weights.min()
        return bool(is_free and model.report.converged and other.with_options(C=self.C) == self)


@dataclass(frozen=True, kw_only=True, repr=False)
class NuSVC(Classifier):
    nu: float = 0.5
    name = "nu_svc"

    def _check(self, class_totals: Array) -> None:
        largest = 2 * class_totals.min() / (class_totals.min() + class_totals.max())
        if self.nu > largest * (1 + 1e-14):
            shown = f"{floor(largest * 1e6 + 1e-7) / 1e6 or largest:.6g}"
            raise NoSolution(f"nu={self.nu} is infeasible; the largest feasible nu here is {shown}")

    def solve_dual(self, matrix: Matrix, data: Data, guess: Array, solver: Solver) -> Fit:
        """Each class's α sums to ν/2 of the total weight. The margin is found, not given."""
        order = np.argsort(data.targets, kind="stable")
        split, total = int((data.targets < 0).sum()), self.nu * data.weights.sum() / 2
        lower, upper = box(data.targets[order], data.weights[order])
        guess = guess[order] * (2 * total / (np.abs(guess).sum() or 1))
        sides = (slice(split), -total), (slice(split, None), total)
        beta = np.concatenate([feasible(guess[s], lower[s], upper[s], aim) for s, aim in sides])
        vectors = np.zeros(len(data)), lower, upper
        problem = self._problem(matrix.subset(order), *vectors, splits=(split,), per_margin=True)
        solution = solver(problem, beta)
        (below, above), report = solution.levels, solution.report
        half = (above - below) / 2
        has_margin = half > least_margin(problem, solution.beta) and report.kkt_gap < 1
        cut_short = report.status in (Status.TIME_LIMIT, Status.INTERRUPTED, Status.DEPTH)
        if report.status == Status.ILL_CONDITIONED or not (has_margin or cut_short):
            raise NoSolution(f"there is no margin at nu={self.nu}; raise nu, or scale the features")
        scale = half if half > 0 else 1.0
        return Fit(solution.beta[np.argsort(order)] / scale, -(above + below) / 2 / scale, report)


def svc(
    kernel: KernelLike,
    *,
    C: float = 1.0,
    class_weight: ClassWeight = None,
    break_ties: bool = False,
    tolerance: float = 1e-3,
    time_limit: float | None = None,
    cache_mb: float = 1000,
    progress: bool = False,
    executor: Executor | None = None,
) -> Learner[Machine]:
    """A classifier that pays C for each unit of slack. `C=inf` is a hard margin.

    Labels may be of any type. With more than two classes it trains one against one.

    Args:
        kernel: A kernel, or any function of two points.
        C: The price of each unit of slack. A larger C fits the training points more closely.
            `math.inf` asks for a hard margin.
        class_weight: A dict from labels to factors on their rows' weights, or "balanced", which
            gives each class the same total.
        break_ties: Whether a tie of votes goes to the larger sum of decisions, and not to the
            lowest label.
        tolerance: The KKT gap at which training stops.
        time_limit: Seconds after which to warn and give the best model so far, from which `start=`
            can resume.
        cache_mb: The memory for kernel values, in megabytes.
        progress: Whether to show a bar.
        executor: A pool of threads or processes, or Dask's, to share the two-class fits between.

    Returns:
        A learner. Call it as `learn(xs, targets, weights=None)` to get a model.

    Raises:
        ValueError: If an option is out of range; or, in training, if a hard margin does not exist.

    Examples:
        >>> from fsvm import dot, predict
        >>> predict(svc(dot)([[0], [1], [4]], ["low", "low", "high"]), [[2], [3]]).tolist()
        ['low', 'high']
    """
    return SVC(**{**locals(), "kernel": as_kernel(kernel), "class_weight": checked(class_weight)})


def nu_svc(
    kernel: KernelLike,
    *,
    nu: float = 0.5,
    class_weight: ClassWeight = None,
    break_ties: bool = False,
    tolerance: float = 1e-3,
    time_limit: float | None = None,
    cache_mb: float = 1000,
    progress: bool = False,
    executor: Executor | None = None,
) -> Learner[Machine]:
    """A classifier in which at most a share `nu` of the points fall short of the margin.

    Args:
        kernel: A kernel, or any function of two points.
        nu: From 0 to 1. At least this share of the points become support vectors.
        class_weight: A dict from labels to factors on their rows' weights, or "balanced", which
            gives each class the same total.
        break_ties: Whether a tie of votes goes to the larger sum of decisions, and not to the
            lowest label.
        tolerance: The KKT gap at which training stops.
        time_limit: Seconds after which to warn and give the best model so far, from which `start=`
            can resume.
        cache_mb: The memory for kernel values, in megabytes.
        progress: Whether to show a bar.
        executor: A pool of threads or processes, or Dask's, to share the two-class fits between.

    Returns:
        A learner. Call it as `learn(xs, targets, weights=None)` to get a model.

    Raises:
        ValueError: If an option is out of range; or, in training, if `nu` is too large for the
            smaller class, or leaves no margin.

    Examples:
        >>> from fsvm import dot
        >>> nu_svc(dot)([[0], [1], [3], [4]], list("aabb")).predict([[0.5], [5]]).tolist()
        ['a', 'b']
    """
    return NuSVC(**{**locals(), "kernel": as_kernel(kernel), "class_weight": checked(class_weight)})
