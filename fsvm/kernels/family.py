"""Families of kernels: a formula and its parameters, curried as `radial_bias(σ)(x)(y)`.

A formula is a function `formula(pair, parameters...)`. `kernel_family` turns it into a family,
which takes the parameters and gives a `Member`: the formula together with those arguments. An
annotation on a parameter says how to check its argument.
"""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache, wraps
from numbers import Integral, Real
from typing import (
    Annotated,
    Any,
    Concatenate,
    ParamSpec,
    Protocol,
    SupportsIndex,
    TypeAlias,
    TypeVar,
    cast,
    get_args,
    get_origin,
    overload,
)

import numpy as np
import toolz

from fsvm._base import checks, schema
from fsvm._base.errors import blamed

# These two define `pair.dot`, `pair.squared_distance` and `pair.manhattan`, which formulas ask for.
from fsvm.kernels.evaluation import coordinatewise, euclid  # noqa: F401
from fsvm.kernels.evaluation.functions import for_pickle
from fsvm.kernels.evaluation.measure import Feature, Formula, Measure, Pair, Values
from fsvm.kernels.kernel import FamilySignature, Kernel
from fsvm.kernels.parameters import Parameter, is_parameter
from fsvm.points.forms import Point

P = ParamSpec("P")
T = TypeVar("T")

FormulaFunction: TypeAlias = Callable[..., Values]
F = TypeVar("F", bound=FormulaFunction)

# A function in an annotation checks the argument. It gets the parameter's name and the value.
Positive: TypeAlias = Annotated[float, checks.positive]
Whole: TypeAlias = Annotated[int, checks.whole]
# This mark in an annotation keeps `tune` from moving the parameter.
DISCRETE = "discrete"

# A parameter that is annotated as `int` may be as low as numpy's integers go.
LOWEST_INTEGER = -(2**63)
# The signatures of this many formulas are remembered, which is more than a program will use.
REMEMBERED_FORMULAS = 256
# These are numpy's kinds of dtype for booleans, integers and floats.
REAL_KINDS = "biuf"


class HasFormula(Protocol):
    """A family, or a kernel that has no parameters."""

    @property
    def formula(self) -> FormulaFunction: ...


# These are fsvm's own families, by the names that saved files and the command line use.
BUILT_IN: dict[str, HasFormula] = {}
# These formulas were marked as `saturating`.
_SATURATING: set[FormulaFunction] = set()
# For each formula that was marked as `short_for`, this makes its expression from its arguments.
_EXPRESSIONS: dict[FormulaFunction, Callable[..., Kernel]] = {}


def built_in(family: T) -> T:
    """A decorator that lists a family, or a kernel without parameters, as one of fsvm's own.

    A saved model can then name it without the user's help, and its results go unchecked.
    """
    formula = cast(HasFormula, family).formula
    BUILT_IN[formula.__name__] = cast(HasFormula, family)
    schema.pickled_as(formula.__name__)(lambda **arguments: member(formula, arguments))
    return family


def saturating(formula: F) -> F:
    """A decorator for a formula that is flat at large values, as tanh is.

    Its k(x, x) lies on the flat part, and so hides the harm that float32 does to other values.
    """
    _SATURATING.add(formula)
    return formula


def short_for(expression: Callable[..., Kernel]) -> Callable[[F], F]:
    """A decorator for a formula that the algebra can write too, as `cosine` is `normalized(dot)`.

    Whatever is known of that expression, such as that it is linear, is then known of the family.
    """

    def marked(formula: F) -> F:
        _EXPRESSIONS[formula] = expression
        return formula

    return marked


@lru_cache(REMEMBERED_FORMULAS)
def _parameters_of(formula: FormulaFunction) -> dict[str, inspect.Parameter]:
    """The formula's parameters after its pair, by name."""
    _pair, *parameters = inspect.signature(formula).parameters.values()
    return {parameter.name: parameter for parameter in parameters}


def _type_and_marks(parameter: inspect.Parameter) -> tuple[object, ...]:
    """`(float, check, DISCRETE)` for `Annotated[float, check, DISCRETE]`. A bare type is alone."""
    annotation = parameter.annotation
    return get_args(annotation) if get_origin(annotation) is Annotated else (annotation,)


def _checked_argument(parameter: inspect.Parameter, value: object) -> object:
    """An argument as a plain value that can be saved, and as its annotation asks."""
    name = parameter.name
    _type, *marks = _type_and_marks(parameter)
    for mark in marks:
        if callable(mark):
            return mark(name, value)
    # Annotations are strings in a module that has `from __future__ import annotations`.
    if parameter.annotation in (int, "int"):
        return checks.whole(name, value, least=LOWEST_INTEGER)
    if parameter.annotation in (float, "float"):
        return checks.number(name, value)
    if isinstance(value, str | bool | None):
        return value
    if not isinstance(value, Real):
        raise TypeError(f"{name} must be a number or a string, not {type(value).__name__}")
    return int(value) if isinstance(value, Integral) else checks.number(name, value, infinite=True)


@dataclass(frozen=True, eq=False, repr=False)
class Member(Kernel):
    """One kernel of a family: a formula, and an argument for each of its parameters."""

    formula: FormulaFunction
    arguments: Mapping[str, object]

    @property
    def is_built_in(self) -> bool:
        """Whether the formula is fsvm's own, and not a user's that has the same name."""
        family = BUILT_IN.get(self.formula.__name__)
        return family is not None and family.formula is self.formula

    @property
    def written_out(self) -> Kernel:
        """The expression that it is short for, or else the member itself."""
        expression = _EXPRESSIONS.get(self.formula)
        return self if expression is None else expression(**self.arguments)

    @property
    def is_trusted(self) -> bool:
        kernel = self.written_out
        return self.is_built_in if kernel is self else kernel.is_trusted

    def evaluate(self, pair: Pair) -> Values:
        if self.is_built_in:
            return self.formula(pair, **self.arguments)
        checking_pair = _CheckingPair(pair)
        with blamed(f"kernel {self}"):
            return checking_pair.checked(self.formula(checking_pair, **self.arguments))

    def all_parameters(self) -> Iterator[Parameter]:
        """The arguments that are numbers, each marked with whether `tune` may move it."""
        for name, value in self.arguments.items():
            if is_parameter(value):
                is_discrete = DISCRETE in _type_and_marks(_parameters_of(self.formula)[name])
                yield Parameter(name, value, is_continuous=type(value) is float and not is_discrete)

    def with_values(self, numbers: Iterator[float]) -> "Member":
        changes = {parameter.name: next(numbers) for parameter in self.all_parameters()}
        return member(self.formula, {**self.arguments, **changes})

    @property
    def diagonal_bounds_rounding(self) -> bool:
        return self.formula not in _SATURATING

    def __getattr__(self, name: str) -> Any:
        """Each argument is an attribute, as in `gaussian(2.0).sigma`."""
        # While a pickle is being opened, `self.arguments` is missing and would call this again.
        if name not in vars(self).get("arguments", ()):
            raise AttributeError(f"this kernel has no attribute {name!r}")
        return self.arguments[name]

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Member)
            and self.formula is other.formula
            and self.arguments == other.arguments
        )

    def __hash__(self) -> int:
        return hash((self.formula, *self.arguments.values()))

    def __reduce_ex__(self, protocol: SupportsIndex) -> schema.Reduction:
        if self.is_built_in:
            return schema.pickled(self.formula.__name__, **self.arguments)
        # The family has taken the formula's name, so pickle must find it at `name.formula`.
        formula = for_pickle(self.formula, "formula", int(protocol))
        return schema.pickled("family", formula=formula, arguments=self.arguments)

    def __repr__(self) -> str:
        """The call that makes it: positional arguments, and those keywords that were changed."""
        if not self.arguments:
            return self.formula.__name__
        shown = []
        for name, value in self.arguments.items():
            parameter = _parameters_of(self.formula)[name]
            if parameter.kind is not parameter.KEYWORD_ONLY:
                shown.append(repr(value))
            elif value != parameter.default:
                shown.append(f"{name}={value!r}")
        return f"{self.formula.__name__}({', '.join(shown)})"


@schema.pickled_as("family")
def member(formula: FormulaFunction, arguments: Mapping[str, object]) -> Member:
    """The kernel with these arguments, checked and put in the order of the formula's parameters."""
    declared = _parameters_of(formula)
    if arguments.keys() != declared.keys():
        raise TypeError(f"{formula.__name__} takes {list(declared)}, not {list(arguments)}")
    checked = {name: _checked_argument(declared[name], arguments[name]) for name in declared}
    return Member(formula, checked)


def is_member_of(kernel: Kernel, *families: object) -> bool:
    """Whether the kernel is a member of one of these families."""
    if not isinstance(kernel, Member):
        return False
    return any(kernel.formula is cast(HasFormula, family).formula for family in families)


class _CheckingPair(Pair):
    """The pair that a user's formula gets, so that its mistakes become clear errors.

    It remembers the last quantity that the formula asked for, such as `pair.dot`. The formula's
    result must have the same shape, and is given the same precision.
    """

    def __init__(self, pair: Pair) -> None:
        self._pair = pair
        self._last_quantity: Values | None = None

    def __getitem__(self, measure: Measure) -> Values:
        quantity = self._pair[measure]
        self._last_quantity = quantity
        # Rounding can make a squared distance negative, and the formula may take its root.
        return measure.clamped(quantity)

    def on(self, feature: Feature) -> Pair:
        raise TypeError("a formula has no features; write kernel.on(feature)")

    def selves(self, kernel: Formula) -> tuple[Values, Values]:
        raise TypeError("a formula has no k(x, x); write normalized(kernel)")

    def checked(self, result: object) -> Values:
        """The formula's result as an array, if it has one number for each pair of points."""
        quantity = self._last_quantity
        if quantity is None:
            raise ValueError(
                "its formula must use pair.dot, pair.squared_distance or pair.manhattan"
            )
        values = np.asarray(result)
        are_numbers = values.dtype.kind in REAL_KINDS
        if values.shape != quantity.shape or not are_numbers:
            gave = f"shape {values.shape}" if are_numbers else type(result).__name__
            raise ValueError(
                f"its formula gave {gave}, but must give one number for each pair of points"
            )
        return values.astype(quantity.dtype, copy=False)


class Family(Protocol[P]):
    """The type of a function from parameters to a kernel, which goes on to take two points."""

    @overload
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Kernel: ...
    @overload
    def __call__(self, first: float, x: Point, /, **options: float) -> Callable[[Point], float]: ...
    @overload
    def __call__(self, first: float, x: Point, y: Point, /, **options: float) -> float: ...


def curried_family(make: Callable[P, Kernel], signature: inspect.Signature) -> Family[P]:
    """Curry `make`, a function that gives a kernel, so that points may follow its parameters.

    Then `family(σ)(x)(y)`, `family(σ, x)(y)` and `family(σ, x, y)` are all the same number.
    """
    parameters = list(signature.parameters.values())
    positional = [each for each in parameters if each.kind is not each.KEYWORD_ONLY]
    required = [each.name for each in positional if each.default is each.empty]
    make_by_keywords: Callable[..., Kernel] = make

    @wraps(make)
    def family(*arguments: Point, **options: object) -> object:
        missing = [name for name in required[len(arguments) :] if name not in options]
        if arguments and missing:
            return toolz.curry(family, *arguments, **options)
        bound = signature.bind(*arguments[: len(positional)], **options)
        bound.apply_defaults()
        kernel = make_by_keywords(**bound.arguments)
        points = arguments[len(positional) :]
        return kernel(*points)

    vars(family)["__signature__"] = FamilySignature(parameters, return_annotation=Kernel)
    return cast(Family[P], family)


def kernel_family(formula: Callable[Concatenate[Pair, P], object]) -> Family[P]:
    """Turn `formula(pair, parameters...)` into a family of kernels, as good as a built-in one.

    Args:
        formula: It applies numpy's ufuncs to `pair.dot`, `pair.squared_distance` or
            `pair.manhattan`. `tune` moves every parameter that need not be whole, whether typed 100
            or 100.0. It leaves a degree, a count, or one that is annotated as `int`.
            The formula may raise ValueError for values at which it is no kernel.

    Returns:
        A function from those parameters to a kernel; or, with none, the kernel.

    Raises:
        TypeError: If the formula takes no pair, or has parameters without names.

    Examples:
        >>> @kernel_family
        ... def cauchy(pair, sigma):
        ...     return 1 / (1 + pair.squared_distance / sigma**2)
        >>> cauchy(5.0)([0, 0])([3, 4]), cauchy(5.0).replace(sigma=2.0)
        (0.5, cauchy(2.0))
    """
    _check_formula(formula)
    family = _family_with_parameters(formula) if _parameters_of(formula) else member(formula, {})
    vars(family).update(formula=formula, __doc__=formula.__doc__)
    return cast(Family[P], family)


def _check_formula(formula: FormulaFunction) -> None:
    """Arguments are stored and saved by name, so `*args`, `**kwargs` and `/` cannot be used."""
    parameters = list(inspect.signature(formula).parameters.values())
    named_kinds = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    if not parameters or any(each.kind not in named_kinds for each in parameters[1:]):
        raise TypeError("a kernel's formula takes a pair, and then parameters that have names")


def _family_with_parameters(formula: FormulaFunction) -> Family[...]:
    @wraps(formula)
    def make(**arguments: object) -> Kernel:
        return member(formula, arguments)

    # A reader of the family's help should see `sigma: float`, without the check that goes with it.
    declared = _parameters_of(formula).values()
    shown = [each.replace(annotation=_type_and_marks(each)[0]) for each in declared]
    return curried_family(make, inspect.Signature(shown))


def fixed_kernel(formula: Callable[[Pair], object]) -> Kernel:
    """`kernel_family`, typed for a formula with no parameters."""
    return kernel_family(formula)()
