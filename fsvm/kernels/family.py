"""Families of kernels: a formula and its parameters, curried as `radial_bias(σ)(x)(y)`."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, wraps
from numbers import Integral, Real
from typing import Annotated, Any, Concatenate, ParamSpec, Protocol, TypeAlias, cast, overload

import numpy as np
import toolz

from fsvm._base import checks
from fsvm._base.errors import blamed
from fsvm.kernels.evaluation.functions import make_findable
from fsvm.kernels.evaluation.measure import Feature, Formula, Measure, Pair, Values
from fsvm.kernels.kernel import Kernel
from fsvm.kernels.parameters import Parameter
from fsvm.points.forms import Point

P = ParamSpec("P")

BUILT_IN: dict[str, Any] = {}  # fsvm's own families, by the names that files and commands use
DISCRETE = "discrete"  # in an annotation, it keeps `tune` off a parameter
Positive: TypeAlias = Annotated[float, checks.positive]
Whole: TypeAlias = Annotated[int, checks.whole]


@lru_cache(256)
def _declared(formula: Callable[..., Values]) -> dict[str, inspect.Parameter]:
    return dict(list(inspect.signature(formula).parameters.items())[1:])


def _checked(parameter: inspect.Parameter, value: Any) -> Any:
    """An argument as a plain value, as its annotation asks."""
    name, kind = parameter.name, parameter.annotation
    if check := next(filter(callable, getattr(kind, "__metadata__", ())), None):
        return check(name, value)
    if kind in (int, "int"):
        return checks.whole(name, value, least=-(2**63))
    if kind in (float, "float"):
        return checks.number(name, value)
    if isinstance(value, str | bool | None):
        return value
    if not isinstance(value, Real):
        raise TypeError(f"{name} must be a number or a string, not {type(value).__name__}")
    return int(value) if isinstance(value, Integral) else checks.number(name, value, infinite=True)


@dataclass(frozen=True, eq=False, repr=False)
class Member(Kernel):
    """One kernel of a family."""

    formula: Callable[..., Values]
    arguments: dict[str, Any]

    @property
    def is_built_in(self) -> bool:
        return getattr(BUILT_IN.get(self.formula.__name__), "formula", None) is self.formula

    def evaluate(self, pair: Pair) -> Values:
        if self.is_built_in:
            return self.formula(pair, **self.arguments)
        asked = _Asked(pair)
        with blamed(f"kernel {self}"):
            return asked.checked(self.formula(asked, **self.arguments))

    def all_parameters(self) -> Iterator[Parameter]:
        for name, value in self.arguments.items():
            if type(value) in (int, float):
                kind = _declared(self.formula)[name].annotation
                is_tunable = DISCRETE not in getattr(kind, "__metadata__", ())
                is_ambiguous = type(value) is int and kind is inspect.Parameter.empty
                yield Parameter(name, value, type(value) is float and is_tunable, is_ambiguous)

    def with_values(self, numbers: Iterator[float]) -> "Member":
        return member(
            self.formula, self.arguments | {p.name: next(numbers) for p in self.all_parameters()}
        )

    @property
    def diagonal_bounds_rounding(self) -> bool:
        return not getattr(self.formula, "saturates", False)

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("arguments", ()):
            raise AttributeError(f"this kernel has no attribute {name!r}")
        return self.arguments[name]

    def __eq__(self, other: object) -> bool:
        same_family = isinstance(other, Member) and self.formula is other.formula
        return same_family and self.arguments == cast(Member, other).arguments

    def __hash__(self) -> int:
        return hash((self.formula, *self.arguments.values()))

    def __reduce__(self) -> tuple[Any, ...]:
        make_findable(self.formula, "formula")
        return member, (self.formula, self.arguments)

    def __repr__(self) -> str:
        """The call that makes it: positional arguments, and those keywords that were changed."""
        shown = [
            repr(value) if p.kind is not p.KEYWORD_ONLY else f"{name}={value!r}"
            for (name, value), p in zip(
                self.arguments.items(), _declared(self.formula).values(), strict=True
            )
            if p.kind is not p.KEYWORD_ONLY or value != p.default
        ]
        return self.formula.__name__ + (f"({', '.join(shown)})" if self.arguments else "")


def member(formula: Callable[..., Values], arguments: dict[str, Any]) -> Member:
    """The kernel with these arguments, checked."""
    known = _declared(formula)
    if arguments.keys() != known.keys():
        raise TypeError(f"{formula.__name__} takes {list(known)}, not {list(arguments)}")
    return Member(formula, {name: _checked(known[name], arguments[name]) for name in known})


def is_member_of(kernel: Kernel, *families: Any) -> bool:
    """Whether the kernel is a member of one of these families."""
    return any(getattr(kernel, "formula", None) is family.formula for family in families)


class _Asked(Pair):
    """The pair that a user's formula gets. It remembers a quantity, to check the result against."""

    def __init__(self, pair: Pair) -> None:
        self.pair, self.quantity = pair, None

    def __getitem__(self, measure: Measure) -> Values:
        self.quantity = quantity = self.pair[measure]
        return measure.clamped(quantity)

    def on(self, feature: Feature) -> Pair:
        raise TypeError("a formula has no features; write kernel.on(feature)")

    def selves(self, kernel: Formula) -> tuple[Values, Values]:
        raise TypeError("a formula has no k(x, x); write normalized(kernel)")

    def checked(self, values: Any) -> Values:
        if self.quantity is None:
            raise ValueError(
                "its formula must use pair.dot, pair.squared_distance or pair.manhattan"
            )
        found, wanted = np.asarray(values), self.quantity.shape
        if found.shape != wanted or found.dtype.kind not in "biuf":
            gave = f"shape {found.shape}" if found.dtype.kind in "biuf" else type(values).__name__
            raise ValueError(
                f"its formula gave {gave}, but must give one number for each pair of points"
            )
        return found.astype(self.quantity.dtype, copy=False)


class Family(Protocol[P]):
    """The type of a function from parameters to a kernel, which goes on to take two points."""

    @overload
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Kernel: ...
    @overload
    def __call__(self, first: float, x: Point, /, **options: float) -> Callable[[Point], float]: ...
    @overload
    def __call__(self, first: float, x: Point, y: Point, /, **options: float) -> float: ...


def curried_family(make: Callable[P, Kernel], signature: inspect.Signature) -> Family[P]:
    """Curry `make` so that the points may follow its positional parameters."""
    names = [name for name, p in signature.parameters.items() if p.kind is not p.KEYWORD_ONLY]
    required = [name for name in names if signature.parameters[name].default is signature.empty]

    @wraps(make)
    def call(*arguments: Any, **options: Any) -> Any:
        if arguments and not options.keys() >= set(required[len(arguments) :]):
            return toolz.curry(call, *arguments, **options)
        bound = signature.bind(*arguments[: len(names)], **options)
        bound.apply_defaults()
        return cast(Any, make)(**bound.arguments)(*arguments[len(names) :])

    advice = f"write {make.__name__}({', '.join(names)})"
    vars(call).update(__signature__=signature.replace(return_annotation=Kernel), _is_family=True)
    vars(call)["_not_a_kernel"] = f"{make.__name__} is still missing its parameter: {advice}"
    return cast(Family[P], call)


def kernel_family(formula: Callable[Concatenate[Pair, P], Any]) -> Family[P]:
    """Turn `formula(pair, parameters...)` into a family of kernels, as good as a built-in one.

    Args:
        formula: It applies numpy's ufuncs to `pair.dot`, `pair.squared_distance` or
            `pair.manhattan`. `tune` moves each parameter that is given or annotated as a float.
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
    everything = list(inspect.signature(formula).parameters.values())
    plain = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY
    if not everything or any(p.kind not in plain for p in everything[1:]):
        raise TypeError("a kernel's formula takes a pair, and then parameters that have names")
    family: Any
    if len(everything) == 1:
        family = member(formula, {})
    else:
        shown = [
            p.replace(annotation=getattr(p.annotation, "__origin__", p.annotation))
            for p in everything[1:]
        ]
        make = wraps(formula)(lambda **arguments: member(formula, arguments))
        family = curried_family(make, inspect.Signature(shown))
    vars(family).update(formula=formula, __doc__=formula.__doc__)
    if str(formula.__module__).startswith("fsvm.kernels.") and formula.__module__ != __name__:
        BUILT_IN.setdefault(formula.__name__, family)
    return cast(Family[P], family)


def fixed_kernel(formula: Callable[[Pair], Any]) -> Kernel:
    """`kernel_family`, typed for a formula with no parameters."""
    return kernel_family(formula)()
