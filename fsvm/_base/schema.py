"""The register of *kinds*: the names under which the parts of a model are saved and pickled.

A file or a pickle holds a kind's name and its fields, and never the place of a class. So classes
may move freely. `load` builds nothing but the kinds in this register, and checks every value before
it does. That is why opening a file cannot run code.
"""

import copyreg
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from importlib import import_module
from types import UnionType
from typing import Any, TypeAlias, TypeVar

import numpy as np

Builder = TypeVar("Builder", bound=Callable[..., object])

Test: TypeAlias = Callable[[object], bool]
# What a saved value must be: an instance of a type, or something that passes a test.
Wanted: TypeAlias = type | UnionType | Test
# How pickle is told to make a value: a function, and its arguments.
Reduction: TypeAlias = tuple[Callable[..., Any], tuple[Any, ...]]

# For each kind, this is the class or function that takes its fields as keywords.
BUILDERS: dict[str, Callable[..., Any]] = {}
NAMES: dict[object, str] = {}
# These are the kinds that a file may hold, with what each key must be. Others are only pickled.
KINDS: dict[str, Mapping[str, Wanted]] = {}


def pickled_as(name: str) -> Callable[[Builder], Builder]:
    """Register the builder of a kind. A dataclass then pickles as this name and its fields.

    Any other class calls `pickled` in its own `__reduce_ex__`.
    """

    def register(build: Builder) -> Builder:
        BUILDERS[name] = build
        NAMES[build] = name
        if is_dataclass(build) and build.__reduce_ex__ is object.__reduce_ex__:
            copyreg.pickle(build, _pickled_dataclass)
        return build

    return register


def saved_as(name: str, /, **keys: Wanted) -> Callable[[Builder], Builder]:
    """Like `pickled_as`. Also, `save` writes these attributes, and `load` passes them back."""
    KINDS[name] = keys
    return pickled_as(name)


def pickled(name: str, /, **values: object) -> Reduction:
    """What `__reduce_ex__` returns for a value of this kind with these fields."""
    return built, (name, values)


def _pickled_dataclass(value: Any) -> Reduction:
    """Only the fields are pickled, since what is cached can be computed again."""
    values = {field.name: getattr(value, field.name) for field in fields(value)}
    return pickled(NAMES[type(value)], **values)


def built(name: str, values: Mapping[str, object]) -> Any:
    """The value of this kind with these fields. Pickles name this function, so it must not move."""
    return builder_of(name)(**values)


def builder_of(name: str) -> Callable[..., Any]:
    """The class or function that builds this kind."""
    if name not in BUILDERS:
        import_every_kind()
    if name not in BUILDERS:
        raise ValueError(f"it has a part of an unknown kind, {name!r:.40}; is it of a later fsvm?")
    return BUILDERS[name]


def import_every_kind() -> None:
    """A kind is registered when its file is imported, and each is behind some public name."""
    package = import_module("fsvm")
    for name in package.__all__:
        getattr(package, name)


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
