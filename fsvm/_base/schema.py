"""The register of what a saved model may hold: each kind's name, its keys, and their types."""

from collections.abc import Callable, Mapping
from types import UnionType
from typing import Any, NamedTuple, TypeVar

import numpy as np

T = TypeVar("T", bound=Callable[..., object])


class Kind(NamedTuple):
    build: Any
    keys: Mapping[str, Any]  # for each, a type or a test
    upgrade: Callable[[dict[str, Any]], dict[str, Any]]  # from the keys of earlier versions


KINDS: dict[str, Kind] = {}
NAMES: dict[object, str] = {}


def saved_as(name: str, upgrade: Any = dict, /, **keys: Any) -> Callable[[T], T]:
    """Have `save` write these attributes of a class under this name, and `load` pass them back."""

    def register(kind: T) -> T:
        KINDS[name], NAMES[kind] = Kind(kind, keys, upgrade), name
        return kind

    return register


def fits(value: Any, wanted: Any) -> bool:
    return isinstance(value, wanted) if isinstance(wanted, type | UnionType) else wanted(value)


def array(kinds: str, rank: int = 1) -> Callable[[Any], bool]:
    """The test for an array of one of these kinds of dtype. Floats must be finite."""
    return lambda value: bool(
        isinstance(value, np.ndarray)
        and (value.dtype.kind in kinds and value.ndim == rank)
        and (value.dtype.kind != "f" or np.isfinite(value).all())
    )


def tuple_of(wanted: Any) -> Callable[[Any], bool]:
    return lambda items: (
        type(items) is tuple and bool(items) and all(fits(x, wanted) for x in items)
    )


def optional(wanted: Any) -> Callable[[Any], bool]:
    return lambda value: value is None or fits(value, wanted)


def number(value: Any) -> bool:
    return type(value) in (int, float) and bool(np.isfinite(value))


floats, integers, labels = array("f"), array("iu"), array("biufUSMmO")


def expect(condition: Any) -> None:
    if not condition:
        raise ValueError("its parts do not fit together")
