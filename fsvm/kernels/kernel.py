"""The kernel value: a frozen expression that is called like a curried function."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial, reduce
from operator import add, mul
from types import MappingProxyType
from typing import Any, ClassVar, NoReturn, TypeAlias, TypeVar, overload

import numpy as np

from fsvm._base import checks
from fsvm._base.arrays import Array
from fsvm._base.errors import KernelError
from fsvm.kernels.evaluation.functions import (
    BlockFunction,
    FeatureFunction,
    PointwiseFunction,
    name_of,
    takes,
)
from fsvm.kernels.evaluation.measure import Feature, Pair, TwoPoints, Values
from fsvm.kernels.parameters import Expression, Parameter, numbered
from fsvm.points.forms import Point

KernelLike: TypeAlias = Callable[..., Any]

V = TypeVar("V", bound=Array | float)

_MISSING: Any = object()
_SUM, _PRODUCT, _POWER, _ATOM = range(4)  # how tightly each form binds, for repr's brackets


class Kernel(Expression, ABC):
    """A similarity between two points: `k(x, y)`, or `k(x)(y)`.

    Kernels combine with `+`, `*` and `**`, and look at points through `.on(feature)`. They are
    values, so they compare, hash and pickle, and print as the expression that built them.
    """

    precedence: ClassVar[int] = _ATOM
    __array_ufunc__ = None  # so that a numpy number on the left of * leaves the work to us

    @abstractmethod
    def evaluate(self, pair: Pair) -> Values: ...

    @overload
    def __call__(self, /) -> "Kernel": ...
    @overload
    def __call__(self, x: Point, /) -> Callable[[Point], float]: ...
    @overload
    def __call__(self, x: Point, y: Point, /) -> float: ...
    def __call__(self, x: Point = _MISSING, y: Point = _MISSING, /) -> Any:
        if y is _MISSING:
            return self if x is _MISSING else partial(self, x)
        with np.errstate(all="ignore"):
            return float(require_finite(self, self.evaluate(TwoPoints(x, y))))

    def on(self, feature: Callable[[Point], Point], *, name: str | None = None) -> "Kernel":
        """This kernel between `feature(x)` and `feature(y)`. Saved models use `name`."""
        if not isinstance(feature, Feature):
            feature = FeatureFunction(feature, name_of(feature, name))
        return On(self, feature)

    @property
    def parameters(self) -> Mapping[str, float]:
        """The numbers in the expression. A name that occurs twice is numbered: sigma_1, sigma_2."""
        return MappingProxyType({p.name: p.value for p in numbered(self.all_parameters())})

    def named(self, name: str) -> "Kernel":
        """This kernel, with `name_` before each of its parameters' names."""
        return Prefixed(self, name)

    def replace(self, /, **changes: float) -> "Kernel":
        """A kernel like this one, with some of its `parameters` changed."""
        known = self.parameters
        if unknown := sorted(changes.keys() - known):
            raise ValueError(f"{self} has no parameter {unknown[0]}, only {list(known)}")
        return self.with_values(iter({**known, **changes}.values()))

    def __add__(self, other: KernelLike | float) -> "Kernel":
        if not callable(other):
            return Offset(self, other)
        return Sum((*_parts(Sum, self), *_parts(Sum, as_kernel(other))))

    def __radd__(self, other: KernelLike | float) -> "Kernel":
        if isinstance(other, int) and other == 0:  # where the built-in sum starts
            return self
        return as_kernel(other) + self if callable(other) else self + other

    def __mul__(self, other: KernelLike | float) -> "Kernel":
        if not callable(other):
            return Scale(other, self)
        return Product((*_parts(Product, self), *_parts(Product, as_kernel(other))))

    def __rmul__(self, other: KernelLike | float) -> "Kernel":
        return as_kernel(other) * self if callable(other) else self * other

    def __pow__(self, power: int) -> "Kernel":
        return Power(self, power)

    def __truediv__(self, divisor: float) -> "Kernel":
        if callable(divisor):
            raise TypeError("a quotient of kernels is not a kernel; for cosines, use normalized")
        return self * (1 / checks.positive("a kernel's divisor", divisor))

    def __sub__(self, other: object = None) -> NoReturn:
        raise TypeError("subtracting or negating can give negative eigenvalues, so not a kernel")

    __rsub__ = __neg__ = __sub__

    @property
    def diagonal_bounds_rounding(self) -> bool:
        """Whether the harm that float32 does to k(x, x) bounds what it does to any k(x, y)."""
        return all(getattr(part, "diagonal_bounds_rounding", True) for part in self.children())

    def _check(self, **checkers: Callable[[str, Any], float]) -> None:
        """Validate fields, and store them as plain numbers."""
        for name, checker in checkers.items():
            object.__setattr__(self, name, checker(name, getattr(self, name)))


def _bracketed(kernel: Kernel, precedence: int) -> str:
    """The kernel's text, in brackets unless it binds at least this tightly."""
    return repr(kernel) if kernel.precedence >= precedence else f"({kernel!r})"


def require_finite(kernel: Kernel, values: V) -> V:
    """`values`, or an error that names the kernel."""
    if not np.isfinite(values).all():
        fault = "overflows" if np.isinf(values).any() else "gives NaN, or overflows,"
        raise KernelError(
            f"the kernel {kernel} {fault} on these points; scale them, or change its parameters"
        )
    return values


def _parts(kind: type["Sum"] | type["Product"], kernel: Kernel) -> tuple[Kernel, ...]:
    return kernel.parts if isinstance(kernel, kind) else (kernel,)


def _weight(name: str, value: Any) -> float:
    if checks.number(name, value) < 0:
        raise ValueError(f"a negative {name} ({value}) gives negative eigenvalues, so not a kernel")
    return float(value)


def whole_power(name: str, value: Any) -> int:
    """`value` as an integer, or the reason that other powers are refused."""
    if checks.number(name, value) < 0 or value != int(value):
        raise ValueError(f"{name} is {value}, but only whole powers of a kernel are always kernels")
    return int(value)


def raised(base: Values, power: int) -> Values:
    """By repeated squaring, which is ten times quicker than numpy's general power."""
    if power < 2:
        return base if power else np.ones_like(base)
    root = raised(base, power // 2)
    return root * root * base if power % 2 else root * root


@dataclass(frozen=True, repr=False)
class Sum(Kernel):
    parts: tuple[Kernel, ...]
    precedence = _SUM

    def evaluate(self, pair: Pair) -> Values:
        return reduce(add, (part.evaluate(pair) for part in self.parts))

    def __repr__(self) -> str:
        first, *rest = self.parts
        return " + ".join([repr(first), *(_bracketed(part, _PRODUCT) for part in rest)])


@dataclass(frozen=True, repr=False)
class Product(Kernel):
    parts: tuple[Kernel, ...]
    precedence = _PRODUCT

    def evaluate(self, pair: Pair) -> Values:
        return reduce(mul, (part.evaluate(pair) for part in self.parts))

    def __repr__(self) -> str:
        first, *rest = self.parts
        return " * ".join(
            [_bracketed(first, _PRODUCT), *(_bracketed(part, _POWER) for part in rest)]
        )


@dataclass(frozen=True, repr=False)
class Scale(Kernel):
    scale: float
    kernel: Kernel
    precedence = _PRODUCT

    def __post_init__(self) -> None:
        self._check(scale=_weight)

    def evaluate(self, pair: Pair) -> Values:
        return self.scale * self.kernel.evaluate(pair)

    def __repr__(self) -> str:
        return f"{self.scale} * {_bracketed(self.kernel, _POWER)}"


@dataclass(frozen=True, repr=False)
class Offset(Kernel):
    kernel: Kernel
    offset: float
    precedence = _SUM

    def __post_init__(self) -> None:
        self._check(offset=_weight)

    def evaluate(self, pair: Pair) -> Values:
        return self.kernel.evaluate(pair) + self.offset

    def __repr__(self) -> str:
        return f"{self.kernel} + {self.offset}"


@dataclass(frozen=True, repr=False)
class Power(Kernel):
    kernel: Kernel
    power: int
    precedence = _POWER

    def __post_init__(self) -> None:
        self._check(power=whole_power)

    def evaluate(self, pair: Pair) -> Values:
        return raised(self.kernel.evaluate(pair), self.power)

    def __repr__(self) -> str:
        return f"{_bracketed(self.kernel, _ATOM)} ** {self.power}"


@dataclass(frozen=True, repr=False)
class On(Kernel):
    kernel: Kernel
    feature: Feature

    def evaluate(self, pair: Pair) -> Values:
        return self.kernel.evaluate(pair.on(self.feature))

    def __repr__(self) -> str:
        return f"{_bracketed(self.kernel, _ATOM)}.on({self.feature})"


@dataclass(frozen=True, repr=False)
class Prefixed(Kernel):
    kernel: Kernel
    name: str

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.isidentifier():
            raise ValueError(f"a kernel's name must be like a variable's, not {self.name!r}")

    def evaluate(self, pair: Pair) -> Values:
        return self.kernel.evaluate(pair)

    def all_parameters(self) -> Iterator[Parameter]:
        inner = numbered(self.kernel.all_parameters())
        return (each._replace(name=f"{self.name}_{each.name}") for each in inner)

    def __repr__(self) -> str:
        return f"{_bracketed(self.kernel, _ATOM)}.named({self.name!r})"


@dataclass(frozen=True, repr=False)
class Custom(Kernel):
    measure: PointwiseFunction | BlockFunction
    diagonal_bounds_rounding = False

    def evaluate(self, pair: Pair) -> Values:
        return pair[self.measure]

    def __repr__(self) -> str:
        return f"{'as_kernel' if isinstance(self.measure, PointwiseFunction) else 'vectorized'}({self.measure})"


@overload
def as_kernel(function: KernelLike, *, name: str | None = None) -> Kernel: ...
@overload
def as_kernel(*, name: str) -> Callable[[KernelLike], Kernel]: ...
def as_kernel(function: Any = _MISSING, *, name: str | None = None) -> Any:
    """A kernel from a function of two points, as a call or a decorator.

    Args:
        function: `f(x, y)` or `f(x)(y)`, which gives a number.
        name: What saved models call the function. By default, its own name.

    Returns:
        The kernel.

    Raises:
        TypeError: If the function does not take two points.

    Examples:
        >>> shared = as_kernel(lambda a, b: len(a & b), name="shared")
        >>> (2 * shared + 1)({1, 2}, {2, 3})
        3.0
    """
    if function is _MISSING:
        return partial(as_kernel, name=name)
    if isinstance(function, Kernel):
        return function
    if not callable(function):
        hint = "; a kernel's options are keywords" if isinstance(function, float) else ""
        found = f"{function!r:.40}{hint}"
        raise TypeError(f"a kernel is a function of two points, like dot, not {found}")
    origin, label = getattr(function, "func", function), name_of(function, name)
    is_applied = hasattr(origin, "_is_family") and hasattr(function, "args")
    if is_applied and isinstance(kernel := function(), Kernel):
        return kernel  # partial(radial_bias, 10.0) is radial_bias(10.0)
    if reason := getattr(origin, "_not_a_kernel", None):
        raise TypeError(reason)
    if not takes(function, 2) and not takes(function, 1):
        signature = f"{label}{inspect.signature(function)}"
        raise TypeError(f"{signature} is missing a parameter: a kernel takes just two points")
    return Custom(PointwiseFunction(function, label))


@overload
def vectorized(function: KernelLike, *, name: str | None = None) -> Kernel: ...
@overload
def vectorized(*, name: str) -> Callable[[KernelLike], Kernel]: ...
def vectorized(function: Any = _MISSING, *, name: str | None = None) -> Any:
    """A kernel from `f(xs, ys)`, which gives the matrix between two blocks of points.

    `f` may be called from several threads, and with float32 blocks.

    Args:
        function: It gives a row for each of `xs`, and a column for each of `ys`.
        name: What saved models call the function. By default, its own name.

    Returns:
        The kernel.

    Raises:
        ValueError: In use, if the function gives a matrix of the wrong shape.

    Examples:
        >>> vectorized(lambda xs, ys: xs @ ys.T)([1, 2], [3, 4])
        11.0
    """
    if function is _MISSING:
        return partial(vectorized, name=name)
    return Custom(BlockFunction(function, name_of(function, name)))
