"""Users' own functions, as measures and features.

Nothing is known of such a function. So it gets points in the form that it met in training, its
results are checked, and whatever it raises is blamed on it by name.
"""

import inspect
import math
import pkgutil
import sys
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Any, Self, SupportsIndex

import numpy as np

from fsvm._base import costs, schema
from fsvm._base.arrays import Array, object_array, spans
from fsvm._base.errors import KernelError, blamed
from fsvm._base.matrices import dense
from fsvm.kernels.evaluation.measure import Feature, Measure, Pair, Reads, Rows
from fsvm.kernels.evaluation.partials import (
    Application,
    bound_numbers,
    with_numbers,
    without_numbers,
)
from fsvm.kernels.evaluation.remembered import remembered
from fsvm.kernels.parameters import Expression, Parameter
from fsvm.points.forms import Point, Points, as_images, each_point
from fsvm.points.layouts import layout_of

# After `@as_kernel def f`, the function itself is this attribute of the kernel `f`.
PLACE_IN_KERNEL = "measure.function"
# This is the first protocol that can store a dotted name, such as `dot.formula`.
DOTTED_NAMES_PROTOCOL = 4
# A block function's diagonal is cut from blocks of this many points. Smaller blocks would take
# more calls, and larger ones would compute more values that are thrown away.
DIAGONAL_BLOCK_ROWS = 32

MAY_TAKE_BLOCKS = "if it compares two blocks of points, wrap it in vectorized"
MAY_TAKE_POINTS = "if it compares just two points, wrap it in as_kernel"


@dataclass(frozen=True, eq=False, repr=False)
class NamedFunction(Expression):
    """A user's function, and the name under which errors and saved models refer to it.

    Its parameters are the numbers that a partial application has bound to it as keywords.
    """

    function: Callable[..., Any]
    name: str

    @cached_property
    def numbers(self) -> dict[str, float]:
        return bound_numbers(self.function)

    @cached_property
    def rest(self) -> Application:
        """All that is not its numbers."""
        return without_numbers(self.function)

    def all_parameters(self) -> Iterator[Parameter]:
        for name, value in self.numbers.items():
            yield Parameter(name, value, is_continuous=type(value) is float)

    def with_values(self, numbers: Iterator[float]) -> Self:
        if not self.numbers:
            return self
        changes = {name: next(numbers) for name in self.numbers}
        return replace(self, function=with_numbers(self.function, changes))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, NamedFunction)
            and type(self) is type(other)
            and self.name == other.name
            and list(self.numbers.items()) == list(other.numbers.items())
            and self.rest == other.rest
        )

    def __hash__(self) -> int:
        return hash((self.name, *self.numbers.values()))

    def __repr__(self) -> str:
        keywords = "".join(f", {name}={value!r}" for name, value in self.numbers.items())
        return f"partial({self.name}{keywords})" if keywords else self.name

    def __reduce_ex__(self, protocol: SupportsIndex) -> schema.Reduction:
        function = for_pickle(self.function, PLACE_IN_KERNEL, int(protocol))
        return schema.pickled(schema.NAMES[type(self)], function=function, name=self.name)


def for_pickle(function: Callable[..., object], attribute: str, protocol: int) -> object:
    """What to pickle in place of a function whose name may have been taken by its kernel.

    pickle stores a function as its module and its name. But after `@kernel_family def cauchy`, the
    name `cauchy` belongs to the family. So the function is renamed to `cauchy.formula`.

    An older protocol stores that as the object `cauchy` and its attribute's name. But to store
    `cauchy` it must store that formula first, without end. So it gets the name as text.
    """
    if not inspect.isfunction(function):
        return function
    ending = f".{attribute}"
    name = function.__qualname__.removesuffix(ending) + ending
    try:
        is_there = attrgetter(name)(sys.modules.get(function.__module__)) is function
    except AttributeError:
        is_there = False
    if not is_there:
        return function
    function.__qualname__ = name
    if protocol >= DOTTED_NAMES_PROTOCOL:
        return function
    return _ByName(f"{function.__module__}:{name}")


@dataclass(frozen=True)
class _ByName:
    """An object whose pickle opens as whatever is at the `path`, which is "module:dotted.name"."""

    path: str

    def __reduce__(self) -> tuple[Callable[[str], object], tuple[str]]:
        return pkgutil.resolve_name, (self.path,)


def applied_function(function: Callable[..., object]) -> Callable[..., object]:
    """The function within a partial application, or any other function as it is.

    `functools.partial`, `toolz.curry` and their like in other libraries all call it `func`.
    """
    return getattr(function, "func", function)


def name_of(function: Callable[..., object], name: str | None) -> str:
    """The given name, else the function's own, looking through partial applications."""
    if not callable(function):
        raise TypeError(f"expected a function, not {type(function).__name__}")
    if name is not None:
        return name
    inner = applied_function(function)
    if inner is not function:
        return name_of(inner, None)
    # An object with a `__call__` method is known by its class.
    return str(getattr(function, "__name__", type(function).__name__))


def takes(function: Callable[..., object], count: int) -> bool:
    """Whether `function` can be called with this many arguments."""
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:
        # Some built-in functions have no signature, and are trusted to take two points.
        return count == 2
    return True


@contextmanager
def _advising(advice: str) -> Iterator[None]:
    """Add advice to a kernel function's error.

    A signature does not say whether a function takes two points or two blocks of them, and other
    libraries' kernels mostly take blocks. So an error in either kind suggests the other.
    """
    try:
        yield
    except KernelError as error:
        raise KernelError(f"{error}; {advice}") from error.__cause__


@schema.pickled_as("pointwise")
class PointwiseFunction(NamedFunction, Measure):
    """A function of two points: `f(x, y)`, or `f(x)(y)`."""

    reads = Reads.ANYTHING

    def between(self, x: Point, y: Point) -> float:
        return float(self._values([x], [y]).item())

    @cached_property
    def _takes_both(self) -> bool:
        return takes(self.function, 2)

    def _values(self, xs: Sequence[Point], ys: Sequence[Point]) -> Array:
        """The matrix with a row for each of `xs`, and a column for each of `ys`."""
        function = self.function
        with _advising(MAY_TAKE_BLOCKS), blamed(f"kernel {self}"):
            if self._takes_both:
                results = [function(x, y) for x in xs for y in ys]
            else:
                # A curried function may do work for x alone, so it gets each x only once.
                results = [against_x(y) for against_x in map(self._given_first, xs) for y in ys]
        return self._as_numbers(results).reshape(len(xs), len(ys))

    def _given_first(self, x: Point) -> Callable[[Point], object]:
        """`f(x)`, which must be a function of the second point."""
        against_x: object = self.function(x)
        if not callable(against_x):
            raise KernelError(f"{self.name} takes one argument, but a kernel compares two points")
        return against_x

    def _as_numbers(self, results: Sequence[object]) -> Array:
        """The function's results as a flat array, if each is one number."""
        if results and callable(results[0]):
            raise KernelError(f"the kernel {self.name} is still missing a parameter")
        try:
            return np.array(results, dtype=float).reshape(len(results))
        except (TypeError, ValueError) as error:
            found = type(results[0]).__name__
            message = f"the kernel {self.name} gave a {found}, not a number; {MAY_TAKE_BLOCKS}"
            raise KernelError(message) from error

    def encoder(self, reference: Points, measures: Set[Measure]) -> Callable[[Points], Array]:
        layout = layout_of(reference[:1])
        return lambda points: object_array(each_point(layout.as_in_training(points)))

    def block(self, left: Array, right: Array, pair: Pair) -> Array:
        return self._values(left.tolist(), right.tolist())

    def diagonal(self, rows: Array) -> Array:
        return np.array([self.between(x, x) for x in rows])

    def cost(self, rows: Array) -> float:
        """A marker, and not a time: each value is a Python call, so threads cannot help."""
        return costs.PYTHON_CALL

    def narrowed(self, rows: Array) -> Array:
        """The rows are the user's own objects, which have no float32 form."""
        return rows


@schema.pickled_as("vectorized")
class BlockFunction(NamedFunction, Measure):
    """A function of two sets of points, which gives their matrix."""

    reads = Reads.ANYTHING

    def _values(self, left: Rows, right: Rows) -> Array:
        """The function's matrix, checked. It is float32 only if the points were too."""
        shape = (left.shape[0], right.shape[0])
        with _advising(MAY_TAKE_POINTS), blamed(f"kernel {self}"):
            result = self.function(self._lent(left), self._lent(right))
            values = np.asarray(dense(result))
            if values.dtype != np.float32 or left.dtype != np.float32:
                values = values.astype(float)
        if values.shape != shape:
            raise KernelError(
                f"the kernel {self.name} gave shape {values.shape}, not {shape}; {MAY_TAKE_POINTS}"
            )
        return values

    def _lent(self, rows: Rows) -> Rows:
        """Rows that a user's function may write to. Compiled code often refuses read-only ones."""
        is_ours = str(getattr(self.function, "__module__", "")).startswith("fsvm.kernels.")
        return rows if is_ours else rows.copy()

    def encoder(self, reference: Points, measures: Set[Measure]) -> Callable[[Points], Points]:
        return layout_of(reference).for_block_function()

    def block(self, left: Points, right: Points, pair: Pair) -> Array:
        return self._values(left, right)

    def diagonal(self, rows: Points) -> Array:
        pieces = (rows[span] for span in spans(rows.shape[0], DIAGONAL_BLOCK_ROWS))
        return np.concatenate([self._values(piece, piece).diagonal() for piece in pieces])

    def cost(self, rows: Points) -> float:
        """On dense numbers, the function is guessed to be a matrix product and a little more."""
        if isinstance(rows, np.ndarray) and rows.dtype.kind == "f":
            return costs.BLOCK_FUNCTION + costs.PRODUCT_TERM * float(math.prod(rows.shape[1:]))
        return costs.OBJECT_FUNCTION

    def narrowed(self, rows: Rows) -> Rows:
        return rows.astype("float32") if rows.dtype == float else rows


@schema.pickled_as("feature")
class FeatureFunction(NamedFunction, Feature):
    """A function of one point."""

    reads = Reads.ANYTHING

    def __call__(self, x: Point) -> Point:
        with blamed(f"feature {self}"):
            return self.function(x)

    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        layout = layout_of(reference[:1])
        return lambda points: self._images(layout.as_in_training(points))

    def both(self, x: Point, y: Point) -> tuple[Point, Point]:
        """The images for `kernel(x, y)`. The function gets each point just as it was given."""
        return self(x), self(y)

    def _images(self, points: Points) -> Points:
        """The function's result for each point, as a new set of points."""
        images = remembered(self, self._computed, points)
        try:
            return as_images(images)
        except ValueError as error:
            raise KernelError(f"after the feature {self.name}, {error}") from error

    def _computed(self, points: Points) -> list[Point]:
        with blamed(f"feature {self}"):
            return [self.function(x) for x in each_point(points)]
