"""The kernel value: a frozen expression that is called like a curried function.

Sums, products and whole powers of kernels are kernels, and so is a kernel times or plus a number
that is not negative. Each of those forms is a small dataclass here, which holds its operands. So
`2 * dot + 1` is the tree `Offset(Scale(2, dot), 1)`, which can be compared, printed and saved.

The leaves of the tree are the members of families (family.py) and users' own functions. Each node
has one method that computes, `evaluate(pair)`.
"""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from operator import add, mul
from types import MappingProxyType
from typing import Any, ClassVar, NoReturn, TypeAlias, TypeVar, cast, overload

import numpy as np

from fsvm._base import checks, schema
from fsvm._base.arrays import Array
from fsvm._base.errors import KernelError
from fsvm.kernels.evaluation.batched import BatchedFeature
from fsvm.kernels.evaluation.functions import (
    BlockFunction,
    FeatureFunction,
    PointwiseFunction,
    applied_function,
    name_of,
    takes,
)
from fsvm.kernels.evaluation.measure import (
    QUANTITIES,
    Feature,
    Formula,
    Measure,
    Pair,
    TwoPoints,
    Values,
)
from fsvm.kernels.evaluation.prepared import needs_of
from fsvm.kernels.parameters import Expression, Parameter, numbered
from fsvm.points.forms import Point, Points

KernelLike: TypeAlias = Callable[..., Any]

V = TypeVar("V", bound=Array | float)

# This stands for an argument that was not given, since None may be a point.
_MISSING: Any = object()

# These say how tightly each form binds, as in Python, so that a repr has no needless brackets.
_SUM = 0
_PRODUCT = 1
_POWER = 2
_ATOM = 3

# For each of our functions that is easily mistaken for a kernel, this is what to tell the user.
NOT_KERNELS: dict[object, str] = {}


class Kernel(Expression, ABC):
    """A similarity between two points: `k(x, y)`, or `k(x)(y)`.

    Kernels combine with `+`, `*` and `**`, and look at points through `.on(feature)`. They are
    values, so they compare, hash and pickle, and print as the expression that built them.
    """

    #: How tightly its outermost operator binds, which decides the brackets around its repr.
    #:
    #: :meta private:
    precedence: ClassVar[int] = _ATOM

    # This makes a numpy number on the left of * leave the work to `__rmul__`.
    __array_ufunc__ = None

    @abstractmethod
    def evaluate(self, pair: Pair) -> Values:
        """The kernel between the pair's sides: one number, a block of them, or a diagonal.

        :meta private:
        """

    @overload
    def __call__(self, /) -> "Kernel": ...
    @overload
    def __call__(self, x: Point, /) -> Callable[[Point], float]: ...
    @overload
    def __call__(self, x: Point, y: Point, /) -> float: ...
    def __call__(self, x: Point = _MISSING, y: Point = _MISSING, /) -> object:
        if y is _MISSING:
            return self if x is _MISSING else partial(self, x)
        with np.errstate(all="ignore"):
            value = self.evaluate(TwoPoints(x, y))
            return float(require_finite(self, value))

    def on(
        self, feature: Callable[[Point], Point], *, name: str | None = None, batched: bool = False
    ) -> "Kernel":
        """This kernel between `feature(x)` and `feature(y)`. Saved models use `name`.

        With `batched`, the feature is given blocks of points, and gives a row for each point. A
        block is an array, a sparse matrix or a data frame if you gave one, and otherwise a list.
        A point's row must not depend on the others in its block.

        If `feature` is a kernel, the points are compared in its feature space.
        """
        if isinstance(getattr(feature, "__signature__", None), FamilySignature):
            # This says which arguments the family lacks.
            feature = as_kernel(feature)
        if isinstance(feature, Kernel):
            composed = InFeatureSpace(self, feature)
            # This runs the formula, so one that has no meaning there is refused at once.
            needs_of(composed)
            return composed
        if not isinstance(feature, Feature):
            role = BatchedFeature if batched else FeatureFunction
            feature = role(feature, name_of(feature, name))
        return On(self, feature)

    @property
    def parameters(self) -> Mapping[str, float]:
        """The numbers in the expression. A repeated name is numbered, as sigma_1 and sigma_2."""
        parameters = numbered(self.all_parameters())
        return MappingProxyType({each.name: each.value for each in parameters})

    def named(self, name: str) -> "Kernel":
        """This kernel, with `name_` before each of its parameters' names."""
        return Prefixed(self, name)

    def replace(self, /, **changes: float) -> "Kernel":
        """A kernel like this one, with some of its `parameters` changed."""
        known = self.parameters
        if unknown := sorted(changes.keys() - known):
            raise ValueError(f"{self} has no parameter {unknown[0]}, only {list(known)}")
        # A changed name keeps its place in the dict, so the values stay in order.
        values = {**known, **changes}.values()
        return self.with_values(iter(values))

    def with_kernels(self, change: Callable[["Kernel"], "Kernel"]) -> "Kernel":
        """The same form, with `change(k)` in place of each kernel k that lies directly within it.

        :meta private:
        """
        changes: dict[str, object] = {}
        for name, field in self.named_fields().items():
            if isinstance(field, Kernel):
                changes[name] = change(field)
            elif isinstance(field, tuple) and all(isinstance(item, Kernel) for item in field):
                changes[name] = tuple(map(change, field))
        # Only a dataclass has fields that hold kernels, though mypy cannot see that.
        return replace(self, **changes) if changes else self  # type: ignore[type-var]

    def fitted(self, points: Points) -> "Kernel":
        """The kernel, with each feature that awaits training fitted to the points that reach it.

        A model keeps only its support vectors, so a feature cannot look at the training points
        again when it predicts. Whatever it learns from them must become part of the kernel itself.

        :meta private:
        """
        return self.with_kernels(lambda part: part.fitted(points))

    def __add__(self, other: KernelLike | float) -> "Kernel":
        if not callable(other):
            return Offset(self, other)
        return Sum((*_operands(Sum, self), *_operands(Sum, as_kernel(other))))

    def __radd__(self, other: KernelLike | float) -> "Kernel":
        # Python's `sum` starts from 0, which should not show up as an offset.
        if isinstance(other, int) and other == 0:
            return self
        return as_kernel(other) + self if callable(other) else self + other

    def __mul__(self, other: KernelLike | float) -> "Kernel":
        if not callable(other):
            return Scale(other, self)
        return Product((*_operands(Product, self), *_operands(Product, as_kernel(other))))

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
        """Whether the harm that float32 does to k(x, x) bounds what it does to any k(x, y).

        If so, the diagonal alone can show that float32 is precise enough for training.

        :meta private:
        """
        kernels = (child for child in self.children() if isinstance(child, Kernel))
        return all(kernel.diagonal_bounds_rounding for kernel in kernels)


def _bracketed(kernel: Kernel, precedence: int) -> str:
    """The kernel's text, in brackets unless it binds at least this tightly."""
    return repr(kernel) if kernel.precedence >= precedence else f"({kernel!r})"


def require_finite(kernel: Kernel, values: V) -> V:
    """The values if all are finite, or else an error that names the kernel."""
    if not np.isfinite(values).all():
        fault = "overflows" if np.isinf(values).any() else "gives NaN, or overflows,"
        raise KernelError(
            f"the kernel {kernel} {fault} on these points; scale them, or change its parameters"
        )
    return values


def _operands(kind: type["Sum"] | type["Product"], kernel: Kernel) -> tuple[Kernel, ...]:
    """The kernel's parts if it is of this kind, so that `a + b + c` is one flat sum."""
    return kernel.parts if isinstance(kernel, kind) else (kernel,)


def _not_negative(name: str, value: float) -> float:
    """A scale or an offset as a float, or the reason that a negative one is refused."""
    if checks.number(name, value) < 0:
        raise ValueError(f"a negative {name} ({value}) gives negative eigenvalues, so not a kernel")
    return float(value)


def whole_power(name: str, value: float) -> int:
    """`value` as an integer, or the reason that other powers are refused."""
    if checks.number(name, value) < 0 or value != int(value):
        raise ValueError(f"{name} is {value}, but only whole powers of a kernel are always kernels")
    return int(value)


def raised(base: Values, power: int) -> Values:
    """base ** power by repeated squaring, which is ten times quicker than numpy's general power."""
    if power == 0:
        return np.ones_like(base)
    if power == 1:
        return base
    root = raised(base, power // 2)
    return root * root if power % 2 == 0 else root * root * base


@schema.saved_as("sum", parts=schema.tuple_of(Kernel))
@dataclass(frozen=True, repr=False)
class Sum(Kernel):
    """`k + l + ...`"""

    parts: tuple[Kernel, ...]
    precedence = _SUM

    def evaluate(self, pair: Pair) -> Values:
        return reduce(add, (part.evaluate(pair) for part in self.parts))

    def __repr__(self) -> str:
        first, *rest = self.parts
        later = [_bracketed(part, _PRODUCT) for part in rest]
        return " + ".join([repr(first), *later])


@schema.saved_as("product", parts=schema.tuple_of(Kernel))
@dataclass(frozen=True, repr=False)
class Product(Kernel):
    """`k * l * ...`, value by value."""

    parts: tuple[Kernel, ...]
    precedence = _PRODUCT

    def evaluate(self, pair: Pair) -> Values:
        return reduce(mul, (part.evaluate(pair) for part in self.parts))

    def __repr__(self) -> str:
        first, *rest = self.parts
        later = [_bracketed(part, _POWER) for part in rest]
        return " * ".join([_bracketed(first, _PRODUCT), *later])


@schema.saved_as("scale", scale=schema.number, kernel=Kernel)
@dataclass(frozen=True, repr=False)
class Scale(Kernel):
    """`scale * kernel`"""

    scale: float
    kernel: Kernel
    precedence = _PRODUCT

    def __post_init__(self) -> None:
        object.__setattr__(self, "scale", _not_negative("scale", self.scale))

    def evaluate(self, pair: Pair) -> Values:
        return self.scale * self.kernel.evaluate(pair)

    def __repr__(self) -> str:
        return f"{self.scale} * {_bracketed(self.kernel, _POWER)}"


@schema.saved_as("offset", kernel=Kernel, offset=schema.number)
@dataclass(frozen=True, repr=False)
class Offset(Kernel):
    """`kernel + offset`"""

    kernel: Kernel
    offset: float
    precedence = _SUM

    def __post_init__(self) -> None:
        object.__setattr__(self, "offset", _not_negative("offset", self.offset))

    def evaluate(self, pair: Pair) -> Values:
        return self.kernel.evaluate(pair) + self.offset

    def __repr__(self) -> str:
        return f"{self.kernel} + {self.offset}"


@schema.saved_as("power", kernel=Kernel, power=int)
@dataclass(frozen=True, repr=False)
class Power(Kernel):
    """`kernel ** power`, value by value."""

    kernel: Kernel
    power: int
    precedence = _POWER

    def __post_init__(self) -> None:
        object.__setattr__(self, "power", whole_power("power", self.power))

    def evaluate(self, pair: Pair) -> Values:
        return raised(self.kernel.evaluate(pair), self.power)

    def __repr__(self) -> str:
        return f"{_bracketed(self.kernel, _ATOM)} ** {self.power}"


@schema.saved_as("on", kernel=Kernel, feature=Feature)
@dataclass(frozen=True, repr=False)
class On(Kernel):
    """`kernel.on(feature)`, which is k(feature(x), feature(y))."""

    kernel: Kernel
    feature: Feature

    def evaluate(self, pair: Pair) -> Values:
        return self.kernel.evaluate(pair.on(self.feature))

    def fitted(self, points: Points) -> Kernel:
        feature = self.feature.fitted(points) if self.feature.awaits_training else self.feature
        if not self.kernel.awaits_training:
            return On(self.kernel, feature)
        images = feature.encoder(points)(points)
        return On(self.kernel.fitted(images), feature)

    def __repr__(self) -> str:
        return f"{_bracketed(self.kernel, _ATOM)}.on({self.feature})"


@schema.saved_as("in_feature_space", kernel=Kernel, inner=Kernel)
@dataclass(frozen=True, repr=False)
class InFeatureSpace(Kernel):
    """`kernel.on(inner)`, for a kernel `inner`, which is its own feature map: x ↦ inner(x, ·)."""

    kernel: Kernel
    inner: Kernel

    # A distance is a difference of the inner kernel's values, and on the diagonal they cancel.
    diagonal_bounds_rounding = False

    def evaluate(self, pair: Pair) -> Values:
        return self.kernel.evaluate(_FeatureSpacePair(pair, self.inner))

    def __repr__(self) -> str:
        return f"{_bracketed(self.kernel, _ATOM)}.on({self.inner})"


@dataclass
class _FeatureSpacePair(Pair):
    """The images of a pair's sides in the feature space of `inner`, by the kernel trick."""

    pair: Pair
    inner: Kernel

    @cached_property
    def _products(self) -> Values:
        return self.inner.evaluate(self.pair)

    def __getitem__(self, measure: Measure) -> Values:
        if measure == QUANTITIES["dot"]:
            return self._products
        if measure != QUANTITIES["squared_distance"]:
            self._refuse("pair.manhattan, or any other measure of the points themselves,")
        left_square, right_square = self.pair.selves(self.inner)
        return np.maximum(left_square + right_square - 2 * self._products, 0)

    def on(self, feature: Feature) -> Pair:
        self._refuse(f"the feature {feature}")

    def selves(self, kernel: Formula) -> tuple[Values, Values]:
        return self.pair.selves(InFeatureSpace(cast(Kernel, kernel), self.inner))

    def _refuse(self, what: str) -> NoReturn:
        raise TypeError(
            f"{what} has no meaning in the feature space of {self.inner}, which has no "
            "coordinates; use a kernel of pair.dot or pair.squared_distance, such as radial_bias"
        )


@schema.saved_as("named", kernel=Kernel, name=str)
@dataclass(frozen=True, repr=False)
class Prefixed(Kernel):
    """`kernel.named(name)`, which has the same values, and other names for its parameters."""

    kernel: Kernel
    name: str

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.isidentifier():
            raise ValueError(f"a kernel's name must be like a variable's, not {self.name!r}")

    def evaluate(self, pair: Pair) -> Values:
        return self.kernel.evaluate(pair)

    def all_parameters(self) -> Iterator[Parameter]:
        """The inner parameters with the prefix. Repeats are numbered first, within this part."""
        inner = numbered(self.kernel.all_parameters())
        return (each._replace(name=f"{self.name}_{each.name}") for each in inner)

    def __repr__(self) -> str:
        return f"{_bracketed(self.kernel, _ATOM)}.named({self.name!r})"


@schema.saved_as("custom", measure=PointwiseFunction | BlockFunction)
@dataclass(frozen=True, repr=False)
class Custom(Kernel):
    """A user's own function as a kernel, from `as_kernel` or `vectorized`."""

    measure: PointwiseFunction | BlockFunction

    # Nothing is known of whether a user's function is a kernel, or of how it rounds.
    is_trusted = False
    diagonal_bounds_rounding = False

    def evaluate(self, pair: Pair) -> Values:
        return pair[self.measure]

    def __repr__(self) -> str:
        maker = "as_kernel" if isinstance(self.measure, PointwiseFunction) else "vectorized"
        return f"{maker}({self.measure})"


class FamilySignature(inspect.Signature):
    """The signature of a family of kernels, such as `gaussian`.

    A family must be a plain function, for pickle and for `help`. So it is known by this type.
    """


@overload
def as_kernel(function: KernelLike, *, name: str | None = None) -> Kernel: ...
@overload
def as_kernel(*, name: str) -> Callable[[KernelLike], Kernel]: ...
def as_kernel(function: KernelLike = _MISSING, *, name: str | None = None) -> object:
    """A kernel from a function of two points, as a call or a decorator.

    Args:
        function: `f(x, y)` or `f(x)(y)`, which gives a number.
        name: What saved models call the function. By default, its own name.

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
    refuse_a_model(function)
    origin = applied_function(function)
    if inspect.isfunction(origin):
        if isinstance(inspect.signature(origin), FamilySignature):
            return _member_given_by(function, family=origin)
        if origin in NOT_KERNELS:
            raise TypeError(NOT_KERNELS[origin])
    label = name_of(function, name)
    if not takes(function, 2) and not takes(function, 1):
        signature = f"{label}{inspect.signature(function)}"
        raise TypeError(f"{signature} is missing a parameter: a kernel takes just two points")
    return Custom(PointwiseFunction(function, label))


def refuse_a_model(function: KernelLike) -> None:
    """A model is callable too, and would pass for a curried kernel."""
    if hasattr(function, "decision"):
        raise TypeError("expected a kernel, not a trained model; kernel_of(model) gives its kernel")


def _member_given_by(function: KernelLike, family: KernelLike) -> Kernel:
    """`gaussian(10.0)` for `partial(gaussian, 10.0)`. A family without its arguments is refused."""
    if function is not family:
        kernel = function()
        if isinstance(kernel, Kernel):
            return kernel
    parameters = inspect.signature(family).parameters.values()
    positional = [each.name for each in parameters if each.kind is not each.KEYWORD_ONLY]
    advice = f"write {family.__name__}({', '.join(positional)})"
    raise TypeError(f"{family.__name__} is still missing its parameter: {advice}")


@overload
def vectorized(function: KernelLike, *, name: str | None = None) -> Kernel: ...
@overload
def vectorized(*, name: str) -> Callable[[KernelLike], Kernel]: ...
def vectorized(function: KernelLike = _MISSING, *, name: str | None = None) -> object:
    """A kernel from `f(xs, ys)`, which gives the matrix between two blocks of points.

    `f` may be called from several threads, and with float32 blocks.

    Args:
        function: It gives a row for each of `xs`, and a column for each of `ys`.
        name: What saved models call the function. By default, its own name.

    Raises:
        ValueError: In use, if the function gives a matrix of the wrong shape.

    Examples:
        >>> vectorized(lambda xs, ys: xs @ ys.T)([1, 2], [3, 4])
        11.0
    """
    if function is _MISSING:
        return partial(vectorized, name=name)
    refuse_a_model(function)
    return Custom(BlockFunction(function, name_of(function, name)))
