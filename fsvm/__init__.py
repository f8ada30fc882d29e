"""Support vector machines in functional, pure Python.

The public API is the names listed in `__init__.pyi`, and those of `fsvm.datasets`, `fsvm.io`,
`fsvm.plot`, `fsvm.lab` and `fsvm.sklearn`. The modules that they come from are internal. Each is
imported when one of its names is first used, so a program loads only what it needs.
"""

import ast as _ast
from importlib import import_module as _import_module
from pkgutil import get_data as _get_data

# Importing `_released` lets the pickles of earlier releases find what has moved since.
from fsvm import _released  # noqa: F401

__version__ = "1.3.0"

_INTERFACES = ("datasets", "io", "lab", "plot", "sklearn")


def _module_of_each_name() -> dict[str, str]:
    stub = _ast.parse(_get_data(__name__, "__init__.pyi") or b"")
    imports = [line for line in stub.body if isinstance(line, _ast.ImportFrom)]
    return {alias.name: str(line.module) for line in imports for alias in line.names}


_MODULES = _module_of_each_name()
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> object:
    if name in _INTERFACES:
        return _import_module(f"fsvm.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module 'fsvm' has no attribute {name!r}")
    # Once it is a global, Python finds it without calling this function.
    globals()[name] = getattr(_import_module(_MODULES[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
