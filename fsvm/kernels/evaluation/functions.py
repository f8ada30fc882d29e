"""Users' own functions, as measures and features."""

import hashlib
import inspect
import io
import pickle
import sys
from collections.abc import Callable, Set
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, ClassVar

import numpy as np

from fsvm._base import costs
from fsvm._base.arrays import Array, object_array, spans
from fsvm._base.errors import KernelError, blamed
from fsvm._base.matrices import dense, is_sparse
from fsvm.kernels.evaluation.measure import Feature, Measure, Pair, Reads
from fsvm.points.forms import Point, Points, as_images, as_points, each_point
from fsvm.points.layouts import layout_of


def make_findable(function: Any, *inside: str) -> None:
    """A decorated function has lost its name to the kernel, so point pickle inside that."""
    if inspect.isfunction(function):
        home: Any = sys.modules.get(function.__module__)
        path = [*function.__qualname__.split("."), *inside]
        if reduce(lambda owner, name: getattr(owner, name, None), path, home) is function:
            function.__qualname__ = ".".join(path)


@dataclass(frozen=True, eq=False, repr=False)
class NamedFunction:
    """A user's function, and the name under which errors and saved models refer to it."""

    function: Callable[..., Any]
    name: str
    reads: ClassVar[Any] = Reads.ANYTHING

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, NamedFunction) or (type(self), self.name) != (
            type(other),
            other.name,
        ):
            return False
        return self.function is other.function or self._digest == (other._digest or "none")

    @cached_property
    def _digest(self) -> bytes | None:
        """Of its pickle: a partial equals only itself, though its copy is the same function."""
        pickler = pickle.Pickler(buffer := io.BytesIO())
        pickler.fast = True  # so that it does not matter which parts are shared
        try:
            pickler.dump(self)
        except (pickle.PicklingError, AttributeError, TypeError, ValueError, RecursionError):
            return None
        return hashlib.sha256(buffer.getbuffer()).digest()

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return self.name

    def __getstate__(self) -> dict[str, Any]:
        make_findable(self.function, "measure", "function")
        return {"function": self.function, "name": self.name}


def name_of(function: Any, name: str | None) -> str:
    """The given name, else the function's own, looking through partial applications."""
    if not callable(function):
        raise TypeError(f"expected a function, not {type(function).__name__}")
    if name is not None:
        return name
    if hasattr(function, "func"):
        return name_of(function.func, None)
    return str(getattr(function, "__name__", type(function).__name__))


def takes(function: Callable[..., Any], count: int) -> bool:
    """Whether `function` can be called with this many arguments."""
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:  # a built-in that keeps its signature to itself
        return count == 2
    return True


class PointwiseFunction(NamedFunction, Measure):
    """A function of two points: `f(x, y)`, or `f(x)(y)`."""

    def between(self, x: Point, y: Point) -> float:
        return float(self._values([x], [y]).item())

    @cached_property
    def _takes_both(self) -> bool:
        return takes(self.function, 2)

    def _values(self, xs: Any, ys: Any) -> Array:
        function = self.function
        with blamed(f"kernel {self}"):
            if self._takes_both:
                values = [function(x, y) for x in xs for y in ys]
            else:
                values = [near(y) for near in map(self._applied, xs) for y in ys]
        return self._numbers(values).reshape(len(xs), len(ys))

    def _applied(self, x: Point) -> Callable[[Point], Any]:
        near: Callable[[Point], Any] = self.function(x)
        if not callable(near):
            raise KernelError(f"{self.name} takes one argument, but a kernel compares two points")
        return near

    def _numbers(self, values: list[Any]) -> Array:
        if values and callable(values[0]):
            raise KernelError(f"the kernel {self.name} is still missing a parameter")
        try:
            return np.array(values, dtype=float).reshape(len(values))
        except (TypeError, ValueError) as error:
            found = type(values[0]).__name__
            raise KernelError(f"the kernel {self.name} gave a {found}, not a number") from error

    def encoder(self, reference: Points, sharers: Set[Measure]) -> Callable[[Points], Array]:
        layout = layout_of(reference[:1])
        return lambda points: object_array(each_point(layout.for_function(points)))

    def block(self, left: Array, right: Array, pair: Pair) -> Array:
        return self._values(left.tolist(), right.tolist())

    def diagonal(self, rows: Array) -> Array:
        return np.array([self.between(x, x) for x in rows])

    def cost(self, rows: Array) -> float:
        return costs.PYTHON_CALL

    def narrowed(self, rows: Array) -> Array:
        return rows


class BlockFunction(NamedFunction, Measure):
    """A function of two sets of points, which gives their matrix."""

    def between(self, x: Point, y: Point) -> float:
        both = as_points([x, y])
        rows = self.encoder(both, set())(both)
        return float(self._values(rows[:1], rows[1:]).item())

    def _values(self, left: Points, right: Points) -> Array:
        shape = left.shape[0], right.shape[0]
        with blamed(f"kernel {self}"):
            sides = (layout_of(side).read_only() for side in (left, right))
            values = np.asarray(dense(self.function(*sides)))
            values = values if values.dtype == np.float32 == left.dtype else values.astype(float)
        if values.shape != shape:
            raise KernelError(
                f"the kernel {self.name} gave shape {values.shape}, not {shape}; "
                "if it compares just two points, wrap it in as_kernel"
            )
        return values

    def encoder(self, reference: Points, sharers: Set[Measure]) -> Callable[[Points], Points]:
        return layout_of(reference).for_block_function()

    def block(self, left: Points, right: Points, pair: Pair) -> Array:
        return self._values(left, right)

    def diagonal(self, rows: Points) -> Array:
        pieces = (rows[span] for span in spans(rows.shape[0], 32))
        return np.concatenate([self._values(piece, piece).diagonal() for piece in pieces])

    def cost(self, rows: Points) -> float:
        dense_numbers = rows.dtype.kind == "f" and not is_sparse(rows)
        products = costs.PRODUCT_TERM * float(np.prod(rows.shape[1:]))
        return costs.BLOCK_FUNCTION + products if dense_numbers else costs.OBJECT_FUNCTION

    def narrowed(self, rows: Points) -> Points:
        return rows.astype("float32") if rows.dtype == float else rows


class FeatureFunction(NamedFunction, Feature):
    """A function of one point."""

    def __call__(self, x: Point) -> Point:
        with blamed(f"feature {self}"):
            return self.function(x)

    def encoder(self, reference: Points) -> Callable[[Points], Points]:
        layout = layout_of(reference[:1])
        return lambda points: self._images(layout.for_function(points))

    def both(self, x: Point, y: Point) -> tuple[Point, Point]:
        return self(x), self(y)

    def _images(self, points: Points) -> Points:
        with blamed(f"feature {self}"):
            images = [self.function(x) for x in each_point(points)]
        try:
            return as_images(images)
        except ValueError as error:
            raise KernelError(f"after the feature {self.name}, {error}") from error
