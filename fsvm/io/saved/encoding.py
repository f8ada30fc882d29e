"""A model as JSON plus raw arrays. docs/files.md describes the format, and decoding.py reads it.

Each value becomes a *node*: a JSON scalar, or a JSON object whose "kind" says how to rebuild it.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from fsvm._base.arrays import Array
from fsvm._base.matrices import Sparse, is_sparse
from fsvm._base.schema import KINDS, NAMES
from fsvm.io.saved.reports import as_columns
from fsvm.io.saved.scalars import as_pandas_text, as_text
from fsvm.io.saved.schema import DEEPEST, FUNCTION_ROLES, SAVED_DTYPE_KINDS
from fsvm.kernels.evaluation.batched import BatchedFeature
from fsvm.kernels.evaluation.functions import NamedFunction
from fsvm.kernels.evaluation.partials import without_numbers
from fsvm.kernels.family import Member
from fsvm.kernels.precomputed import CARRIED
from fsvm.layers.layered import Layered
from fsvm.layers.step import Step
from fsvm.points.cells import as_python_scalar, is_interval, is_missing
from fsvm.points.forms import Bags
from fsvm.points.frames import frame_style_of, is_pandas_series
from fsvm.points.table import Table
from fsvm.points.vectors import is_open_ended
from fsvm.solver.report import Report, Reports, Status

Node = dict[str, object]

# Subclasses of these, such as a user's enums, would come back as plain values, so are refused.
_JSON_TYPES = (type(None), bool, int, str, Status)
_SCALAR_TYPES = (type(None), bool, int, float, str, bytes, np.generic)


class ModelEncoder:
    """Turns values into nodes, and collects their arrays and the functions that they name."""

    def __init__(self) -> None:
        self.arrays: list[Array] = []
        # These are what `load` must be handed, by name.
        self.functions: dict[str, Any] = {}
        # A batched feature expects frames of the library that it met in training. Any other model
        # should open without that library.
        self._needs_frames = False

    def node(self, value: object, depth: int = 0) -> object:
        """The node for any value, which lies this deep within the model."""
        if depth > DEEPEST:
            raise ValueError(f"the model is nested more than {DEEPEST} deep; use pickle")
        if not isinstance(value, np.datetime64 | np.timedelta64):
            value = as_python_scalar(value)
        if type(value) in _JSON_TYPES or (type(value) is float and math.isfinite(value)):
            return value
        if kind_and_text := as_text(value):
            return _text_node(*kind_and_text)
        if is_interval(value):
            return self._interval(value, depth)
        if type(value) is Reports or (type(value) is tuple and set(map(type, value)) == {Report}):
            return self._registered(as_columns(value), depth)
        if type(value) is tuple or type(value) is list:
            return {"kind": type(value).__name__, "items": self._nodes(value, depth)}
        if type(value) is dict or type(value) is Counter:
            return self._mapping(type(value).__name__.lower(), value, depth)
        if type(value) is np.ndarray:
            return self._array(value, depth)
        if type(value) is Table:
            return self._table(value, depth)
        if type(value) is Bags:
            bags = (bag if type(bag) is Counter else {**bag} for bag in value)
            return {"kind": "bags", "items": self._nodes(bags, depth)}
        if is_sparse(value):
            return self._sparse(value, depth)
        if isinstance(value, Member):
            return self._member(value, depth)
        if isinstance(value, Step) and value.is_built_in:
            return {"kind": "built_in_step", "name": value.internal.saved_as}
        if isinstance(value, Layered):
            return self._registered(_without_own_folds(value), depth)
        if isinstance(value, NamedFunction | Step):
            self._needs_frames |= isinstance(value, BatchedFeature)
            return self._user_function(value, depth)
        if is_pandas_series(value):
            keys = self._nodes(value.index.tolist(), depth)
            return {
                "kind": "series",
                "keys": keys,
                "values": self.node(value.to_numpy(), depth + 1),
            }
        if NAMES.get(type(value)) in KINDS:
            return self._registered(value, depth)
        return None if is_missing(value) else _refuse(value)

    def _nodes(self, items: Iterable[object], depth: int) -> list[object]:
        return [self.node(item, depth + 1) for item in items]

    def _interval(self, interval: Any, depth: int) -> Node:
        """pandas takes only numbers and its own times for the ends of an interval."""
        ends = [
            _text_node(*text) if (text := as_pandas_text(end)) else self.node(end, depth + 1)
            for end in (interval.left, interval.right)
        ]
        return {"kind": "interval", "items": ends, "closed": interval.closed}

    def _mapping(self, kind: str, mapping: Mapping[Any, object], depth: int) -> Node:
        """Keys and values go in two lists, since JSON's own keys can only be strings."""
        keys = self._nodes(mapping.keys(), depth)
        return {"kind": kind, "keys": keys, "items": self._nodes(mapping.values(), depth)}

    def _array(self, array: Array, depth: int) -> Node:
        """An array of objects as their nodes, and any other as a reference to its raw bytes."""
        if array.dtype == object:
            for point in array.flat:
                _check_plain(point)
            return {
                "kind": "objects",
                "shape": array.shape,
                "items": self._nodes(array.flat, depth),
            }
        if array.dtype.kind not in SAVED_DTYPE_KINDS:
            _refuse(array)
        self.arrays.append(np.ascontiguousarray(array))
        number = len(self.arrays) - 1
        return {"kind": "array", "dtype": array.dtype.str, "shape": array.shape, "blob": number}

    def _table(self, table: Table, depth: int) -> Node:
        # Only the columns are saved, so a user's function would later get its rows as dicts.
        for row in () if table.given is None else table.given:
            _check_plain(row)
        library = {"library": frame_style_of(table).library} if self._needs_frames else {}
        return self._mapping("table", table.columns, depth) | {
            **library,
            "header": self._nodes(table.header, depth),
            "categorical": self._nodes(table.categorical, depth),
        }

    def _sparse(self, matrix: Sparse, depth: int) -> Node:
        return {
            "kind": "open_csr" if is_open_ended(matrix) else "csr",
            "shape": [int(size) for size in matrix.shape],
            "items": self._nodes([matrix.data, matrix.indices, matrix.indptr], depth),
        }

    def _member(self, kernel: Member, depth: int) -> Node:
        """A kernel of a family: ours by its name, or a user's as a function to hand back."""
        name = kernel.formula.__name__
        if kernel.is_built_in:
            arguments = {key: self.node(x, depth + 1) for key, x in kernel.arguments.items()}
            return {"kind": name, **arguments}
        self._note_function(name, kernel.formula)
        return self._mapping("family", kernel.arguments, depth) | {"name": name}

    def _user_function(self, function: NamedFunction | Step, depth: int) -> Node:
        """A user's function as its name and numbers. `load` must be handed the function itself."""
        if isinstance(function, Step):
            self._note_function(function.name, function)
            return {"kind": "own_step", "name": function.name}
        # The file holds the numbers, so one function may serve with several sets of them.
        self._note_function(function.name, function.rest.as_function())
        role = next(role for role, kind in FUNCTION_ROLES.items() if kind is type(function))
        node: Node = {"kind": role, "name": function.name}
        return self._mapping(role, function.numbers, depth) | node if function.numbers else node

    def _note_function(self, name: str, function: Any) -> None:
        """Record a function's name, which no other function in the model may have."""
        first = self.functions.setdefault(name, function)
        if first != function and without_numbers(first) != without_numbers(function):
            raise ValueError(f"two functions are called {name}; give each its own name=")

    def _registered(self, value: object, depth: int) -> Node:
        """A value whose class has declared its keys with `saved_as`."""
        if value is CARRIED:
            raise TypeError("this model's points are rows of kernel values; use pickle")
        kind = NAMES[type(value)]
        fields = {key: self.node(getattr(value, key), depth + 1) for key in KINDS[kind]}
        return {"kind": kind, **fields}


def _without_own_folds(layer: Layered) -> Layered:
    """A splitter is code, and lists of rows serve no prediction, so a file keeps only a number."""
    if isinstance(layer.options.get("folds", 0), int):
        return layer
    return replace(layer, options={**layer.options, "folds": None})


def _text_node(kind: str, text: str) -> Node:
    return {"kind": kind, "text": text}


def _check_plain(point: object, depth: int = 0) -> None:
    """Refuse a point unless it is made of numbers, text, arrays and Python's own containers."""
    if depth < DEEPEST and (type(point) is dict or type(point) is Counter):
        point = list(point.values())
    if depth < DEEPEST and (type(point) is tuple or type(point) is list):
        for item in point:
            _check_plain(item, depth + 1)
        return
    is_scalar = isinstance(point, _SCALAR_TYPES) and not isinstance(point, np.void)
    is_cell = is_scalar or as_text(point) or is_interval(point) or is_missing(point)
    if not is_cell and type(point) is not np.ndarray:
        _refuse(point)


def _refuse(value: object) -> NoReturn:
    raise TypeError(
        f"cannot save this {type(value).__name__}: the format holds fsvm's own models, on points "
        "made of numbers, text, times, arrays, lists, tuples and dicts, and a step's "
        "state must be made of those too; use pickle for anything else"
    )
