"""C-SVC and ν-SVC, which separate two classes by the widest margin that they can.

Point i has a label yᵢ of +1 or −1, a row weight sᵢ, and a Lagrange multiplier αᵢ ≥ 0. The solver
works on the coefficients βᵢ = yᵢ·αᵢ, which take the labels out of the quadratic term:

    decision(x) = Σᵢ βᵢ·kernel(xᵢ, x) + b

tasks/__init__.py states the one dual problem to which each task is reduced, and its terms.
"""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from math import floor
from typing import Any

import numpy as np

from fsvm._base import checks, schema
from fsvm._base.arrays import Array
from fsvm._base.currying import options_first
from fsvm._base.errors import NoSolution
from fsvm.kernels.kernel import KernelLike, as_kernel
from fsvm.matrix.matrix import Matrix
from fsvm.solver.optimality import least_margin
from fsvm.solver.problem import Problem
from fsvm.solver.report import CUT_SHORT, Status
from fsvm.solver.solve import Solution
from fsvm.svm.class_weights import (
    ClassWeight,
    checked_class_weight,
    total_weight_by_class,
    with_class_weights,
)
from fsvm.svm.data import Data
from fsvm.svm.dual import Dual, coefficients_of, feasible_start, problem_of
from fsvm.svm.learner import Learner
from fsvm.svm.machine import Machine
from fsvm.svm.model import Model
from fsvm.svm.plans import Plan
from fsvm.svm.task import DualFit, Solver, Task
from fsvm.svm.together import carry_out

# ν may pass its largest feasible value by this share, since that value is itself rounded.
NU_ROUNDING = 1e-14


@dataclass(frozen=True, kw_only=True, repr=False)
class ClassificationTask(Task):
    """A task for labels of any type and any number of classes. Its `dual` sees only ±1."""

    class_weight: ClassWeight = None
    break_ties: bool = False
    executor: Executor | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "class_weight", checked_class_weight(self.class_weight))

    @property
    def classifies(self) -> bool:
        return True

    @property
    def class_weights(self) -> ClassWeight:
        return self.class_weight

    def train(self, data: Data, start: Model | None) -> Any:
        """A `Machine` for two classes, and a `OneVsOne` model for more."""
        classes, data = self._prepared(data)
        if len(classes) > 2:
            return carry_out(self._plan_each_pair(data, start))
        return replace(super().train(data, start), classes=classes)

    def plan(self, data: Data, start: Model | None) -> Plan[Any]:
        """The same, as one of many fits that pivot together."""
        classes, data = self._prepared(data)
        if len(classes) > 2:
            return self._plan_each_pair(data, start)
        return super().plan(data, start).map(partial(replace, classes=classes))

    def plan_part(self, data: Data, start: Model | None) -> Plan[Machine]:
        """The labels are signs already, so their classes need not be found."""
        data = with_class_weights(data, self.class_weight)
        self._check_feasible((data.targets > 0).astype(int), data.weights)
        return super().plan(data, start)

    def _prepared(self, data: Data) -> tuple[Array, Data]:
        """The sorted labels, and the data with its class weights. Two labels become −1 and 1."""
        data = with_class_weights(data, self.class_weight)
        classes, codes = data.classes()
        self._check_feasible(codes, data.weights)
        if len(classes) > 2:
            return classes, data
        # The smaller label has the code 0 and becomes −1. The larger has the code 1 and becomes +1.
        return classes, replace(data, given_targets=2.0 * codes - 1)

    def _plan_each_pair(self, data: Data, start: Model | None) -> Plan[Model]:
        # A program that has only two classes need not load the code for many.
        from fsvm.svm.many_classes.one_vs_one import plan_one_vs_one

        # The class weights are in the rows' weights by now, and must not be applied twice.
        binary = replace(self, class_weight=None, executor=None)
        return plan_one_vs_one(binary, data, start, self.executor, self.break_ties)

    def _check_feasible(self, codes: Array, weights: Array) -> None:
        """Raise `NoSolution` if no β meets the constraints, for rows of these classes."""


def box(signs: Array, largest_alpha: Array | float) -> tuple[Array, Array]:
    """The lower and upper bounds on β = y·α, when 0 ≤ α ≤ `largest_alpha`."""
    lower = np.where(signs > 0, 0.0, -largest_alpha)
    upper = np.where(signs > 0, largest_alpha, 0.0)
    return lower, upper


@schema.pickled_as("svc")
@dataclass(frozen=True, kw_only=True, repr=False)
class SVC(ClassificationTask):
    """C-SVC (Cortes and Vapnik, 1995), in which each unit of slack costs C."""

    C: float = 1.0
    name = "svc"

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.positive("C", self.C, infinite=True)

    def dual(self, data: Data) -> Dual:
        """The textbook dual:

            maximise  Σαᵢ − ½ ΣΣ αᵢαⱼyᵢyⱼKᵢⱼ    where  0 ≤ αᵢ ≤ C·sᵢ  and  Σyᵢαᵢ = 0

        With β = y·α, that is to minimise ½ βᵀKβ − yᵀβ where Σβ = 0. So the problem's targets are
        the labels.
        """
        lower, upper = box(data.targets, self.C * data.weights)
        return Dual(data.targets, lower, upper)


@schema.pickled_as("nu_svc")
@dataclass(frozen=True, kw_only=True, repr=False)
class NuSVC(ClassificationTask):
    """ν-SVC (Schölkopf and others, 2000), which has ν in place of C.

    At most a share ν of the points have slack, and at least that share are support vectors.
    """

    nu: float = 0.5
    name = "nu_svc"

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.share("nu", self.nu)

    def _check_feasible(self, codes: Array, weights: Array) -> None:
        """Raise `NoSolution` if ν is too large for these classes.

        In a pair of classes, the α of each must sum to ν/2 of the pair's total weight. No α can
        exceed its row's weight, so that sum cannot exceed the class's own total. Of all the pairs,
        the lightest class against the heaviest allows the smallest ν.
        """
        class_totals = total_weight_by_class(codes, weights)
        lightest = class_totals.min()
        heaviest = class_totals.max()
        largest_nu = 2 * lightest / (lightest + heaviest)
        if self.nu > largest_nu * (1 + NU_ROUNDING):
            shown = f"{_rounded_down(largest_nu):.6g}"
            raise NoSolution(f"nu={self.nu} is infeasible; the largest feasible nu here is {shown}")

    def dual(self, data: Data) -> Dual:
        """The dual, on LIBSVM's scale:

            minimise  ½ ΣΣ αᵢαⱼyᵢyⱼKᵢⱼ    where  0 ≤ αᵢ ≤ sᵢ,  Σyᵢαᵢ = 0  and  Σαᵢ = ν·Σsᵢ

        With β = y·α, that is to minimise ½ βᵀKβ, so the problem's targets are zero. The two sums
        say that the α of each class add up to ν·Σs/2. So each class is a group, and since a group
        is a run of neighbouring variables, the rows are sorted by class.
        """
        order = np.argsort(data.targets, kind="stable")
        lower, upper = box(data.targets[order], data.weights[order])
        negatives = int(np.count_nonzero(data.targets < 0))
        class_sum = self.nu * data.weights.sum() / 2
        groups = (negatives, -class_sum), (len(data) - negatives, class_sum)
        return Dual(np.zeros(len(data)), lower, upper, rows=order, groups=groups)

    def solve_dual(self, matrix: Matrix, data: Data, guess: Array, solver: Solver) -> DualFit:
        """The margin is found, not given, and the tolerance is a share of it.

        A free point has (Kβ)ᵢ + b = yᵢ·ρ. So the levels are −ρ − b for the negative class and ρ − b
        for the positive one. Dividing β and b by ρ then puts the margin at ±1, as in C-SVC.
        """
        dual = self.dual(data)
        problem = replace(problem_of(dual, matrix, self.tolerance), per_margin=True)
        solution = solver(problem, feasible_start(dual, guess))
        negative_level, positive_level = solution.levels
        rho = (positive_level - negative_level) / 2
        bias = -(positive_level + negative_level) / 2
        self._require_margin(problem, solution, rho)
        # A run that was cut short may have no margin yet, and is then left on its own scale.
        scale = rho if rho > 0 else 1.0
        coefficients = coefficients_of(dual, solution.beta, len(data))
        return DualFit(coefficients / scale, bias=bias / scale, report=solution.report)

    def _require_margin(self, problem: Problem, solution: Solution, rho: float) -> None:
        """Raise if the optimum has w = 0, as it does when ν is too small for the classes' overlap.

        Rounding keeps ρ from being exactly zero. So it counts as a margin only if it exceeds both
        what rounding could have made and the KKT gap, which the report gives in units of ρ.
        """
        report = solution.report
        has_margin = rho > least_margin(problem, solution.beta) and report.kkt_gap < 1
        is_usable = has_margin or report.status in CUT_SHORT
        if report.status == Status.ILL_CONDITIONED or not is_usable:
            raise NoSolution(f"there is no margin at nu={self.nu}; raise nu, or scale the features")


def _rounded_down(nu: float) -> float:
    """ν to six decimal places, rounded down so that a user who copies it gets a feasible value."""
    # This allowance keeps a value such as 0.4, if it was computed a hair too low, from 0.399999.
    allowance = 1e-7
    millionths = floor(nu * 1e6 + allowance)
    return millionths / 1e6 if millionths > 0 else nu


@options_first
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

    Labels that differ only in outer spaces, Unicode form or the case of one plain word are one
    class. Case still tells codes such as "a" and "A" apart. More than 20 classes need two rows each
    on average, since otherwise the labels are probably ids or amounts.

    Args:
        kernel: A kernel, or any function of two points.
        C: The price of each unit of slack. A larger C fits the training points more closely.
            `math.inf` asks for a hard margin.
        class_weight: A dict or a pandas Series, from labels to factors on their rows' weights; or
            "balanced", which gives each class the same total.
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
    return SVC(
        kernel=as_kernel(kernel),
        C=C,
        class_weight=class_weight,
        break_ties=break_ties,
        tolerance=tolerance,
        time_limit=time_limit,
        cache_mb=cache_mb,
        progress=progress,
        executor=executor,
    )


@options_first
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
        class_weight: A dict or a pandas Series, from labels to factors on their rows' weights; or
            "balanced", which gives each class the same total.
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
    return NuSVC(
        kernel=as_kernel(kernel),
        nu=nu,
        class_weight=class_weight,
        break_ties=break_ties,
        tolerance=tolerance,
        time_limit=time_limit,
        cache_mb=cache_mb,
        progress=progress,
        executor=executor,
    )
