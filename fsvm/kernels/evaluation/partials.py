"""The numbers that `functools.partial` or `toolz.curry` has bound to a function as keywords.

In `partial(waves, frequency=1.5, basis=B)`, the frequency is a parameter of the kernel. The rest,
which is `waves` and `B`, says which function it is.
"""

import hashlib
import io
import math
import pickle
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Integral
from types import MethodType
from typing import Any

import numpy as np

from fsvm._base import checks
from fsvm.kernels.parameters import is_parameter


@dataclass(frozen=True, eq=False)
class Application:
    """A function and some of its arguments. It equals one whose parts are copies of its own."""

    function: Callable[..., Any]
    arguments: tuple[object, ...]
    keywords: Mapping[str, object]

    def as_function(self) -> Callable[..., Any]:
        if not self.arguments and not self.keywords:
            return self.function
        return partial(self.function, *self.arguments, **self.keywords)

    @property
    def parts(self) -> list[object]:
        return [self.function, *self.arguments, *self.keywords.values()]

    @cached_property
    def digests(self) -> list[bytes | None]:
        return [_digest(part) for part in self.parts]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Application):
            return False
        if len(self.arguments) != len(other.arguments) or [*self.keywords] != [*other.keywords]:
            return False
        pairs = enumerate(zip(self.parts, other.parts, strict=True))
        distinct = [place for place, (ours, theirs) in pairs if not _is_same(ours, theirs)]
        return all(self.digests[i] and self.digests[i] == other.digests[i] for i in distinct)


def _is_same(first: object, second: object) -> bool:
    """Whether these are one object. Python makes a method like `model.embed` anew each time."""
    return first is second or (isinstance(first, MethodType) and first == second)


def _digest(value: object) -> bytes | None:
    """A hash of the pickled value, or None if it cannot be pickled."""
    buffer = io.BytesIO()
    pickler = pickle.Pickler(buffer)
    # This turns off pickle's memo, so that it does not matter which parts are one object.
    pickler.fast = True
    try:
        pickler.dump(value)
    except (pickle.PicklingError, AttributeError, TypeError, ValueError, RecursionError):
        return None
    return hashlib.sha256(buffer.getbuffer()).digest()


def _taken_apart(function: Any) -> Application:
    """The innermost function, and all that has been bound to it."""
    # `functools.partial`, `toolz.curry` and their like in other libraries all have these three.
    is_applied = hasattr(function, "func") and hasattr(function, "args")
    if not is_applied or not isinstance(getattr(function, "keywords", None), dict):
        return Application(function, (), {})
    inner = _taken_apart(function.func)
    keywords = {**inner.keywords, **function.keywords}
    return Application(inner.function, (*inner.arguments, *function.args), keywords)


def bound_numbers(function: Callable[..., Any]) -> dict[str, float]:
    """The keywords that are numbers, as Python's own. A boolean or a NaN is not one."""
    keywords = _taken_apart(function).keywords
    plain = {
        name: value.item() if isinstance(value, np.integer | np.floating) else value
        for name, value in keywords.items()
        if not isinstance(value, np.timedelta64)
    }
    return {name: x for name, x in plain.items() if is_parameter(x) and not math.isnan(x)}


def without_numbers(function: Callable[..., Any]) -> Application:
    """The function, and all that is bound to it but its `bound_numbers`."""
    whole, numbers = _taken_apart(function), bound_numbers(function)
    others = {name: value for name, value in whole.keywords.items() if name not in numbers}
    return Application(whole.function, whole.arguments, others)


def with_numbers(function: Callable[..., Any], numbers: Mapping[str, float]) -> Callable[..., Any]:
    """The function with these numbers bound to it, in place of any that have the same names."""
    checked = {name: _checked(name, value) for name, value in numbers.items()}
    return partial(function, **checked) if checked else function


def _checked(name: str, value: float) -> float:
    number = checks.number(name, value, infinite=True)
    return int(value) if isinstance(value, Integral) else number
