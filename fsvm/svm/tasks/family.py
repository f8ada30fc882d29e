"""A task from a dual of a user's own, as `kernel_family` makes a kernel from a formula."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import partial, wraps
from typing import Any, Protocol, Self, SupportsIndex, overload

import numpy as np

from fsvm._base import checks, schema
from fsvm._base.arrays import Array, frozen
from fsvm._base.errors import NoSolution
from fsvm.kernels.evaluation.functions import for_pickle
from fsvm.kernels.kernel import KernelLike, as_kernel
from fsvm.solver.feasible import NEGLIGIBLE
from fsvm.svm.data import Data, regression_targets
from fsvm.svm.dual import Dual
from fsvm.svm.learner import Learner
from fsvm.svm.machine import BUILT_IN_TASKS, Machine
from fsvm.svm.task import Task
from fsvm.svm.tasks.classification import ClassificationTask
from fsvm.svm.tasks.regression import RegressionTask, unit_of_tolerance


@dataclass(frozen=True, kw_only=True, repr=False)
class OwnTask(Task):
    """The task whose dual is `formula(targets, weights, **arguments)`."""

    formula: Callable[..., Dual]
    arguments: Mapping[str, object] = field(hash=False)

    # The total is not known until there is data.
    sums_to_zero = False

    @property
    def name(self) -> str:  # type: ignore[override]
        """A machine goes by its task's name, so that of a built-in task cannot be taken."""
        name = self.formula.__name__
        return f"own_{name}" if name in BUILT_IN_TASKS else name

    @property
    def own_options(self) -> Mapping[str, object]:
        return self.arguments

    def with_options(self, **options: Any) -> Self:
        arguments = {name: options.get(name, value) for name, value in self.arguments.items()}
        return replace(super().with_options(**options), arguments=arguments)

    def stated(self, targets: Array | None, data: Data) -> Dual:
        """The user's dual for this data, checked."""
        given = None if targets is None else frozen(targets)
        dual = self.formula(given, frozen(data.weights), **self.arguments)
        if not isinstance(dual, Dual):
            raise TypeError(f"{self.name} must return a Dual, not a {type(dual).__name__}")
        return _checked(dual, self.name, data)

    def __repr__(self) -> str:
        arguments = "".join(f", {name}={value!r}" for name, value in self.arguments.items())
        return f"{super().__repr__().removesuffix(')')}{arguments})"

    def __reduce_ex__(self, protocol: SupportsIndex) -> schema.Reduction:
        # The family has taken the formula's name, so pickle must find it at `name.formula`.
        formula = for_pickle(self.formula, "formula", int(protocol))
        return schema.pickled(schema.NAMES[type(self)], **{**vars(self), "formula": formula})


@schema.pickled_as("own_classifier")
@dataclass(frozen=True, kw_only=True, repr=False)
class OwnClassifier(OwnTask, ClassificationTask):
    """A user's dual for labels of −1 and 1."""

    def dual(self, data: Data) -> Dual:
        return self.stated(data.targets, data)


@schema.pickled_as("own_regression")
class OwnRegression(OwnTask, RegressionTask):
    """A user's dual for amounts of any size, or for points that have no targets."""

    def dual(self, data: Data) -> Dual:
        dual = self.stated(None if data.given_targets is None else regression_targets(data), data)
        # With Σβ = 0, a constant in the targets changes only the bias, as it does in `svr`.
        median = float(np.median(dual.targets)) if dual.total == 0 else 0.0
        centred = dual.targets - median
        unit = dual.unit * unit_of_tolerance(centred)
        return replace(dual, targets=centred, offset=dual.offset + median, unit=unit)


def _checked(dual: Dual, name: str, data: Data) -> Dual:
    """The dual with an array for each field, or an error that says why it has no solution."""
    # This runs for every pair of classes. On short arrays, `count_nonzero` is quicker than `any`.
    if dual.groups:
        raise ValueError(f"the Dual of {name} may have a total, but no groups")
    rows = np.arange(len(data)) if dual.rows is None else np.asarray(dual.rows)
    if dual.rows is not None and not _are_row_numbers(rows, len(data)):
        raise ValueError(f"the rows of {name}'s Dual must be integers from 0 to {len(data) - 1}")
    targets, lower, upper = (
        _for_each_variable(dual, role, name, len(rows)) for role in ("targets", "lower", "upper")
    )
    if np.count_nonzero(np.isinf(targets)):
        raise ValueError(f"the targets of {name}'s Dual contain infinity")
    is_crossed = (lower > upper) | (lower == np.inf) | (upper == -np.inf)
    if np.count_nonzero(is_crossed):
        at = is_crossed.argmax()
        row = rows[at] if data.rows is None else data.rows[rows[at]]
        found = f"lower is {lower[at]:g} and upper is {upper[at]:g}"
        raise NoSolution(f"the bounds of {name} cross: in row {row}, {found}")
    total = checks.number(f"the total of {name}", dual.total)
    rounding = NEGLIGIBLE * abs(total)
    if not lower.sum() - rounding <= total <= upper.sum() + rounding:
        reach = f"from {lower.sum():g} to {upper.sum():g}"
        raise NoSolution(
            f"the bounds of {name} cannot reach the total {total:g}: they allow {reach}"
        )
    own_rows = None if dual.rows is None else rows
    return replace(dual, targets=targets, lower=lower, upper=upper, total=total, rows=own_rows)


def _are_row_numbers(rows: Array, count: int) -> bool:
    return rows.ndim == 1 and rows.dtype.kind in "iu" and bool(((rows >= 0) & (rows < count)).all())


def _for_each_variable(dual: Dual, role: str, name: str, count: int) -> Array:
    numbers = np.asarray(vars(dual)[role], float)
    if numbers.shape not in ((), (count,)):
        raise ValueError(f"{name} gave {role} of shape {numbers.shape}, for {count} variables")
    if np.count_nonzero(np.isnan(numbers)):
        raise ValueError(f"{name} gave NaN in {role}")
    return np.full(count, numbers)


class LearnerFamily(Protocol):
    """The type of a function from a kernel to a learner, whose options may come first."""

    @overload
    def __call__(self, kernel: KernelLike, /, **options: object) -> Learner[Machine]: ...
    @overload
    def __call__(self, /, **options: object) -> "LearnerFamily": ...


@overload
def learner_family(formula: Callable[..., Dual], *, classes: bool = False) -> LearnerFamily: ...
@overload
def learner_family(*, classes: bool) -> Callable[[Callable[..., Dual]], LearnerFamily]: ...
def learner_family(formula: Callable[..., Dual] | None = None, *, classes: bool = False) -> object:
    """Turn a function that states a `Dual` into a function from a kernel to a learner, like `svr`.

    Its learners take `tolerance`, `time_limit` and the other options of the built-in tasks, and
    have the same solver and certificate. Their models are plain machines, so loading needs no code.

    Args:
        formula: `formula(targets, weights, parameters...)`, which gives the `Dual` for some rows.
            Their weights are positive, and `targets` is None if the learner was given none.
        classes: Whether it classifies. It is then given targets of −1 and 1, and its learners take
            any labels, and any number of classes.

    Returns:
        A function of a kernel, which takes the parameters and the options as keywords.

    Raises:
        TypeError: If the formula does not take targets, weights and parameters that have names.
        ValueError: In training, if the bounds cross, or cannot reach the total.

    Examples:
        >>> from fsvm import Dual, dot
        >>> @learner_family
        ... def quantile(targets, weights, *, tau, C=1.0):
        ...     return Dual(targets, lower=C * weights * (tau - 1), upper=C * weights * tau)
        >>> model = quantile(dot, tau=0.75)([[0]] * 5 + [[1]] * 5, [1, 2, 3, 4, 5] * 2)
        >>> model.predict([[0]]).round(2).tolist()
        [4.0]
    """
    if formula is None:
        return partial(learner_family, classes=classes)
    kind = OwnClassifier if classes else OwnRegression
    task_options = {each.name for each in fields(kind)}
    signature = _parameters_of(formula, task_options)

    @wraps(formula)
    def family(kernel: KernelLike | None = None, **options: Any) -> object:
        if kernel is None:
            return partial(family, **options)
        of_task = {name: options.pop(name) for name in task_options & options.keys()}
        try:
            arguments = signature.bind(**options)
        except TypeError as error:
            raise TypeError(f"{formula.__name__}: {error}") from None
        arguments.apply_defaults()
        return kind(
            kernel=as_kernel(kernel), formula=formula, arguments=arguments.arguments, **of_task
        )

    kernel = inspect.Parameter("kernel", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    shown = signature.replace(parameters=[kernel, *signature.parameters.values()])
    vars(family).update(formula=formula, __signature__=shown)
    return family


def _parameters_of(formula: Callable[..., Dual], task_options: set[str]) -> inspect.Signature:
    """The formula's parameters after its targets and its weights, as keywords."""
    parameters = list(inspect.signature(formula).parameters.values())
    named_kinds = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    positional = [each for each in parameters[:2] if each.kind is not each.KEYWORD_ONLY]
    if len(positional) < 2 or any(each.kind not in named_kinds for each in parameters[2:]):
        raise TypeError("a dual's formula takes targets, weights, and parameters that have names")
    if taken := task_options & {each.name for each in parameters[2:]}:
        raise TypeError(f"{min(taken)} is an option of every learner; rename that parameter")
    return inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in parameters[2:]])
