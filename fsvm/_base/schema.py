"""The register of what a saved model may hold: each kind's name, its keys, and their types.

`load` builds nothing but the kinds in this register, and checks every value before it does. That is
why opening a file cannot run code.
"""

from collections.abc import Callable, Mapping
from types import UnionType
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

Builder = TypeVar("Builder", bound=Callable[..., object])

Test: TypeAlias = Callable[[object], bool]
# What a saved value must be: an instance of a type, or something that passes a test.
Wanted: TypeAlias = type | UnionType | Test
Upgrade: TypeAlias = Callable[[dict[str, Any]], dict[str, Any]]


class SavedKind(NamedTuple):
    """One kind of thing in a file.

    Attributes:
        build: The class, or a function, which takes the saved values as keywords.
        keys: What each of those values must be.
        upgrade: From the values that an earlier format version saved, to today's.
    """

    build: Callable[..., object]
    keys: Mapping[str, Wanted]
    upgrade: Upgrade


KINDS: dict[str, SavedKind] = {}
NAMES: dict[object, str] = {}


def saved_as(name: str, upgrade: Upgrade = dict, /, **keys: Wanted) -> Callable[[Builder], Builder]:
    """Have `save` write these attributes of a class under this name, and `load` pass them back."""

    def register(build: Builder) -> Builder:
        KINDS[name] = SavedKind(build, keys, upgrade)
        NAMES[build] = name
        return build

    return register


def fits(value: object, wanted: Wanted) -> bool:
    """Whether the value is of the wanted type, or passes the wanted test."""
    return isinstance(value, wanted) if isinstance(wanted, type | UnionType) else wanted(value)


def array(dtype_kinds: str, dimensions: int = 1) -> Test:
    """The test for an array whose dtype has one of numpy's kind codes. Floats must be finite."""

    def test(value: object) -> bool:
        if not isinstance(value, np.ndarray):
            return False
        if value.dtype.kind not in dtype_kinds or value.ndim != dimensions:
            return False
        return value.dtype.kind != "f" or bool(np.isfinite(value).all())

    return test


def tuple_of(wanted: Wanted) -> Test:
    """The test for a tuple of one or more such values."""

    def test(items: object) -> bool:
        return type(items) is tuple and len(items) > 0 and all(fits(x, wanted) for x in items)

    return test


def optional(wanted: Wanted) -> Test:
    """The test for such a value, or None."""
    return lambda value: value is None or fits(value, wanted)


def number(value: object) -> bool:
    """The test for a finite number."""
    return (type(value) is int or type(value) is float) and bool(np.isfinite(value))


floats = array("f")
integers = array("iu")
# Labels may be booleans, numbers, text, dates, durations or objects.
labels = array("biufUSMmO")


def expect(condition: object) -> None:
    """Refuse a file whose values have the right types, but contradict each other."""
    if not condition:
        raise ValueError("its parts do not fit together")
