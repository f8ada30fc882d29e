"""Models as JSON plus raw arrays. docs/files.md describes the format."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from fsvm._base.arrays import Array, object_array
from fsvm._base.errors import FormatError, require
from fsvm._base.matrices import is_sparse
from fsvm._base.schema import KINDS, NAMES, expect, fits
from fsvm.combinators.preprocessing import Preprocessed, Preprocessor
from fsvm.io.schema import ROLES
from fsvm.kernels.evaluation.functions import NamedFunction
from fsvm.kernels.family import BUILT_IN, Member, member
from fsvm.kernels.kernel import Custom
from fsvm.kernels.precomputed import CARRIED
from fsvm.points.forms import Bags
from fsvm.points.missing import is_missing
from fsvm.points.table import Table

DEEPEST = 100
_DTYPE_KINDS = "biufUSMm"
_SCALARS = (type(None), bool, int, float, str, bytes, np.generic)


class Encoder:
    """Turns values into JSON, and collects their arrays and the functions that they name."""

    def __init__(self) -> None:
        self.blobs: list[Array] = []
        self.functions: dict[str, Any] = {}

    def __call__(self, value: Any, depth: int = 0) -> Any:
        if depth > DEEPEST:
            raise ValueError(f"the model is nested more than {DEEPEST} deep; use pickle")
        value = value.item() if isinstance(value, np.generic) else value
        kind = type(value)

        def each(items: Any) -> list[Any]:
            return [self(item, depth + 1) for item in items]

        def mapping(name: str, pairs: Mapping[Any, Any]) -> dict[str, Any]:
            return {"kind": name, "keys": each(pairs), "items": each(pairs.values())}

        if isinstance(value, int | str | None) or (kind is float and math.isfinite(value)):
            return (
                value if kind.__module__ in ("builtins", "fsvm.solver.report") else _refuse(value)
            )
        if kind in (float, bytes):
            return {"kind": kind.__name__, "text": value.hex()}
        if kind in (tuple, list):
            return {"kind": kind.__name__, "items": each(value)}
        if kind in (dict, Counter):
            return mapping(kind.__name__.lower(), value)
        if kind is Table:
            list(map(_plain, () if value.given is None else value.given))
            marks = {"header": each(value.header), "categorical": each(value.categorical)}
            return mapping("table", value.columns) | marks
        if kind is Bags:
            return {
                "kind": "bags",
                "items": each(b if type(b) is Counter else {**b} for b in value),
            }
        if is_sparse(value):
            parts = each([value.data, value.indices, value.indptr])
            name = "open_csr" if hasattr(value, "open_ended") else "csr"
            return {"kind": name, "shape": [*map(int, value.shape)], "items": parts}
        if kind is np.ndarray and value.dtype == object:
            return {"kind": "objects", "shape": value.shape, "items": each(map(_plain, value.flat))}
        if kind is np.ndarray and value.dtype.kind in _DTYPE_KINDS:
            self.blobs.append(np.ascontiguousarray(value))
            layout = {"dtype": value.dtype.str, "shape": value.shape}
            return {"kind": "array", **layout, "blob": len(self.blobs) - 1}
        if isinstance(value, Member) and value.is_built_in:
            arguments = zip(value.arguments, each(value.arguments.values()), strict=True)
            return {"kind": value.formula.__name__, **dict(arguments)}
        if isinstance(value, Member):
            name = self._named(value.formula.__name__, value.formula)
            return mapping("family", value.arguments) | {"name": name}
        if isinstance(value, NamedFunction):
            role = next(role for role, each_kind in ROLES.items() if each_kind is kind)
            return {
                "kind": role,
                "name": self._named(value.name, NamedFunction(value.function, value.name)),
            }
        if isinstance(value, Preprocessor):
            return {"kind": "preprocessor", "name": self._named(value.name, value)}
        if kind not in NAMES:
            return None if is_missing(value) else _refuse(value)
        if value is CARRIED:
            raise TypeError("this model's points are rows of kernel values; use pickle")
        is_built_in = isinstance(value, Preprocessed) and value.preprocessor.is_built_in
        name = value.preprocessor.name if is_built_in else NAMES[kind]
        keys = KINDS[name].keys
        node = {key: self(getattr(value, key), depth + 1) for key in keys}
        for key, wanted in keys.items():  # so that no file is written which load would refuse
            if not fits(held := _loaded(getattr(value, key)), wanted):
                found = f"the {type(held).__name__} {held!r:.60}"
                raise ValueError(f"cannot save a {name} whose {key} is {found}")
        return {"kind": name, **node}

    def _named(self, name: str, function: Any) -> str:
        if self.functions.setdefault(name, function) != function:
            raise ValueError(f"two functions are called {name}; give each its own name=")
        return name


def _loaded(value: Any) -> Any:
    """A field in the type that it will have when it is read back."""
    if type(value) is tuple:
        return tuple(map(_loaded, value))
    return value.item() if isinstance(value, np.generic) else value


def _plain(point: Any, depth: int = 0) -> Any:
    """The point, if it is made of numbers, text, arrays and Python's own containers."""
    if type(point) in (dict, Counter, tuple, list) and depth < DEEPEST:
        for part in point.values() if isinstance(point, dict) else point:
            _plain(part, depth + 1)
        return point
    is_plain = isinstance(point, _SCALARS) or type(point) is np.ndarray or is_missing(point)
    return point if is_plain and not isinstance(point, np.void) else _refuse(point)


def _refuse(value: Any) -> Any:
    raise TypeError(
        f"cannot save this {type(value).__name__}: the format holds fsvm's own models, on points "
        "made of numbers, text, arrays, lists, tuples and dicts; use pickle for anything else"
    )


def decode(
    node: Any, blob: Callable[[int], bytes], supplied: Mapping[str, Any], depth: int = 0
) -> Any:
    """The value that `Encoder` wrote. It builds only the kinds that fsvm knows."""
    if depth > DEEPEST:
        raise ValueError(f"it is nested more than {DEEPEST} deep")
    if not isinstance(node, dict):
        return node
    kind = node["kind"]
    if kind in KINDS or kind in BUILT_IN:
        values = {k: decode(v, blob, supplied, depth + 1) for k, v in node.items() if k != "kind"}
        return _built(kind, values) if kind in KINDS else member(BUILT_IN[kind].formula, values)
    if kind in ROLES:
        given = supplied[node["name"]]  # a decorated function comes back as its kernel
        if isinstance(given, Custom):
            return type(given.measure)(given.measure.function, node["name"])
        return ROLES[kind](given, node["name"])
    if kind == "preprocessor":
        if not isinstance(supplied[node["name"]], Preprocessor):
            raise FormatError(
                f"functions= must give {node['name']!r} as what preprocessor returned"
            )
        return supplied[node["name"]]
    if kind == "array":
        if (dtype := np.dtype(node["dtype"])).kind not in _DTYPE_KINDS:
            raise ValueError(f"it has an array of {dtype}")
        return np.frombuffer(blob(node["blob"]), dtype).reshape(node["shape"])
    if kind in ("float", "bytes"):
        return (float if kind == "float" else bytes).fromhex(node["text"])
    keys, items, header, categorical = (
        [decode(x, blob, supplied, depth + 1) for x in node.get(k, [])]
        for k in ("keys", "items", "header", "categorical")
    )
    if kind in ("tuple", "list"):
        return tuple(items) if kind == "tuple" else items
    if kind in ("objects", "bags"):
        return (
            object_array(items).view(Bags)
            if kind == "bags"
            else object_array(items).reshape(node["shape"])
        )
    if kind in ("csr", "open_csr"):
        from fsvm.points.open_rows import OpenRows

        build = OpenRows if kind == "open_csr" else require("scipy.sparse", "sparse").csr_array
        matrix = build(tuple(items), shape=tuple(node["shape"]), copy=True)
        matrix.check_format()  # scipy's compiled code trusts the indices
        return matrix
    if kind not in ("dict", "counter", "table", "family"):
        raise ValueError(f"it has a part of an unknown kind, {kind!r:.40}; import what defines it")
    pairs = dict(zip(keys, items, strict=True))
    if kind == "family":
        return member(getattr(supplied[node["name"]], "formula", supplied[node["name"]]), pairs)
    if kind == "table":
        expect(len({column.shape for column in items}) <= 1)
        expect(not header or set(keys) <= set(header))
        return Table(pairs, None, tuple(header), tuple(categorical))
    return pairs if kind == "dict" else Counter(pairs)


def _built(name: str, values: dict[str, Any]) -> Any:
    kind = KINDS[name]
    for key, value in (values := kind.upgrade(values)).items():
        if key not in kind.keys or not fits(value, kind.keys[key]):
            raise ValueError(f"the {key!r:.40} of its {name} cannot be {value!r:.40}")
    built = kind.build(**values)
    getattr(built, "check_fields", bool)()
    return built
