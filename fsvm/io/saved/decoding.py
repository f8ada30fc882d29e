"""The values behind the nodes that encoding.py writes. It builds only the kinds that fsvm knows.

A damaged file can hold any JSON at all. Whatever that makes these functions raise, `load` reports
as a faulty file.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

import numpy as np

from fsvm._base.arrays import Array, object_array
from fsvm._base.errors import FormatError, require
from fsvm._base.matrices import Sparse
from fsvm._base.schema import BUILDERS, KINDS, expect, fits, import_every_kind
from fsvm.io.saved.reports import ReportColumns, as_reports
from fsvm.io.saved.scalars import READERS
from fsvm.io.saved.schema import DEEPEST, FUNCTION_ROLES, SAVED_DTYPE_KINDS
from fsvm.kernels.evaluation.partials import with_numbers
from fsvm.kernels.family import BUILT_IN, member
from fsvm.kernels.kernel import Custom
from fsvm.layers.step import Step
from fsvm.points.forms import as_bags
from fsvm.points.frames import FRAME_LIBRARIES, FrameStyle, in_frame_style
from fsvm.points.table import Table
from fsvm.svm.model import Frozen

Node = dict[str, Any]


@dataclass(frozen=True)
class ModelDecoder:
    """Turns nodes into values.

    Attributes:
        read_array: From an array's number in the file, to its bytes.
        functions: The user's own functions, by the names that the file gives them.
        upgrade: From a kind and its fields in the file's version of the format, to today's fields.
    """

    read_array: Callable[[int], bytes]
    functions: Mapping[str, Callable[..., Any]]
    upgrade: Callable[[str, Node], Node]

    def value(self, node: object, depth: int = 0) -> object:
        """The value of any node, which lies this deep within the model."""
        if depth > DEEPEST:
            raise ValueError(f"it is nested more than {DEEPEST} deep")
        if not isinstance(node, dict):
            return node
        kind = node["kind"]
        if kind in FUNCTION_ROLES:
            return self._user_function(kind, node["name"], self._mapping(node, depth))
        if kind in READERS:
            return READERS[kind](node["text"])
        match kind:
            case "series":
                index = self._list(node, "keys", depth)
                return import_module("pandas").Series(self.value(node["values"], depth + 1), index)
            case "interval":
                left, right = self._list(node, "items", depth)
                return import_module("pandas").Interval(left, right, node["closed"])
            case "list":
                return self._list(node, "items", depth)
            case "tuple":
                return tuple(self._list(node, "items", depth))
            case "dict":
                return self._mapping(node, depth)
            case "counter":
                return Counter(self._mapping(node, depth))
            case "array":
                return self._array(node)
            case "objects":
                return object_array(self._list(node, "items", depth)).reshape(node["shape"])
            case "bags":
                return as_bags(self._list(node, "items", depth))
            case "csr" | "open_csr":
                return self._sparse(node, depth)
            case "table":
                return self._table(node, depth)
            case "family":
                family = self.functions[node["name"]]
                # The user may hand back the family, or the bare formula that it was made from.
                return member(getattr(family, "formula", family), self._mapping(node, depth))
            case "own_step" | "preprocessor":
                return self._own_step(node["name"])
        return _built(kind, self.upgrade(kind, self._fields(node, depth)))

    def _fields(self, node: Node, depth: int) -> Node:
        return {key: self.value(item, depth + 1) for key, item in node.items() if key != "kind"}

    def _list(self, node: Node, key: str, depth: int) -> list[Any]:
        return [self.value(item, depth + 1) for item in node.get(key, [])]

    def _mapping(self, node: Node, depth: int) -> dict[Any, Any]:
        keys = self._list(node, "keys", depth)
        return dict(zip(keys, self._list(node, "items", depth), strict=True))

    def _array(self, node: Node) -> Array:
        dtype = np.dtype(node["dtype"])
        if dtype.kind not in SAVED_DTYPE_KINDS:
            raise ValueError(f"it has an array of {dtype}")
        return np.frombuffer(self.read_array(node["blob"]), dtype).reshape(node["shape"])

    def _sparse(self, node: Node, depth: int) -> Sparse:
        # This module needs scipy, so it is imported only for a file that has sparse points.
        from fsvm.points.open_rows import OpenRows

        is_open = node["kind"] == "open_csr"
        build = OpenRows if is_open else require("scipy.sparse", "sparse").csr_array
        contents = tuple(self._list(node, "items", depth))
        matrix = build(contents, shape=tuple(node["shape"]), copy=True)
        # scipy's compiled code trusts the indices, so bad ones could crash the process.
        matrix.check_format()
        checked: Sparse = matrix
        return checked

    def _table(self, node: Node, depth: int) -> Table:
        """A table, once its columns are seen to have one length and to be in its header."""
        columns = self._mapping(node, depth)
        header = tuple(self._list(node, "header", depth))
        expect(len({column.shape for column in columns.values()}) <= 1)
        expect(not header or columns.keys() <= set(header))
        categorical = tuple(self._list(node, "categorical", depth))
        library = node.get("library")
        expect(library is None or library in FRAME_LIBRARIES)
        table = Table(columns, header=header, categorical=categorical)
        return in_frame_style(FrameStyle(library, ()), table)

    def _user_function(self, role: str, name: str, numbers: Mapping[str, float]) -> object:
        """The function that the user handed back under this name, in its role in the kernel.

        The file's numbers replace any that are bound to it. Those that the file lacks stay.
        """
        given = self.functions[name]
        if isinstance(given, Custom):
            # Decorating a function with `as_kernel` leaves the user only its kernel to hand back.
            return type(given.measure)(with_numbers(given.measure.function, numbers), name)
        return FUNCTION_ROLES[role](with_numbers(given, numbers), name)

    def _own_step(self, name: str) -> object:
        given = self.functions[name]
        if not isinstance(given, Step):
            raise FormatError(
                f"functions= must give {name!r} as its Step, or what preprocessor returned"
            )
        return replace(given, name=name)


def _built(name: str, fields: Node) -> object:
    """A built-in kernel or a value of a saved kind, once its fields have passed their tests."""
    if name not in KINDS and name not in BUILT_IN:
        import_every_kind()
    if name in BUILT_IN:
        return member(BUILT_IN[name].formula, fields)
    if name not in KINDS:
        raise ValueError(f"it has a part of an unknown kind, {name!r:.40}")
    wanted = KINDS[name]
    for key, value in fields.items():
        if key not in wanted or not fits(value, wanted[key]):
            raise ValueError(f"the {key!r:.40} of its {name} cannot be {value!r:.40}")
    built = BUILDERS[name](**fields)
    if isinstance(built, Frozen):
        built.check_fields()
    return as_reports(built) if isinstance(built, ReportColumns) else built
