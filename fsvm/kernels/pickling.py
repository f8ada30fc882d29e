"""How to pickle a function whose name has been taken by the kernel that was made from it.

pickle stores a function as its module and its name. But after `@kernel_family def cauchy`, the name
`cauchy` belongs to the family, and the function is found only at `cauchy.formula`.
"""

import inspect
import pkgutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from types import FunctionType

# This is the first protocol that can store a dotted name, such as `dot.formula`.
DOTTED_NAMES_PROTOCOL = 4


def make_findable(function: Callable[..., object], attribute: str) -> None:
    """Rename the function to `name.attribute`, if that is where its module now has it."""
    if inspect.isfunction(function):
        inner_name = f"{function.__qualname__}.{attribute}"
        if _is_found_at(function, inner_name):
            function.__qualname__ = inner_name


def for_pickle(function: Callable[..., object], attribute: str, protocol: int) -> object:
    """What to pickle in place of a function that may lie at `name.attribute`.

    An older protocol stores `dot.formula` as the object `dot` and its attribute's name. But to
    store `dot` it must store that formula first, without end. So it gets the name as text.
    """
    make_findable(function, attribute)
    if protocol >= DOTTED_NAMES_PROTOCOL or not inspect.isfunction(function):
        return function
    name = function.__qualname__
    if name.endswith(f".{attribute}") and _is_found_at(function, name):
        return _ByName(f"{function.__module__}:{name}")
    return function


def _is_found_at(function: FunctionType, dotted_name: str) -> bool:
    """Whether this name, in the function's module, leads to the function itself."""
    module = sys.modules.get(function.__module__)
    try:
        return attrgetter(dotted_name)(module) is function
    except AttributeError:
        return False


@dataclass(frozen=True)
class _ByName:
    """An object whose pickle opens as whatever is at the `path`, which is "module:dotted.name"."""

    path: str

    def __reduce__(self) -> tuple[Callable[[str], object], tuple[str]]:
        return pkgutil.resolve_name, (self.path,)
